"""The operators of greedy equivalence search, for any score.

Insert, Delete (Chickering 2002) and Reverse (Hauser and Bühlmann 2012) all have one form: pick which
undirected neighbours of a node are its parents, then change one edge into it. Each node remembers only the
gain of its best move of each kind, and is scored again when something that this gain rests on has changed.
"""

from typing import NamedTuple

import numpy as np

from sccd._engine.graph.equivalence import (
    CHILD,
    CUT_OFF,
    EDITED,
    ONWARD,
    PARENT,
    UNDIRECTED,
    UNREACHED,
    EquivalenceClass,
    adopt,
    explore,
    link,
    relabel,
    relatives,
    unlink,
)
from sccd._engine.scores.base import NO_NODE, SMALLEST_GAIN, Score, score_family
from sccd._runtime import kernel

DELETE, REVERSE, INSERT = range(3)
STALE = np.inf
# A clique of k undirected neighbours offers 2^k parent sets. The smallest are tried.
_MAX_PARENT_SETS = 1024


class Moves(NamedTuple):
    """Which moves are allowed, and what is remembered of their gains."""

    allowed: np.ndarray
    """``[child, parent]``: whether that edge may be made."""
    required: np.ndarray
    """``[child, parent]``: whether that edge must stay."""
    gains: np.ndarray
    """``[kind, child]``: the best gain when the node was last scored, or `STALE`."""
    waiting: np.ndarray
    """``[node, child]``: a bit for each kind of move into the child that a path through the node blocks."""


@kernel
def climb(
    score: Score, graph: EquivalenceClass, moves: Moves, kinds: np.ndarray, budget: int
) -> tuple[float, bool]:
    """Make the best move of the first kind that has one, again and again, scoring at most ``budget`` nodes.

    Returns the gain, and whether no move is left.
    """
    total = 0.0
    scored = (NO_NODE, NO_NODE)
    other, chosen = NO_NODE, np.empty(0, np.int64)
    while True:
        kind, child = _most_promising(moves.gains, kinds)
        if child == NO_NODE:
            return total, True
        if scored == (kind, child):  # only a gain that was just computed is sure to be valid
            total += moves.gains[kind, child]
            apply_move(graph, moves, kind, other, child, chosen)
            scored = (NO_NODE, NO_NODE)
            if budget <= 0:
                return total, False
        else:
            moves.gains[kind, child], other, chosen = _best_move(score, graph, moves, kind, child)
            scored = (kind, child)
            budget -= 1


@kernel
def _most_promising(gains: np.ndarray, kinds: np.ndarray) -> tuple[int, int]:
    for kind in kinds:
        best, child = SMALLEST_GAIN, NO_NODE
        for node in range(gains.shape[1]):
            if gains[kind, node] > best:
                best, child = gains[kind, node], node
        if child != NO_NODE:
            return kind, child
    return NO_NODE, NO_NODE


@kernel
def _best_move(
    score: Score, graph: EquivalenceClass, moves: Moves, kind: int, child: int
) -> tuple[float, int, np.ndarray]:
    """The best valid move of one kind into a node: its gain, the other end, and the neighbours adopted."""
    fixed = relatives(graph, child, PARENT)
    options = _parent_options(graph, child)
    gains, loss = np.empty(len(graph.degrees)), np.empty(1)
    best, best_other, best_chosen = SMALLEST_GAIN, NO_NODE, fixed
    for chosen in options:
        parents = _joined(fixed, chosen)
        candidates = _candidates(graph, moves, kind, child, parents)
        if not len(candidates):
            continue
        score_family(score, child, parents, candidates, gains)
        previous = fixed[:0]
        for slot, other in enumerate(candidates):
            if kind == REVERSE:
                score_family(score, other, relatives(graph, other, PARENT), np.full(1, child), loss)
                gains[slot] += loss[0]
            if not gains[slot] > best:
                continue
            if kind != DELETE and not len(previous):
                _, previous = explore(graph, child, ONWARD, chosen)
            if kind == DELETE or not _is_blocked(graph, moves, kind, other, child, previous):
                best, best_other, best_chosen = gains[slot], other, chosen
    return best, best_other, best_chosen


