"""How often each edge came back in resamples."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.network import read_network
from sccd._docs import documented
from sccd.pl._colors import NEGATIVE, NEUTRAL, POSITIVE
from sccd.pl._figure import axes_for, finish, plain, tidy

_MOST_LABELS = 80
_INCHES_PER_EDGE = 0.15
_PALE = "#b3cde8"
_SYMBOLS = {"-->": "→", "---": "—", "<->": "↔", "o->": "∘→", "o-o": "∘–∘"}


@documented
def stability(
    adata: AnnData,
    key: str = "pc",
    *,
    n_edges: int | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Plot each edge's frequency in resamples, and that of its direction.

    For a result of :func:`sccd.tl.stars` that has not been bootstrapped, it plots the path of instability.

    Parameters
    ----------
    {adata}
    {key}
    n_edges
        Show only this many of the most frequent edges. Up to 80 are named.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.bootstrap(adata, "pc", n_resamples=10)
    >>> ax = sccd.pl.stability(adata, "pc", show=False)
    """
    network = read_network(adata, key)
    if "frequency" in network.edges:
        edges = network.edges.sort_values(["frequency", "direction_frequency"], ascending=False)[:n_edges]
        drawn = axes_for(ax, (5, 1.5 + _INCHES_PER_EDGE * len(edges) if len(edges) <= _MOST_LABELS else 4.5))
        _draw_frequencies(drawn, edges)
    elif "stars" in network.tables:
        drawn = axes_for(ax)
        _draw_path(drawn, network.tables["stars"], network.tables["tuning"]["instability"])
    else:
        raise ValueError(f"{key!r} has no frequencies. Run `sccd.tl.bootstrap(adata, {key!r})` first.")
    tidy(drawn)
    return finish(drawn, ax=ax, show=show)


def _draw_frequencies(ax: Axes, edges: pd.DataFrame) -> None:
    places, named = np.arange(len(edges)) + 1, len(edges) <= _MOST_LABELS
    for column, color, label in (
        ("frequency", _PALE, "linked"),
        ("direction_frequency", NEGATIVE, "same marks"),
    ):
        ax.barh(places, edges[column], 0.8 if named else 1, color=color, label=label)
    if named:
        labels = [plain(f"{edge.source} {_SYMBOLS[edge.edge]} {edge.target}") for edge in edges.itertuples()]
        ax.set_yticks(places, labels, fontsize=8)
    else:
        ax.set_ylabel("edges, by frequency")
    ax.set(xlim=(0, 1), ylim=(len(edges) + 0.6, 0.4), xlabel="frequency")
    if edges.empty:
        ax.text(0.5, 0.5, "no edges", ha="center", color=NEUTRAL, transform=ax.transAxes)
    else:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, borderaxespad=0)


def _draw_path(ax: Axes, path: pd.DataFrame, limit: float) -> None:
    option, chosen = path.columns[0], path[path["chosen"]]
    ax.plot(path[option], path["instability"], "o-", color=NEGATIVE)
    ax.plot(chosen[option], chosen["instability"], "o", color=POSITIVE, markersize=10, label="chosen")
    ax.axhline(limit, color=NEUTRAL, linestyle="--", linewidth=1, label="limit")
    ax.set(xscale="log", xlabel=option, ylabel="instability", ylim=(0, None))
    ax.legend(frameon=False)
