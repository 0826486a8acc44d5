"""The second round of tests that hidden causes call for.

With hidden causes, two nodes may be separable only by nodes that are adjacent to neither. All such nodes lie
in Possible-D-SEP: on a path from one end whose inner nodes are each a collider or in a triangle.
"""

from collections.abc import Callable
from dataclasses import replace

import networkx as nx
import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.search.skeleton import Skeleton, reconnect, thin

IsCollider = Callable[[int, int, int], bool]

# Possible-D-SEP can hold most of a graph, and its subsets are beyond counting. So each end keeps its nearest
# members, and of those conditions on the few that depend most on both ends.
_NEAREST = 20
_CANDIDATES = 10
_CANDIDATES_AFTER_SCREEN = 6
# A member may be marginally independent of one end, and then ranks by its dependence on the other.
_UNRELATED = 0.05


def thin_by_possible_dsep(
    test: IndependenceTest, skeleton: Skeleton, constraints: Constraints, is_collider: IsCollider
) -> None:
    """Remove from the skeleton the edges that a subset of either end's Possible-D-SEP separates."""
    before = skeleton.adjacent.copy()
    graph = nx.Graph(np.argwhere(np.triu(before)).tolist())
    neighbours = {node: set(around) for node, around in graph.adjacency()}
    eligible = np.zeros_like(before)
    for node in neighbours:
        eligible[node, list(_possible_dsep(neighbours, node, is_collider))] = True
    # An end that has nothing new to condition on was settled by the first round.
    eligible &= (eligible & ~(before & ~constraints.forbidden.T)).any(axis=1, keepdims=True)

    # Two dependent nodes that are not adjacent are joined by another path, so a bridge is never false.
    doubted = np.triu(before & ~constraints.kept)
    for a, b in nx.bridges(graph):
        doubted[a, b] = doubted[b, a] = False
    pairs = np.argwhere(doubted)

    n_candidates = _CANDIDATES if skeleton.short_list is None else _CANDIDATES_AFTER_SCREEN
    wider = replace(skeleton, association=skeleton.association + _UNRELATED, short_list=n_candidates)
    for size in range(1, min(skeleton.max_cond, n_candidates, eligible.sum(axis=1).max()) + 1):
        thin(test, wider, pairs[skeleton.adjacent[tuple(pairs.T)]], eligible, size)
    if skeleton.short_list is not None:
        reconnect(skeleton, before)


def _possible_dsep(neighbours: dict[int, set[int]], start: int, is_collider: IsCollider) -> set[int]:
    """Walk outwards a step at a time, until there is no way on or enough nodes are found."""
    found = set(neighbours[start])
    seen = {(start, node) for node in found}
    frontier = set(seen)
    while frontier and len(found) < _NEAREST:
        frontier = {
            (b, c)
            for a, b in frontier
            for c in neighbours[b] - {a, start}
            if (b, c) not in seen and (c in neighbours[a] or is_collider(a, b, c))
        }
        seen |= frontier
        found.update(c for _, c in frontier)
    return found
