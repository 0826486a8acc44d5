"""Variables that no search can place: constant ones, and linear functions of others."""

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

# Rounding to float32 leaves a residual variance of about 1e-14.
_EXPLAINED = 1e-10
_NOTABLE_COEFFICIENT = 1e-4
_ROWS_PER_BLOCK = 2**15
_SPARE_ROWS = 50


def find_degenerate(values: np.ndarray) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The constant columns, and each redundant column with the earlier ones that it is a combination of."""
    # Columns that are independent in some rows are so in all.
    needed = values.shape[1] + _SPARE_ROWS
    if (step := len(values) // needed) > 1:
        constant, redundant = _degenerate(np.asfortranarray(values[::step][:needed]), rows_per_column=1)
        if not len(constant) and not redundant:
            return constant, redundant
    return _degenerate(values, rows_per_column=2)


def _degenerate(values: np.ndarray, rows_per_column: int) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    low, high = values.min(axis=0), values.max(axis=0)
    varying = np.flatnonzero(low < high)
    correlation = _correlation(values, varying, high - low)
    # With fewer rows than columns, every column is a combination of others; only copies mean anything.
    find = _combinations if len(values) > rows_per_column * len(varying) else _copies
    redundant = {int(varying[column]): varying[basis] for column, basis in find(correlation).items()}
    return np.flatnonzero(low == high), redundant


def _correlation(values: np.ndarray, columns: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The lower triangle."""
    centres, gram = values.mean(axis=0), np.zeros((values.shape[1],) * 2, order="F")
    for start in range(0, len(values) if len(columns) else 0, _ROWS_PER_BLOCK):
        block = values[start : start + _ROWS_PER_BLOCK] - centres
        block /= np.where(spans > 0, spans, 1)
        gram = blas.dsyrk(1, block, beta=1, c=gram, trans=1, lower=1, overwrite_c=1)
    gram = gram if len(columns) == len(gram) else gram[np.ix_(columns, columns)]
    scales = gram.diagonal() ** -0.5
    gram *= scales
    gram *= scales[:, None]
    return gram


def _copies(correlation: np.ndarray) -> dict[int, np.ndarray]:
    same = np.tril(np.abs(correlation) > 1 - _EXPLAINED, -1)
    return {int(column): np.flatnonzero(same[column])[:1] for column in np.flatnonzero(same.any(axis=1))}


def _combinations(correlation: np.ndarray) -> dict[int, np.ndarray]:
    # The ridge lets the factorisation pass a redundant column, whose pivot stays near it.
    np.fill_diagonal(correlation, 1 + _EXPLAINED / 100)
    factor = lapack.dpotrf(correlation, lower=True, overwrite_a=True)[0]
    is_redundant = np.diag(factor) ** 2 < _EXPLAINED
    found = {}
    for column in np.flatnonzero(is_redundant).tolist():
        weights = solve_triangular(factor[:column, :column], factor[column, :column], trans="T", lower=True)
        found[column] = np.flatnonzero((np.abs(weights) > _NOTABLE_COEFFICIENT) & ~is_redundant[:column])
    return found
