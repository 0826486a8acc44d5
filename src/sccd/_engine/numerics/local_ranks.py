"""Normal scores that are conditional on an index."""

import numpy as np
from scipy.special import ndtri

from sccd._engine.numerics.sorting import sort_order
from sccd._runtime import fast_kernel

_WIDEST_WINDOW = 128


def local_scores(values: np.ndarray, index: np.ndarray) -> np.ndarray:
    """The normal score of each value's rank among those with the nearest index, for each float32 row.

    The window is centred, so a steady trend of the values' law along the index cancels.
    """
    length = values.shape[1]
    window = min(int(2.5 * length**0.5), _WIDEST_WINDOW, length)
    by_rank = ndtri((np.arange(window) + 0.5) / window).astype(np.float32)
    scores = np.empty_like(values)
    _score_in_windows(values, sort_order(index), by_rank, scores)
    return scores


@fast_kernel
def _score_in_windows(
    values: np.ndarray, orders: np.ndarray, by_rank: np.ndarray, scores: np.ndarray
) -> None:
    length, window = values.shape[1], len(by_rank)
    ordered = np.empty(length, np.float32)
    for job in range(len(values)):
        for i in range(length):
            ordered[i] = values[job, orders[job, i]]
        for i in range(length):
            start = min(max(i - window // 2, 0), length - window)
            neighbours, rank = ordered[start : start + window], np.int32(0)
            for j in range(window):
                rank = np.int32(rank + (neighbours[j] < ordered[i]))
            scores[job, orders[job, i]] = by_rank[rank]
