"""Backward elimination by the Hilbert-Schmidt independence criterion (Song et al. 2007)."""

import numpy as np

from sccd._engine.selection.elimination import eliminate
from sccd._engine.selection.problem import Choice, Problem
from sccd._runtime import map_threads

_CELLS_PER_BLOCK = 2000
_CELLS_PER_STRIP = 250
# Unclipped, the few cells of each rarely detected gene dominate the distances, and such genes get chosen.
_LARGEST_DEVIATION = 3


def bahsic(problem: Problem, count: int) -> Choice:
    """Keep the genes without which HSIC falls most. Many cells are cut into blocks, for a linear cost."""
    n_genes, n_cells = problem.genes.shape
    shuffled = np.random.default_rng(problem.seed).permutation(n_cells)
    blocks = [
        _Block(problem.genes[:, cells].T, problem.response.features[cells])
        for cells in np.array_split(shuffled, -(-n_cells // _CELLS_PER_BLOCK))
    ]
    return eliminate(lambda alive: np.mean([block.losses(alive) for block in blocks], axis=0), n_genes, count)


class _Block:
    """Some cells, with their matrices: the target's centred kernel, and inner products over living genes."""

    def __init__(self, values: np.ndarray, features: np.ndarray) -> None:
        self.values = np.clip(values, -_LARGEST_DEVIATION, _LARGEST_DEVIATION, order="C")
        self.alive = np.arange(values.shape[1])
        self.products = self.values @ self.values.T
        self.target = _unbiased_centring(features.astype(np.float32))

    def losses(self, alive: np.ndarray) -> np.ndarray:
        """How much Σ K∘U / Σ K falls when each gene is left out, to first order.

        That is HSIC over the kernel's mean. HSIC itself rises whenever a gene tells cells apart less, so it
        would keep rarely detected genes in place of weakly relevant ones.
        """
        kept = np.isin(self.alive, alive)
        dropped, values = self.values[:, ~kept], np.ascontiguousarray(self.values[:, kept])
        self.alive, self.values = alive, values
        gamma = 0.5 / max(len(alive) - 1, 1)
        half_norms = np.einsum("ij,ij->i", values, values) / 2
        kernel = np.empty_like(self.products)
        strips = [slice(start, start + _CELLS_PER_STRIP) for start in range(0, len(values), _CELLS_PER_STRIP)]

        def fill_kernel(rows: slice) -> tuple[float, float]:
            self.products[rows] -= dropped[rows] @ dropped.T
            strip = np.subtract(self.products[rows], half_norms, out=kernel[rows])
            strip -= half_norms[rows, None]
            strip *= 2 * gamma
            np.exp(np.maximum(strip, -30, out=strip), out=strip)  # subnormal numbers are slow
            np.fill_diagonal(strip[:, rows], 0)
            return np.vdot(strip, self.target[rows]), strip.sum()

        def weighted_differences(rows: slice) -> np.ndarray:
            weights = kernel[rows] * (self.target[rows] - criterion)
            pulled = weights @ values - weights.sum(axis=1)[:, None] * values[rows]
            return np.einsum("ij,ij->j", values[rows], pulled)

        hsic, total = np.sum(map_threads(fill_kernel, strips), axis=0)
        criterion = hsic / total
        return np.sum(map_threads(weighted_differences, strips), axis=0, dtype=float) * (2 * gamma / total)


def _unbiased_centring(features: np.ndarray) -> np.ndarray:
    """U such that Σ K∘U / (n(n − 3)) is the unbiased HSIC of K and F·Fᵀ, the latter scaled to trace n."""
    n_cells = len(features)
    kernel = features @ features.T
    kernel *= n_cells / (np.trace(kernel) or 1)
    np.fill_diagonal(kernel, 0)
    sums = kernel.sum(axis=1) / (n_cells - 2)
    kernel -= sums[:, None]
    kernel -= sums - sums.sum() / (n_cells - 1)
    np.fill_diagonal(kernel, 0)
    return kernel
