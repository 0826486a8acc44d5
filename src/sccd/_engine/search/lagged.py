"""CITL: edges from a gene's present level to another's rate of change."""

from dataclasses import dataclass, field
from math import isqrt
from typing import Literal

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import ARROW, TAIL, Graph
from sccd._engine.lagged.adjusted import Adjusted, adjust
from sccd._engine.lagged.published import correlation_edges, pc_edges
from sccd._engine.lagged.regression import regression_edges
from sccd._engine.lagged.snapshot import Edge, Snapshot
from sccd._runtime.threads import single_blas

Method = Literal["regression", "pc", "correlation"]


@dataclass
class LaggedGraph(Graph):
    """Its edges are listed, because the two directions of a pair differ and the genes can be many."""

    edges: list[Edge] = field(default_factory=list)


def lagged(
    snapshot: Snapshot,
    constraints: Constraints,
    *,
    method: Method,
    n_factors: int | None,
    alpha: float,
    fdr: float | None,
    max_cond: int | None,
    threshold: float | None,
) -> LaggedGraph:
    n_genes = snapshot.n_tested
    with single_blas():  # the products are split by gene, so that threads cannot change their rounding
        adjusted = _adjusted_for(method, snapshot, n_factors)
        testable = adjusted.can_regulate[:n_genes, None] & adjusted.can_respond[:n_genes]
        np.fill_diagonal(testable, val=False)
        limits = Constraints(constraints.forbidden | ~testable, constraints.required & testable)
        resolved: dict[str, object] = {"n_factors": adjusted.n_factors, "n_effective": adjusted.n_free}
        if method == "regression":
            edges = regression_edges(adjusted, limits, alpha=alpha, fdr=fdr)
        elif method == "pc":
            resolved["max_cond"] = max_cond = isqrt(n_genes) if max_cond is None else max_cond
            edges = pc_edges(adjusted, limits, alpha=alpha, max_cond=max_cond, fdr=fdr)
        else:
            edges = correlation_edges(adjusted, limits, alpha=alpha, fdr=fdr, threshold=threshold or 0)
    untested = {(a, b) for a, b in np.argwhere(constraints.required).tolist()} - {edge[:2] for edge in edges}
    edges = sorted([*edges, *(Edge(a, b, 0, 1) for a, b in untested)])
    sources, targets = np.array([edge[:2] for edge in edges], int).reshape(-1, 2).T
    marks = np.zeros((n_genes, n_genes), np.int8)
    marks[targets, sources] = TAIL
    marks[sources, targets] = ARROW
    return LaggedGraph("lagged", marks, resolved=resolved, edges=edges)


def _adjusted_for(method: Method, snapshot: Snapshot, n_factors: int | None) -> Adjusted:
    """The paper's methods take velocities as they are, unless smoothing has spread the cells' state."""
    if method != "regression" and n_factors is None and not snapshot.unspliced:
        plain = adjust(snapshot, 0)
        if plain.inflation == 1:
            return plain
    return adjust(snapshot, n_factors)
