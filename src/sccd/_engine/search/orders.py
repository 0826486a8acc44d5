"""Moving one node to its best place in a causal order, for any score.

Sliding a node past another changes the predecessors of just those two. Each node knows which further parents
it would gain from, so most such swaps cost one look-up, and the rest refit from the present parents.
"""

from typing import NamedTuple, cast

import numpy as np

from sccd._engine.scores.base import NO_NODE, SMALLEST_GAIN, Score
from sccd._engine.scores.memory import Memory, recall
from sccd._runtime import kernel

_KEEP, _UNDO = cast(bool, np.True_), cast(bool, np.False_)  # as for NO_NODE


class Families(NamedTuple):
    """An order of the nodes, and the parents that each has chosen from its predecessors."""

    order: np.ndarray
    places: np.ndarray
    """The inverse of ``order``."""
    parents: np.ndarray
    """``[child, parent]``, Boolean."""
    wanted: np.ndarray
    """``[child, node]``: whether the child would gain from a node that comes after it."""
    keys: np.ndarray
    """Each family's key in the `Memory`."""
    scores: np.ndarray


@kernel
def fit_families(score: Score, memory: Memory, families: Families, nodes: np.ndarray) -> None:
    """Let these nodes choose their parents."""
    for node in nodes:
        _refit(score, memory, families, node, NO_NODE, _KEEP)


@kernel
def reinsert(score: Score, memory: Memory, families: Families, nodes: np.ndarray, hopeless: float) -> float:
    """Move each node to its best place, not looking past a loss of ``hopeless``. Returns the gain."""
    before = families.scores.sum()
    for node in nodes:
        best, place = -1.0, families.places[node]
        for end in (0, len(families.order) - 1):
            gain, found = _slide(score, memory, families, node, end, hopeless, _UNDO)
            if gain > best + SMALLEST_GAIN:
                best, place = gain, found
        _slide(score, memory, families, node, place, hopeless, _KEEP)
    return families.scores.sum() - before


@kernel
def _slide(
    score: Score, memory: Memory, families: Families, node: int, end: int, hopeless: float, keep: bool
) -> tuple[float, int]:
    """Swap a node towards ``end``: the best gain on the way, and its place. Unless ``keep``, undo it all."""
    order, places, parents, wanted, keys, _ = families
    origin = best_place = places[node]
    own_parents, own_key = parents[node].copy(), keys[node]
    step = 1 if end > origin else -1
    total = best = 0.0
    for place in range(origin + step, end + step, step):
        other = order[place]
        first, second = (other, node) if step > 0 else (node, other)  # as they stand after the swap
        if total < best - hopeless or (parents[first, second] and not memory.free[first, second]):
            break
        order[place - step], order[place] = other, node
        places[other], places[node] = place - step, place
        if parents[first, second]:
            total += _refit(score, memory, families, first, second, keep or first == node)
        if wanted[second, first]:
            total += _refit(score, memory, families, second, first, keep or second == node)
        if total > best - SMALLEST_GAIN:  # ties move on, which crosses plateaus
            best, best_place = max(total, best), place
    if not keep:
        for place in range(places[node], origin, -step):
            order[place] = order[place - step]
            places[order[place]] = place
        order[origin], places[node], keys[node] = node, origin, own_key
        for other in range(len(order)):
            parents[node, other] = own_parents[other]
        _refit(score, memory, families, node, NO_NODE, _KEEP)
    return best, best_place


@kernel
def _refit(score: Score, memory: Memory, families: Families, child: int, toggled: int, keep: bool) -> float:
    """Add or remove one parent, then the best predecessor while any gains. Returns the change in score."""
    chosen = families.parents[child] if keep else families.parents[child].copy()
    key, places, place = families.keys[child], families.places, families.places[child]
    while True:
        if toggled != NO_NODE:
            chosen[toggled] = not chosen[toggled]
            key ^= memory.tokens[0, toggled]
        local, entries = recall(score, memory, key, child, chosen)
        best, toggled = 0.0, NO_NODE
        for entry in entries:
            gain = entry.gain * (places[entry.node] < place)
            if gain > best:
                best, toggled = gain, entry.node
        if toggled == NO_NODE:
            break
    change = local - families.scores[child]
    if keep:
        families.scores[child], families.keys[child] = local, key
        wanted = families.wanted[child]
        for node in range(len(wanted)):
            wanted[node] = False
        for entry in entries:
            wanted[entry.node] = True
    return change
