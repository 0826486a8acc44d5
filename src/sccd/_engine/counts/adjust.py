"""Values with sequencing depth and covariates removed, for the methods that take continuous input."""

import numpy as np

from sccd._engine.numerics.splines import nuisance_basis, remove_basis, spline_basis, unit_columns
from sccd._engine.table import Table

_EXPLAINED = 1e-7
_SMALLEST_VARIANCE_SHARE = 0.25
_ENTRIES_PER_BLOCK = 2**15  # what stays in the cache over several passes
_FEWEST_COLUMNS = 8


def adjusted_values(table: Table) -> np.ndarray:
    """N × p values of mean 0 and variance 1; all 0 for a variable that the adjustment explains.

    Counts are log-normalised first. Their spread depends on depth too, so that is evened out.
    """
    return _adjusted(table, nuisance_basis(table.depths, table.covariates))


def adjusted_correlation(table: Table) -> tuple[np.ndarray, int]:
    """The correlations of `adjusted_values`, and the number of rows less what the adjustment used up."""
    nuisance = nuisance_basis(table.depths, table.covariates)
    values = _adjusted(table, nuisance)
    correlation = values.T @ values / table.n_rows
    np.fill_diagonal(correlation, 1)
    return correlation, table.n_rows - nuisance.shape[1] + 1


def _adjusted(table: Table, nuisance: np.ndarray) -> np.ndarray:
    adjusted = np.empty_like(table.values)
    trends = [spline_basis(np.log(depth), 2) for depth in table.depths.T]
    step = max(_ENTRIES_PER_BLOCK // table.n_rows, _FEWEST_COLUMNS)
    for start in range(0, table.n_variables, step):
        block = slice(start, start + step)
        values, depth_of = table.values[:, block], table.depth_of[block]
        if trends:
            values = values.copy(order="F")
        for source, depth in enumerate(table.depths.T):
            values[:, depth_of == source] = np.log1p(values[:, depth_of == source] / depth[:, None])
        values = unit_columns(values)
        if nuisance.shape[1] > 1:
            values = remove_basis(values, nuisance)
            values *= np.linalg.norm(values, axis=0) > _EXPLAINED
            for source, trend in enumerate(trends):
                values[:, depth_of == source] = _evened(values[:, depth_of == source], trend)
            values = unit_columns(values)
        np.multiply(values, np.sqrt(table.n_rows), out=adjusted[:, block])
    return adjusted


def _evened(residuals: np.ndarray, trend: np.ndarray) -> np.ndarray:
    squares = residuals**2
    overall = squares.mean(axis=0) + np.finfo(float).tiny
    local = overall + trend @ (trend.T @ squares)
    return residuals / np.sqrt(np.maximum(local / overall, _SMALLEST_VARIANCE_SHARE))
