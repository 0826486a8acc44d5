"""Permutation p-values that stop as soon as a pair is certain to count as independent."""

from collections.abc import Callable
from math import ceil

import numpy as np
from scipy.special import chdtrc

from sccd._runtime.threads import stop_if_cancelled

_FEWEST, _MOST = 200, 1000
_EXCEEDANCES = 10
_ROUND = 20
_ROUNDING = 1e-6


def n_statistics(alpha: float) -> int:
    """The observed statistic and its replicates: enough of them to resolve ``alpha``, within limits."""
    return min(max(ceil(_EXCEEDANCES / alpha), _FEWEST), _MOST)


def sequential_pvalues(
    observed: np.ndarray, replicate: Callable[[np.ndarray, int], np.ndarray], alpha: float
) -> np.ndarray:
    """The p-values of Besag and Clifford (1991, Biometrika), for several statistics at once.

    ``replicate(rows, count)`` returns, for those rows, ``count`` further statistics under the null.
    """
    n_replicates = n_statistics(alpha) - 1
    enough = max(ceil(alpha * (n_replicates + 1)), _EXCEEDANCES)
    bar = (observed - _ROUNDING * np.abs(observed))[:, None]
    replicates, pvalues = np.empty((len(observed), n_replicates)), np.empty(len(observed))
    undecided, drawn = np.arange(len(observed)), 0
    while len(undecided) and drawn < n_replicates:
        stop_if_cancelled()
        count = min(_ROUND, n_replicates - drawn)
        replicates[undecided, drawn : drawn + count] = replicate(undecided, count)
        drawn += count
        reached = replicates[undecided, :drawn] >= bar[undecided]
        done = reached.sum(axis=1) >= enough
        pvalues[undecided[done]] = enough / (1 + (reached[done].cumsum(axis=1) >= enough).argmax(axis=1))
        undecided = undecided[~done]
    n_reached = (replicates[undecided] >= bar[undecided]).sum(axis=1)
    pvalues[undecided] = (n_reached + 1) / (n_replicates + 1)
    beyond = undecided[n_reached == 0]
    pvalues[beyond] = np.minimum(pvalues[beyond], _extrapolated(observed[beyond], replicates[beyond]))
    return pvalues


def _extrapolated(observed: np.ndarray, replicates: np.ndarray) -> np.ndarray:
    """Beyond all replicates, the tail of a χ²₁ with their mean and variance: no sum of χ² is more skewed."""
    spread = replicates.std(axis=1)
    distance = (observed - replicates.mean(axis=1)) / np.where(spread > 0, spread, np.inf)
    return np.maximum(chdtrc(1, 1 + 2**0.5 * distance), np.finfo(float).tiny)
