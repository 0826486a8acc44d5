"""Regressions on a correlation matrix, through Cholesky factors."""

import numpy as np

from sccd._runtime import fast_kernel

RIDGE = 1e-8
"""Expected on the diagonal, so that collinear columns still have a factor."""

# -ln(1 - r²) is 2 artanh z with z = r² / (2 - r²). Its series vectorises, and up to this z is exact to 1e-12.
_SERIES_LIMIT = 0.2
_ORDERING_RIDGE = 1e-4
_TINY = 1e-300


@fast_kernel
def information_gains(
    correlation: np.ndarray, columns: np.ndarray, n_given: int, probes: np.ndarray, gains: np.ndarray
) -> float:
    """The log determinant of the covariance that the first ``n_given`` columns leave in the others.

    ``gains[i]`` receives how much it falls if column ``probes[i]`` joins the given ones or, being one of
    them, leaves; just those gains are negative. All probes share one factor and are substituted together.
    """
    factor = _factor(correlation, columns)
    n_probes = len(probes)
    work = np.empty((len(columns) + 2, n_probes))
    unexplained, shared = work[-1], work[-2]
    for probe in range(n_probes):
        unexplained[probe], shared[probe] = 1 + RIDGE, 0
    log_determinant = 0.0
    for row, column in enumerate(columns):
        for probe in range(n_probes):
            work[row, probe] = correlation[column, np.uint64(probes[probe])]
        for earlier in range(row):
            weight = factor[row, earlier]
            for probe in range(n_probes):
                work[row, probe] -= weight * work[earlier, probe]
        scale = 1 / factor[row, row]
        totals, sign = (unexplained, -1.0) if row < n_given else (shared, 1.0)
        for probe in range(n_probes):
            work[row, probe] *= scale
            totals[probe] += sign * work[row, probe] * work[row, probe]
        if row >= n_given:
            log_determinant -= 2 * np.log(scale)

    for probe in range(n_probes):
        z = shared[probe] / (2 * unexplained[probe] - shared[probe])
        q = z * z
        tail = 2 / 9 + q * (2 / 11 + q * (2 / 13 + q * (2 / 15)))
        gains[probe] = z * (2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * tail))))
    for probe in range(n_probes):
        if unexplained[probe] < RIDGE / 2:  # only a given column is explained beyond the ridge
            gains[probe] = -max(_removal_loss(factor, columns, n_given, probes[probe]), _TINY)
        elif gains[probe] > 2 * _SERIES_LIMIT:
            gains[probe] = -np.log(max(1 - shared[probe] / unexplained[probe], RIDGE / 2))
    return log_determinant


@fast_kernel
def _factor(correlation: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor of a submatrix, with a spare row for `_removal_loss`."""
    factor = np.empty((len(columns) + 1, len(columns)))
    for row in range(len(columns)):
        for column in range(row + 1):
            rest = correlation[columns[row], columns[column]]
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            factor[row, column] = rest / factor[column, column] if column < row else np.sqrt(max(rest, RIDGE))
    return factor


@fast_kernel
def _removal_loss(factor: np.ndarray, columns: np.ndarray, n_given: int, removed: int) -> float:
    """The log ratio of a given column's precision with and without the responses."""
    without = together = 0.0
    for row, column in enumerate(columns):
        rest = 1.0 if column == removed else 0.0
        for earlier in range(row):
            rest -= factor[row, earlier] * factor[-1, earlier]
        factor[-1, row] = rest / factor[row, row]
        together += factor[-1, row] * factor[-1, row]
        if row < n_given:
            without = together
    return np.log(together / without)


def best_explained_order(correlation: np.ndarray) -> np.ndarray:
    """Begin with the most correlated pair, then always append the variable that those placed explain best."""
    size = len(correlation)
    order = np.empty(size, np.int64)
    factor = np.empty((size, size))
    unexplained = np.full(size, 1 + _ORDERING_RIDGE)
    chosen = np.abs(np.triu(correlation, 1)).max(axis=1).argmax()
    for place in range(size):
        order[place] = chosen
        factor[place] = correlation[chosen] - factor[:place, chosen] @ factor[:place]
        factor[place] /= np.sqrt(unexplained[chosen])
        factor[place, order[: place + 1]] = 0
        unexplained -= factor[place] ** 2
        unexplained[chosen] = np.inf
        chosen = unexplained.argmin()
    return order
