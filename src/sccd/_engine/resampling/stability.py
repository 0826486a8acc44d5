"""StARS: the densest graph that subsamples still agree on (Liu, Roeder and Wasserman 2010)."""

import numpy as np


def subsample_fraction(n_rows: int) -> float:
    """The share that 10√n rows are, but no more than 3/4: subsamples that overlap more must agree."""
    return min(int(10 * np.sqrt(n_rows)) / n_rows, 0.75)


def instability_of(frequencies: np.ndarray, n_pairs: int) -> float:
    """The chance that two subsamples disagree about a pair. Pairs that were never linked may be left out."""
    return float(np.sum(2 * frequencies * (1 - frequencies)) / n_pairs)


def last_stable(instabilities: np.ndarray, limit: float) -> int:
    """From sparse to dense, the step before ``limit`` is first reached; if it never is, the least stable."""
    reached = np.flatnonzero(instabilities >= limit)
    return int(max(reached[0] - 1, 0) if len(reached) else instabilities.argmax())
