"""The cells' state: the broad factors of expression, which confound every pair that they touch.

Factor scores weighted by each gene's own noise are sufficient for the factors: given the scores, no gene
says more about the state. So the tested genes must take part in them; with scores from other genes alone, the
noise in the scores leaves some confounding. What would absorb a tested pair is a factor made by a regulator
and its few targets. A rotation isolates such factors, and they are left out.
"""

from typing import NamedTuple

import numpy as np

from sccd._engine.numerics.splines import orthonormal, remove_basis, spline_basis, unit_columns

MOST_FACTORS = 30
_GENES_PER_FACTOR = 5
_ROWS_PER_FACTOR = 20
_SPARE_DIRECTIONS = 10
_REWEIGHTINGS = 4
_POWER_STEPS = 3
_ROTATION_STEPS = 50
_LEAST_UNIQUENESS = 0.02
_NARROW = 25
_NARROW_SHARE = 0.2
_ROWS_FOR_SHAPE = 5000
_CURVE_TERMS = 5
_LEAST_CURVATURE = 0.05
_LEAST_KURTOSIS = 6


class Factors(NamedTuple):
    """Of P standardised genes."""

    weights: np.ndarray
    """P × k; they turn the genes into scores."""
    is_state: np.ndarray
    uniqueness: np.ndarray
    """The share of each gene's variance that no factor explains."""


def find_factors(levels: np.ndarray, correlation: np.ndarray, n_factors: int | None) -> Factors:
    """By default, the factors that stand out from sampling noise.

    Those that involve many genes, or are part of a trajectory or of a rare type of cell, are the state.
    """
    n_rows, n_genes = levels.shape
    most = min(
        MOST_FACTORS if n_factors is None else n_factors,
        n_genes // _GENES_PER_FACTOR,
        n_rows // _ROWS_PER_FACTOR,
    )
    uniqueness = np.ones(n_genes)
    if not most:
        return Factors(np.empty((n_genes, 0)), np.empty(0, bool), uniqueness)
    noise_edge = 1.05 * (1 + np.sqrt(n_genes / n_rows)) ** 2
    best_connected = np.argsort(-np.einsum("ij,ij->i", correlation, correlation), kind="stable")
    directions = correlation[best_connected[: most + _SPARE_DIRECTIONS]].T
    for _ in range(_REWEIGHTINGS):
        scale = uniqueness[:, None] ** -0.5
        variances, directions = _leading(correlation, scale, directions)
        kept = np.count_nonzero(variances[:most] > (noise_edge if n_factors is None else 1))
        loadings = directions[:, :kept] * np.sqrt(variances[:kept] - 1)
        uniqueness = np.maximum(1 - ((loadings / scale) ** 2).sum(axis=1), _LEAST_UNIQUENESS)
    loadings, directions = _rotated(loadings), directions[:, :kept]
    weights = scale * (directions / variances[:kept]) @ (directions.T @ loadings)
    shares = loadings**2 / (loadings**2).sum(axis=0)
    is_state = 1 / (shares**2).sum(axis=0) >= min(_NARROW, _NARROW_SHARE * n_genes)
    if n_factors is not None or is_state.all():
        return Factors(weights, np.ones_like(is_state), uniqueness)
    scores = unit_columns(levels[:: -(-n_rows // _ROWS_FOR_SHAPE)] @ weights)
    return Factors(weights, is_state | _has_shape(scores), uniqueness)


def _leading(correlation: np.ndarray, scale: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenpairs of the rescaled correlation, by subspace iteration."""
    image = start
    for _ in range(_POWER_STEPS + 1):
        basis = np.linalg.qr(image)[0]
        image = scale * (correlation @ (scale * basis).astype(np.float32))
    variances, rotation = np.linalg.eigh(basis.T @ image)
    return variances[::-1], basis @ rotation[:, ::-1]


def _rotated(loadings: np.ndarray) -> np.ndarray:
    """The sparsest factors that span the same space (quartimax)."""
    rotated = loadings
    for _ in range(_ROTATION_STEPS if loadings.shape[1] > 1 else 0):
        left, _, right = np.linalg.svd(loadings.T @ (rotated * rotated * rotated))
        rotated = loadings @ (left @ right)
    return rotated


def _has_shape(scores: np.ndarray) -> np.ndarray:
    """Which factors are curves of the others, as along a trajectory, or set a few cells apart."""
    n_rows, n_factors = scores.shape
    curves = [spline_basis(score, _CURVE_TERMS)[:, 1:] for score in scores.T]
    shaped = n_rows * (scores**4).sum(axis=0) > _LEAST_KURTOSIS
    for factor in range(n_factors if n_factors > 1 else 0):
        others = np.arange(n_factors) != factor
        straight = orthonormal(scores[:, others])
        bent = orthonormal(remove_basis(np.hstack(curves[:factor] + curves[factor + 1 :]), straight))
        explained = ((bent.T @ unit_columns(remove_basis(scores[:, factor], straight))) ** 2).sum()
        shaped[factor] |= explained - bent.shape[1] / n_rows > _LEAST_CURVATURE
    return shaped
