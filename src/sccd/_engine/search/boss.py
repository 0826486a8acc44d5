"""Best order score search (Andrews et al. 2023), with the speed-ups of FLOP (Wienöbst et al. 2025)."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import cpdag_marks
from sccd._engine.graph.marks import Graph
from sccd._engine.numerics.cholesky import best_explained_order
from sccd._engine.scores.base import SMALLEST_GAIN
from sccd._engine.scores.gaussian import GaussianScore, gaussian_score
from sccd._engine.scores.memory import Memory
from sccd._engine.scores.screen import screened
from sccd._engine.search.ges import known_directions
from sccd._engine.search.orders import Families, fit_families, reinsert
from sccd._engine.table import Table
from sccd._runtime import progress
from sccd._runtime.threads import stop_if_cancelled

_PAIRS_PER_CALL = 1000
# A node slides no further once that has cost as much as the penalty for this many edges.
_HOPELESS_EDGES = 20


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
    memory = Memory.of(~(constraints.forbidden.T | constraints.kept | np.eye(size, dtype=bool)))
    order = best_explained_order(score.correlations[0, :size, :size])
    best = _local_optimum(score, memory, constraints.required, order)
    for _ in progress("BOSS restarts", range(n_restarts)):
        order = best.order.copy()
        for pair in rng.integers(size, size=(max(round(np.log(size)), 1), 2)):
            order[pair] = order[pair[::-1]]
        found = _local_optimum(score, memory, constraints.required, order)
        if found.scores.sum() > best.scores.sum() + SMALLEST_GAIN:
            best = found
    return Graph("cpdag", cpdag_marks(best.parents.T, known_directions(constraints, score.perturbed)))


def _local_optimum(score: GaussianScore, memory: Memory, required: np.ndarray, order: np.ndarray) -> Families:
    size = len(order)
    order = _obeying(order, required)
    keys = memory.tokens[1].copy()
    parents, children = np.nonzero(required)
    np.bitwise_xor.at(keys, children, memory.tokens[0, parents])
    families = Families(
        order, np.argsort(order), required.T.copy(), np.zeros((size, size), bool), keys, np.zeros(size)
    )
    with progress("BOSS") as bar:
        for nodes in _batches(families.order, bar):
            fit_families(score, memory, families, nodes)
        gain = np.inf
        while gain > SMALLEST_GAIN:
            batches = _batches(families.order.copy(), bar)
            gain = sum(
                reinsert(score, memory, families, nodes, _HOPELESS_EDGES * score.cost) for nodes in batches
            )
    return families


def _batches(nodes: np.ndarray, bar: Any) -> Iterator[np.ndarray]:
    """As many nodes at a time as can be interrupted soon."""
    step = max(_PAIRS_PER_CALL // len(nodes), 1)
    for start in range(0, len(nodes), step):
        stop_if_cancelled()
        yield nodes[start : start + step]
        bar.update(step)


def _obeying(order: np.ndarray, required: np.ndarray) -> np.ndarray:
    """The order, with each node put off until its required parents are placed."""
    if not required.any():
        return order
    graph = nx.DiGraph(required)
    return np.array(list(nx.lexicographical_topological_sort(graph, key=np.argsort(order).item)))
