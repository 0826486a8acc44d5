"""Fisher's z test of a partial correlation."""

import math

import numpy as np

from sccd._engine.counts.adjust import adjusted_correlation
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.table import NONE, Table
from sccd._runtime import kernel, run_ranges

_LARGEST_CORRELATION = 0.9999999
_EXPLAINED = 1e-10


class GaussTest(IndependenceTest):
    seconds_per_question = 1e-7

    def __init__(self, table: Table, *, seed: int = 0, alpha: float = 0.05) -> None:
        self.n_variables = table.n_variables
        self._correlation, self._n_free_rows = adjusted_correlation(table)

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        pvalues = np.empty(len(questions))
        run_ranges(
            lambda start, stop: _fisher_z(
                self._correlation, self._n_free_rows, questions[start:stop], pvalues[start:stop]
            ),
            len(questions),
            smallest=20_000,
        )
        return pvalues

    def association(self) -> np.ndarray:
        return np.abs(self._correlation)


@kernel
def _fisher_z(correlation: np.ndarray, n_rows: int, questions: np.ndarray, pvalues: np.ndarray) -> None:
    width = questions.shape[1]
    block = np.empty((width, width))
    for index in range(len(questions)):
        size = width
        while questions[index, size - 1] == NONE:
            size -= 1
        for i in range(size):
            for j in range(i + 1):
                block[i, j] = correlation[questions[index, i], questions[index, j]]
        for given in range(size - 1, 1, -1):
            if block[given, given] > _EXPLAINED:
                for i in range(given):
                    slope = block[given, i] / block[given, given]
                    for j in range(i + 1):
                        block[i, j] -= slope * block[given, j]
        degrees = n_rows - size - 1
        if degrees < 1 or block[0, 0] <= _EXPLAINED or block[1, 1] <= _EXPLAINED:
            pvalues[index] = 1
        else:
            partial = min(abs(block[1, 0]) / math.sqrt(block[0, 0] * block[1, 1]), _LARGEST_CORRELATION)
            pvalues[index] = math.erfc(math.sqrt(degrees / 2) * math.atanh(partial))
