"""Kaplan-Meier curves, the log-rank test, and the best place to cut a score."""

from typing import NamedTuple

import numpy as np
from scipy import special

Z_95 = float(special.ndtri(0.975))
_SMALLEST_SHARE = 0.1


class Curve(NamedTuple):
    """A Kaplan-Meier estimate at every distinct time, with its 95% band."""

    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> Curve:
    """The band is Greenwood's, on the log scale; it is NaN once the curve reaches zero."""
    times, position, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(position, event).astype(np.int64)
    at_risk = _from_here_on(leaving)
    survival = np.cumprod(1 - events / at_risk)
    survivors = np.where(at_risk > events, at_risk - events, np.nan)
    margin = np.exp(Z_95 * np.sqrt(np.cumsum(events / (at_risk * survivors))))
    return Curve(
        times,
        at_risk,
        events,
        leaving - events,
        survival,
        survival / margin,
        np.minimum(survival * margin, 1),
    )


def logrank(time: np.ndarray, event: np.ndarray, groups: np.ndarray) -> tuple[float, int, float]:
    """Chi-square, degrees of freedom and p-value for equal hazards in groups numbered from 0."""
    times, position = np.unique(time, return_inverse=True)
    leaving = np.zeros((len(times), groups.max() + 1))
    np.add.at(leaving, (position, groups), 1)
    at_risk = _from_here_on(leaving)
    total, events = at_risk.sum(axis=1), np.bincount(position, event)
    shares = at_risk / total[:, None]
    excess = np.bincount(groups, event) - events @ shares
    spread = events * (total - events) / np.maximum(total - 1, 1)
    variances, axes = np.linalg.eigh(np.diag(spread @ shares) - (shares.T * spread) @ shares)
    informative = variances > 1e-9 * max(variances[-1], 1)
    if not informative.any():
        return 0.0, 0, 1.0
    statistic = float(np.sum((excess @ axes[:, informative]) ** 2 / variances[informative]))
    freedom = int(informative.sum())
    return statistic, freedom, float(special.chdtrc(freedom, statistic))


def logrank_scores(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Each subject's observed minus expected events; tied times share the rank of the last."""
    _, position, leaving = np.unique(time, return_inverse=True, return_counts=True)
    later = len(time) - np.cumsum(leaving)
    return event - np.cumsum(np.bincount(position, event) / (1 + later))[position]


def best_cut(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> tuple[float, float, float] | None:
    """The cut, its maximally selected rank statistic, and a p-value that allows for the search.

    Values up to the cut are the low group. None if no cut leaves a tenth of the subjects on each side.
    """
    n_rows = len(values)
    order = np.argsort(values, kind="stable")
    n_low = np.flatnonzero(np.diff(values[order])) + 1
    n_low = n_low[(n_low >= int(n_rows * _SMALLEST_SHARE)) & (n_low <= int(n_rows * (1 - _SMALLEST_SHARE)))]
    scores = logrank_scores(time, event)[order]
    if not len(n_low) or not np.ptp(scores):
        return None
    scores = (scores - scores.mean()) / scores.std(ddof=1)
    statistics = np.abs(np.cumsum(scores)[n_low - 1]) / np.sqrt(n_low * (n_rows - n_low) / n_rows)
    best = int(statistics.argmax())
    return float(values[order[n_low[best] - 1]]), float(statistics[best]), _corrected_pvalue(statistics[best])


def _corrected_pvalue(statistic: float) -> float:
    """Lausen and Schumacher's (1992) tail of the largest standardised Brownian bridge."""
    if statistic < 1:
        return 1.0
    density = np.exp(-(statistic**2) / 2) / np.sqrt(2 * np.pi)
    span = 2 * np.log((1 - _SMALLEST_SHARE) / _SMALLEST_SHARE)
    return float(min(density * (4 / statistic + (statistic - 1 / statistic) * span), 1))


def _from_here_on(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts[::-1], axis=0)[::-1]
