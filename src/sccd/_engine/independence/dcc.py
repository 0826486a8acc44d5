"""Distance covariance (Székely et al. 2007) of residuals, exactly and in O(n log n)."""

import numpy as np

from sccd._engine.independence.kernel_test import KernelTest, PermutedKernelTest
from sccd._engine.independence.store import Arrays, Layout
from sccd._engine.numerics.sorting import sort_order
from sccd._runtime import fast_kernel


class DccGammaTest(KernelTest):
    """n · dCov² against a gamma law."""

    seconds_per_row = 4e-8

    def _layout(self) -> Layout:
        column = (self.n_rows,)
        return [(float, (2,)), (np.float32, column), (float, column), (np.int32, column), (np.int32, column)]

    def _derive(self, keys: np.ndarray, entries: Arrays) -> None:
        sums, ordered, row_sums, order, rank = entries
        residuals = self.residuals.of(keys)
        order[:] = sort_order(residuals)
        _summarise(residuals, order, sums, ordered, row_sums, rank)

    def _statistics(self, x: np.ndarray, y: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        return _distance_covariances(x, y, permutations, *self.store.arrays)

    def _leading_eigenvalues(self, slots: np.ndarray) -> np.ndarray:
        # |a − b| counts the gaps between a and b, so the centred kernel acts through two cumulative sums.
        vector = self.store.arrays[1][slots].astype(float)
        gaps = np.diff(vector, prepend=vector[:, :1])
        for _ in range(2):
            vector -= vector.mean(axis=1, keepdims=True)
            vector /= np.linalg.norm(vector, axis=1, keepdims=True)
            above = vector[:, ::-1].cumsum(axis=1)[:, ::-1]
            vector = (gaps * above).cumsum(axis=1)
        return 2 * np.vecdot(gaps * above, above) / self.n_rows


class DccPermTest(PermutedKernelTest, DccGammaTest):
    """n · dCov² against permutations."""


@fast_kernel
def _summarise(
    residuals: np.ndarray,
    order: np.ndarray,
    sums: np.ndarray,
    ordered: np.ndarray,
    row_sums: np.ndarray,
    rank: np.ndarray,
) -> None:
    """Sort each residual, and find the row sums of its distance matrix and the sums of its eigenvalues."""
    n = residuals.shape[1]
    for job in range(len(residuals)):
        values, distances = ordered[job], row_sums[job]
        total = squares = 0.0
        for i in range(n):
            row = np.uint32(order[job, i])
            values[i] = residuals[job, row]
            rank[job, row] = i
            value = np.float64(values[i])
            distances[i] = (2 * i - n) * value - 2 * total
            total += value
            squares += value * value
        mean = spread = 0.0
        for i in range(n):
            distances[i] += total
            mean += distances[i] / n / n
            spread += distances[i] * distances[i] / n / n / n
        sums[job, 0] = mean
        sums[job, 1] = 2 * (squares - total * total / n) / n - 2 * spread + mean * mean


@fast_kernel
def _distance_covariances(
    xs: np.ndarray,
    ys: np.ndarray,
    permutations: np.ndarray,
    sums: np.ndarray,
    ordered: np.ndarray,
    row_sums: np.ndarray,
    order: np.ndarray,
    rank: np.ndarray,
) -> np.ndarray:
    """Σᵢⱼ |xᵢ − xⱼ||yᵢ − yⱼ| = 2 Σᵢ xᵢ (2Lᵢ − bᵢ), where bᵢ sums |yᵢ − yⱼ| over all j, and Lᵢ over xⱼ < xᵢ.

    Lᵢ follows from the number and the sum of the rows that are below row i in both x and y. One integer holds
    both: the sum in fixed point, which fits because residuals have variance 1, above the bits of the count.
    """
    n, bits = ordered.shape[1], 1
    while 1 << bits < n:
        bits += 1
    unit = 1 / (1 << (61 - 2 * bits))
    statistics = np.empty((len(xs), len(permutations)))
    ranks, terms, below = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    tree = np.empty(2 << bits, np.int64)
    for job in range(len(xs)):
        x, y = xs[job], ys[job]
        for replicate in range(len(permutations)):
            for i in range(n):
                ranks[i] = rank[y, np.uint64(permutations[replicate, np.uint32(order[x, i])])]
                terms[i] = (np.int64(ordered[y, np.uint64(ranks[i])] / unit) << bits) + 1
            _sum_earlier_and_lower(ranks, terms, bits, tree, below)
            cross = rows = seen = 0.0
            for i in range(n):
                value, row_sum = (terms[i] >> bits) * unit, row_sums[y, np.uint64(ranks[i])]
                n_below, sum_below = below[i] & ((1 << bits) - 1), (below[i] >> bits) * unit
                earlier = value * (2 * n_below - i) - 2 * sum_below + seen
                seen += value
                cross += ordered[x, i] * (2 * earlier - row_sum)
                rows += row_sums[x, i] * row_sum
            statistics[job, replicate] = 2 * (cross - rows / n) / n + n * sums[x, 0] * sums[y, 0]
    return statistics


@fast_kernel
def _sum_earlier_and_lower(
    ranks: np.ndarray, terms: np.ndarray, depth: int, tree: np.ndarray, totals: np.ndarray
) -> None:
    """For each row, sum the terms of the earlier rows of lower rank, in a binary tree over the ranks."""
    tree[:] = 0
    for i in range(len(ranks)):
        node, term, total = ranks[i] + (1 << depth), terms[i], 0
        for _ in range(depth):
            total += tree[np.uint64(node ^ 1)] & -(node & 1)  # the left sibling, if any, without a branch
            tree[np.uint64(node)] += term
            node >>= 1
        totals[i] = total
