"""Selection without a target: genes that depend on each other."""

import numpy as np

from sccd._engine.selection.elimination import eliminate
from sccd._engine.selection.problem import Choice, Problem

_PARTNERS = 3


def dependence(problem: Problem, count: int) -> Choice:
    """Keep the genes with the highest mean r² to their closest partners among the other survivors."""
    n_genes, n_cells = problem.genes.shape
    shared = np.square(problem.genes @ problem.genes.T / n_cells)
    np.fill_diagonal(shared, 0)

    def closeness(alive: np.ndarray) -> np.ndarray:
        n_partners = min(_PARTNERS, len(alive))
        return np.partition(shared[alive][:, alive], -n_partners)[:, -n_partners:].mean(axis=1)

    return eliminate(closeness, n_genes, count)
