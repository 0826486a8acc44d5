"""The graph that every search returns."""

from dataclasses import dataclass, field
from typing import Literal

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


def marks_from(allowed: np.ndarray) -> np.ndarray:
    """Marks of a Boolean matrix in which a → b sets ``[a, b]``, and an undirected edge both entries."""
    return np.where(allowed & ~allowed.T, ARROW, np.where(allowed | allowed.T, TAIL, ABSENT)).astype(np.int8)


def directed(marks: np.ndarray) -> np.ndarray:
    """``[a, b]`` is true where a → b."""
    return (marks == ARROW) & (marks.T == TAIL)


def undirected(marks: np.ndarray) -> np.ndarray:
    """``[a, b]`` and ``[b, a]`` are true where a — b."""
    return (marks == TAIL) & (marks.T == TAIL)
