"""The interface between searches and tests: a batch of questions in, p-values out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from sccd._engine.table import NONE


def as_questions(triples: Iterable[tuple[int, int, Iterable[int]]]) -> np.ndarray:
    """Pack (x, y, S) triples into a batch."""
    rows = [(x, y, *sorted(given)) for x, y, given in triples]
    width = max(map(len, rows), default=2)
    return np.array([row + (NONE,) * (width - len(row)) for row in rows], np.int64).reshape(-1, width)


class IndependenceTest(ABC):
    """Answers "is x independent of y given S?" about the variables of one table."""

    n_variables: int
    seconds_per_question: float = 1e-4
    """A rough cost on one thread, which sizes batches and refuses hopeless jobs."""

    @abstractmethod
    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        """One p-value per row (x, y, s₁, s₂, …) of an int64 array; S ascends, and is padded with `NONE`."""

    def separates(self, questions: np.ndarray, alpha: float) -> np.ndarray:
        """Which p-values are not under ``alpha``. A test may know that for less."""
        return ~(self.pvalues(questions) < alpha)

    def screening_pvalues(self, questions: np.ndarray) -> np.ndarray:
        """Marginal p-values that can be small enough to pass a correction for thousands of pairs."""
        return self.pvalues(questions)

    def association(self) -> np.ndarray | None:
        """The p × p sizes of marginal dependence, from 0 to about 1. Without them, p-values rank the pairs.

        The search asks after it has screened the pairs.
        """
        return None

    def can_separate(self, questions: np.ndarray) -> np.ndarray:
        """Which sets are worth trying in a screened search. A test of limited power may rule some out."""
        return np.ones(len(questions), bool)
