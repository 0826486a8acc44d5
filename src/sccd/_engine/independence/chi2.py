"""Pearson's chi-square test of two categorical variables, summed over strata."""

import numpy as np
from scipy.special import chdtrc

from sccd._engine.independence.base import IndependenceTest
from sccd._engine.numerics.strata import cross_tabulate, encode, stratify
from sccd._engine.table import NONE, Table
from sccd._runtime import kernel, run_ranges

_MOST_NUMERIC_LEVELS = 10


class Chi2Test(IndependenceTest):
    """Every distinct value is a category, and covariates cut further strata."""

    def __init__(self, table: Table, *, seed: int = 0, alpha: float = 0.05) -> None:
        self.n_variables = table.n_variables
        self.seconds_per_question = 5e-9 * table.n_rows + 1e-6
        self._codes, self._levels = encode(np.hstack([table.values, table.covariates]))
        numeric = np.append(table.levels == 0, np.ones(table.covariates.shape[1], bool))
        if (self._levels[numeric] > _MOST_NUMERIC_LEVELS).any():
            raise ValueError(
                "ci='chi2' takes categories, but a numeric node or covariate has over "
                f"{_MOST_NUMERIC_LEVELS} distinct values. Use ci='mixed', or bin the values."
            )

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        covariates = np.arange(self.n_variables, len(self._levels))
        questions = np.hstack([questions[:, :2], np.tile(covariates, (len(questions), 1)), questions[:, 2:]])
        results = np.zeros((len(questions), 2))
        run_ranges(
            lambda start, stop: _pearson(
                self._codes, self._levels, questions[start:stop], results[start:stop]
            ),
            len(questions),
            smallest=100,
        )
        statistic, degrees = results.T
        return np.where(degrees > 0, chdtrc(np.maximum(degrees, 1), statistic), 1)


@kernel
def _pearson(codes: np.ndarray, levels: np.ndarray, questions: np.ndarray, results: np.ndarray) -> None:
    """Add up each question's statistic and degrees of freedom. Empty rows and columns count for neither."""
    for index in range(len(questions)):
        x, y, size = questions[index, 0], questions[index, 1], questions.shape[1]
        while questions[index, size - 1] == NONE:
            size -= 1
        strata, n_strata, _ = stratify(codes, levels, questions[index, 2:size])
        counts = cross_tabulate(strata, codes[x], codes[y], (n_strata, levels[x], levels[y]))
        of_x, of_y = np.empty(levels[x]), np.empty(levels[y])
        for stratum in range(n_strata):
            of_x[:], of_y[:], total = 0.0, 0.0, 0.0
            n_x = n_y = 0
            for i in range(levels[x]):
                for j in range(levels[y]):
                    count = counts[stratum, i, j]
                    n_x += count > 0 and of_x[i] == 0
                    n_y += count > 0 and of_y[j] == 0
                    of_x[i] += count
                    of_y[j] += count
                    total += count
            for i in range(levels[x]):
                for j in range(levels[y]):
                    expected = of_x[i] * of_y[j] / total
                    if expected > 0:
                        results[index, 0] += (counts[stratum, i, j] - expected) ** 2 / expected
            results[index, 1] += (n_x - 1) * (n_y - 1)