@kernel
def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    both = np.empty(len(first) + len(second), np.int64)  # np.concatenate takes a second to compile
    for slot in range(len(both)):
        both[slot] = first[slot] if slot < len(first) else second[slot - len(first)]
    return both


@kernel
def _parent_options(graph: EquivalenceClass, child: int) -> list[np.ndarray]:
    """The sets of undirected neighbours that are a node's parents in some member of the class."""
    neighbours = relatives(graph, child, UNDIRECTED)
    cliques = [neighbours[:0]]
    options = cliques[:0]
    done = 0
    while done < len(cliques):
        clique = cliques[done]
        done += 1
        acyclic = True
        for slot, other in enumerate(neighbours):
            n_linked, inside, points_in = 0, False, False
            for member in clique:
                n_linked += graph.roles[other, member] != 0
                inside |= member == other
                points_in |= graph.roles[other, member] == CHILD
            acyclic &= (
                inside or not points_in
            )  # else child → other → member → child; only knowledge does this
            is_new = not len(clique) or (other > clique[-1] and len(cliques) < _MAX_PARENT_SETS)
            if is_new and n_linked == len(clique):
                cliques.append(_joined(clique, neighbours[slot : slot + 1]))
        if acyclic:
            options.append(clique)
    return options


@kernel
def _candidates(
    graph: EquivalenceClass, moves: Moves, kind: int, child: int, parents: np.ndarray
) -> np.ndarray:
    found = np.empty(len(graph.degrees), np.int64)
    roles, allowed = graph.roles[child], moves.allowed[child]
    count = 0
    if kind == DELETE:
        for other in parents:
            found[count] = other
            count += not moves.required[child, other]
    elif kind == REVERSE:
        # Knowledge can direct an edge within an undirected component, whose ends cannot adopt independently.
        _, previous = explore(graph, child, UNDIRECTED, parents[:0])
        for other in relatives(graph, child, CHILD):
            found[count] = other
            count += allowed[other] and previous[other] == UNREACHED
    else:
        for other in range(len(found)):
            found[count] = other
            count += allowed[other] & (roles[other] == 0)
    return found[:count]


@kernel
def _is_blocked(
    graph: EquivalenceClass, moves: Moves, kind: int, other: int, child: int, previous: np.ndarray
) -> bool:
    """Whether other → child would close a cycle. If so, the child waits for that path to be cut."""
    node = other if kind == INSERT else child
    if kind == REVERSE:
        for parent in relatives(graph, other, PARENT):
            if parent != child and previous[parent] != UNREACHED:
                node = parent
    if node == child or previous[node] == UNREACHED:
        return False
    while node != child:
        moves.waiting[node, child] |= 1 << kind
        node = previous[node]
    return True


@kernel
def apply_move(
    graph: EquivalenceClass, moves: Moves, kind: int, other: int, child: int, chosen: np.ndarray
) -> None:
    """Insert, delete or turn the edge other → child, and mark the gains that this may change."""
    adopt(graph, child, chosen)
    if kind == REVERSE:
        adopt(graph, other, chosen[:0])
    if kind != INSERT:
        unlink(graph, other, child)
    if kind != DELETE:
        link(graph, other, child)
    relabel(graph)
    for end in (other, child):
        for node in relatives(graph, end, UNDIRECTED):
            graph.news[node] |= EDITED
    _mark_stale(graph, moves)


@kernel
def _mark_stale(graph: EquivalenceClass, moves: Moves) -> None:
    gains, waiting, news = moves.gains, moves.waiting, graph.news
    for node in range(len(news)):
        if not news[node]:
            continue
        gains[DELETE, node] = gains[REVERSE, node] = gains[INSERT, node] = STALE
        for parent in relatives(graph, node, PARENT):
            gains[REVERSE, parent] = STALE
        if news[node] & CUT_OFF:
            for child in range(len(news)):
                if waiting[node, child]:
                    for kind in (REVERSE, INSERT):
                        if waiting[node, child] >> kind & 1:
                            gains[kind, child] = STALE
                    waiting[node, child] = 0
        news[node] = 0
