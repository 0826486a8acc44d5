"""GSP's walk: reversals of covered edges, which keep a DAG's class until some edge becomes needless."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.independence.base import IndependenceTest, as_questions
from sccd._engine.independence.batches import ask
from sccd._runtime.threads import stop_if_cancelled

Parents = frozenset[int]
Changes = dict[int, Parents]

_MOST_VISITS = 2000


class Walk:
    """What a reversal drops depends only on the edge and its source's parents."""

    def __init__(self, test: IndependenceTest, constraints: Constraints, alpha: float, max_cond: int) -> None:
        self._test, self._alpha, self._max_cond = test, alpha, max_cond
        self._required = constraints.required
        self._fixed = constraints.required | (constraints.forbidden.T & ~constraints.forbidden)
        self._reversed = cache(self._reverse)
        self._parents: list[Parents] = []
        self._neighbours: list[list[int]] = []

    def descend(self, dag: np.ndarray, depth: int) -> np.ndarray:
        """Drop edges until no ``depth`` reversals in a row drop any."""
        self._parents = [frozenset(np.flatnonzero(column).tolist()) for column in dag.T]
        self._neighbours = [np.flatnonzero(row).tolist() for row in dag | dag.T]
        improved = True
        while improved:
            improved = False
            for node in range(len(dag)):
                while changes := self._sparser({}, [node], depth, {}):
                    improved = True
                    for changed, parents in changes.items():
                        self._parents[changed] = parents
        result = np.zeros_like(dag)
        for child, parents in enumerate(self._parents):
            result[list(parents), child] = True
        return result

    def _sparser(self, changes: Changes, nodes: Iterable[int], depth: int, seen: dict) -> Changes | None:
        """Search depth first from the edges into these nodes, then nearby: distant reversals commute."""
        stop_if_cancelled()

        def parents_of(node: int) -> Parents:
            return changes.get(node, self._parents[node])

        moves = []
        for j in nodes:
            for i in sorted(parents_of(j)):
                if not self._fixed[i, j] and parents_of(i) | {i} == parents_of(j):
                    of_i, of_j = self._reversed(i, j, parents_of(i))
                    n_dropped = 2 * len(parents_of(i)) + 1 - len(of_i) - len(of_j)
                    moves.append((n_dropped, changes | {i: of_i, j: of_j}))
        n_dropped, best = max(moves, key=lambda move: move[0], default=(0, None))
        if n_dropped:
            return best
        for _, moved in moves if depth > 1 else ():
            state = frozenset(
                (node, parents) for node, parents in moved.items() if parents != self._parents[node]
            )
            if state and seen.get(state, 0) < depth and len(seen) < _MOST_VISITS:
                seen[state] = depth
                near = sorted({other for node in moved for other in (node, *self._neighbours[node])})
                if found := self._sparser(moved, near, depth - 1, seen):
                    return found
        return None

    def _reverse(self, i: int, j: int, shared: Parents) -> tuple[Parents, Parents]:
        """The parents of i and of j once the covered edge i → j has become j → i."""
        tried = [(k, j, shared - {k}) for k in shared] + [(k, i, shared - {k} | {j}) for k in shared]
        tried = [
            (k, end, given)
            for k, end, given in tried
            if len(given) <= self._max_cond and not self._required[k, end]
        ]
        pvalues = ask(self._test, as_questions((min(k, end), max(k, end), given) for k, end, given in tried))
        dropped = {
            (k, end) for (k, end, _), pvalue in zip(tried, pvalues, strict=True) if pvalue >= self._alpha
        }
        of_i, of_j = (frozenset(k for k in shared if (k, end) not in dropped) for end in (i, j))
        return of_i | {j}, of_j
