"""What the tests on residuals share: batching, the store, and threads."""

from abc import abstractmethod
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.residuals import Residuals
from sccd._engine.independence.store import Arrays, Layout, Store
from sccd._engine.table import NONE, Table
from sccd._runtime import run_ranges

_SECONDS_WORTH_A_THREAD = 3e-4
_SECONDS_BETWEEN_INTERRUPTS = 0.1


class Batch(NamedTuple):
    """Questions whose residuals are in the store."""

    x: np.ndarray
    """The store's rows for x given S."""
    y: np.ndarray
    given: np.ndarray
    freedom: np.ndarray
    """The share of the degrees of freedom that the regression left. Statistics shrink by it."""

    def take(self, rows: np.ndarray | slice) -> "Batch":
        return Batch(*(field[rows] for field in self))


Answers = tuple[np.ndarray, np.ndarray]
"""P-values, and the sizes of the dependence on a scale from 0 to 1."""


class ResidualTest(IndependenceTest):
    """A test that derives something from each residual, and then compares what it has for x and for y."""

    seconds_per_row = 5e-8
    conditions_by_itself = False
    """Whether the statistic allows for S. It then needs residuals only to be rid of depth and covariates."""

    def __init__(self, table: Table, *, seed: int, alpha: float) -> None:
        self.n_rows, self.n_variables = table.n_rows, table.n_variables
        self.seed, self.alpha = seed, alpha
        self.seconds_per_question = self.seconds_per_row * max(self.n_rows, 100)
        self.residuals = Residuals(table, seed)
        self._regresses = not self.conditions_by_itself or self.residuals.nuisance.shape[1] > 1
        self._regresses |= table.counted.any()
        self.store = Store(self._layout())
        self._association = np.zeros((self.n_variables, self.n_variables))
        self._lock = Lock()

    def _layout(self) -> Layout:
        return [(np.float32, (self.n_rows,))]

    def _derive(self, keys: np.ndarray, entries: Arrays) -> None:
        """Write what the test needs of each (x, S); by default, just the residual."""
        entries[0][:] = self.residuals.of(keys)

    @abstractmethod
    def _answer(self, batch: Batch) -> Answers:
        """Test the questions. No answer may depend on the rest of the batch."""

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        return self._ask(questions, self._answer)

    def association(self) -> np.ndarray:
        return self._association

    def _ask(self, questions: np.ndarray, answer: Callable[[Batch], Answers]) -> np.ndarray:
        pvalues, sizes = np.empty((2, len(questions)))
        by_set = np.lexsort(questions.T)  # questions with the same S share a regression
        with self._lock:
            for start in range(0, len(questions), self.store.capacity // 2):
                rows = by_set[start : start + self.store.capacity // 2]
                pvalues[rows], sizes[rows] = self._answer_on_threads(self._stored(questions[rows]), answer)
        marginal = (questions[:, 2:] == NONE).all(axis=1)
        x, y = questions[marginal, :2].T
        self._association[x, y] = self._association[y, x] = sizes[marginal]
        return pvalues

    def _stored(self, questions: np.ndarray) -> Batch:
        given = questions[:, 2:]
        regressors = given if self._regresses else given[:, :0]
        self.residuals.prepare(regressors)
        keys = np.empty((2 * len(questions), 1 + regressors.shape[1]), np.int64)
        keys[:, 0], keys[:, 1:] = np.sort(questions[:, :2]).ravel(), regressors.repeat(2, axis=0)
        x, y = self.store.slots(keys, self._derive).reshape(-1, 2).T.copy()
        return Batch(x, y, given, self.residuals.freedom(regressors))

    def _answer_on_threads(self, batch: Batch, answer: Callable[[Batch], Answers]) -> np.ndarray:
        answers = np.empty((2, len(batch.x)))

        def work(start: int, stop: int) -> None:
            answers[:, start:stop] = answer(batch.take(slice(start, stop)))

        smallest = int(_SECONDS_WORTH_A_THREAD / self.seconds_per_question)
        largest = max(min(int(_SECONDS_BETWEEN_INTERRUPTS / self.seconds_per_question), self.store.block), 1)
        run_ranges(work, len(batch.x), smallest=smallest, largest=largest)
        return answers
