"""Compilation, threads, jobs, messages and seeds."""

from sccd._runtime.compilation import fast_kernel, kernel
from sccd._runtime.jobs import map_jobs
from sccd._runtime.messages import inform, listing, progress, warn
from sccd._runtime.seeds import Seed, resolve_seed
from sccd._runtime.threads import map_threads, run_ranges, thread_count, use_threads

__all__ = [
    "Seed",
    "fast_kernel",
    "inform",
    "kernel",
    "listing",
    "map_jobs",
    "map_threads",
    "progress",
    "resolve_seed",
    "run_ranges",
    "thread_count",
    "use_threads",
    "warn",
]
