"""Levels and changes with depth, covariates and cell state removed, and the evidence that their rows hold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from sccd._engine.lagged.smoothing import FEWEST_GENES, inflation, is_smoothed
from sccd._engine.lagged.snapshot import Genes, Snapshot, column_blocks
from sccd._engine.lagged.state import Factors, find_factors
from sccd._engine.numerics.splines import (
    nuisance_basis,
    orthonormal,
    remove_basis,
    spline_basis,
    unit_columns,
)
from sccd._runtime import map_threads, progress

EXPLAINED = 1e-4
"""The share of a column's variance below which what remains is taken for rounding."""
_GENES_FOR_SMOOTHING = 200
_ROWS_PER_GENE = 4
_STATE_TERMS = 4
_ROWS_PER_TERM = 25


@dataclass(frozen=True)
class Adjusted:
    """Columns have norm 1, or are zero if nothing of them is left."""

    snapshot: Snapshot
    basis: np.ndarray
    """Orthonormal columns that span what has been removed."""
    levels: np.ndarray
    correlation: np.ndarray
    """Among the levels."""
    noise: np.ndarray
    """Per gene, the share of its level's variance that comes from counting."""
    can_respond: np.ndarray
    """Which genes have a change that varies."""
    doubtful: np.ndarray
    """Orthonormal scores of the factors that are too narrow to be removed, but may hold some of the state."""
    n_factors: int = 0
    inflation: float = 1
    """How many rows hold the evidence of one independent row."""

    @property
    def can_regulate(self) -> np.ndarray:
        return self.correlation.diagonal() > 0

    @property
    def n_free(self) -> float:
        return (len(self.basis) - self.basis.shape[1]) / self.inflation

    def changes(self, genes: Genes) -> np.ndarray:
        """Made when needed, which saves a copy of the data."""
        values = self.snapshot.changes(genes)
        return _residuals(np.log1p(values) if self.snapshot.counted else values, self.basis)[0]


