"""Conditional mutual information from nearest neighbours, against local shuffles (Runge 2018)."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

from sccd._engine.independence.dcc import DccGammaTest
from sccd._engine.independence.permutation import n_statistics, sequential_pvalues
from sccd._engine.independence.residual_test import Answers, Batch
from sccd._engine.independence.residuals import random_stream
from sccd._engine.table import Table
from sccd._runtime import fast_kernel, kernel

_MOST_ROWS = 5000
_SECONDS_PER_PAIR_OF_ROWS = 3e-10
_SHARE_OF_NEIGHBOURS = 0.2
_SHUFFLE_NEIGHBOURS = 5


class CmiKnnTest(DccGammaTest):
    """CMIknn. It has no analytic law, so distance covariance screens and ranks the pairs for it."""

    conditions_by_itself = True

    def __init__(self, table: Table, *, seed: int, alpha: float) -> None:
        if table.n_rows > _MOST_ROWS:
            raise ValueError(
                f"ci='cmi_knn' compares all pairs of cells, and takes at most {_MOST_ROWS:,}, not "
                f"{table.n_rows:,}. Subsample with `n_cells`, or use ci='rcot' or 'dcc_gamma'."
            )
        super().__init__(table, seed=seed, alpha=alpha)
        self.seconds_per_question = (
            1e-3 + _SECONDS_PER_PAIR_OF_ROWS * self.n_rows**2 * n_statistics(alpha) / 2
        )

    def _answer(self, batch: Batch) -> Answers:
        pvalues = [self._test(*question) for question in zip(*batch, strict=True)]
        return np.array(pvalues), self._observe(batch)[1]

    def _test(self, x: int, y: int, members: np.ndarray, freedom: float) -> float:
        _, ordered, _, _, rank = self.store.arrays
        pair = ordered[x, rank[x]], ordered[y, rank[y]]
        if not (freedom and pair[0].any() and pair[1].any()):
            return 1
        rng = random_stream(self.seed, 1)
        ranks = np.array([_ranks(column, rng) for column in (*pair, *self.residuals.standardized(members))])
        first, second, given = ranks[0], ranks[1], ranks[2:]
        nearest = KDTree(given.T).query(given.T, _SHUFFLE_NEIGHBOURS, p=np.inf)[1] if len(given) else None

        def replicate(_: np.ndarray, count: int) -> np.ndarray:
            rows = np.array([rng.permutation(self.n_rows) for _ in range(count)])
            if nearest is not None:
                rows = np.array([_shuffle_locally(rng.permuted(nearest, axis=1), order) for order in rows])
            return mutual_information(first, second[rows], given)[None]

        return sequential_pvalues(mutual_information(first, second[None], given), replicate, self.alpha)[0]


def mutual_information(x: np.ndarray, ys: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The estimate of Frenzel and Pompe (2007) for each row of ``ys``. All values are int16 ranks."""
    n_neighbours = max(int(_SHARE_OF_NEIGHBOURS * len(x)), 1)
    digammas = digamma(np.arange(len(x) + 1).clip(1))
    return digammas[n_neighbours] - _mean_digammas(x, ys, given, n_neighbours, digammas)


def _ranks(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ranks with ties broken at random."""
    return np.lexsort((rng.random(len(column)), column)).argsort().astype(np.int16)


@kernel
def _shuffle_locally(neighbours: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each row in turn takes its first neighbour that is still free, or else its last."""
    source, taken = np.empty_like(order), np.zeros(len(order), np.bool_)
    for row in order:
        choice = 0
        while choice < neighbours.shape[1] - 1 and taken[neighbours[row, choice]]:
            choice += 1
        source[row] = neighbours[row, choice]
        taken[source[row]] = True
    return source


@fast_kernel
def _mean_digammas(
    x: np.ndarray, ys: np.ndarray, given: np.ndarray, n_neighbours: int, digammas: np.ndarray
) -> np.ndarray:
    n = len(x)
    # Rows fill whole vector registers. The padding is farther than any radius.
    distances = np.full((4, -(-n // 128) * 128), n + 1, np.int16)
    in_s, in_xs, in_ys, in_all = distances[0], distances[1], distances[2], distances[3]
    means = np.zeros(len(ys))
    for i in range(n):
        in_s[:n] = 0
        for column in given:
            _widen(in_s, column, i, in_s)
        _widen(in_s, x, i, in_xs)
        for replicate in range(len(ys)):
            _widen(in_s, ys[replicate], i, in_ys)
            _widen(in_xs, ys[replicate], i, in_all)
            # Bisect for the largest radius with at most k rows strictly inside, row i among them.
            radius, beyond = 0, n
            while beyond - radius > 1:
                middle = (radius + beyond) // 2
                if _count_below(in_all, middle) <= n_neighbours:
                    radius = middle
                else:
                    beyond = middle
            inside = digammas[_count_below(in_xs, radius)] + digammas[_count_below(in_ys, radius)]
            means[replicate] += (inside - digammas[_count_below(in_s, radius)]) / n
    return means


@fast_kernel
def _widen(distances: np.ndarray, column: np.ndarray, row: int, widened: np.ndarray) -> None:
    """Max-norm distances from a row, with one more column."""
    own = column[row]
    for j in range(len(column)):
        widened[j] = max(distances[j], np.int16(own - column[j]), np.int16(column[j] - own))


@fast_kernel
def _count_below(distances: np.ndarray, radius: int) -> int:
    count, limit = np.int16(0), np.int16(radius)
    for j in range(len(distances)):
        count = np.int16(count + np.int16(distances[j] < limit))
    return int(count)
