"""Low-rank factors of the Gaussian kernel exp(−(a − b)²/2), for many variables at once."""

import numpy as np

RANK = 16
_RESOLVED = 1e-6


def gaussian_factors(variables: np.ndarray) -> np.ndarray:
    """For p × n standardised values, the p × `RANK` × n factors F whose FᵀF are the kernel matrices.

    This is the Cholesky factorisation with pivoting, which is good to about 10⁻⁶ for values within ±3.5.
    """
    n_variables, n_rows = variables.shape
    every = np.arange(n_variables)
    factors = np.zeros((n_variables, RANK, n_rows), variables.dtype)
    unexplained = np.ones_like(variables)
    for step in range(RANK):
        pivots = unexplained.argmax(axis=1)
        largest = unexplained[every, pivots]
        column = np.square(variables - variables[every, pivots, None])
        column *= -0.5
        np.exp(np.maximum(column, -30, out=column), out=column)  # subnormal numbers are slow
        column -= (factors[every, :step, pivots][:, None] @ factors[:, :step])[:, 0]
        column /= np.sqrt(np.where(largest > _RESOLVED, largest, np.inf))[:, None]
        factors[:, step] = column
        unexplained -= np.square(column, out=column)
    return factors
