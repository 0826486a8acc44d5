"""What is left of a variable given others, the depth and the covariates.

Counts need more than a regression: the spread and the share of zeros also follow the mean, so the residuals
of independent genes would depend on each other. Each residual is therefore ranked among those of the cells
with the nearest fitted values. This is a randomised quantile residual (Dunn and Smyth 1996) that assumes no
law for the counts.
"""

import numpy as np
from scipy.special import ndtri

from sccd._engine.numerics.additive import fit_additive
from sccd._engine.numerics.sorting import sort_order
from sccd._engine.numerics.splines import (
    nuisance_basis,
    orthonormal,
    remove_basis,
    spline_basis,
    unit_columns,
)
from sccd._engine.table import NONE, Table
from sccd._runtime import fast_kernel, map_threads

_MOST_TERMS = 10
_ROWS_PER_TERM = 12
_BYTES_FOR_BASES = 2**30
_WIDEST_WINDOW = 128
_TIE_BREAK = 1e-3
_NOTHING_LEFT = 1e-9
_STREAM = 0x5CCD


def random_stream(seed: int, *purpose: int) -> np.random.Generator:
    """A generator of its own for each purpose, unrelated to the one that may have simulated the data."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM, *purpose)))


class Residuals:
    """Regresses the variables of a table on each other. A key is a row (x, s₁, s₂, …), padded with `NONE`."""

    def __init__(self, table: Table, seed: int) -> None:
        self.table = table
        self.counted = table.counted
        n_variables, n_rows = table.n_variables, table.n_rows
        self.nuisance = nuisance_basis(table.depths, table.covariates)
        self.n_terms = _number_of_terms(n_rows, n_variables)
        self._bases = np.zeros((n_variables, self.n_terms, n_rows), np.float32)
        self._widths = np.zeros(n_variables + 1, np.int64)  # the spare last entries stand for NONE
        self._prepared = np.arange(n_variables + 1) == n_variables

        self.adjusted = np.empty((n_variables, n_rows), np.float32)
        self._baseline = np.zeros_like(self.adjusted, shape=(n_variables * self.counted.any(), n_rows))
        self._jitter = np.zeros_like(self._baseline)
        for variable, column in enumerate(table.values.T):
            if self.counted[variable]:
                self._read_counts(variable, column, random_stream(seed, 0, variable))
            else:
                self.adjusted[variable] = remove_basis(unit_columns(column), self.nuisance) * n_rows**0.5

    def _read_counts(self, variable: int, counts: np.ndarray, rng: np.random.Generator) -> None:
        logged = np.log1p(counts)
        scale = 1 / logged.std() if np.ptp(logged) else 0
        adjusted = remove_basis(logged, self.nuisance)
        self.adjusted[variable] = adjusted * scale
        self._jitter[variable] = (np.log1p(counts + rng.random(len(counts))) - logged) * scale
        # Without the noise, rounding or the order of the cells would decide between equal fits.
        self._baseline[variable] = (logged - adjusted) * scale + _TIE_BREAK * rng.random(len(counts))

    def readings(self, variable: int) -> np.ndarray:
        """The values by which a variable is conditioned on: counts are normalised and logged."""
        column = self.table.values[:, variable]
        if not self.counted[variable]:
            return column
        return np.log1p(column / self.table.depths[:, self.table.depth_of[variable]])

    def prepare(self, variables: np.ndarray) -> None:
        """Build the spline bases that are missing. Call it before threads regress on these variables."""
        missing = np.unique(variables[~self._prepared[variables]])
        map_threads(self._build_basis, missing.tolist())
        self._prepared[missing] = True

    def _build_basis(self, variable: int) -> None:
        basis = spline_basis(self.readings(variable), self.n_terms)
        if self.nuisance.shape[1] > 1:
            basis = orthonormal(remove_basis(basis, self.nuisance))
        self._widths[variable] = basis.shape[1]
        self._bases[variable, : basis.shape[1]] = basis.T

    def standardized(self, given: np.ndarray) -> np.ndarray:
        """The readings of a set's variables, one in each row, with mean 0 and variance 1."""
        columns = [unit_columns(self.readings(variable)) for variable in given[given != NONE]]
        return np.reshape(columns, (-1, self.table.n_rows)) * self.table.n_rows**0.5

    def freedom(self, given: np.ndarray) -> np.ndarray:
        """The share of the rows' degrees of freedom that a regression on each set leaves; 0 if too few."""
        left = self.table.n_rows - self.nuisance.shape[1] - self._widths[given].sum(axis=1)
        return np.where(left >= 5, left / max(self.table.n_rows - 1, 1), 0.0)

    def fit(self, targets: np.ndarray, given: np.ndarray) -> np.ndarray:
        """The additive fit of each set's targets (sets × targets × n), which are free of the nuisance."""
        fitted = np.zeros_like(targets)
        if (given != NONE).any():
            fit_additive(self._bases, given.copy(), targets, fitted)
        return fitted

    def of(self, keys: np.ndarray) -> np.ndarray:
        """A float32 residual of variance 1 for each key, or of zeros if nothing is left of the variable."""
        variables = keys[:, 0]
        residuals = self.adjusted[variables]
        fitted = self.fit(residuals[:, None], keys[:, 1:])[:, 0]
        residuals -= fitted
        varies = np.vecdot(residuals, residuals) > _NOTHING_LEFT * self.table.n_rows
        counted = np.flatnonzero(self.counted[variables] & varies)
        if len(counted):
            genes = variables[counted]
            residuals[counted] = _local_scores(
                residuals[counted] + self._jitter[genes], fitted[counted] + self._baseline[genes]
            )
        variances = np.vecdot(residuals, residuals) / self.table.n_rows
        residuals *= (varies / np.sqrt(variances + 1e-30))[:, None]
        return residuals


def _number_of_terms(n_rows: int, n_variables: int) -> int:
    """More rows reveal a smaller bias, and so need a finer spline."""
    within_memory = max(_BYTES_FOR_BASES // (4 * n_rows * n_variables), 4)
    return max(min(round(1.6 * n_rows**0.25), _MOST_TERMS, n_rows // _ROWS_PER_TERM, within_memory), 1)


def _local_scores(residuals: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """The centred normal score of each residual's rank in a window of similar fitted values."""
    n_rows = residuals.shape[1]
    window = min(int(2.5 * n_rows**0.5), _WIDEST_WINDOW, n_rows)
    scores = ndtri((np.arange(window) + 0.5) / window).astype(np.float32)
    _score_in_windows(residuals, sort_order(fitted), scores)
    return residuals - residuals.mean(axis=1, keepdims=True)


@fast_kernel
def _score_in_windows(residuals: np.ndarray, orders: np.ndarray, scores: np.ndarray) -> None:
    n_rows, window = residuals.shape[1], len(scores)
    ordered = np.empty(n_rows, np.float32)
    for job in range(len(residuals)):
        for i in range(n_rows):
            ordered[i] = residuals[job, orders[job, i]]
        for i in range(n_rows):
            start = min(max(i - window // 2, 0), n_rows - window)
            neighbours, rank = ordered[start : start + window], np.int32(0)
            for j in range(window):
                rank = np.int32(rank + (neighbours[j] < ordered[i]))
            residuals[job, orders[job, i]] = scores[rank]
