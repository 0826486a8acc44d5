"""Least squares on the sum of a few variables' spline bases."""

import numpy as np

from sccd._runtime import fast_kernel

ROWS_IN_CACHE = 2048
"""Columns are read in pieces of this length, so that the cost of a row does not grow with their number."""

# Sums of float32 products cannot resolve a direction with less of its variance left.
_COLLINEAR = 1e-5


@fast_kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """For pieces so short that a call of BLAS would cost more than the sum."""
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return float(total)


@fast_kernel
def fit_additive(bases: np.ndarray, given: np.ndarray, targets: np.ndarray, fitted: np.ndarray) -> None:
    """Add to ``fitted[i]`` the fit of the rows of ``targets[i]`` on the bases of the variables ``given[i]``.

    ``bases`` is variables × terms × n, and each variable's terms are orthonormal or 0. ``given`` is padded
    with negative numbers. Consecutive equal sets share their factorisation.
    """
    n_variables, n_terms, n_rows = bases.shape
    terms = bases.reshape(n_variables * n_terms, n_rows)
    chosen = np.empty(given.shape[1] * n_terms, np.int64)
    factor, weights = np.empty((len(chosen), len(chosen))), np.empty((targets.shape[1], len(chosen)))
    for job in range(len(given)):
        size, changed = 0, job == 0
        for position in range(given.shape[1]):
            changed |= given[job, position] != given[job - 1, position]
            for term in range(n_terms * (given[job, position] >= 0)):
                chosen[size] = given[job, position] * n_terms + term
                size += 1
        if changed:
            _factorize(terms, chosen[:size], n_terms, factor)
        _regress(terms, chosen[:size], factor, targets[job], weights)
        for start in range(0, n_rows, ROWS_IN_CACHE):
            for target in range(len(weights)):
                fit = fitted[job, target, start : start + ROWS_IN_CACHE]
                for i in range(size):
                    piece, weight = terms[chosen[i], start:], np.float32(weights[target, i])
                    for row in range(len(fit)):
                        fit[row] += weight * piece[row]


@fast_kernel
def _factorize(terms: np.ndarray, chosen: np.ndarray, n_terms: int, factor: np.ndarray) -> None:
    """The Cholesky factor of the chosen terms' Gram matrix, with reciprocals on its diagonal.

    A term that earlier ones explain gets 0 there, and so drops out of every solution.
    """
    factor[:] = 0
    for start in range(0, terms.shape[1], ROWS_IN_CACHE):
        stop = start + ROWS_IN_CACHE
        for i in range(len(chosen)):
            for j in range(i - i % n_terms):
                factor[i, j] += dot(terms[chosen[i], start:stop], terms[chosen[j], start:stop])
    for i in range(len(chosen)):
        factor[i, i] = 1
        for j in range(i + 1):
            left = factor[i, j]
            for k in range(j):
                left -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = left * factor[j, j]
            else:
                factor[i, i] = 1 / np.sqrt(left) if left > _COLLINEAR else 0


@fast_kernel
def _regress(
    terms: np.ndarray, chosen: np.ndarray, factor: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> None:
    """Write each target's coefficients into its row of ``weights``."""
    weights[:] = 0
    for start in range(0, terms.shape[1], ROWS_IN_CACHE):
        stop = start + ROWS_IN_CACHE
        for target in range(len(targets)):
            for i in range(len(chosen)):
                weights[target, i] += dot(terms[chosen[i], start:stop], targets[target, start:stop])
    for target in range(len(targets)):
        solution = weights[target]
        for i in range(len(chosen)):
            left = solution[i]
            for k in range(i):
                left -= factor[i, k] * solution[k]
            solution[i] = left * factor[i, i]
        for i in range(len(chosen) - 1, -1, -1):
            solution[i] *= factor[i, i]
            for k in range(i):
                solution[k] -= factor[i, k] * solution[i]
