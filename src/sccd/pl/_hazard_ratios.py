"""A forest plot of Cox models."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from sccd._bridge.store import read_table
from sccd._docs import documented
from sccd._engine.cohort.survival_curves import Z_95
from sccd.pl._colors import FAINT, NEGATIVE, NEUTRAL, POSITIVE
from sccd.pl._figure import axes_for, finish, plain, tidy
from sccd.pl._pvalues import pvalue_text

_WIDEST = np.log(50)


@documented
def hazard_ratios(
    adata: AnnData,
    key: str = "survival",
    *,
    joint: bool = False,
    n_terms: int = 20,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw hazard ratios with their 95% intervals and adjusted p-values (q).

    A score's ratio is drawn per standard deviation, so that scores can be compared. Terms with q under 0.05
    are coloured. A triangle marks a ratio beyond the axis, as for a group without events.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.survival` or :func:`~sccd.tl.gem_icn`.
    joint
        Whether to draw the one model of all variables, in place of a model for each.
    n_terms
        How many terms to draw, those of smallest p-value first.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> _, bulk = sccd.datasets.simulate_tumours(n_cells=50, n_tumours=200, n_modules=6)
    >>> sccd.tl.survival(bulk, time="months", event="died", obsm="true_activity")
    >>> ax = sccd.pl.hazard_ratios(bulk, "survival", show=False)
    """
    terms = (
        read_table(adata, key, "joint_cox" if joint else "cox")
        .dropna(subset="pval")
        .nsmallest(n_terms, "pval")
    )
    if terms.empty:
        raise ValueError(f"{key!r} has no terms to draw: none was chosen, or there were too few events.")
    unit = terms["sd"].fillna(1).to_numpy()
    effect, margin = terms["coef"].to_numpy() * unit, Z_95 * terms["se"].to_numpy() * unit
    limit = min(1.1 * np.max(np.abs(effect) + margin, where=np.isfinite(margin), initial=np.log(2)), _WIDEST)
    centre, lower, upper = np.exp(np.clip([effect, effect - margin, effect + margin], -limit, limit))
    colors = np.where(terms["padj"] < 0.05, np.where(effect > 0, POSITIVE, NEGATIVE), NEUTRAL)
    rows = np.arange(len(terms))

    axes = axes_for(ax, (5.5, 1 + 0.25 * len(terms)))
    axes.axvline(1, color=FAINT, zorder=0)
    axes.hlines(rows, lower, upper, colors=colors.tolist())
    markers = np.where(np.abs(effect) < limit, "o", np.where(effect > 0, ">", "<"))
    for row in rows:
        axes.plot(centre[row], row, markers[row], color=colors[row], markersize=5, clip_on=False)
        text = pvalue_text(terms["padj"].iloc[row], "q")
        axes.text(1.02, row, text, transform=axes.get_yaxis_transform(), va="center", fontsize="small")
    axes.set(xscale="log", xlim=np.exp([-limit, limit]), ylim=(len(terms) - 0.4, -0.6))
    axes.set_xlabel("hazard ratio" + (" (scores: per SD)" if terms["sd"].notna().any() else ""))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if limit < np.log(12) else (1,)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(rows, [_label(term) for _, term in terms.iterrows()], fontsize="small")
    tidy(axes)
    return finish(axes, ax=ax, show=show)


def _label(term: pd.Series) -> str:
    return plain(
        f"{term['variable']}: {term['level']} vs {term['reference']}" if term["level"] else term["variable"]
    )
