"""The paper's two approaches: a PC skeleton over levels and changes, and plain correlation."""

import numpy as np
from scipy.special import erfc

from sccd._engine.graph.constraints import Constraints
from sccd._engine.independence.gauss import GaussTest
from sccd._engine.lagged.adjusted import EXPLAINED, Adjusted
from sccd._engine.lagged.snapshot import Edge
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._engine.search.skeleton import find_skeleton

MOST_GENES = 2500


class _KnownCorrelation(GaussTest):
    def __init__(self, correlation: np.ndarray, n_free_rows: int) -> None:
        self.n_variables, self._correlation, self._n_free_rows = len(correlation), correlation, n_free_rows


def pc_edges(
    adjusted: Adjusted, constraints: Constraints, *, alpha: float, max_cond: int, fdr: float | None
) -> list[Edge]:
    """The skeleton's links between one gene's level and another's change."""
    n_genes, correlation = adjusted.snapshot.n_tested, _joint_correlation(adjusted)
    joint = Constraints.none(2 * n_genes)
    joint.forbidden[:n_genes, n_genes:] = constraints.forbidden & ~np.eye(n_genes, dtype=bool)
    joint.forbidden[n_genes:, :n_genes] = joint.forbidden[:n_genes, n_genes:].T
    joint.required[:n_genes, n_genes:] = constraints.required
    test = _KnownCorrelation(correlation, int(adjusted.n_free) + 1)
    skeleton = find_skeleton(test, joint, alpha=alpha, max_cond=max_cond, fdr=fdr)
    found = skeleton.adjacent[:n_genes, n_genes:] & ~np.eye(n_genes, dtype=bool)
    return _edges(found, correlation[:n_genes, n_genes:], skeleton.pval[:n_genes, n_genes:])


def correlation_edges(
    adjusted: Adjusted, constraints: Constraints, *, alpha: float, fdr: float | None, threshold: float
) -> list[Edge]:
    n_genes = adjusted.snapshot.n_tested
    cross, tested = _joint_correlation(adjusted)[:n_genes, n_genes:], ~constraints.forbidden
    pvalues = erfc(
        np.sqrt(max(adjusted.n_free - 2, 0) / 2) * np.arctanh(np.minimum(abs(cross), 1 - EXPLAINED))
    )
    found = tested & (pvalues < alpha) & (abs(cross) >= threshold)
    if fdr is not None:
        found[tested] &= benjamini_hochberg(pvalues[tested]) <= fdr
    return _edges(found | constraints.required, cross, pvalues)


def _joint_correlation(adjusted: Adjusted) -> np.ndarray:
    """Among the levels, then the velocities: what the unspliced levels hold beyond the spliced ones."""
    genes = slice(adjusted.snapshot.n_tested)
    levels, changes = adjusted.levels[:, genes], adjusted.changes(genes)
    if adjusted.snapshot.unspliced:
        own = np.einsum("ij,ij->j", levels, changes)
        changes = (changes - own * levels) / np.sqrt(np.where(1 - own**2 > EXPLAINED, 1 - own**2, np.inf))
    cross = levels.T @ changes
    return np.block([[adjusted.correlation[genes, genes], cross], [cross.T, changes.T @ changes]]).astype(
        float
    )


def _edges(found: np.ndarray, weights: np.ndarray, pvalues: np.ndarray) -> list[Edge]:
    return [Edge(a, b, weights[a, b], pvalues[a, b]) for a, b in np.argwhere(found).tolist()]
