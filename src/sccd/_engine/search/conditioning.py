"""The conditioning sets of many pairs, the most promising first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from sccd._engine.table import NONE
from sccd._runtime import kernel

_N_RANKED = 8
_ENTRIES_PER_PIECE = 2**21
_MOST_SETS = 2.0**60
# Among neighbours of one end that are all unrelated to the other, the closest still comes first.
_UNRELATED = 1e-3


@dataclass(frozen=True)
class Candidates:
    """What each end of some pairs may be conditioned on. Ends 2i and 2i + 1 belong to pair i."""

    pairs: np.ndarray
    members: np.ndarray
    """Per end, its candidates, padded with `NONE`."""
    shared: np.ndarray
    """Which members of a second end are also the first end's."""
    counts: np.ndarray

    def n_sets(self, size: int) -> np.ndarray:
        """How many sets of this size each end has."""
        return _binomials(self.members.shape[1], size)[self.counts]

    def positions(self, size: int, first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each end's sets from rank ``first`` to ``stop``: the end, and the positions among its members.

        In colexicographic order a set's positions do not depend on how many members there are.
        """
        n_sets = np.maximum(stop - first, 0)
        ends = np.repeat(np.arange(len(n_sets)), n_sets)
        ranks = np.arange(len(ends)) + (first + n_sets - np.cumsum(n_sets))[ends]
        positions = np.empty((len(ends), size), np.int64)
        for place in range(size, 0, -1):
            binomials = _binomials(self.members.shape[1], place)
            positions[:, place - 1] = np.searchsorted(binomials, ranks, side="right") - 1
            ranks -= binomials[positions[:, place - 1]]
        return ends, positions

    def questions(self, ends: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return np.hstack([self.pairs[ends // 2], np.sort(self.members[ends[:, None], positions], axis=1)])


def list_candidates(
    pairs: np.ndarray, eligible: np.ndarray, association: np.ndarray, limit: int | None
) -> Iterator[Candidates]:
    """The candidates of all pairs, in pieces of bounded memory. ``eligible[a, s]`` lets end a take s."""
    degrees = eligible.sum(axis=1)
    offsets = np.concatenate([[0], np.cumsum(degrees)])
    neighbours = np.flatnonzero(eligible) % len(eligible)
    width = max(min(degrees.max(), limit or len(eligible)), 1)
    step = max(_ENTRIES_PER_PIECE // (2 * width), 1)
    for start in range(0, len(pairs), step):
        piece = np.ascontiguousarray(pairs[start : start + step])
        members = np.full((2 * len(piece), width), NONE)
        shared = np.zeros(members.shape, bool)
        counts = np.empty(len(members), np.int64)
        _rank_neighbours(piece, neighbours, offsets, association, members, shared, counts)
        yield Candidates(piece, members, shared, counts)


def _binomials(largest: int, size: int) -> np.ndarray:
    return np.minimum(comb(np.arange(largest + 1), size), _MOST_SETS).round().astype(np.int64)


@kernel
def _rank_neighbours(
    pairs: np.ndarray,
    neighbours: np.ndarray,
    offsets: np.ndarray,
    association: np.ndarray,
    members: np.ndarray,
    shared: np.ndarray,
    counts: np.ndarray,
) -> None:
    """A variable that separates a pair depends on both of its ends, so those that do so most come first."""
    found, promise = np.empty(len(offsets), np.int64), np.empty(len(offsets))
    listed_by = np.full(len(offsets), NONE)
    for end in range(len(members)):
        near, far = pairs[end // 2, end % 2], pairs[end // 2, 1 - end % 2]
        n_found = 0
        for neighbour in neighbours[offsets[near] : offsets[near + 1]]:
            found[n_found] = neighbour
            promise[n_found] = association[near, neighbour] * (association[far, neighbour] + _UNRELATED)
            n_found += neighbour != far
        counts[end] = min(n_found, members.shape[1])
        for place in range(counts[end]):
            best = place
            for other in range(place + 1, n_found if place < _N_RANKED else 0):
                if promise[other] > promise[best]:
                    best = other
            member = found[best]
            found[best], promise[best] = found[place], promise[place]
            members[end, place] = member
            shared[end, place] = end % 2 == 1 and listed_by[member] == end - 1
            listed_by[member] = end
