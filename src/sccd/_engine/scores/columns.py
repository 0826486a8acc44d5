"""The numeric columns that the Gaussian score reads from a table, and the sampling noise in them."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.counts.signal import measure_signal
from sccd._engine.numerics.splines import nuisance_basis, remove_basis, unit_columns
from sccd._engine.table import Table

_LARGEST_NOISE_SHARE = 0.9
_JITTER = 1e-6


class Columns(NamedTuple):
    """Column v belongs to variable v; the further indicators of categorical variables follow."""

    values: np.ndarray
    """Standardised, and free of depth and covariates."""
    further: np.ndarray
    """Variable v also has the columns from ``further[v]`` up to ``further[v + 1]``."""
    noise: np.ndarray
    """The share of each column's variance that is the sampling noise of counts."""

    @classmethod
    def of(cls, table: Table) -> Self:
        values, noise = _activities(table) if table.counted.any() else (adjusted_values(table), 0.0)
        n_further = np.zeros(table.n_variables, np.int64)
        categorical = np.flatnonzero(table.levels > 2)
        if len(categorical):
            basis = nuisance_basis(table.depths, table.covariates)
            blocks = [_indicators(table.values[:, variable], basis) for variable in categorical]
            n_further[categorical] = [block.shape[1] - 1 for block in blocks]
            values = np.hstack([values, *(block[:, 1:] for block in blocks)])
            values[:, categorical] = np.column_stack([block[:, 0] for block in blocks])
        further = table.n_variables + np.concatenate([[0], np.cumsum(n_further)])
        return cls(values, further, np.pad(noise + np.zeros(table.n_variables), (0, n_further.sum())))


def _activities(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's expected activity and its noise; other variables as they are."""
    values, noise = np.zeros_like(table.values), np.zeros(table.n_variables)
    genes, others = np.flatnonzero(table.counted), np.flatnonzero(~table.counted)
    signal = measure_signal(table.take_variables(genes))
    straight = np.flatnonzero(~signal.curved)
    for row, gene in zip(straight, genes[signal.owners[straight]], strict=True):
        values[:, gene] = signal.features[row]
        noise[gene] = signal.observed[row, row] - signal.corrected[row, row]
    if len(others):
        values[:, others] = adjusted_values(table.take_variables(others))
    return values, noise


def _indicators(codes: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    """One column for each level that occurs, but for the last of several."""
    levels = np.unique(codes)
    indicators = unit_columns((codes[:, None] == levels[: max(len(levels) - 1, 1)]).astype(float))
    return remove_basis(indicators, nuisance) * np.sqrt(len(codes))


def guarded_correlations(values: np.ndarray) -> np.ndarray:
    """Correlations of standardised columns, shrunk where they rest on a few cells, as for rare genes."""
    squares = values * values
    return values.T @ values / np.sqrt(len(values) * np.maximum(squares.T @ squares, len(values)))


def without_noise(covariance: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Subtract the noise, but leave every combination of columns a tenth of its variance."""
    factor = np.linalg.cholesky(covariance + _JITTER * np.eye(len(noise)))
    whitened = solve_triangular(factor, np.diag(np.sqrt(noise)), lower=True)
    shares, directions = np.linalg.eigh(whitened @ whitened.T)
    root = factor @ directions * np.sqrt(1 - shares.clip(0, _LARGEST_NOISE_SHARE))
    return root @ root.T


def noise_inflation(observed: np.ndarray, corrected: np.ndarray, n_rows: int) -> np.ndarray:
    """How many times noise inflates each column's residual variance, given its strongest partner.

    The variance of a corrected partial correlation grows by the product of its two ends' factors.
    """
    own = np.arange(len(observed))
    variances, signals = observed.diagonal() + _JITTER, corrected.diagonal() + _JITTER
    is_real = n_rows * corrected**2 > 2 * np.log(n_rows) * np.outer(variances, variances)
    explained = np.where(is_real & (own != own[:, None]), corrected**2 / signals, 0)
    partners = explained.argmax(axis=1)
    slopes = corrected[own, partners] / signals[partners] * (explained[own, partners] > 0)
    noisy = variances - 2 * slopes * observed[own, partners] + slopes**2 * variances[partners]
    return np.maximum(noisy / (signals - explained[own, partners]), 1)
