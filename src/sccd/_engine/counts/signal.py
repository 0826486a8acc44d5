"""Features of all variables, with their covariance split into signal and sampling noise."""

from dataclasses import dataclass

import numpy as np

from sccd._engine.counts.activity import read_activity
from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.counts.crowding import find_crowded
from sccd._engine.numerics.splines import nuisance_basis, remove_basis, spline_basis
from sccd._engine.table import Table
from sccd._runtime import map_threads

_SPLINE_TERMS = 3
# A share of signal under this many standard errors cannot be told from none, and is not divided by.
_LEAST_SIGNAL_Z = 7
_LEAST_NOISE_CAP = 0.5
_NEGLIGIBLE_VARIANCE = 1e-8
_ROWS_PER_BLOCK = 2**14


@dataclass(frozen=True)
class Signal:
    """A block of uncorrelated, standardised features for each variable, free of depth and covariates.

    A numeric variable has a straight feature and then curved ones; a categorical one has its indicators.
    """

    features: np.ndarray
    """One row a feature, float32."""
    owners: np.ndarray
    """Each feature's variable, ascending."""
    curved: np.ndarray
    observed: np.ndarray
    """The features' covariance."""
    corrected: np.ndarray
    """The same without sampling noise, which is in the diagonal blocks alone."""
    n_free_rows: int
    crowded: np.ndarray
    """The genes that follow a hidden state. Each has its log-normalised value alone, and no correction."""


def measure_signal(table: Table) -> Signal:
    nuisance = nuisance_basis(table.depths, table.covariates)
    blocks = map_threads(lambda variable: _block(table, variable, nuisance), range(table.n_variables))
    crowded = _crowded_genes(table, blocks)
    if len(crowded):
        for gene, values in zip(crowded, adjusted_values(table.take_variables(crowded)).T, strict=True):
            blocks[gene] = values[None].astype(np.float32), np.zeros((1, 1))
    features = np.vstack([features for features, _ in blocks])
    owners = np.repeat(np.arange(table.n_variables), [len(noise) for _, noise in blocks])
    observed = _covariance(features)
    corrected = observed.copy()
    corrected[owners[:, None] == owners] -= np.concatenate([noise.ravel() for _, noise in blocks])
    curved = (np.diff(owners, prepend=-1) == 0) & (table.levels[owners] == 0)
    return Signal(features, owners, curved, observed, corrected, table.n_rows - nuisance.shape[1], crowded)


def _crowded_genes(table: Table, blocks: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    genes = np.array([gene for gene in np.flatnonzero(table.counted) if len(blocks[gene][0])], int)
    if not len(genes):
        return genes
    correlation = _covariance(np.stack([blocks[gene][0][0] for gene in genes]))
    return genes[find_crowded(correlation, np.array([blocks[gene][1][0, 0] for gene in genes]), table.n_rows)]


def _covariance(features: np.ndarray) -> np.ndarray:
    total = np.zeros((len(features), len(features)))
    for start in range(0, features.shape[1], _ROWS_PER_BLOCK):
        part = features[:, start : start + _ROWS_PER_BLOCK].astype(float)
        total += part @ part.T
    return total / features.shape[1]


def _block(table: Table, variable: int, nuisance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, n_levels = table.values[:, variable], table.levels[variable]
    if table.counted[variable] and values.any():
        features, noise = read_activity(values, table.depths[:, table.depth_of[variable]])
    else:
        indicators = (values[:, None] == np.arange(1, n_levels)).astype(float)
        features = indicators if n_levels else spline_basis(values, _SPLINE_TERMS) * np.sqrt(table.n_rows)
        noise = np.zeros((features.shape[1],) * 2)
    features = remove_basis(features, nuisance)
    whitening = _whitening(features.T @ features / table.n_rows)
    shares, directions = np.linalg.eigh(whitening @ noise @ whitening.T)
    cap = max(1 - _LEAST_SIGNAL_Z / np.sqrt(table.n_rows), _LEAST_NOISE_CAP)
    return (whitening @ features.T).astype(np.float32), directions * np.clip(shares, 0, cap) @ directions.T


def _whitening(covariance: np.ndarray) -> np.ndarray:
    """Gram-Schmidt, which keeps the first feature's direction and drops those that add nothing."""
    rows = np.empty((0, len(covariance)))
    for unit in np.eye(len(covariance)):
        row = unit - (rows @ covariance @ unit) @ rows
        if (variance := row @ covariance @ row) > _NEGLIGIBLE_VARIANCE:
            rows = np.vstack([rows, row / np.sqrt(variance)])
    return rows
