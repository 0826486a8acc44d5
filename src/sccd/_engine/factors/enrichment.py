"""Gene set enrichment analysis (Subramanian et al. 2005), with one null for all sets of a size."""

from functools import partial

import numpy as np

from sccd._runtime import fast_kernel, map_threads, progress

_PERMUTATIONS_PER_ROUND = 1000
_ENOUGH_EXCEEDANCES = 10


def lifted(loadings: np.ndarray) -> np.ndarray:
    """Each row's loadings, moved away from zero by their root mean square.

    Most loadings are shrunk to almost nothing. Without a weight for those genes, any set that holds one large
    loading would score near 1, and a set that holds dozens could not score higher.
    """
    return loadings + np.copysign(np.sqrt(np.mean(loadings**2, axis=1, keepdims=True)), loadings)


def gsea(
    statistics: np.ndarray, sets: list[np.ndarray], *, n_permutations: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Enrichment scores, their normalised form and p-values, for each row of ``statistics`` and each set.

    Random sets are drawn until ten have scored as high, or ``n_permutations`` are spent.
    """
    order = np.argsort(-statistics, axis=1, kind="stable")
    ranks, weights = order.argsort(axis=1).astype(np.int32), np.abs(np.take_along_axis(statistics, order, 1))
    sizes = np.array([len(members) for members in sets])
    scores = np.empty((len(statistics), len(sets)))
    for size in np.unique(sizes):
        members = np.array([sets[index] for index in np.flatnonzero(sizes == size)])
        for row in range(len(scores)):
            scores[row, sizes == size] = _walk(weights[row], np.sort(ranks[row].take(members), axis=1))
    # Of the random scores with the observed sign: how many there are, their sum, and how many are as large.
    tallies = count, total, as_large = np.zeros((3, *scores.shape))
    rng = np.random.default_rng(seed)
    for done in progress("GSEA", range(0, n_permutations, _PERMUTATIONS_PER_ROUND)):
        open_sizes = np.unique(sizes[(as_large < _ENOUGH_EXCEEDANCES).any(axis=0)])
        if not len(open_sizes):
            break
        n_draws = min(_PERMUTATIONS_PER_ROUND, n_permutations - done)
        draws = np.array(
            [rng.choice(ranks.shape[1], open_sizes[-1], replace=False) for _ in range(n_draws)], np.int32
        )
        map_threads(partial(_tally, weights, scores, sizes, draws, tallies), open_sizes)
    return scores, scores * (count + 1) / (total + np.abs(scores) + 1e-300), (as_large + 1) / (count + 1)


def _tally(
    weights: np.ndarray,
    scores: np.ndarray,
    sizes: np.ndarray,
    draws: np.ndarray,
    tallies: np.ndarray,
    size: int,
) -> None:
    positions = np.sort(draws[:, :size], axis=1)
    undecided = (tallies[2] < _ENOUGH_EXCEEDANCES) & (sizes == size)
    for row in np.flatnonzero(undecided.any(axis=1)):
        columns = np.flatnonzero(undecided[row])
        observed = scores[row, columns, None]
        null = _walk(weights[row], positions) * np.where(observed < 0, -1, 1)
        as_large = null >= np.abs(observed) - 1e-12
        tallies[:, row, columns] += np.sum([null >= 0, np.maximum(null, 0), as_large], axis=2)


@fast_kernel
def _walk(weights: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The running sum's furthest point from zero, for each row of a set's ascending ranks.

    The extremes lie just before and just after members, so the other genes are never visited.
    """
    n_sets, size = positions.shape
    fall = 1 / (len(weights) - size)
    scores = np.zeros(n_sets)
    for row in range(n_sets):
        total = 0.0
        for member in range(size):
            total += weights[positions[row, member]]
        if total == 0:
            continue
        climbed = highest = lowest = 0.0
        for member in range(size):
            fallen = (positions[row, member] - member) * fall
            lowest = min(lowest, climbed - fallen)
            climbed += weights[positions[row, member]] / total
            highest = max(highest, climbed - fallen)
        scores[row] = highest if highest > -lowest else lowest
    return scores
