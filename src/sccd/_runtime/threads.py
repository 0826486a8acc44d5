"""Threads for kernels that release the GIL.

A tool sets the number once, with `use_threads`; the engine just calls `run_ranges` or `map_threads`.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from threading import Event
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)
_RANGES_PER_THREAD = 4


@cache
def _cores() -> int:
    return joblib.cpu_count()


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy brings its own BLAS, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(n_threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(n_threads, thread_name_prefix="sccd")


if hasattr(os, "register_at_fork"):  # a forked child inherits the pools but not their threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count() -> int:
    """How many threads the current work may use."""
    return _threads.get() or _cores()


def in_worker() -> bool:
    """Whether this code is one of many parallel pieces."""
    return _cancelled.get() is not None


@contextmanager
def use_threads(n_jobs: int | None) -> Iterator[None]:
    """Limit the enclosed work to ``n_jobs`` threads; ``None`` keeps the present limit, -1 is every core."""
    if n_jobs is None:
        yield
        return
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"`n_jobs` must be a positive integer, or -1 for every core, not {n_jobs!r}.")
    token = _threads.set(int(n_jobs if n_jobs > 0 else max(_cores() + 1 + n_jobs, 1)))
    try:
        with _blas().limit(limits=min(thread_count(), _cores())):
            yield
    finally:
        _threads.reset(token)


def single_blas() -> Any:
    """A context with one BLAS thread: idle ones spin, and would take cores from ours."""
    return _blas().limit(limits=1)


def as_worker(cancelled: Event, function: Callable[..., Result], *args: Any) -> Result:
    """Run one parallel piece: on one thread, quietly, and only until ``cancelled`` is set."""
    tokens = _threads.set(1), _cancelled.set(cancelled)
    try:
        stop_if_cancelled()
        return function(*args)
    finally:
        _threads.reset(tokens[0])
        _cancelled.reset(tokens[1])


def stop_if_cancelled() -> None:
    """Pass an interrupt on to a worker thread, which cannot receive signals."""
    cancelled = _cancelled.get()
    if cancelled is not None and cancelled.is_set():
        raise KeyboardInterrupt


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """``[function(item) for item in items]`` on all threads. An interrupt waits only for running items."""
    items = list(items)
    if thread_count() == 1 or len(items) < 2:
        results = []
        for item in items:
            stop_if_cancelled()
            results.append(function(item))
        return results
    cancelled = Event()
    with single_blas():
        futures = [_pool(thread_count()).submit(as_worker, cancelled, function, item) for item in items]
        try:
            return [future.result() for future in futures]
        except BaseException:
            cancelled.set()
            wait(futures)
            raise


def run_ranges(
    work: Callable[[int, int], object], n_items: int, *, smallest: int = 1, largest: int = 0
) -> None:
    """Call ``work(start, stop)`` on ranges that cover ``n_items``, on all threads.

    A range of ``smallest`` items should be worth a thread (some 100 µs), and one of ``largest`` brief enough
    to interrupt. The ranges depend on the number of threads, so no result may depend on them.
    """
    n_ranges = 1 if thread_count() == 1 else thread_count() * _RANGES_PER_THREAD
    size = max(-(-n_items // n_ranges), smallest, 1)
    size = min(size, largest or size)
    map_threads(lambda start: work(start, min(start + size, n_items)), range(0, n_items, size))