def adjust(snapshot: Snapshot, n_factors: int | None) -> Adjusted:
    table = snapshot.table
    basis = nuisance_basis(table.depths, table.covariates).astype(np.float32)
    levels = np.empty((table.n_rows, snapshot.n_genes), np.float32, order="F")
    noise, depth_slope = np.zeros((2, levels.shape[1]))

    def fill(block: slice) -> None:
        values = snapshot.levels(block)
        levels[:, block], spread = _residuals(np.log1p(values) if snapshot.counted else values, basis)
        if snapshot.counted:
            noise[block] = _counting_variance(values, snapshot.depth(block)) / spread**2
            depth_slope[block] = (values / (1 + values)).mean(axis=0) / spread

    map_threads(fill, column_blocks(*levels.shape))
    changes = table.values[:, snapshot.n_genes :]
    adjusted = Adjusted(
        snapshot, basis, levels, _gram(levels), noise, changes.max(axis=0) > changes.min(axis=0), basis[:, :0]
    )
    # A regression on every gene spans the state already, and would be singular once that is removed.
    few_genes = snapshot.n_genes <= min(_GENES_FOR_SMOOTHING, adjusted.n_free / _ROWS_PER_GENE)
    smoothed = few_genes and _on_sample(is_smoothed, adjusted, _GENES_FOR_SMOOTHING)
    adjusted = _without_state(adjusted, find_factors(levels, adjusted.correlation, n_factors), depth_slope)
    if smoothed or (not few_genes and _on_sample(is_smoothed, adjusted, _GENES_FOR_SMOOTHING // 2)):
        return replace(adjusted, inflation=_on_sample(inflation, adjusted, _GENES_FOR_SMOOTHING) or 1)
    return adjusted


def _on_sample(
    measure: Callable[[np.ndarray, np.ndarray, float], float], adjusted: Adjusted, most: int
) -> float:
    """A measure of smoothing on evenly spaced genes; 0 if there are too few to tell."""
    usable = np.flatnonzero(adjusted.can_regulate & adjusted.can_respond)
    count = min(len(usable), most, int(adjusted.n_free / _ROWS_PER_GENE))
    if count < FEWEST_GENES:
        return 0
    genes = usable[np.linspace(0, len(usable) - 1, count).astype(int)]
    return measure(adjusted.levels[:, genes], adjusted.changes(genes), adjusted.n_free)


def _without_state(adjusted: Adjusted, factors: Factors, depth_slope: np.ndarray) -> Adjusted:
    snapshot, is_state = adjusted.snapshot, factors.is_state
    scores = (adjusted.levels @ factors.weights.astype(np.float32)).astype(float)
    # Along a trajectory the weakest factors are lost in noise, but are curves of the strong ones.
    n_terms = int(np.clip(len(scores) // (_ROWS_PER_TERM * max(is_state.sum(), 1)), 1, _STATE_TERMS))
    columns = [spline_basis(score, n_terms) for score in scores.T[is_state]]
    if snapshot.counted:
        # A total leans on the most abundant genes, whose ups and downs would then seem to move all others.
        depth_of = snapshot.table.depth_of[: snapshot.n_genes, None]
        weights = (depth_slope / factors.uniqueness)[:, None] * (depth_of == np.unique(depth_of))
        columns.append(adjusted.levels @ weights.astype(np.float32))
    if not columns:
        return adjusted
    adjusted = _without(adjusted, _new_directions(np.hstack(columns), adjusted.basis))
    doubtful = _new_directions(scores[:, ~is_state & is_state.any()], adjusted.basis)
    return replace(adjusted, n_factors=int(is_state.sum()), doubtful=doubtful)


def _new_directions(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    residuals = remove_basis(unit_columns(columns.astype(float)), basis)
    return orthonormal(residuals[:, np.linalg.norm(residuals, axis=0) > EXPLAINED]).astype(np.float32)


def _residuals(values: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Residuals of norm 1, and the norm that they had; infinite where nothing is left."""
    largest = np.maximum(np.maximum(values.max(axis=0), -values.min(axis=0)), np.finfo(np.float32).tiny)
    centred = values / largest
    centred -= centred[0].copy()  # exactly, so that a constant column becomes zero
    centred -= centred.mean(axis=0)
    before = _norms(centred)
    centred -= ((centred.T @ basis) @ basis.T).T
    after = _norms(centred)
    after[after**2 <= EXPLAINED**2 * before**2] = np.inf
    centred /= after
    return centred, after.astype(float) * largest


def _norms(columns: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", columns, columns))


def _counting_variance(values: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The summed Poisson variance of log1p(values): each count times the squared step down from it."""
    step = np.log1p(1 / (depth + np.maximum(values * depth - 1, 0)))
    return np.einsum("ij,ij->j", values * depth, step * step)


def _gram(columns: np.ndarray) -> np.ndarray:
    gram = np.empty((columns.shape[1],) * 2, np.float32)
    tiles = list(combinations_with_replacement(column_blocks(*columns.shape), 2))

    def fill(tile: tuple[slice, slice]) -> None:
        near, far = tile
        gram[near, far] = product = columns[:, near].T @ columns[:, far]
        gram[far, near] = product.T
        bar.update()

    with progress("correlating genes", total=len(tiles)) as bar:
        map_threads(fill, tiles)
    return gram


def _without(adjusted: Adjusted, scores: np.ndarray) -> Adjusted:
    """Remove further orthonormal columns, in place."""
    levels, correlation = adjusted.levels, adjusted.correlation
    loadings = levels.T @ scores
    left = correlation.diagonal() - np.einsum("ij,ij->i", loadings, loadings)
    scale = np.where(left > EXPLAINED, left, np.inf) ** -0.5
    for block in column_blocks(*levels.shape):
        levels[:, block] -= (loadings[block] @ scores.T).T
        levels[:, block] *= scale[block]
        correlation[block] = (correlation[block] - loadings[block] @ loadings.T) * scale[block, None] * scale
    return replace(adjusted, basis=np.hstack([adjusted.basis, scores]), noise=adjusted.noise * scale**2)
