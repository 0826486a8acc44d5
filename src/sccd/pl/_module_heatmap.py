"""Tumours by modules or edges."""

from typing import Literal

import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from sccd._bridge.cohort.sample_networks import edge_presence, pair_labels
from sccd._bridge.store import read_result, read_table
from sccd._docs import documented
from sccd.pl._colors import DIVERGING, NEUTRAL
from sccd.pl._figure import axes_for, finish, plain
from sccd.pl._strips import draw_strip

_MOST_EDGES = 40


@documented
def module_heatmap(
    adata: AnnData,
    key: str = "gem_icn",
    *,
    of: Literal["modules", "edges"] = "modules",
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the tumours, by subtype, against their module scores or their edges.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.gem_icn`.
    of
        ``"modules"`` for the scores, by compartment; or ``"edges"`` for up to 40 that differ most among
        tumours, with a star on those that differ more than one shared model explains.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata, bulk = sccd.datasets.simulate_tumours(200, 60, n_modules=8, n_background=100)
    >>> modules = bulk.uns["true_modules"]
    >>> sccd.tl.gem_icn(adata, bulk, groupby="compartment", modules=modules, individual=False)
    >>> ax = sccd.pl.module_heatmap(adata, show=False)
    """
    if of not in ("modules", "edges"):
        raise ValueError(f"`of` must be 'modules' or 'edges', not {of!r}.")
    values = read_table(adata, key, "scores") if of == "modules" else _varying_edges(adata, key)
    subtypes = read_table(adata, key, "samples").set_index("sample")["icn_cluster"]
    subtypes = subtypes[read_table(adata, key, "clusters")["sample"]]
    axes = axes_for(ax, (2.2 + max(0.14 * values.shape[1], 3), 5 if of == "modules" else 6))
    style = {"aspect": "auto", "interpolation": "nearest"}
    if of == "modules":
        groups = (
            read_table(adata, key, "tree")
            .set_index("name")["group"][values.columns]
            .sort_values(kind="stable")
        )
        values = values[groups.index]
        image = axes.imshow(values.loc[subtypes.index], DIVERGING, vmin=-1, vmax=1, **style)
        draw_strip(axes, groups, "top")
        axes.figure.colorbar(image, ax=axes, shrink=0.5, label="GSVA score")
    else:
        image = axes.imshow(
            values.loc[subtypes.index], ListedColormap(["white", NEUTRAL]), vmin=0, vmax=1, **style
        )
        bar = axes.figure.colorbar(image, ax=axes, shrink=0.15, aspect=4)
        bar.set_ticks([0.25, 0.75], labels=["absent", "present"])
        axes.set_xlabel("* varies beyond one shared model", size="small")
    draw_strip(axes, subtypes, "left")
    axes.set_xticks(range(values.shape[1]), map(plain, values.columns), rotation=90, size=7)
    axes.set_ylabel(f"{len(subtypes)} tumours, by subtype")
    axes.grid(visible=False)
    return finish(axes, ax=ax, show=show)


def _varying_edges(adata: AnnData, key: str) -> pd.DataFrame:
    if "sample_edges" not in read_result(adata, key):
        raise ValueError(
            f"{key!r} has no networks of single tumours. Run `sccd.tl.gem_icn` with individual=True."
        )
    presence = edge_presence(read_table(adata, key, "sample_edges"))
    if presence.columns.empty:
        raise ValueError(f"No tumour of {key!r} has an edge.")
    flagged = presence.columns.isin(pair_labels(read_table(adata, key, "edge_variation").query("varies")))
    presence.columns = presence.columns.where(~flagged, presence.columns + " *")
    interest = (presence.var() + flagged).nlargest(_MOST_EDGES)
    return presence[interest.index[interest > 0] if interest.any() else interest.index]
