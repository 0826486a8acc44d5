"""The screen that keeps a score search from linking variables by chance."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from sccd._engine.graph.constraints import Constraints
from sccd._engine.scores.gaussian import GaussianScore


def screened(constraints: Constraints, score: GaussianScore, fdr: float | None) -> Constraints:
    """Forbid edges between groups of variables that show no correlation with each other.

    Correlations that pass Benjamini-Hochberg join variables into groups. Screening each pair instead would
    lose the edges whose effects cancel, and the passing edges by which a greedy search finds its way.
    """
    if fdr is None:
        return constraints
    variables = np.arange(len(score.n_rows))
    owners = np.concatenate([variables, np.repeat(variables, np.diff(score.further))])
    sizes = np.abs(score.marginals) * (owners[:, None] < owners)
    first, second = owners[np.array(np.nonzero(sizes > _critical_size(sizes, score.n_rows.max(), fdr)))]
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=constraints.required.shape)
    _, groups = connected_components(links, directed=False)
    apart = (groups[:, None] != groups) & ~constraints.kept
    return Constraints(constraints.forbidden | apart, constraints.required)


def _critical_size(sizes: np.ndarray, n_rows: int, fdr: float) -> float:
    """The threshold of Benjamini-Hochberg as a fixed point, which spares millions of p-values."""
    freedom = max(n_rows - 2, 1)
    n_passing = n_pairs = len(sizes) * (len(sizes) - 1) // 2
    while n_passing:
        t = -stdtrit(freedom, fdr * n_passing / n_pairs / 2)
        critical = t / np.sqrt(freedom + t * t)
        sizes = sizes[sizes > critical]
        if len(sizes) == n_passing:
            return critical
        n_passing = len(sizes)
    return np.inf
