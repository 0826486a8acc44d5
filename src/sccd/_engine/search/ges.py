"""Greedy equivalence search (Chickering 2002) and its extremely greedy variant (Nazaret and Blei 2024)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import ANY_PARENT, LOOSE_PARENT, EquivalenceClass, relatives
from sccd._engine.graph.marks import Graph
from sccd._engine.scores.base import SMALLEST_GAIN, Score, score_family
from sccd._engine.scores.gaussian import gaussian_score
from sccd._engine.scores.screen import screened
from sccd._engine.search.moves import DELETE, INSERT, REVERSE, STALE, Moves, apply_move, climb
from sccd._engine.table import Table
from sccd._runtime import progress
from sccd._runtime.threads import stop_if_cancelled

_SCORINGS_PER_CALL = 500
_EXTREMELY_GREEDY = (DELETE, REVERSE, INSERT)


def ges(table: Table, constraints: Constraints, *, seed: int, penalty: float, fdr: float | None) -> Graph:
    """GES or, if rows are perturbed, GIES, which also turns edges and repeats its phases."""
    score = gaussian_score(table, penalty)
    constraints = screened(constraints, score, fdr)
    search = Search.of(score, constraints, perturbed=score.perturbed)
    with progress("GES") as bar:
        search.run_phases([INSERT], [DELETE], bar=bar)
        while score.perturbed.any() and search.run_phases([REVERSE], [INSERT], [DELETE], bar=bar):
            pass
    return Graph("cpdag", search.graph.marks())


def xges(
    table: Table, constraints: Constraints, *, seed: int, penalty: float, fdr: float | None, extended: bool
) -> Graph:
    """XGES-0, which deletes or turns an edge whenever it can, then optionally the extended search."""
    score = gaussian_score(table, penalty)
    constraints = screened(constraints, score, fdr)
    search = Search.of(score, constraints, perturbed=score.perturbed)
    with progress("XGES") as bar:
        search.run_phases(_EXTREMELY_GREEDY, bar=bar)
    if extended:
        search.try_deletions()
    return Graph("cpdag", search.graph.marks())


def greedy_equivalence_search(score: Score, constraints: Constraints) -> EquivalenceClass:
    """GES with any score."""
    search = Search.of(score, constraints)
    search.run_phases([INSERT], [DELETE])
    return search.graph


def known_directions(constraints: Constraints, perturbed: np.ndarray | None) -> np.ndarray:
    """The pairs whose edge, if they have one, is directed by knowledge or by perturbing one end."""
    known = constraints.forbidden | constraints.required
    if perturbed is not None:
        known[perturbed] = True
    return known | known.T


@dataclass
class Search:
    """An equivalence class on its way up a score."""

    score: Score
    graph: EquivalenceClass
    moves: Moves

    @classmethod
    def of(cls, score: Score, constraints: Constraints, *, perturbed: np.ndarray | None = None) -> Self:
        size = len(constraints.required)
        moves = Moves(
            allowed=np.ascontiguousarray(
                ~(constraints.forbidden.T | constraints.required | np.eye(size, dtype=bool))
            ),
            required=np.ascontiguousarray(constraints.required.T),
            gains=np.full((3, size), STALE),
            waiting=np.zeros((size, size), np.int8),
        )
        return cls(
            score, EquivalenceClass.of(constraints.required, known_directions(constraints, perturbed)), moves
        )

    def run_phases(self, *phases: Sequence[int], bar: Any = None) -> float:
        """Exhaust each phase, a list of kinds of move by priority, and return the gain."""
        total = 0.0
        for kinds in phases:
            finished = False
            while not finished:
                stop_if_cancelled()
                gain, finished = climb(
                    self.score, self.graph, self.moves, np.array(kinds), _SCORINGS_PER_CALL
                )
                total += gain
                if bar is not None:
                    bar.update(self.graph.degrees.sum() // 2 - bar.n)
        return total

    def try_deletions(self) -> None:
        """Force out each edge in turn and search without it. Keep what scores better, until none does."""
        state = [
            self.graph.roles,
            self.graph.adjacent,
            self.graph.degrees,
            self.moves.gains,
            self.moves.waiting,
        ]
        saved = [array.copy() for array in state]
        improved = True
        while improved:
            improved = False
            for _, parent, child in progress("XGES, extended", sorted(self._deletions(), reverse=True)):
                if not self.graph.roles[child, parent] & ANY_PARENT:
                    continue
                better = self._search_without(parent, child) > SMALLEST_GAIN
                if better:
                    self.moves.gains[:, [parent, child]] = STALE
                    self.run_phases(_EXTREMELY_GREEDY)
                    improved = True
                for current, kept in zip(state, saved, strict=True):
                    np.copyto(*((kept, current) if better else (current, kept)))

    def _deletions(self) -> list[tuple[float, int, int]]:
        """The gain, parent and child of each edge of the member DAG that may go."""
        edges = np.argwhere(self.graph.dag & ~self.moves.required.T).tolist()
        return [(round(self._deletion_gain(parent, child), 4), parent, child) for parent, child in edges]

    def _deletion_gain(self, parent: int, child: int) -> float:
        gain = np.empty(1)
        score_family(self.score, child, relatives(self.graph, child, ANY_PARENT), np.array([parent]), gain)
        return gain.item()

    def _search_without(self, parent: int, child: int) -> float:
        pair = [parent, child], [child, parent]
        allowed = self.moves.allowed[pair]
        self.moves.allowed[pair] = False
        gain = self._deletion_gain(parent, child)
        apply_move(self.graph, self.moves, DELETE, parent, child, relatives(self.graph, child, LOOSE_PARENT))
        gain += self.run_phases(_EXTREMELY_GREEDY)
        self.moves.allowed[pair] = allowed
        return gain
