"""Best order score search (Andrews et al. 2023), with the speed-ups of FLOP (Wienöbst et al. 2025)."""

from numbers import Integral

import networkx as nx
import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import cpdag_marks
from sccd._engine.graph.marks import Graph
from sccd._engine.numerics.cholesky import best_explained_order
from sccd._engine.scores.base import SMALLEST_GAIN, Score
from sccd._engine.scores.gaussian import gaussian_score
from sccd._engine.scores.screen import screened
from sccd._engine.search.ges import known_directions
from sccd._engine.search.orders import Families, fit_families, reinsert
from sccd._engine.table import Table
from sccd._runtime import progress
from sccd._runtime.threads import stop_if_cancelled


def boss(
    table: Table, constraints: Constraints, *, seed: int, penalty: float, fdr: float | None, n_restarts: int
) -> Graph:
    """Improve an order until no node has a better place; then shake the best order and search again."""
    if not isinstance(n_restarts, Integral) or n_restarts < 0:
        raise ValueError(f"`n_restarts` must be a non-negative integer, not {n_restarts!r}.")
    size = table.n_variables
    score = gaussian_score(table, penalty)
    constraints = screened(constraints, score, fdr)
    rng = np.random.default_rng(seed)
    best = _local_optimum(score, constraints, best_explained_order(score.correlations[0, :size, :size]))
    for _ in progress("BOSS restarts", range(n_restarts)):
        order = best.order.copy()
        for pair in rng.integers(size, size=(max(round(np.log(size)), 1), 2)):
            order[pair] = order[pair[::-1]]
        found = _local_optimum(score, constraints, order)
        if found.scores.sum() > best.scores.sum() + SMALLEST_GAIN:
            best = found
    return Graph("cpdag", cpdag_marks(best.dag.T, known_directions(constraints, score.perturbed)))


def _local_optimum(score: Score, constraints: Constraints, order: np.ndarray) -> Families:
    size = len(order)
    families = Families(
        order=_obeying(order, constraints.required),
        dag=constraints.required.T.copy(),
        scores=np.zeros(size),
        gains=np.empty((size, size)),
        free=np.ascontiguousarray(~(constraints.forbidden.T | constraints.kept | np.eye(size, dtype=bool))),
    )
    fit_families(score, families, 0, size)
    gain = np.inf
    with progress("BOSS") as bar:
        while gain > SMALLEST_GAIN:
            gain = 0
            for node in families.order.tolist():
                stop_if_cancelled()
                gain += reinsert(score, families, node)
                bar.update()
    return families


def _obeying(order: np.ndarray, required: np.ndarray) -> np.ndarray:
    """The order, with each node put off until its required parents are placed."""
    if not required.any():
        return order
    graph = nx.DiGraph(required)
    return np.array(list(nx.lexicographical_topological_sort(graph, key=np.argsort(order).item)))
