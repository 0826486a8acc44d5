"""The cells behind one edge."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sccd._bridge.analysis import analysis_class
from sccd._bridge.cells import is_categorical, obs_column
from sccd._bridge.ends import Ends
from sccd._bridge.ensemble import with_pairs
from sccd._bridge.network import read_network
from sccd._bridge.store import read_result
from sccd._bridge.variables import Source, Variables
from sccd._docs import documented
from sccd._engine.counts.adjust import adjusted_values
from sccd._runtime import listing
from sccd.pl._colors import NEUTRAL, POSITIVE, category_colors
from sccd.pl._figure import axes_for, finish, plain, tidy

_MOST_POINTS = 5000
_CELLS_PER_BIN = 30
_MOST_BINS = 12
_JITTER = 0.25


@documented
def edge(
    adata: AnnData,
    key: str,
    source: str,
    target: str,
    *,
    groupby: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Plot two nodes against each other in the cells of a search, with the trend of the target.

    The values are those behind the edge's ``weight``: standardised, with depth and covariates removed. The
    trend joins the means of equally full bins. At most 5,000 cells are drawn. The pair need not be linked.

    Parameters
    ----------
    {adata}
    {key}
    source
        The node on the x axis.
    target
        The node on the y axis.
    groupby
        A categorical ``obs`` column. Each group gets a colour and a trend of its own.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata)
    >>> ax = sccd.pl.edge(adata, "pc", "gene0", "gene1", show=False)
    """
    edges, variables = read_network(adata, key).edges, _variables(adata, key)
    nodes, ends = variables.names.get_indexer([source, target]), Ends.of(variables)
    if (nodes < 0).any() or source == target:
        raise KeyError(f"{listing([source, target])} must be two of the nodes {listing(ends.names, 20)}.")
    table = ends.table.take_variables(nodes + np.array([0, ends.first_target]))
    categorical = table.levels > 0
    values = np.where(categorical, table.values, adjusted_values(table))
    labels, colors = _groups(adata, variables.rows, groupby)

    drawn = axes_for(ax, (4.5 if groupby is None else 6.5, 4))
    rng = np.random.default_rng(0)
    shown = rng.permutation(len(values))[:_MOST_POINTS]
    points = values[shown] + categorical * rng.uniform(-_JITTER, _JITTER, (len(shown), 2))
    fills = [colors.get(label, NEUTRAL) for label in labels[shown]]
    drawn.scatter(*points.T, 8, fills, alpha=0.35, linewidths=0, rasterized=True)
    for label, color in colors.items():
        if table.levels[1] <= 2:
            trend = _trend(values[labels == label], by_level=categorical[0])
            drawn.plot(*trend.T, "o-", color=color if groupby else POSITIVE, markersize=4)
    for axis, name, has_levels in zip((drawn.xaxis, drawn.yaxis), (source, target), categorical, strict=True):
        axis.set_label_text(plain(name if has_levels else f"{name} (adjusted, sd)"))
        if has_levels and name in adata.obs:
            levels = (
                pd.Categorical(adata.obs[name].iloc[variables.rows]).remove_unused_categories().categories
            )
            axis.set_ticks(range(len(levels)), map(plain, levels))
    if ends.first_target:
        drawn.set_ylabel(plain(f"change of {target} (adjusted, sd)"))
    if groupby is not None:
        dots = [Line2D([], [], color=color, marker="o") for color in colors.values()]
        drawn.legend(
            dots,
            map(plain, colors),
            title=plain(groupby),
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
    drawn.set_title(plain(_title(edges, source, target)), fontsize=10)
    tidy(drawn)
    return finish(drawn, ax=ax, show=show)


def _variables(adata: AnnData, key: str) -> Variables:
    """What the search read; for a network that was made of others, what the first of those read."""
    result = read_result(adata, key)
    params = result["params"]
    if "given" in params:
        source = Source.split(dict(params))[0]
        return analysis_class(result["method"]).read(adata, source, dict(params["given"]), int(params["rng"]))
    origin = params["keys"][0] if "keys" in params else params.get("key", key)
    if origin == key:
        raise ValueError(f"{key!r} does not say which cells it was learned from. Pass the key of a search.")
    return _variables(adata, origin)


def _groups(adata: AnnData, rows: np.ndarray, groupby: str | None) -> tuple[np.ndarray, dict[str, str]]:
    if groupby is None:
        return np.full(len(rows), "cells", object), {"cells": NEUTRAL}
    column = obs_column(adata, groupby, "groupby").iloc[rows]
    if not is_categorical(column):
        raise ValueError(
            f"`groupby` must be categorical. Convert obs[{groupby!r}] with `.astype('category')`."
        )
    levels = pd.Categorical(column).remove_unused_categories().categories
    return column.astype(str).to_numpy(object), category_colors(levels, adata, groupby)


def _trend(values: np.ndarray, *, by_level: bool) -> np.ndarray:
    n_bins = int(np.clip(len(values) // _CELLS_PER_BIN, 1, _MOST_BINS))
    # Tied cells share a bin, or else their order would draw a trend.
    cuts = np.quantile(values[:, 0], np.arange(1, n_bins) / n_bins)
    return (
        pd.DataFrame(values)
        .groupby(values[:, 0] if by_level else cuts.searchsorted(values[:, 0]))
        .mean()
        .to_numpy()
    )


def _title(edges: pd.DataFrame, source: str, target: str) -> str:
    paired = with_pairs(edges)
    found = edges[(paired["first"] == min(source, target)) & (paired["second"] == max(source, target))]
    lines = [f"{row.source} {row.edge} {row.target}, weight {row.weight:.2f}" for row in found.itertuples()]
    return "\n".join(lines) or f"{source} and {target} are not linked"
