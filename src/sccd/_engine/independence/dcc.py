"""Distance covariance (Székely et al. 2007) of residuals, exactly and in O(n log n)."""

import numpy as np

from sccd._engine.independence.kernel_test import KernelTest, PermutedKernelTest
from sccd._engine.independence.store import Arrays
from sccd._engine.numerics.sorting import sort_order
from sccd._runtime import fast_kernel


class DccGammaTest(KernelTest):
    """n · dCov² against a gamma law."""

    seconds_per_row = 4e-8

    def _derive(self, keys: np.ndarray) -> Arrays:
        residuals = self.residuals.of(keys)
        order = sort_order(residuals)
        sums, ordered = np.empty((len(keys), 2)), np.empty_like(residuals)
        row_sums, rank = np.empty(residuals.shape), np.empty_like(order)
        _summarise(residuals, order, sums, ordered, row_sums, rank)
        return sums, ordered, row_sums, order, rank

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

    Rows are visited by rising x. A binary tree over the ranks of y counts and sums the smaller y seen so far.
    """
    n, depth = ordered.shape[1], 1
    while 1 << depth < n:
        depth += 1
    statistics = np.empty((len(xs), len(permutations)))
    counts, totals = np.empty(2 << depth), np.empty(2 << depth)
    for job in range(len(xs)):
        x, y = xs[job], ys[job]
        for replicate in range(len(permutations)):
            counts[:] = totals[:] = 0
            cross = rows = seen = 0.0
            for i in range(n):
                position = np.uint32(rank[y, np.uint64(permutations[replicate, np.uint32(order[x, i])])])
                value, node = np.float64(ordered[y, position]), position + (1 << depth)
                n_below = sum_below = 0.0
                for _ in range(depth):
                    # A left child reads the empty node 0: a branch would be mispredicted half the time.
                    sibling = np.uint64((node - 1) * (node & 1))
                    n_below += counts[sibling]
                    sum_below += totals[sibling]
                    counts[np.uint64(node)] += 1
                    totals[np.uint64(node)] += value
                    node >>= 1
                earlier = value * (2 * n_below - i) - 2 * sum_below + seen
                seen += value
                cross += ordered[x, i] * (2 * earlier - row_sums[y, position])
                rows += row_sums[x, i] * row_sums[y, position]
            statistics[job, replicate] = 2 * (cross - rows / n) / n + n * sums[x, 0] * sums[y, 0]
    return statistics
