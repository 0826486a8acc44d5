"""What every benchmark shares: a stopwatch, peak memory, rows of Markdown, and the choice of parts."""

import multiprocessing
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import scanpy as sc


def seconds(function, repeats=3):
    """The best wall time of some calls, and the last result. Warm up first if there is but one repeat."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
    return best, result


def peak_gigabytes():
    """The most memory that this process has held."""
    status = Path("/proc/self/status")
    if status.exists():  # getrusage would start from the peak of the parent process
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 2**20
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**30


def in_new_process(function, *args):
    """So that the call has its own peak of memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _quieten) as pool:
        return pool.submit(function, *args).result()


def row(*cells):
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join("" if text == "nan" else text for text in texts), "|", flush=True)


def header(*names):
    print()
    row(*names)
    print("|" + "---|" * len(names))


def report(job, ours, peer="", theirs=None, note=""):
    """One row of a table of times: the job, sccd's seconds, the peer, its seconds, the ratio, a note."""
    against = ["", ""] if theirs is None else [f"{theirs:.3g}", f"{theirs / ours:,.1f}"]
    row(job, f"{ours:.3g}", peer, *against, note)


def f1(found, true):
    return 2 * len(found & true) / max(len(found) + len(true), 1)


def log_normalized(adata):
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    return adata


def run(*parts, on_request=()):
    """Run the parts that the command line names, or else all but those that take long."""
    _quieten()
    named = {part.__name__: part for part in (*parts, *on_request)}
    for part in [named[name] for name in sys.argv[1:]] or parts:
        part()


def _quieten():
    sc.settings.verbosity = 0
    warnings.simplefilter("ignore")
