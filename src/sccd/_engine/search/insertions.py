"""The edges that the population's graph lacks because they act in a context alone."""

import math
from collections.abc import Iterator

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import (
    ANY_CHILD,
    ANY_PARENT,
    PARENT,
    UNDIRECTED,
    EquivalenceClass,
    adopt,
    explore,
    link,
    relabel,
    relatives,
)
from sccd._engine.scores.bdeu import BDeu
from sccd._engine.scores.instance import best_insertions
from sccd._runtime.threads import stop_if_cancelled

Offer = tuple[float, int, int, tuple[int, ...]]
"""The gain, the new parent, the child, and the undirected neighbour, if any, that becomes a parent too."""


def insert_for_contexts(score: BDeu, graph: EquivalenceClass, constraints: Constraints) -> None:
    """Apply the inserts of GES that some sample's own score calls for on strong evidence, the best first.

    Every sample then starts from all of them. Were each to insert its own, one whose level of the new parent
    is unremarkable would miss an edge that acts in its context; and in thousands of tries, chance would win.
    """
    for _, parent, child, turned in sorted(_offers(score, graph, constraints), reverse=True):
        n_parents = len(relatives(graph, child, ANY_PARENT))
        outdated = any(not graph.roles[child, other] & (UNDIRECTED | PARENT) for other in turned)
        if graph.roles[child, parent] or outdated or n_parents >= math.log(score.codes.shape[1]):
            continue
        chosen = np.intersect1d(relatives(graph, child, UNDIRECTED), np.array(turned, np.int64))
        adopt(graph, child, chosen)
        if parent not in explore(graph, child, ANY_CHILD, chosen[:0])[0]:
            link(graph, parent, child)
            relabel(graph)


def _offers(score: BDeu, graph: EquivalenceClass, constraints: Constraints) -> Iterator[Offer]:
    n_variables, n_rows = score.codes.shape
    for child in range(n_variables):
        stop_if_cancelled()
        free = (graph.roles[child] == 0) & ~constraints.forbidden[:, child]
        free[child] = False
        candidates = np.flatnonzero(free)
        for turned in [(), *zip(relatives(graph, child, UNDIRECTED).tolist())]:
            parents = np.array([*relatives(graph, child, PARENT), *turned], np.int64)
            # The Bayes factor must exceed the number of tries: of pairs, times configurations of the parents.
            n_contexts = score.levels[candidates] * min(np.prod(score.levels[parents], dtype=float), n_rows)
            gains = best_insertions(score, child, parents, candidates) - np.log(n_variables**2 * n_contexts)
            yield from ((gains[slot], candidates[slot], child, turned) for slot in np.flatnonzero(gains > 0))
