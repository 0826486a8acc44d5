"""Independent jobs, such as resamples: on threads, or on the joblib backend that the user configured."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from sccd._runtime.threads import map_threads

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


def map_jobs(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], description: str
) -> list[Result]:
    """``[function(shared, item) for item in items]``, in parallel, with a progress bar.

    The function and its arguments must pickle. Large data belong in ``shared``, which a worker receives once.
    """
    return map_threads(partial(function, shared), items)
