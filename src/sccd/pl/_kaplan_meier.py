"""Survival curves."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from sccd._bridge.cells import obs_column
from sccd._bridge.curves import curve_tables
from sccd._bridge.events import EventCoding
from sccd._bridge.store import read_result, read_table
from sccd._bridge.survival import follow_up, testable
from sccd._docs import documented
from sccd._runtime import listing
from sccd.pl._colors import NEGATIVE, NEUTRAL, POSITIVE, category_colors
from sccd.pl._figure import axes_for, finish, plain, tidy
from sccd.pl._pvalues import pvalue_text

_ROW_HEIGHT = 0.075
_MOST_BANDS = 4
_TESTS = {
    "log-rank": "log-rank",
    "best cut": "corrected for the cut,",
    "best cuts": "corrected for the cuts,",
}


@documented
def kaplan_meier(
    adata: AnnData,
    key: str = "survival",
    variable: str | None = None,
    *,
    time: str | None = None,
    event: str | None = None,
    event_coding: EventCoding | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw survival curves with censoring ticks, the numbers at risk and a p-value.

    Up to four curves get 95% bands. A score is cut where that separates survival best, and its p-value allows
    for that search.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.survival` or :func:`~sccd.tl.gem_icn`. With ``time`` and
        ``event``, an ``obs`` column instead.
    variable
        Which of the result's variables to draw. By default its combination if it has one, else the first.
    time, event, event_coding
        As in :func:`~sccd.tl.survival`, to draw an ``obs`` column directly.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> _, bulk = sccd.datasets.simulate_tumours(n_cells=50, n_tumours=200, n_modules=6)
    >>> bulk.obs["high"] = bulk.obsm["true_activity"].iloc[:, 0] > 0
    >>> ax = sccd.pl.kaplan_meier(bulk, "high", time="months", event="died", show=False)
    """
    if time is not None and event is not None:
        outcome = follow_up(adata.obs, time, event, event_coding)
        tables = curve_tables(testable(obs_column(adata, key, "key").to_frame(), outcome), outcome)
    elif time is not None or event is not None or (key in adata.obs and key not in adata.uns):
        raise ValueError(f"To draw the `obs` column {key!r}, pass both `time` and `event`.")
    else:
        tables = {name: read_table(adata, key, name) for name in ("logrank", "curves")}
        params = read_result(adata, key)["params"]
        time, variable = params.get("time"), variable or params.get("combination")
    tests = tables["logrank"].set_index("variable", drop=False)
    variable = tests.index[0] if variable is None else variable
    if variable not in tests.index:
        raise KeyError(f"{key!r} has no variable {variable!r}; it has {listing(tests.index, 12)}.")
    test, curves = tests.loc[variable], tables["curves"]
    groups = dict(iter(curves[curves["variable"] == variable].groupby("group", sort=False, observed=True)))
    colors = category_colors(groups, adata, variable)
    names = {group: plain(group) for group in groups}
    if np.isfinite(test["cut"]):
        colors = {"low": NEGATIVE, "high": POSITIVE}
        names = {"low": f"low (≤ {test['cut']:.3g})", "high": "high"}

    axes = axes_for(ax, (5 if len(groups) <= _MOST_BANDS else 7.5, 3.6 + 0.2 * len(groups)))
    lines = [
        _draw_curve(axes, curve, colors[group], len(groups) <= _MOST_BANDS) for group, curve in groups.items()
    ]
    _draw_numbers_at_risk(axes, groups, colors)
    table_top = -axes.get_ylim()[0] / np.ptp(axes.get_ylim())
    place: dict[str, Any] = {"loc": "best", "bbox_to_anchor": (0, table_top, 1, 1 - table_top)}
    if len(groups) > _MOST_BANDS:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    axes.legend(lines, names.values(), frameon=False, fontsize="small", **place)
    axes.set_title(
        f"{plain(variable)}\n{_TESTS[test['test']]} {pvalue_text(test['pval'])}", fontsize="medium"
    )
    axes.set(xlabel=plain(time or "time"), ylabel="survival", yticks=np.linspace(0, 1, 6))
    axes.spines["left"].set_bounds(0, 1)
    tidy(axes)
    return finish(axes, ax=ax, show=show)


def _draw_curve(axes: Axes, curve: pd.DataFrame, color: str, band: bool) -> Line2D:
    times = np.r_[0, curve["time"]]
    survival, lower, upper = (np.r_[1, curve[name]] for name in ("survival", "lower", "upper"))
    if band:
        axes.fill_between(times, lower, upper, step="post", color=color, alpha=0.15, linewidth=0)
    censored = curve[curve["censored"] > 0]
    axes.plot(censored["time"], censored["survival"], "|", color=color, markersize=5, markeredgewidth=0.8)
    return axes.step(times, survival, where="post", color=color, linewidth=1.5)[0]


def _draw_numbers_at_risk(axes: Axes, groups: dict[str, pd.DataFrame], colors: dict[str, str]) -> None:
    """Under the curves but inside the axes, so that it cannot run into a neighbouring plot."""
    last = max(curve["time"].max() for curve in groups.values()) or 1
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(0, last))
    ticks = ticks[ticks <= last]
    axes.text(-0.03 * last, -_ROW_HEIGHT, "at risk", color=NEUTRAL, fontsize="small", va="center")
    for row, (group, curve) in enumerate(groups.items(), start=2):
        counts = np.r_[curve["at_risk"], 0][np.searchsorted(curve["time"], ticks)]
        for tick, count in zip(ticks, counts, strict=True):
            style = {"color": colors[group], "fontsize": "small", "ha": "center", "va": "center"}
            axes.text(tick, -row * _ROW_HEIGHT, str(count), **style)
    axes.set(xticks=ticks, xlim=(-0.05 * last, 1.04 * last), ylim=(-(len(groups) + 1.8) * _ROW_HEIGHT, 1.03))
    axes.fill_between(axes.get_xlim(), axes.get_ylim()[0], -_ROW_HEIGHT / 3, color=NEUTRAL, alpha=0.07, lw=0)
