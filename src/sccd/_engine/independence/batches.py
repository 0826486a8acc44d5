"""Put any number of questions to a test, so that the wait is visible and can be interrupted."""

from collections.abc import Callable

import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._runtime import progress, thread_count
from sccd._runtime.threads import stop_if_cancelled

_SECONDS_PER_BATCH = 0.5
_LONGEST_HOURS = 4


def ask(test: IndependenceTest, questions: np.ndarray, *, screening: bool = False) -> np.ndarray:
    """The test's p-values. An undefined one is no evidence of dependence, and becomes 1."""
    answer: Callable[[np.ndarray], np.ndarray] = test.screening_pvalues if screening else test.pvalues
    size = max(int(_SECONDS_PER_BATCH / test.seconds_per_question), 1) * thread_count()
    pvalues = np.empty(len(questions))
    starts = range(0, len(questions), size)
    for start in progress("testing", starts) if len(starts) > 4 else starts:
        stop_if_cancelled()
        pvalues[start : start + size] = answer(questions[start : start + size])
    pvalues[np.isnan(pvalues)] = 1
    return pvalues


def require_feasible(test: IndependenceTest, n_questions: float, remedy: str) -> None:
    """Refuse work that would take many hours."""
    hours = n_questions * test.seconds_per_question / thread_count() / 3600
    if hours > _LONGEST_HOURS:
        raise ValueError(
            f"The search needs up to {n_questions:,.0f} more tests, or about {hours:,.0f} hours; "
            f"the limit is {_LONGEST_HOURS}. {remedy}"
        )
