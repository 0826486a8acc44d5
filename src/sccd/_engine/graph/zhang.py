"""Zhang's (2008) orientation rules for partial ancestral graphs.

Rules 5 to 7 concern selection bias, which is assumed absent; without it the other seven are complete.
"""

from collections.abc import Callable, Collection, Iterator
from functools import cache
from itertools import combinations

import numpy as np

from sccd._engine.graph.marks import ARROW, CIRCLE, TAIL
from sccd._engine.graph.meek import Triple
from sccd._runtime.threads import stop_if_cancelled

SeparatingSet = Callable[[int, int], Collection[int] | None]


class AncestralGraph:
    """A skeleton whose circles are being replaced. No mark is set that would close a cycle.

    ``doubtful`` lists the unshielded triples (a, b, c), a < c, not known to be colliders or non-colliders.
    ``separating_set`` gives what separates two non-adjacent nodes, or None if nothing is known to.
    """

    def __init__(
        self, marks: np.ndarray, doubtful: Collection[Triple], separating_set: SeparatingSet
    ) -> None:
        self._doubtful = doubtful
        self._separating_set = separating_set
        self._mark: list[dict[int, int]] = [{} for _ in marks]
        self._into: list[set[int]] = [set() for _ in marks]
        self._parents: list[set[int]] = [set() for _ in marks]
        self._children: list[set[int]] = [set() for _ in marks]
        self.marks = marks.copy()
        self.conflicts = np.zeros(marks.shape, bool)
        """The edges that keep a circle because the evidence contradicts itself or what is known."""
        self._n_set = 0
        for a, b in np.argwhere(marks).tolist():
            self._set(a, b, int(marks[a, b]))

    def point(self, a: int, b: int) -> None:
        """Put an arrowhead at b on its edge with a."""
        if self._mark[a][b] == ARROW:
            return
        if self._mark[a][b] == TAIL or (self._parents[a] and a in _reach(b, self._children)):
            self.conflicts[a, b] = self.conflicts[b, a] = True
        else:
            self._set(a, b, ARROW)

    def direct(self, a: int, b: int) -> None:
        """Make the edge a → b, unless an ancestor would then get an arrowhead from its descendant."""
        if self.conflicts[a, b] or a in self._parents[b]:
            return
        descendants = _reach(b, self._children)
        if a in descendants or any(self._into[above] & descendants for above in _reach(a, self._parents)):
            self.conflicts[a, b] = self.conflicts[b, a] = True
        else:
            self._set(a, b, ARROW)
            self._set(b, a, TAIL)

    def close(self) -> None:
        """Apply the rules until none applies."""
        while self._sweep(self._arrowhead_rules):
            pass
        while self._sweep(self._tail_rules(cache(self._uncovered_reach))):
            pass

    def _set(self, a: int, b: int, mark: int) -> None:
        self._mark[a][b] = self.marks[a, b] = mark
        self._n_set += 1
        if mark == ARROW:
            self._into[b].add(a)
        for source, target in ((a, b), (b, a)):
            if self._mark[source].get(target) == ARROW and self._mark[target].get(source) == TAIL:
                self._parents[target].add(source)
                self._children[source].add(target)

    def _sweep(self, rules: Callable[[int, int], None]) -> bool:
        """Try the rules on each circle, given as (its node, the other end); tell whether any mark changed."""
        before = self._n_set
        stop_if_cancelled()
        for far, marks in enumerate(self._mark):
            for near in [node for node, mark in marks.items() if mark == CIRCLE]:
                if marks[near] == CIRCLE and not self.conflicts[near, far]:
                    rules(near, far)
        return self._n_set > before

    def _no_collider(self, a: int, middle: int, c: int) -> bool:
        """Whether the triple is unshielded and decided: without two arrowheads, it is then no collider."""
        return a != c and c not in self._mark[a] and (min(a, c), middle, max(a, c)) not in self._doubtful

    def _arrowhead_rules(self, b: int, c: int) -> None:
        """Rules 1 to 4, for the circle in b ∘–∗ c."""
        into, parents = self._into, self._parents
        beside = [a for a in into[b] if self._mark[a].get(c) == CIRCLE]
        if any(self._no_collider(a, b, c) for a in into[b]):
            self.direct(b, c)
        elif (
            into[b] & self._children[c]
            or any(c in into[a] for a in parents[b])
            or any(self._no_collider(a, c, d) for a, d in combinations(beside, 2))
        ):
            self.point(c, b)
        else:
            self._discriminate(b, c)

    def _discriminate(self, b: int, c: int) -> None:
        """Rule 4: on a discriminating path from d, b is a collider unless it helps to separate d from c."""
        for d, a in self._discriminating_paths(b, c):
            separating = self._separating_set(d, c)
            if separating is None:
                continue
            if b in separating:
                self.direct(b, c)
            else:
                for pair in ((a, b), (c, b), (b, c)):
                    self.point(*pair)
            return

    def _discriminating_paths(self, b: int, c: int) -> Iterator[tuple[int, int]]:
        """The ends d, a of paths d ∗→ · ↔ … ↔ a ←∗ b through parents of c, with d and c not adjacent."""
        queue = [(a, a) for a in sorted(self._parents[c]) if b in self._into[a]]
        seen = {b, c, *(a for a, _ in queue)}
        for node, a in queue:
            for d in sorted(self._into[node] - seen):
                if d not in self._mark[c]:
                    yield d, a
                elif d in self._parents[c] and node in self._into[d]:
                    seen.add(d)
                    queue.append((d, a))

    def _tail_rules(self, reach: Callable[[int, int], set[int]]) -> Callable[[int, int], None]:
        """Rules 8 to 10, for the circle in a ∘→ c. Tails change no path that may be directed."""

        def rules(a: int, c: int) -> None:
            if self._mark[a][c] != ARROW:
                return
            steps = [b for b in self._mark[a] if b != c and self._mark[b][a] != ARROW]
            if (
                self._children[a] & self._parents[c]
                or any(self._no_collider(b, a, c) and c in reach(a, b) for b in steps)
                or self._forks_to_parents(a, c, steps, reach)
            ):
                self.direct(a, c)

        return rules

    def _forks_to_parents(
        self, a: int, c: int, steps: list[int], reach: Callable[[int, int], set[int]]
    ) -> bool:
        if len(self._parents[c]) < 2:
            return False
        reached = [(b, found) for b in steps if (found := reach(a, b) & self._parents[c])]
        return any(
            len(first | second) > 1 and self._no_collider(b, a, d)
            for (b, first), (d, second) in combinations(reached, 2)
        )

    def _uncovered_reach(self, a: int, b: int) -> set[int]:
        """The nodes on uncovered, potentially directed paths that begin a, b.

        Such a walk cannot return to a node in a valid graph, so edges are visited once and paths not listed.
        """
        queue, seen = [(a, b)], {(a, b)}
        for previous, node in queue:
            for following in self._mark[node].keys() - self._into[node] - {a}:
                if (node, following) not in seen and self._no_collider(previous, node, following):
                    seen.add((node, following))
                    queue.append((node, following))
        return {node for _, node in queue}


def _reach(start: int, steps: list[set[int]]) -> set[int]:
    reached, frontier = {start}, {start}
    while frontier:
        frontier = set().union(*(steps[node] for node in frontier)) - reached
        reached |= frontier
    return reached
