"""What every benchmark shares: a stopwatch, peak memory, and one format of report."""

import resource
import time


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
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def report(job, ours, peer, theirs, note=""):
    """Print one row of a Markdown table: job, sccd's seconds, the peer, its seconds, the ratio, a note."""
    print(f"| {job} | {ours:.3g} | {peer} | {theirs:.3g} | {theirs / ours:,.1f} | {note} |", flush=True)
