"""Moving one node to its best place in a causal order, for any score.

Sliding a node past another changes the predecessors of just those two. Each node remembers the gain from
every further parent, so most such swaps cost one look-up, and the rest refit from the present parents.
"""

from typing import NamedTuple

import numpy as np

from sccd._engine.scores.base import SMALLEST_GAIN, Score, score_family
from sccd._runtime import kernel

_NO_NODE = -1
TIES = True


class Families(NamedTuple):
    """An order of the nodes, and the parents that each has chosen from its predecessors."""

    order: np.ndarray
    dag: np.ndarray
    """``[child, parent]``, as are the other matrices."""
    scores: np.ndarray
    gains: np.ndarray
    """From adding or removing each parent, predecessor or not; -inf where knowledge rules that out."""
    free: np.ndarray
    """Whether knowledge leaves the edge to the search."""


@kernel
def fit_families(score: Score, families: Families, start: int, stop: int) -> None:
    """Choose parents for the nodes at these places, starting from those present that precede them."""
    for place in range(start, stop):
        child = families.order[place]
        for later in families.order[place:]:
            families.dag[child, later] = False
        _refit(score, families, child, place, np.int64(_NO_NODE), np.bool_(True))


@kernel
def reinsert(score: Score, families: Families, node: int) -> float:
    """Move a node to its best place and return the gain."""
    origin = 0
    while families.order[origin] != node:
        origin += 1
    left_gain, left = _slide(score, families, origin, np.int64(0), np.bool_(False))
    right_gain, right = _slide(score, families, origin, len(families.order) - 1, np.bool_(False))
    gain, place = (right_gain, right) if right_gain > left_gain + SMALLEST_GAIN else (left_gain, left)
    if place != origin:
        _slide(score, families, origin, place, np.bool_(True))
    return gain


@kernel
def _slide(score: Score, families: Families, origin: int, end: int, keep: bool) -> tuple[float, int]:
    """Swap a node towards ``end``: the best gain on the way, and its place. Unless ``keep``, undo it all."""
    order, dag, scores, gains, free = families
    node = order[origin]
    own_dag, own_gains, own_score = dag[node].copy(), gains[node].copy(), scores[node]
    step = 1 if end > origin else -1
    place = best_place = origin
    total = best = 0.0
    while place != end:
        other = order[place + step]
        first, second = (other, node) if step > 0 else (node, other)  # as they stand after the swap
        if dag[first, second] and not free[first, second]:
            break
        order[place], order[place + step] = other, node
        low = min(place, place + step)
        place += step
        if dag[first, second]:
            total += _refit(score, families, first, low, second, keep or first == node)
        if gains[second, first] > SMALLEST_GAIN:
            total += _refit(score, families, second, low + 1, first, keep or second == node)
        if total > best + SMALLEST_GAIN or (TIES and total > best - SMALLEST_GAIN):
            best, best_place = max(total, best), place
    if not keep:
        for slot in range(place, origin, -step):
            order[slot] = order[slot - step]
        order[origin], scores[node] = node, own_score
        for other in range(len(order)):
            dag[node, other], gains[node, other] = own_dag[other], own_gains[other]
    return best, best_place


@kernel
def _refit(score: Score, families: Families, child: int, place: int, toggled: int, keep: bool) -> float:
    """Add or remove one parent, then the best predecessor while any gains. Returns the change in score."""
    order, free = families.order, families.free[child]
    chosen, gains = families.dag[child].copy(), np.empty(len(order))
    parents = np.empty(len(order), np.int64)
    candidates = order if keep else order[:place]
    while True:
        if toggled != _NO_NODE:
            chosen[toggled] = not chosen[toggled]
        n_parents = 0
        for other in range(len(chosen)):
            if chosen[other]:
                parents[n_parents] = other
                n_parents += 1
        local = score_family(score, child, parents[:n_parents], candidates, gains)
        best, toggled = SMALLEST_GAIN, _NO_NODE
        for slot in range(place):
            if gains[slot] > best and free[order[slot]]:
                best, toggled = gains[slot], order[slot]
        if toggled == _NO_NODE:
            break
    change = local - families.scores[child]
    if keep:
        families.scores[child] = local
        for slot, other in enumerate(order):
            families.dag[child, other] = chosen[other]
            families.gains[child, other] = gains[slot] if free[other] else -np.inf
    return change
