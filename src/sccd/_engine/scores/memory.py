"""A bounded memory of scored families, for searches that ask about the same ones again and again."""

from typing import NamedTuple, Self

import numpy as np

from sccd._engine.scores.base import SMALLEST_GAIN, Score, score_family
from sccd._runtime import kernel

_SLOTS_PER_NODE = 512
_ENTRIES_PER_SLOT = 16
_SLOT = np.dtype([("key", np.int64), ("score", float), ("start", np.int64), ("stop", np.int64)])
_ENTRY = np.dtype([("node", np.int32), ("gain", np.float32)])


class Memory(NamedTuple):
    """A hash table whose slots point into a ring of entries. New families overwrite old ones."""

    tokens: np.ndarray
    """Random bits for each node as a parent (row 0) and as the child (row 1); a family's key is their XOR."""
    free: np.ndarray
    """``[child, parent]``: whether knowledge leaves the edge to the search."""
    slots: np.ndarray
    ring: np.ndarray
    n_written: np.ndarray

    @classmethod
    def of(cls, free: np.ndarray) -> Self:
        n_slots = 1 << (_SLOTS_PER_NODE * len(free)).bit_length()
        return cls(
            tokens=np.random.default_rng(0).integers(2**63, size=(2, len(free))),
            free=np.ascontiguousarray(free),
            slots=np.zeros(n_slots, _SLOT),
            ring=np.empty(n_slots * _ENTRIES_PER_SLOT, _ENTRY),
            n_written=np.zeros(1, np.int64),
        )


@kernel
def recall(
    score: Score, memory: Memory, key: int, child: int, chosen: np.ndarray
) -> tuple[float, np.ndarray]:
    """The score of a child with the ``chosen`` parents, and the nodes whose adding or removal would gain."""
    slot = memory.slots[key & (len(memory.slots) - 1)]
    if slot.key != key or slot.start <= memory.n_written[0] - len(memory.ring):
        _memorize(score, memory, key, child, chosen)
    start = slot.start & (len(memory.ring) - 1)
    return slot.score, memory.ring[start : start + slot.stop - slot.start]


@kernel
def _memorize(score: Score, memory: Memory, key: int, child: int, chosen: np.ndarray) -> None:
    parents, candidates = np.empty(len(chosen), np.int64), np.empty(len(chosen), np.int64)
    free, gains = memory.free[child], np.empty(len(chosen))
    n_parents = n_candidates = 0
    for node in range(len(chosen)):
        parents[n_parents] = candidates[n_candidates] = node
        n_parents += chosen[node]
        n_candidates += free[node]
    slot, ring = memory.slots[key & (len(memory.slots) - 1)], memory.ring
    slot.key = key
    slot.score = score_family(score, child, parents[:n_parents], candidates[:n_candidates], gains)
    written = memory.n_written[0]
    room = len(ring) - (written & (len(ring) - 1))
    if room < n_candidates:  # a family's entries must not wrap around
        written += room
    slot.start = written
    for index in range(n_candidates):
        entry = ring[written & (len(ring) - 1)]
        entry.node, entry.gain = candidates[index], gains[index]
        written += gains[index] > SMALLEST_GAIN
    slot.stop = memory.n_written[0] = written
