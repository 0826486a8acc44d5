"""Testing the edges of a fitted DAG, each given the other parents of its child."""

import numpy as np
from scipy.special import chdtrc

from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._engine.numerics.splines import spline_basis
from sccd._runtime.threads import stop_if_cancelled

_RIDGE = 1e-8


def significant_edges(
    values: np.ndarray, targets: np.ndarray, dag: np.ndarray, required: np.ndarray, n_terms: int, fdr: float
) -> np.ndarray:
    """Drop edges until all are significant in an additive regression on splines of ``n_terms`` terms.

    The search chose the edges from all pairs, so Benjamini-Hochberg counts all pairs.
    """
    pairs, dag = ~np.eye(len(dag), dtype=bool), dag.copy()
    bases = {node: spline_basis(values[:, node], n_terms) for node in np.flatnonzero(dag.any(axis=1))}
    pvalues = np.ones(dag.shape)
    children = np.flatnonzero(dag.any(axis=0))
    while len(children):
        for child in children:
            stop_if_cancelled()
            rows, parents = targets != child, np.flatnonzero(dag[:, child])
            pvalues[:, child] = 1
            pvalues[parents, child] = _test_blocks(
                [bases[node][rows] for node in parents], values[rows, child]
            )
        failing = dag & ~required
        failing[pairs] &= benjamini_hochberg(pvalues[pairs]) > fdr
        children = np.flatnonzero(failing.any(axis=0))
        # One parent at a time, because two that are alike fail together.
        dag[np.where(failing, pvalues, -1).argmax(axis=0)[children], children] = False
    return dag


def _test_blocks(blocks: list[np.ndarray], response: np.ndarray) -> np.ndarray:
    """Each block's p-value given the others, by a score test."""
    design = np.column_stack([*blocks, np.ones(len(response))])
    precision = np.linalg.inv(design.T @ design + _RIDGE * np.eye(design.shape[1]))
    slopes = precision @ (design.T @ response)
    residuals = response - design @ slopes
    freedom = len(response) - design.shape[1]
    pvalues = np.ones(len(blocks))
    stop = 0
    for index, block in enumerate(blocks):
        own, stop = slice(stop, stop + block.shape[1]), stop + block.shape[1]
        effect = design @ (precision[:, own] @ np.linalg.solve(precision[own, own], slopes[own]))
        if freedom > 0 and effect.any():
            unexplained = residuals + effect
            # The second variance keeps a few cells, as in two rarely seen genes, from making an edge.
            variance = max(
                (effect @ effect) * (unexplained @ unexplained) / freedom, effect**2 @ unexplained**2
            )
            pvalues[index] = chdtrc(block.shape[1], (effect @ effect) ** 2 / variance)
    return pvalues
