"""Additive forward selection: each gene must explain what the earlier ones left."""

import numpy as np

from sccd._engine.numerics.splines import orthonormal, remove_basis
from sccd._engine.selection.problem import Choice, Problem
from sccd._runtime import map_threads

_DEGREE = 3
_GENES_AT_ONCE = 128
# Beyond this many standard deviations, powers would fit single cells.
_CURVED_WITHIN = 3
_NEGLIGIBLE = 1e-6


def forward(problem: Problem, count: int) -> Choice:
    """Score each gene by the share of the targets' variance that its cubic removed when it entered."""
    n_genes, n_cells = problem.genes.shape
    bases = np.empty((_DEGREE, n_genes, n_cells), np.float32)
    groups = [slice(start, start + _GENES_AT_ONCE) for start in range(0, n_genes, _GENES_AT_ONCE)]
    map_threads(lambda some: _fill_bases(problem, some, bases[:, some]), groups)

    residual = problem.response.columns / np.linalg.norm(problem.response.columns)
    spanned = np.empty((n_cells, 0))
    shares, available = np.zeros(n_genes), np.ones(n_genes, bool)
    for _ in range(min(count, n_genes)):
        gains = _gains(bases, groups, residual.astype(np.float32)) * available
        best = gains.argmax()
        if gains[best] < _NEGLIGIBLE**2:
            break
        new = orthonormal(remove_basis(bases[:, best].T, spanned))
        shares[best], available[best] = np.square(new.T @ residual).sum(), False
        residual, spanned = remove_basis(residual, new), np.hstack([spanned, new])
    return Choice.positive(shares, count)


def _gains(bases: np.ndarray, groups: list[slice], residual: np.ndarray) -> np.ndarray:
    return np.concatenate(map_threads(lambda some: np.square(bases[:, some] @ residual).sum((0, 2)), groups))


def _fill_bases(problem: Problem, some: slice, bases: np.ndarray) -> None:
    """Orthonormal polynomials of each gene. A gene with few distinct values gets zeros for those it lacks."""
    genes = problem.genes[some]
    clipped = np.clip(genes, -_CURVED_WITHIN, _CURVED_WITHIN)
    bases[0] = genes / np.sqrt(genes.shape[1])
    power = clipped / np.float32(np.sqrt(genes.shape[1]))
    for degree in range(1, _DEGREE):
        power = power * clipped
        term = power.copy()
        problem.remove_nuisance(term)
        for lower in bases[:degree]:
            term -= np.einsum("ij,ij->i", term, lower)[:, None] * lower
        variances = np.einsum("ij,ij->i", term, term)
        bases[degree] = term / np.sqrt(np.where(variances > _NEGLIGIBLE, variances, np.inf))[:, None]
