"""Put any number of questions to a test, so that the wait is visible and can be interrupted."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._runtime import progress, thread_count
from sccd._runtime.threads import stop_if_cancelled

_SECONDS_PER_BATCH = 0.5
_LONGEST_HOURS = 4


def ask(test: IndependenceTest, questions: np.ndarray, *, screening: bool = False) -> np.ndarray:
    """The test's p-values. An undefined one is no evidence of dependence, and becomes 1."""
    pvalues = _in_batches(test, questions, test.screening_pvalues if screening else test.pvalues)
    pvalues[np.isnan(pvalues)] = 1
    return pvalues


def decide(test: IndependenceTest, questions: np.ndarray, alpha: float) -> np.ndarray:
    """1 where the test finds independence, else 0."""
    return _in_batches(test, questions, partial(test.separates, alpha=alpha))


def _in_batches(
    test: IndependenceTest, questions: np.ndarray, answer: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    size = max(int(_SECONDS_PER_BATCH / test.seconds_per_question), 1) * thread_count()
    answers = np.empty(len(questions))
    starts = range(0, len(questions), size)
    for start in progress("testing", starts) if len(starts) > 4 else starts:
        stop_if_cancelled()
        answers[start : start + size] = answer(questions[start : start + size])
    return answers


def require_feasible(test: IndependenceTest, n_questions: float, remedy: str) -> None:
    """Refuse work that would take many hours."""
    hours = n_questions * test.seconds_per_question / thread_count() / 3600
    if hours > _LONGEST_HOURS:
        raise ValueError(
            f"The search needs up to {n_questions:,.0f} more tests, or about {hours:,.0f} hours; "
            f"the limit is {_LONGEST_HOURS}. {remedy}"
        )
