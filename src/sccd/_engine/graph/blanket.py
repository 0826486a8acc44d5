"""Markov blankets."""

import numpy as np

from sccd._engine.graph.marks import ARROW


def markov_blanket(marks: np.ndarray, node: int) -> np.ndarray:
    """Which nodes are neighbours, or joined to the node by a path whose inner nodes are all colliders.

    Without ↔ edges these are the parents, children and children's other parents; without arrowheads, the
    neighbours.
    """
    arrow = marks == ARROW
    colliders = frontier = arrow[node]
    while frontier.any():
        frontier = (arrow[frontier] & arrow[:, frontier].T).any(axis=0) & ~colliders
        frontier[node] = False
        colliders = colliders | frontier
    blanket = (marks[node] != 0) | arrow[:, colliders].any(axis=1)
    blanket[node] = False
    return blanket
