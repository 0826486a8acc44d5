"""Least squares on the sum of a few variables' spline bases."""

import numpy as np

from sccd._runtime import fast_kernel

# Sums of float32 products cannot resolve a direction with less of its variance left.
_COLLINEAR = 1e-5


@fast_kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return float(total)


@fast_kernel
def factorize(gram: np.ndarray, size: int) -> None:
    """Overwrite the lower triangle with its Cholesky factor, which holds reciprocals on its diagonal.

    A column that earlier ones explain gets 0 there, and so drops out of every solution.
    """
    for i in range(size):
        for j in range(i + 1):
            left = gram[i, j]
            for k in range(j):
                left -= gram[i, k] * gram[j, k]
            if j < i:
                gram[i, j] = left * gram[j, j]
            else:
                gram[i, i] = 1 / np.sqrt(left) if left > _COLLINEAR * gram[i, i] else 0


@fast_kernel
def whiten(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    """Solve L·w = vector in place, with L from `factorize`."""
    for i in range(size):
        left = vector[i]
        for k in range(i):
            left -= factor[i, k] * vector[k]
        vector[i] = left * factor[i, i]


@fast_kernel
def fit_additive(bases: np.ndarray, given: np.ndarray, targets: np.ndarray, fitted: np.ndarray) -> None:
    """Add to ``fitted[i]`` the fit of the rows of ``targets[i]`` on the bases of the variables ``given[i]``.

    ``bases`` is variables × terms × n, and each variable's terms are orthonormal or 0. ``given`` is padded
    with negative numbers. Consecutive equal sets share their factorisation.
    """
    n_terms, n_rows = bases.shape[1:]
    gram = np.empty((given.shape[1] * n_terms, given.shape[1] * n_terms))
    weights = np.empty(len(gram))
    for job in range(len(given)):
        members = given[job]
        size, changed = 0, job == 0
        for position in range(len(members)):
            size += n_terms * (members[position] >= 0)
            changed |= members[position] != given[job - 1, position]
        if changed:
            _fill_gram(bases, members, size // n_terms, gram)
            factorize(gram, size)
        for target in range(targets.shape[1]):
            for i in range(size):
                weights[i] = dot(bases[members[i // n_terms], i % n_terms], targets[job, target])
            whiten(gram, weights, size)
            fit = fitted[job, target]
            for i in range(size - 1, -1, -1):
                weight = weights[i] * gram[i, i]
                for k in range(i):
                    weights[k] -= gram[i, k] * weight
                term = bases[members[i // n_terms], i % n_terms]
                for row in range(n_rows):
                    fit[row] += np.float32(weight) * term[row]


@fast_kernel
def _fill_gram(bases: np.ndarray, members: np.ndarray, n_members: int, gram: np.ndarray) -> None:
    n_terms = bases.shape[1]
    for a in range(n_members):
        for b in range(a + 1):
            for i in range(n_terms):
                for j in range(n_terms):
                    product = 1.0 * (i == j) if a == b else dot(bases[members[a], i], bases[members[b], j])
                    gram[a * n_terms + i, b * n_terms + j] = product
