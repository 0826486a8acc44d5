"""Fisher's z test of a partial correlation."""

import numpy as np
from scipy.special import erfc, erfcinv

from sccd._engine.counts.adjust import adjusted_correlation
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.table import NONE, Table
from sccd._runtime import fast_kernel, run_ranges

_LARGEST_CORRELATION = 0.9999999
_EXPLAINED = 1e-10
_LANES = 128


class GaussTest(IndependenceTest):
    seconds_per_question = 1e-7

    def __init__(self, table: Table, *, seed: int = 0, alpha: float = 0.05) -> None:
        self.n_variables = table.n_variables
        self._correlation, self._n_free_rows = adjusted_correlation(table)

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        sizes, scales = self._sizes_and_scales(questions)
        return erfc(scales * np.arctanh(sizes))

    def separates(self, questions: np.ndarray, alpha: float) -> np.ndarray:
        sizes, scales = self._sizes_and_scales(questions)
        return scales * np.arctanh(sizes) <= erfcinv(alpha)

    def association(self) -> np.ndarray:
        return np.abs(self._correlation)

    def _sizes_and_scales(self, questions: np.ndarray) -> np.ndarray:
        found = np.empty((2, len(questions)))

        def work(start: int, stop: int) -> None:
            batch = slice(start, stop)
            _partial(self._correlation, self._n_free_rows, questions[batch], found[0, batch], found[1, batch])

        run_ranges(work, len(questions), smallest=20_000)
        return found


@fast_kernel
def _partial(
    correlation: np.ndarray, n_rows: int, questions: np.ndarray, sizes: np.ndarray, scales: np.ndarray
) -> None:
    """The size of each partial correlation, and √(degrees of freedom / 2). A question is a vector lane."""
    width = questions.shape[1]
    blocks, slopes = np.empty((width, width, _LANES)), np.empty(_LANES)
    for start in range(0, len(questions), _LANES):
        batch = questions[start : start + _LANES]
        lanes = range(len(batch))
        for i in range(width):
            for lane in lanes:
                blocks[i, i, lane] = batch[lane, i] != NONE
            for j in range(i):
                for lane in lanes:
                    blocks[i, j, lane] = correlation[batch[lane, i], batch[lane, j]]
        for lane in lanes:
            degrees = n_rows - 1.0
            for i in range(width):
                degrees -= blocks[i, i, lane]
            scales[start + lane] = np.sqrt(max(degrees, 0) / 2)
        _eliminate(blocks, slopes, len(batch))
        for lane in lanes:
            varies = min(blocks[0, 0, lane], blocks[1, 1, lane]) > _EXPLAINED
            size = abs(blocks[1, 0, lane]) / np.sqrt(blocks[0, 0, lane] * blocks[1, 1, lane])
            sizes[start + lane] = min(size, _LARGEST_CORRELATION) if varies else 0


@fast_kernel
def _eliminate(blocks: np.ndarray, slopes: np.ndarray, n_lanes: int) -> None:
    """Regress all but the first two variables out of lower triangles. One without variance is passed over."""
    for given in range(len(blocks) - 1, 1, -1):
        pivots = blocks[given, given]
        for lane in range(n_lanes):
            pivots[lane] = 1 / pivots[lane] if pivots[lane] > _EXPLAINED else 0
        for i in range(given):
            for lane in range(n_lanes):
                slopes[lane] = blocks[given, i, lane] * pivots[lane]
            for j in range(i + 1):
                for lane in range(n_lanes):
                    blocks[i, j, lane] -= slopes[lane] * blocks[given, j, lane]
