"""The graph that every search returns."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

ABSENT, CIRCLE, ARROW, TAIL = 0, 1, 2, 3
FOUND, REQUIRED, RECONNECTED, CONFLICT = 0, 1, 2, 3
ORIGINS = ("found", "required", "reconnected", "conflict")

Kind = Literal["cpdag", "pag", "dag", "lagged", "undirected", "ensemble"]
Separations = dict[tuple[int, int], tuple[tuple[int, ...], float]]


@dataclass
class Graph:
    """End marks, with what the search learned about each pair. Every matrix is p × p."""

    kind: Kind
    marks: np.ndarray
    """int8; ``marks[a, b]`` is the mark at b, so a → b has `ARROW` there and `TAIL` at ``[b, a]``."""
    pval: np.ndarray | None = None
    """The largest p-value that each edge survived."""
    strength: np.ndarray | None = None
    """Symmetric, non-negative; by default, the size of the edge's correlation."""
    origin: np.ndarray | None = None
    """Symmetric indices into `ORIGINS`. Required edges are recognised without it."""
    separations: Separations = field(default_factory=dict)
    """For dependent pairs (a < b) that are not linked, the separating set and its p-value."""
    resolved: dict[str, object] = field(default_factory=dict)
    """What the search chose where an option left it free, such as the test behind ``"auto"``."""

    def among(self, positions: np.ndarray, n_variables: int) -> Self:
        """The same graph at these ascending positions of a larger one."""

        def widened(matrix: np.ndarray, elsewhere: float) -> np.ndarray:
            wide = np.full((n_variables, n_variables), elsewhere, matrix.dtype)
            wide[np.ix_(positions, positions)] = matrix
            return wide

        moved = positions.tolist()
        return replace(
            self,
            marks=widened(self.marks, ABSENT),
            pval=None if self.pval is None else widened(self.pval, np.nan),
            strength=None if self.strength is None else widened(self.strength, 0),
            origin=None if self.origin is None else widened(self.origin, FOUND),
            separations={
                (moved[a], moved[b]): (tuple(moved[member] for member in given), pvalue)
                for (a, b), (given, pvalue) in self.separations.items()
            },
        )

    def with_edges(self, arrows: np.ndarray) -> Self:
        """With these arrows too, where their ends are not yet adjacent."""
        added = marks_from(arrows | arrows.T if self.kind == "undirected" else arrows)
        return replace(self, marks=np.where(self.marks == ABSENT, added, self.marks))


def marks_from(allowed: np.ndarray) -> np.ndarray:
    """Marks of a Boolean matrix in which a → b sets ``[a, b]``, and an undirected edge both entries."""
    return np.where(allowed & ~allowed.T, ARROW, np.where(allowed | allowed.T, TAIL, ABSENT)).astype(np.int8)


def directed(marks: np.ndarray) -> np.ndarray:
    """``[a, b]`` is true where a → b."""
    return (marks == ARROW) & (marks.T == TAIL)


def undirected(marks: np.ndarray) -> np.ndarray:
    """``[a, b]`` and ``[b, a]`` are true where a — b."""
    return (marks == TAIL) & (marks.T == TAIL)
