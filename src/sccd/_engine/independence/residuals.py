"""What is left of a variable given others, the depth and the covariates.

Counts need more than a regression: the spread and the share of zeros also follow the mean, so the residuals
of independent genes would depend on each other. Each residual is therefore ranked among those of the cells
with the nearest fitted values. This is a randomised quantile residual (Dunn and Smyth 1996) that assumes no
law for the counts.
"""

import numpy as np

from sccd._engine.numerics.additive import fit_additive
from sccd._engine.numerics.local_ranks import local_scores
from sccd._engine.numerics.splines import (
    nuisance_basis,
    orthonormal,
    remove_basis,
    spline_basis,
    unit_columns,
)
from sccd._engine.table import NONE, Table
from sccd._runtime import map_threads

_MOST_TERMS = 10
_ROWS_PER_TERM = 12
_BYTES_FOR_BASES = 2**30
_ROWS_WORTH_THREADS = 3000
_FEWEST_FREE_ROWS = 5
_RANKING_ROUNDS = 2
_TIE_BREAK = 1e-3
_NOTHING_LEFT = 1e-9
_STREAM = 0x5CCD


def random_stream(seed: int, *purpose: int) -> np.random.Generator:
    """A generator of its own for each purpose, unrelated to the one that may have simulated the data."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_STREAM, *purpose)))


def unit_scales(values: np.ndarray) -> np.ndarray:
    """What brings the last axis to a mean square of 1, or 0 if mere rounding is left of a unit variance."""
    variances = np.vecdot(values, values)[..., None] / values.shape[-1]
    return (variances > _NOTHING_LEFT) / np.sqrt(variances + 1e-30)


class Residuals:
    """Regresses the variables of a table on each other. A key is a row (x, s₁, s₂, …), padded with `NONE`."""

    def __init__(self, table: Table, seed: int) -> None:
        n_variables, n_rows = table.n_variables, table.n_rows
        self.table, self.counted = table, table.counted
        self.nuisance = nuisance_basis(table.depths, table.covariates)
        self._nuisance_rows = np.ascontiguousarray(self.nuisance.T, np.float32)

        self._bases = np.zeros((n_variables, _number_of_terms(n_rows, n_variables), n_rows), np.float32)
        self._widths = np.zeros(n_variables + 1, np.int64)  # the spare last entries stand for NONE
        self._prepared = np.arange(n_variables + 1) == n_variables

        self.adjusted = np.empty((n_variables, n_rows), np.float32)
        """Each variable, logged if it is a count, scaled to variance 1 and then freed of the nuisance."""
        self._baseline, self._jittered = np.empty((2, n_variables * self.counted.any(), n_rows), np.float32)
        for variable, column in enumerate(table.values.T):
            if self.counted[variable]:
                self._read_counts(variable, column, random_stream(seed, 0, variable))
            else:
                self.adjusted[variable] = remove_basis(unit_columns(column), self.nuisance) * n_rows**0.5

    def _read_counts(self, variable: int, counts: np.ndarray, rng: np.random.Generator) -> None:
        logged = np.log1p(counts)
        mean, scale = logged.mean(), 1 / logged.std() if np.ptp(logged) else 0
        logged = (logged - mean) * scale
        self.adjusted[variable] = remove_basis(logged, self.nuisance)
        self._jittered[variable] = (np.log1p(counts + rng.random(len(counts))) - mean) * scale
        # Without the noise, rounding or the order of the cells would decide between equal fits.
        self._baseline[variable] = logged - self.adjusted[variable] + _TIE_BREAK * rng.random(len(counts))

    def readings(self, variable: int) -> np.ndarray:
        """The values by which a variable is conditioned on: counts are normalised and logged."""
        column = self.table.values[:, variable]
        if not self.counted[variable]:
            return column
        return np.log1p(column / self.table.depths[:, self.table.depth_of[variable]])

    def standardized(self, given: np.ndarray) -> np.ndarray:
        """The readings of a set's variables, one in each row, with mean 0 and variance 1."""
        columns = [unit_columns(self.readings(variable)) for variable in given[given != NONE]]
        return np.reshape(columns, (-1, self.table.n_rows)) * self.table.n_rows**0.5

    def prepare(self, variables: np.ndarray) -> None:
        """Build the spline bases that are missing. Call it before threads regress on these variables."""
        missing = sorted(set(variables[~self._prepared[variables]].tolist()))
        if self.table.n_rows < _ROWS_WORTH_THREADS:  # they would only queue for the interpreter
            for variable in missing:
                self._build_basis(variable)
        else:
            map_threads(self._build_basis, missing)
        self._prepared[missing] = True

    def _build_basis(self, variable: int) -> None:
        n_terms = self._bases.shape[1]
        # A count says more than its normalised value does: a zero is more telling in a deep cell.
        n_raw = n_terms // 3 if self.counted[variable] and np.ptp(self.table.depths) else 0
        basis = spline_basis(self.readings(variable), n_terms - n_raw)
        if n_raw:
            basis = np.hstack([basis, spline_basis(np.log1p(self.table.values[:, variable]), n_raw)])
        if n_raw or self.nuisance.shape[1] > 1:
            basis = orthonormal(remove_basis(basis, self.nuisance))
        self._widths[variable] = basis.shape[1]
        self._bases[variable, : basis.shape[1]] = basis.T

    def freedom(self, given: np.ndarray) -> np.ndarray:
        """The share of the rows' degrees of freedom that a regression on each set leaves; 0 if too few."""
        left = self.table.n_rows - self.nuisance.shape[1] - self._widths[given].sum(axis=1)
        return np.where(left >= _FEWEST_FREE_ROWS, left / max(self.table.n_rows - 1, 1), 0.0)

    def fit(self, targets: np.ndarray, given: np.ndarray) -> np.ndarray:
        """The additive fit of each set's targets (sets × targets × n) on its bases, without the nuisance."""
        fitted = np.zeros_like(targets)
        if (given != NONE).any():
            fit_additive(self._bases, given.copy(), targets, fitted)
        return fitted

    def of(self, keys: np.ndarray) -> np.ndarray:
        """A float32 residual of variance 1 for each key, or of zeros if nothing is left of the variable."""
        residuals = self.adjusted[keys[:, 0]]
        fitted = self.fit(residuals[:, None], keys[:, 1:])[:, 0]
        residuals -= fitted
        scales = unit_scales(residuals)
        counted = np.flatnonzero(self.counted[keys[:, 0]] & (scales[:, 0] > 0))
        if len(counted):
            residuals[counted] = self._quantile_residuals(keys[counted], fitted[counted])
            scales = unit_scales(residuals)
        residuals *= scales
        return residuals

    def _quantile_residuals(self, keys: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """Least squares knows no link function, so what it leaves in the scores corrects its fit."""
        jittered, index = self._jittered[keys[:, 0]], fitted + self._baseline[keys[:, 0]]
        for _ in range(_RANKING_ROUNDS):
            residuals = jittered - index
            scores = local_scores(residuals, index)[:, None]
            misfit = scores @ self._nuisance_rows.T @ self._nuisance_rows + self.fit(scores, keys[:, 1:])
            index += misfit[:, 0] * residuals.std(axis=1, keepdims=True)
        return (scores - misfit)[:, 0]


def _number_of_terms(n_rows: int, n_variables: int) -> int:
    """More rows reveal a smaller bias, and so need a finer spline."""
    within_memory = max(_BYTES_FOR_BASES // (4 * n_rows * n_variables), 4)
    return max(min(round(1.6 * n_rows**0.25), _MOST_TERMS, n_rows // _ROWS_PER_TERM, within_memory), 1)
