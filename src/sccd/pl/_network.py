"""A network as a figure."""

from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.cells import Names
from sccd._docs import documented
from sccd.pl._diagram.draw import draw_network
from sccd.pl._diagram.layout import Layout
from sccd.pl._diagram.part import Color, choose_part
from sccd.pl._diagram.strokes import Width
from sccd.pl._figure import finish


@documented
def network(
    adata: AnnData,
    key: str = "pc",
    *,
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
    legend: bool = True,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw a stored network.

    Positive edges are red and end in arrows; negative ones are blue and end in bars, or are dashed.
    Genes, factors and modules are rounded, and clinical variables are rectangles. :doc:`/reading` explains
    each mark. Labels never overlap: they shrink with the axes, so give 50 genes about 6 inches a side.

    Parameters
    ----------
    {adata}
    {key}
    focus
        One or more nodes whose neighbourhood alone is shown.
    depth
        How many edges away from ``focus`` the neighbourhood reaches.
    min_frequency
        Show only edges that :func:`~sccd.tl.bootstrap` found at least this often.
    n_edges
        Show only this many edges, the strongest.
    unlinked
        Whether to list the nodes without edges. By default they are listed if there are at most 40, or if
        ``layout`` is given.
    sample
        The sample whose own network to show, for :func:`~sccd.tl.igfci` and :func:`~sccd.tl.gem_icn`.
    color
        What colours the nodes: a ``var`` column, such as ``"sccd_log2fc"`` from :func:`~sccd.pp.gene_stats`;
        ``"group"`` or ``"type"``; or values by node name. By default groups, such as compartments, if there
        are any.
    width
        The column that sets the edges' widths. By default ``"pval"``, or ``"strength"`` if there is none.
    layout
        Positions by node name, from :func:`~sccd.pl.network_layout` or networkx. Labels that would overlap
        are moved apart.
    title
        The title.
    legend
        Whether to explain the marks and colours, at the foot of the axes.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 8)
    >>> sccd.tl.pc(adata)
    >>> ax = sccd.pl.network(adata, "pc", focus=adata.var_names[0], depth=2, show=False)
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
    title = sample if title is None else title
    drawn = draw_network(
        part.nodes,
        part.edges,
        ax=ax,
        layout=layout,
        fills=part.fills,
        width=width,
        focus=part.focus,
        note=part.note,
        title=title,
        legend=legend,
    )
    return finish(drawn, ax=ax, show=show)
