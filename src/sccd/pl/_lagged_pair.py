"""A regulator's expression and its target's velocity."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.cells import is_categorical, obs_column
from sccd._bridge.genes import find_genes
from sccd._bridge.network import Network, read_network
from sccd._bridge.velocity import open_velocity
from sccd._docs import documented
from sccd._engine.lagged.snapshot import Snapshot
from sccd._engine.numerics.splines import unit_columns
from sccd.pl._colors import FAINT, INK, NEGATIVE, NEUTRAL, POSITIVE, SEQUENTIAL, category_colors
from sccd.pl._figure import axes_for, finish, plain, tidy

_TIME_COLUMNS = ("latent_time", "velocity_pseudotime", "dpt_pseudotime", "pseudotime")
_MOST_POINTS = 5000
_CELLS_PER_BIN = 50
_MOST_BINS = 15
_WIDE_RANGE = 10


@documented
def lagged_pair(
    adata: AnnData,
    key: str = "citl",
    source: str | None = None,
    target: str | None = None,
    *,
    time: str | None = None,
    ax: Axes | Sequence[Axes] | None = None,
    show: bool | None = None,
) -> Axes | tuple[Axes, Axes] | None:
    """Plot a regulator's expression against its target's velocity, and both along time.

    If the regulator acts with a lag, the target's velocity follows the regulator's curve, and the target's
    expression comes later. The values are those behind ``cur_cha``: divided by depth, but not adjusted for
    cell state. At most 5,000 cells are drawn; the lines join the means of all. The pair need not be linked.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`sccd.tl.citl`.
    source
        The regulator. By default that of the strongest edge.
    target
        The target. By default that of the source's strongest edge.
    time
        An ``obs`` column of pseudotime, or of stages in the order of their categories. By default the
        pseudotime of scVelo or scanpy; without one, only the first panel is drawn.
    ax
        The axes to draw in: one, which is divided, or one for each panel.
    show
        Whether to show the figure and return ``None``. By default it is shown unless ``ax`` is given.

    Returns
    -------
    The axes of the panel or of both, unless the figure is shown.

    References
    ----------
    Wei, Lu and Zhao (2022), Inferring time-lagged causality using the derivative of single-cell expression,
    figure 6.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_splicing(1000, 10, n_background=50, time_effect=0.5)
    >>> sccd.tl.citl(adata)
    >>> cells, course = sccd.pl.lagged_pair(adata, "citl", time="time", show=False)
    """
    network = read_network(adata, key)
    if network.tables["method"] != "citl":
        raise ValueError(f"{key!r} is a result of `{network.tables['method']}`, not of `sccd.tl.citl`.")
    source, target = _pair(network, source, target)
    rows, values = _read(adata, network, source, target)
    time = time or next((name for name in _TIME_COLUMNS if name in adata.obs), None)
    times = None if time is None else obs_column(adata, time, "time").iloc[rows].reset_index(drop=True)

    panels = _panels(ax, 1 if times is None else 2)
    _draw_cells(panels[0], values, times, adata)
    panels[0].set(xlabel=plain(f"{source} expression"), ylabel=plain(f"{target} velocity"))
    panels[0].set_title(plain(_title(network, source, target, values)), fontsize=10)
    if times is not None:
        _draw_course(panels[1], values, times, adata, (source, target))
    for panel in panels:
        tidy(panel)
    return finish(
        panels[0] if times is None else (panels[0], panels[1]),
        ax=None if ax is None else panels[0],
        show=show,
    )


def _pair(network: Network, source: str | None, target: str | None) -> tuple[str, str]:
    if source is not None and target is not None:
        return source, target
    for edge in network.edges.itertuples():
        if source in (None, edge.source) and target in (None, edge.target):
            return edge.source, edge.target
    raise ValueError("The network has no such edge. Name both `source` and `target`.")


def _read(adata: AnnData, network: Network, source: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    """The cells, with the source's level, the target's velocity and the target's level."""
    params = network.tables["params"]
    rows, mask = params["cells"], params["mask_obs"]
    if rows[-1] >= adata.n_obs or (isinstance(mask, np.ndarray) and len(mask) != adata.n_obs):
        rows = np.arange(adata.n_obs)  # the cells have been subset since
    genes = np.concatenate(
        [
            find_genes(adata, name, gene_symbols=params["gene_symbols"], option=option)
            for option, name in (("source", source), ("target", target))
        ]
    )
    options = {name: params[name] for name in ("layer", "velocity_layer", "counts", "size_factors")}
    matrices = open_velocity(adata, rows, **options)
    snapshot = Snapshot(matrices.read(genes, np.empty((len(rows), 0))), 2, matrices.unspliced)
    if not snapshot.changes(slice(1, 2)).any():
        raise ValueError(f"{target!r} has a missing or unreliable velocity, so it can only be a `source`.")
    levels = snapshot.levels(slice(2))
    return rows, np.column_stack([levels[:, 0], snapshot.velocities(slice(1, 2)), levels[:, 1]])


