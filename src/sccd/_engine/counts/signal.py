"""The covariance of what the counts are readings of, by taking their sampling noise off its diagonal."""

from dataclasses import dataclass

import numpy as np

from sccd._engine.counts.split import curved, split_features
from sccd._engine.numerics.splines import nuisance_basis, remove_basis, unit_columns
from sccd._engine.table import Table
from sccd._runtime import map_threads

_LARGEST_NOISE_SHARE = 0.8
_NEGLIGIBLE_VARIANCE = 1e-8
_ROWS_PER_BLOCK = 2**14


@dataclass(frozen=True)
class Signal:
    """A block of uncorrelated, standardised features for each variable, free of depth and covariates.

    A numeric variable has a linear feature and then a curved one; a categorical one has its indicators.
    """

    features: np.ndarray
    """One row a feature, float32."""
    offsets: np.ndarray
    """Where each variable's features start, and where the last one's end."""
    observed: np.ndarray
    """The features' covariance."""
    noise: np.ndarray
    """The block-diagonal part of that covariance which is sampling noise."""
    n_free_rows: int


def measure_signal(table: Table) -> Signal:
    nuisance = nuisance_basis(table.depths, table.covariates)
    blocks = map_threads(lambda variable: _block(table, variable, nuisance), range(table.n_variables))
    offsets = np.cumsum([0, *(len(features) for features, _ in blocks)])
    features = np.vstack([features for features, _ in blocks])
    observed, noise = np.zeros((2, len(features), len(features)))
    for start in range(0, table.n_rows, _ROWS_PER_BLOCK):
        part = features[:, start : start + _ROWS_PER_BLOCK].astype(float)
        observed += part @ part.T / table.n_rows
    for start, (_, own_noise) in zip(offsets, blocks, strict=False):
        noise[start : start + len(own_noise), start : start + len(own_noise)] = own_noise
    return Signal(features, offsets, observed, noise, table.n_rows - nuisance.shape[1])


def _block(table: Table, variable: int, nuisance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, n_levels = table.values[:, variable], table.levels[variable]
    if table.counted[variable]:
        features, noise = split_features(
            values, np.ascontiguousarray(table.depths[:, table.depth_of[variable]])
        )
    else:
        line = unit_columns(values) * np.sqrt(table.n_rows)
        features = (
            (values == np.arange(1, n_levels)[:, None]) * 1.0 if n_levels else np.stack([line, curved(line)])
        )
        noise = np.zeros((len(features),) * 2)
    features = remove_basis(features.T, nuisance).T
    whitening = _whitening(features @ features.T / table.n_rows)
    shares, directions = np.linalg.eigh(whitening @ noise @ whitening.T)
    noise = directions * np.clip(shares, 0, _LARGEST_NOISE_SHARE) @ directions.T
    return (whitening @ features).astype(np.float32), noise


def _whitening(covariance: np.ndarray) -> np.ndarray:
    """Gram-Schmidt, which keeps the first feature's direction and drops those that add nothing."""
    rows = np.empty((0, len(covariance)))
    for unit in np.eye(len(covariance)):
        row = unit - (rows @ covariance @ unit) @ rows
        if (variance := row @ covariance @ row) > _NEGLIGIBLE_VARIANCE:
            rows = np.vstack([rows, row / np.sqrt(variance)])
    return rows
