"""Independent jobs, such as resamples: on threads, or on the joblib backend that the user configured."""

from collections.abc import Callable, Sequence
from functools import partial
from threading import Event
from typing import Any, TypeVar

import joblib

from sccd._runtime.messages import progress
from sccd._runtime.threads import as_worker, in_worker, map_threads, single_blas, thread_count

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


def map_jobs(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], description: str
) -> list[Result]:
    """``[function(shared, item) for item in items]``, in parallel, with a progress bar.

    The function and its arguments must pickle. Large data belong in ``shared``, which a worker receives once.
    Each job has one thread wherever it runs, so neither the backend nor ``n_jobs`` changes a result.
    """
    job = partial(function, shared)
    if in_worker():
        return map_threads(job, items)
    # Preferring threads tells a backend that the user chose from joblib's own default, which is processes.
    backend, n_workers = joblib.parallel.get_active_backend(prefer="threads")
    with progress(description, total=len(items)) as bar:
        if getattr(backend, "uses_threads", False):
            return _map_locally(job, items, bar)
        if type(backend).__name__ == "DaskDistributedBackend":
            from sccd._runtime.cluster import map_cluster

            return map_cluster(backend, job, items, bar)
        return _map_processes(job, items, joblib.effective_n_jobs(n_workers or thread_count()), bar)


def _map_locally(job: Callable[[Item], Result], items: Sequence[Item], bar: Any) -> list[Result]:
    def run(item: Item) -> Result:
        result = job(item) if in_worker() else as_worker(Event(), job, item)
        bar.update()
        return result

    with single_blas():
        return map_threads(run, items)


def _map_processes(job: Callable[[Item], Result], items: Sequence[Item], n_workers: int, bar: Any) -> list:
    """One batch for each worker, since every batch carries its own copy of the data."""
    n_batches = max(min(n_workers, len(items)), 1)
    # joblib would pass large arrays as read-only maps, for which numba compiles every kernel again.
    batches = joblib.Parallel(n_batches, max_nbytes=None)(
        joblib.delayed(_run_batch)(job, items[first::n_batches]) for first in range(n_batches)
    )
    bar.update(len(items))
    return [batches[index % n_batches][index // n_batches] for index in range(len(items))]


def _run_batch(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with single_blas():
        return [as_worker(Event(), job, item) for item in items]
