"""The conditioning sets of many pairs, the most promising first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from sccd._engine.table import NONE
from sccd._runtime import kernel

_N_RANKED = 8
_ENTRIES_PER_PIECE = 2**21
_MOST_SETS = 2.0**60
# Among neighbours of one end that are all unrelated to the other, the closest still comes first.
_UNRELATED = 1e-3


class Wave(NamedTuple):
    """One row a conditioning set."""

    ends: np.ndarray
    positions: np.ndarray
    """Among the members of its end."""
    questions: np.ndarray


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
        return _binomials(self.members.shape[1], size)[size, self.counts]

    def wave(self, size: int, first: np.ndarray, stop: np.ndarray, *, repeats: bool) -> Wave:
        """Each end's sets from rank ``first`` to ``stop``; with ``repeats``, also those of both ends."""
        n_sets = np.maximum(stop - first, 0).sum()
        wave = Wave(*(np.empty(shape, np.int64) for shape in (n_sets, (n_sets, size), (n_sets, size + 2))))
        binomials = _binomials(self.members.shape[1], size)
        count = _write_sets(self.pairs, self.members, self.shared, repeats, binomials, first, stop, *wave)
        return Wave(*(part[:count] for part in wave))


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


@lru_cache(maxsize=16)
def _binomials(largest: int, size: int) -> np.ndarray:
    """``[k, n]`` is n choose k."""
    table = comb(np.arange(largest + 1), np.arange(size + 1)[:, None])
    return np.minimum(table, _MOST_SETS).round().astype(np.int64)


@kernel
def _write_sets(
    pairs: np.ndarray,
    members: np.ndarray,
    shared: np.ndarray,
    repeats: bool,
    binomials: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    ends: np.ndarray,
    positions: np.ndarray,
    questions: np.ndarray,
) -> int:
    """In colexicographic order, where a set's rank does not depend on how many members there are."""
    size, count = positions.shape[1], 0
    chosen = np.empty(size, np.int64)
    for end in range(len(members)):
        rank = first[end]
        for place in range(size - 1 if rank < stop[end] else -1, -1, -1):
            chosen[place] = place
            while binomials[place + 1, chosen[place] + 1] <= rank:
                chosen[place] += 1
            rank -= binomials[place + 1, chosen[place]]
        for _ in range(first[end], stop[end]):
            ends[count], questions[count, 0], questions[count, 1] = (
                end,
                pairs[end // 2, 0],
                pairs[end // 2, 1],
            )
            is_wanted = repeats
            for place in range(size):
                positions[count, place] = chosen[place]
                is_wanted |= not shared[end, chosen[place]]
                member = members[end, chosen[place]]
                for slot in range(2, 2 + place):  # an insertion sort without branches
                    earlier = questions[count, slot]
                    questions[count, slot], member = min(earlier, member), max(earlier, member)
                questions[count, 2 + place] = member
            count += is_wanted
            for place in range(size):
                chosen[place] += 1
                if place == size - 1 or chosen[place] < chosen[place + 1]:
                    break
                chosen[place] = place
    return count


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
            best, highest = place, promise[place]
            for other in range(place + 1, n_found if place < _N_RANKED else 0):
                value = promise[np.uint64(other)]
                best, highest = other if value > highest else best, max(value, highest)
            member = found[best]
            found[best], promise[best] = found[place], promise[place]
            members[end, place] = member
            shared[end, place] = end % 2 == 1 and listed_by[member] == end - 1
            listed_by[member] = end
