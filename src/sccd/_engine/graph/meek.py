"""Meek's rules, applied so that neither the order of the nodes nor a contradiction can make a cycle."""

from collections.abc import Collection, Iterable
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sccd._engine.graph.marks import marks_from

Arrow = tuple[int, int]
Triple = tuple[int, int, int]


class Pattern:
    """A skeleton whose edges are being oriented.

    ``doubtful`` lists the unshielded triples (a, b, c), a < c, not known to be colliders or non-colliders.
    """

    def __init__(self, adjacent: np.ndarray, doubtful: Collection[Triple] = ()) -> None:
        self._allowed = adjacent.copy()
        self._doubtful = doubtful
        self._adjacent = [set(row.nonzero()[0].tolist()) for row in adjacent]
        self._open = [set(neighbours) for neighbours in self._adjacent]
        self._parents: list[set[int]] = [set() for _ in adjacent]
        self._arrows: list[Arrow] = []
        self.conflicts = np.zeros_like(adjacent)
        """The edges left undirected because the evidence points both ways, or around a cycle."""

    @property
    def marks(self) -> np.ndarray:
        return marks_from(self._allowed)

    def points(self, source: int, target: int) -> bool:
        return source in self._parents[target]

    def orient(self, arrows: Iterable[Arrow]) -> None:
        """Orient open edges all at once. Those that would then lie on a cycle become conflicts."""
        proposed = [(source, target) for source, target in set(arrows) if target in self._open[source]]
        one_way = set(proposed) - {(target, source) for source, target in proposed}
        cycle = self._cycles([*self._arrows, *one_way])
        for source, target in proposed:
            self._open[source].discard(target)
            self._open[target].discard(source)
            if (source, target) in one_way and cycle[source] != cycle[target]:
                self._parents[target].add(source)
                self._arrows.append((source, target))
                self._allowed[target, source] = False
            else:
                self.conflicts[source, target] = self.conflicts[target, source] = True

    def close(self) -> None:
        """Orient whatever follows from there being no cycle and no further collider."""
        while implied := [(a, b) for a, ends in enumerate(self._open) for b in ends if self._implied(a, b)]:
            self.orient(implied)

    def _cycles(self, arrows: list[Arrow]) -> np.ndarray:
        """A label for each node, shared by those on a common cycle."""
        ends = tuple(np.array(arrows, np.int32).reshape(-1, 2).T)
        graph = csr_array((np.ones(len(arrows)), ends), self._allowed.shape)
        return connected_components(graph, connection="strong")[1]

    def _no_collider(self, a: int, middle: int, c: int) -> bool:
        return c not in self._adjacent[a] and (min(a, c), middle, max(a, c)) not in self._doubtful

    def _implied(self, a: int, b: int) -> bool:
        """Whether one of the four rules turns a — b into a → b."""
        parents, beside = self._parents, self._open[a]
        return (
            any(self._no_collider(c, a, b) for c in parents[a])
            or any(a in parents[c] for c in parents[b])
            or any(self._no_collider(c, a, d) for c, d in combinations(parents[b] & beside, 2))
            or any(
                self._no_collider(d, a, b)
                for c in parents[b] & self._adjacent[a]
                for d in parents[c] & beside
            )
        )
