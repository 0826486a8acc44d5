"""The matrix to factorise, seen only through products, so that sparse data stay sparse."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import numpy as np
from scipy import sparse

from sccd._runtime import map_threads

_ROWS_PER_BLOCK = 256
_MAX_BLOCKS = 8
_SMALLEST_NOISE_SHARE = 1e-3
_LARGEST_SQUARED_DETECTION = 25


class Matrix(Protocol):
    """n samples × p genes. Factors are rows on both sides."""

    shape: tuple[int, int]
    squares: np.ndarray
    """Each gene's sum of squares."""
    noise_floor: np.ndarray
    """The least noise variance that each gene may be given."""

    def over_genes(self, weights: np.ndarray) -> np.ndarray:
        """K × p weights to K × n sums."""

    def over_samples(self, weights: np.ndarray) -> np.ndarray:
        """K × n weights to K × p sums."""


class Observations:
    """Values less each gene's ``centre``. A dense array is taken over, and centred in place."""

    def __init__(self, values: np.ndarray | sparse.csr_array, centre: np.ndarray) -> None:
        self.shape = n_rows, n_genes = values.shape
        if isinstance(values, np.ndarray):
            detected = np.count_nonzero(values, axis=0)
            uncentred = np.einsum("ij,ij->j", values, values)
            values -= centre
            self.squares = np.einsum("ij,ij->j", values, values)
            self._centre = np.zeros(n_genes)
        else:
            detected = np.bincount(values.indices, minlength=n_genes)
            uncentred = np.bincount(values.indices, values.data**2, n_genes)
            self.squares = uncentred - centre * (2 * values.sum(axis=0) - n_rows * centre)
            self._centre = centre
        # A rarely detected gene has a tiny variance, beside which each detection would deserve a factor.
        detection = (1 - detected / n_rows) * uncentred / np.maximum(detected, 1)
        self.noise_floor = np.maximum(
            _SMALLEST_NOISE_SHARE * self.squares / n_rows, detection / _LARGEST_SQUARED_DETECTION
        )
        # The blocks depend on the shape alone, so that threads do not change the rounding.
        n_blocks = min(max(n_rows // _ROWS_PER_BLOCK, 1), _MAX_BLOCKS)
        bounds = pairwise(np.linspace(0, n_rows, n_blocks + 1).astype(int))
        self._blocks = [(slice(start, stop), values[start:stop]) for start, stop in bounds]

    def over_genes(self, weights: np.ndarray) -> np.ndarray:
        sums = np.empty((len(weights), self.shape[0]))

        def fill(block: tuple[slice, np.ndarray]) -> None:
            sums[:, block[0]] = weights @ block[1].T

        map_threads(fill, self._blocks)
        sums -= (weights @ self._centre)[:, None]
        return sums

    def over_samples(self, weights: np.ndarray) -> np.ndarray:
        sums = np.outer(-weights.sum(axis=1), self._centre)
        for part in map_threads(lambda block: weights[:, block[0]] @ block[1], self._blocks):
            sums += part
        return sums


@dataclass
class Residual:
    """What some factors leave of a matrix, without forming it."""

    matrix: Matrix
    scores: np.ndarray
    loadings: np.ndarray
    squares: np.ndarray

    def __post_init__(self) -> None:
        self.shape, self.noise_floor = self.matrix.shape, self.matrix.noise_floor

    def over_genes(self, weights: np.ndarray) -> np.ndarray:
        return self.matrix.over_genes(weights) - (weights @ self.loadings.T) @ self.scores

    def over_samples(self, weights: np.ndarray) -> np.ndarray:
        return self.matrix.over_samples(weights) - (weights @ self.scores.T) @ self.loadings