def _panels(ax: Axes | Sequence[Axes] | None, count: int) -> list[Axes]:
    if ax is None and count == 2:
        import matplotlib.pyplot as plt

        return list(plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")[1])
    if ax is None or (isinstance(ax, Axes) and count == 1):
        return [axes_for(ax, (4.5, 3.8))]
    if isinstance(ax, Axes):
        ax.set_axis_off()
        return [ax.inset_axes((left, 0, 0.42, 1)) for left in (0, 0.58)]
    if len(ax) != count:
        raise ValueError(f"`ax` holds {len(ax)} axes, but there are {count} panels; the second needs `time`.")
    return list(ax)


def _draw_cells(ax: Axes, values: np.ndarray, times: pd.Series | None, adata: AnnData) -> None:
    shown = np.random.default_rng(0).permutation(len(values))[:_MOST_POINTS]
    fills: dict = {"color": NEUTRAL}
    if times is not None and is_categorical(times):
        colors = _stage_colors(times, adata)
        fills = {"color": [colors.get(str(stage), FAINT) for stage in times.iloc[shown]]}
    elif times is not None:
        fills = {"c": times.to_numpy(float, na_value=np.nan)[shown], "cmap": SEQUENTIAL}
    points = ax.scatter(*values[shown, :2].T, 7, **fills, alpha=0.5, linewidths=0, rasterized=True)
    if "cmap" in fills and times is not None:
        ax.figure.colorbar(points, ax.inset_axes((1.02, 0.25, 0.03, 0.5)), label=plain(times.name))
    if values[:, 0].min() >= 0 and values[:, 0].max() > _WIDE_RANGE * max(np.median(values[:, 0]), 1):
        ax.set_xscale("function", functions=(np.arcsinh, np.sinh))
        ax.set_xticks([0, *10 ** np.arange(np.log10(values[:, 0].max()))])
        ax.set_xlim(-0.15, 1.2 * values[:, 0].max())
    ax.axhline(0, color=FAINT, linewidth=1, zorder=0)
    trend = pd.DataFrame(values).groupby(_bins(values[:, 0])).mean()
    ax.plot(trend[0], trend[1], "o-", color=INK, markersize=3)


def _draw_course(
    ax: Axes, values: np.ndarray, times: pd.Series, adata: AnnData, pair: tuple[str, str]
) -> None:
    if is_categorical(times):
        groups = pd.DataFrame(values).groupby(times, observed=True)
        stages = groups.size().index
        places, colors = np.arange(len(stages), dtype=float), _stage_colors(times, adata)
        ax.set_xticks(places, map(plain, stages), rotation=45, ha="right", rotation_mode="anchor")
        key = [colors[str(stage)] for stage in stages]  # the ticks are the key to the first panel's colours
        ax.scatter(places, 0 * places, 40, key, "s", transform=ax.get_xaxis_transform(), clip_on=False)
    else:
        timed = pd.DataFrame(values).assign(time=times.to_numpy(float, na_value=np.nan))
        timed = timed[np.isfinite(timed["time"])]
        groups = timed.groupby(_bins(timed["time"].to_numpy()))
        places = groups["time"].mean().to_numpy()
    source, target = pair
    labels = (f"{source} expression", f"{target} velocity", f"{target} expression")
    for column, (color, style) in enumerate(((POSITIVE, "o-"), (NEGATIVE, "o-"), (NEUTRAL, "--"))):
        means, errors = groups[column].mean(), groups[column].sem().fillna(0)
        spread = means.std(ddof=0) or 1
        curve, margin = (means - means.mean()) / spread, errors / spread
        ax.fill_between(places, curve - margin, curve + margin, color=color, alpha=0.15, linewidth=0)
        ax.plot(places, curve, style, color=color, markersize=3)
    ax.legend(
        ax.lines[-3:],
        map(plain, labels),
        frameon=False,
        fontsize=8,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
    )
    ax.set(xlabel=plain(times.name), ylabel="standardised mean ± its error")


def _stage_colors(stages: pd.Series, adata: AnnData) -> dict[str, str]:
    return category_colors(pd.Categorical(stages).categories, adata, str(stages.name))


def _bins(values: np.ndarray) -> np.ndarray:
    n_bins = int(np.clip(len(values) // _CELLS_PER_BIN, 2, _MOST_BINS))
    return np.quantile(values, np.arange(1, n_bins) / n_bins).searchsorted(values) if len(values) else values


def _title(network: Network, source: str, target: str, values: np.ndarray) -> str:
    edges = network.edges
    weights = edges.loc[(edges["source"] == source) & (edges["target"] == target), "weight"]
    level, velocity, _ = unit_columns(values).T
    link = f"weight {weights.iloc[0]:.2f}" if len(weights) else "not an edge"
    return f"{source} → {target}: {link}, cur-cha {level @ velocity:.2f}"
