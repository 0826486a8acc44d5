"""A network as a page to explore."""

from dataclasses import dataclass, field
from html import escape
from os import PathLike

from anndata import AnnData

from sccd._bridge.cells import Names
from sccd._docs import documented
from sccd._runtime.output import replacing
from sccd.pl._diagram.layout import Layout
from sccd.pl._diagram.part import Color, choose_part
from sccd.pl._diagram.strokes import Width
from sccd.pl._page.build import build_page


@dataclass(frozen=True)
class Page:
    """An HTML document that Jupyter shows in a frame of its own, so that several can share a notebook."""

    html: str = field(repr=False)
    height: int

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {self.height:d}px; box-sizing: border-box; border: 1px solid #d5d8dc"
        attributes = f'title="Network" sandbox="allow-scripts" style="{style}"'
        return f'<iframe {attributes} srcdoc="{escape(self.html)}"></iframe>'


@documented
def interactive(
    adata: AnnData,
    key: str = "pc",
    *,
    path: str | PathLike[str] | None = None,
    focus: Names | None = None,
    depth: int = 1,
    min_frequency: float | None = None,
    n_edges: int | None = None,
    unlinked: bool | None = None,
    sample: str | None = None,
    color: Color | None = None,
    width: Width | None = None,
    layout: Layout | None = None,
    title: str | None = None,
    height: int = 640,
) -> Page:
    """Explore a stored network in Jupyter, or save it as one HTML file that needs no network access.

    Drag to pan or to move a node, scroll to zoom, hover over an edge for its statistics, and click a node
    for its neighbourhood. The search box finds a gene, and the slider filters edges by frequency, p-value
    or strength. Marks and colours are those of :func:`~sccd.pl.network`.

    Parameters
    ----------
    {adata}
    {key}
    path
        A file to save the page to.
    focus, depth, min_frequency, n_edges, unlinked, sample, color, width, layout, title
        As in :func:`~sccd.pl.network`.
    height
        The height of the frame in a notebook, in pixels.

    Returns
    -------
    The page, which shows itself as a cell's last value. Its text is the attribute ``html``.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 8)
    >>> sccd.tl.pc(adata)
    >>> sccd.pl.interactive(adata, "pc").html[:15]
    '<!doctype html>'
    """
    part = choose_part(
        adata,
        key,
        focus=focus,
        depth=depth,
        min_frequency=min_frequency,
        n_edges=n_edges,
        unlinked=unlinked,
        sample=sample,
        color=color,
        layout=layout,
    )
    page = Page(build_page(part, title=str(title or sample or key), layout=layout, width=width), int(height))
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(page.html, encoding="utf-8")
    return page
