"""Small symmetric systems that may be singular, solved in place in the leading block of a scratch matrix."""

import numpy as np

from sccd._runtime import fast_kernel

_COLLINEAR = 1e-8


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
def solve_forward(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    """Solve L·w = vector."""
    for i in range(size):
        left = vector[i]
        for k in range(i):
            left -= factor[i, k] * vector[k]
        vector[i] = left * factor[i, i]


@fast_kernel
def solve_backward(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    """Solve Lᵀ·w = vector."""
    for i in range(size - 1, -1, -1):
        vector[i] *= factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]
