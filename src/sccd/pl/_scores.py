"""Violins of scores by group."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from scipy import stats

from sccd._bridge.cells import Names, obs_column, obsm_frame
from sccd._bridge.factors import key_of_scores
from sccd._bridge.modules import chosen_modules
from sccd._bridge.terms import as_groups
from sccd._docs import documented
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd.pl._colors import INK, category_colors
from sccd.pl._figure import axes_for, finish, plain, tidy
from sccd.pl._pvalues import pvalue_text

_MODULES_SHOWN = 5


@documented
def scores(
    adata: AnnData,
    key: str = "ebmf",
    modules: Names | None = None,
    *,
    groupby: str,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw factor or module scores as violins by group, with a rank test of each.

    The test is Mann-Whitney's, or Kruskal-Wallis's for more than two groups; it takes rows to be independent,
    which cells of one donor are not. Its p-value is adjusted (q) over all the scores, drawn or not.

    Parameters
    ----------
    {adata}
    key
        An ``obsm`` key, with or without its ``X_``.
    modules
        The factors or modules to draw. By default the five that differ most.
    groupby
        The ``obs`` column of groups.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(200, 300, n_factors=2, n_categorical=1, density=0.1)
    >>> sccd.tl.ebmf(adata)
    >>> ax = sccd.pl.scores(adata, "ebmf", groupby="y0", show=False)
    """
    frame = obsm_frame(adata, key_of_scores(key) if key_of_scores(key) in adata.obsm else key).astype(float)
    names = chosen_modules(modules, frame.columns)
    groups = dict(iter(frame.groupby(as_groups(obs_column(adata, groupby, "groupby")).array, observed=True)))
    if len(groups) < 2:
        raise ValueError(f"`groupby` needs two groups to compare, but {groupby!r} has {len(groups)}.")
    samples = {name: [rows[name].dropna().to_numpy() for rows in groups.values()] for name in frame}
    pvalues = pd.Series({name: _rank_test(values) for name, values in samples.items()})
    adjusted = pd.Series(benjamini_hochberg(pvalues.to_numpy()), pvalues.index)
    if modules is None:
        names = list(pvalues.nsmallest(_MODULES_SHOWN).index)
    colors = category_colors(groups, adata, groupby)

    axes = axes_for(ax, (2 + len(names) * max(0.4 * len(groups), 0.9), 3.4))
    width = 0.8 / len(groups)
    for place, name in enumerate(names):
        for number, (values, color) in enumerate(zip(samples[name], colors.values(), strict=True)):
            _draw_violin(axes, values, place - 0.4 + (number + 0.5) * width, width, color)
        text = pvalue_text(adjusted[name], "q")
        axes.text(place, 1.01, text, transform=axes.get_xaxis_transform(), ha="center", fontsize="small")
    slanted = {"rotation": 30, "ha": "right"} if max(map(len, names)) > 10 else {}
    axes.set_xticks(range(len(names)), map(plain, names), **slanted)
    axes.set(ylabel="score", xlim=(-0.5, len(names) - 0.5))
    patches = [Patch(color=color, alpha=0.7) for color in colors.values()]
    axes.legend(
        patches,
        map(plain, colors),
        title=plain(groupby),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
    )
    tidy(axes)
    return finish(axes, ax=ax, show=show)


def _rank_test(samples: list[np.ndarray]) -> float:
    samples = [values for values in samples if len(values)]
    if len(samples) < 2 or not np.ptp(np.concatenate(samples)):
        return 1.0
    return float((stats.mannwhitneyu if len(samples) == 2 else stats.kruskal)(*samples).pvalue)


def _draw_violin(axes: Axes, values: np.ndarray, place: float, width: float, color: str) -> None:
    if not len(values):
        return
    if np.ptp(values):
        axes.violinplot(values, [place], widths=0.95 * width, showextrema=False)
        axes.collections[-1].set(facecolor=color, alpha=0.7)
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    axes.vlines(place, lower, upper, color=INK, linewidth=2)
    axes.plot(place, median, "o", color="white", markeredgecolor=INK, markersize=4)
