"""Small orthonormal spline bases, with which a smooth regression is two matrix products."""

import numpy as np

_DEPTH_TERMS = 4
_COVARIATE_TERMS = 3
_ROWS_PER_TERM = 10
_NEGLIGIBLE_VARIANCE = 1e-11


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the span of columns of norm 1 or less, without what is mere rounding."""
    variances, directions = np.linalg.eigh(columns.T @ columns)
    kept = variances > _NEGLIGIBLE_VARIANCE
    return columns @ (directions[:, kept] / np.sqrt(variances[kept]))


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Centre each column and scale it to norm 1. A constant column becomes 0."""
    # Shifting by an entry makes a constant column exactly 0, and the first scaling keeps squares finite.
    values = np.subtract(values, values[0], dtype=np.result_type(values, 1.0))
    largest = np.maximum(values.max(axis=0), -values.min(axis=0))
    values /= np.where(largest > 0, largest, 1)
    values -= values.mean(axis=0)
    values *= np.where(largest > 0, np.vecdot(values.T, values.T), 1) ** -0.5
    return values


def spline_basis(column: np.ndarray, n_terms: int) -> np.ndarray:
    """Orthonormal, centred columns that span a natural cubic spline. The first is the straight line.

    There are ``n_terms`` of them, or fewer if the column has few distinct values, and none if it is constant.
    """
    line = unit_columns(column)
    knots = _knots(line, n_terms + 1)
    if len(knots) < 3:
        return line[:, None][:, : len(knots) - 1]
    beyond = np.maximum(line - knots[:-1, None], 0)
    cubes = beyond * beyond * beyond / (knots[-1] - knots[:-1, None])
    curves = unit_columns((cubes[:-1] - cubes[-1]).T)
    curves -= np.outer(line, line @ curves)
    return np.column_stack([line, orthonormal(curves)])


def nuisance_basis(depths: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Orthonormal columns: the constant, then splines of each log depth and of each covariate.

    ``depths`` is n × d and ``covariates`` n × k; d and k may be 0. Indicators stay as they are, redundant
    ones are dropped, and the splines get simpler when rows are few.
    """
    n_rows = len(covariates)
    affordable = max(n_rows // (_ROWS_PER_TERM * max(depths.shape[1] + covariates.shape[1], 1)), 1)
    blocks = [spline_basis(np.log(depth), min(_DEPTH_TERMS, affordable)) for depth in depths.T]
    blocks += [spline_basis(covariate, min(_COVARIATE_TERMS, affordable)) for covariate in covariates.T]
    constant = np.full((n_rows, 1), n_rows**-0.5)
    return np.hstack([constant, orthonormal(np.hstack(blocks))]) if blocks else constant


def remove_basis(values: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The residuals of a least-squares fit on orthonormal columns."""
    return values - basis @ (basis.T @ values)


def _knots(column: np.ndarray, count: int) -> np.ndarray:
    """Quantiles, from least to greatest value, in which no tie weighs more than one interval's share."""
    distinct, repeats = np.unique(column, return_counts=True)
    if len(distinct) <= count:
        return distinct
    weights = np.minimum(repeats, max((len(column) - repeats.max()) / (count - 1), 1))
    centres = np.cumsum(weights) - weights / 2
    return np.interp(np.linspace(centres[0], centres[-1], count), centres, distinct)
