"""A user's own test."""

from collections.abc import Callable

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.table import NONE, Table


class CustomTest(IndependenceTest):
    """Calls ``function(x, y, z)`` with two columns and an n × k matrix, and takes a p-value back."""

    def __init__(self, table: Table, function: Callable[[np.ndarray, np.ndarray, np.ndarray], float]) -> None:
        self.n_variables = table.n_variables
        self._function = function
        self._values = table.values
        if table.counted.any() or table.covariates.size:
            self._values = np.where(table.levels > 0, table.values, adjusted_values(table))

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        return np.array([self._pvalue(question[question != NONE]) for question in questions], float)

    def _pvalue(self, variables: np.ndarray) -> float:
        columns = self._values[:, variables]
        pvalue = self._function(columns[:, 0], columns[:, 1], columns[:, 2:])
        if not isinstance(pvalue, int | float | np.number) or pvalue < 0 or pvalue > 1:
            raise ValueError(f"The function given as `ci` must return a p-value, but returned {pvalue!r}.")
        return float(pvalue)
