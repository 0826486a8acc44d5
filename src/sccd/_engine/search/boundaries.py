"""Markov boundaries by growing and shrinking (Tsamardinos et al. 2003), for all variables in step."""

import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.batches import ask
from sccd._engine.table import NONE


def markov_boundaries(
    test: IndependenceTest, candidates: np.ndarray, association: np.ndarray, alpha: float, max_cond: int
) -> np.ndarray:
    """For each row of ``candidates``, those of them that make the variable independent of the rest.

    This finds what testing each candidate given all the others would, with sets no larger than the answer.
    A variable that would need over ``max_cond`` keeps every candidate that it still depends on.
    """
    members, left_over = np.zeros_like(candidates), np.zeros_like(candidates)
    growing = np.ones(len(candidates), bool)
    for size in range(max_cond + 1):
        pairs = np.argwhere(candidates & ~members & growing[:, None])
        pvalues = ask(test, questions_given(pairs, members))
        pairs, pvalues = pairs[pvalues < alpha], pvalues[pvalues < alpha]
        if not len(pairs):
            break
        if size == max_cond:
            left_over[tuple(pairs.T)] = True
            break
        nodes, best = _first_of_each(pairs[np.lexsort([-association[tuple(pairs.T)], pvalues])])
        members[nodes, best] = True
        growing = np.isin(np.arange(len(candidates)), nodes)

    shrinking = np.ones(len(candidates), bool)
    while shrinking.any():
        pairs = np.argwhere(members & shrinking[:, None])
        pvalues = ask(test, questions_given(pairs, members))
        needless = np.flatnonzero(pvalues >= alpha)
        nodes, worst = _first_of_each(pairs[needless[np.argsort(-pvalues[needless], kind="stable")]])
        members[nodes, worst] = False
        shrinking = np.isin(np.arange(len(candidates)), nodes)
    return members | left_over


def questions_given(pairs: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each (node, other), the question whether they are independent given the node's other members."""
    size = len(members)
    nodes, found = np.nonzero(members)
    sets = np.full((size, members.sum(axis=1).max()), size)
    sets[nodes, np.arange(len(nodes)) - np.searchsorted(nodes, nodes)] = found
    given = sets[pairs[:, 0]]
    given = np.sort(np.where(given == pairs[:, 1:], size, given), axis=1)
    return np.hstack([np.sort(pairs, axis=1), np.where(given == size, NONE, given)])


def _first_of_each(pairs: np.ndarray) -> np.ndarray:
    """The nodes, and the other of each one's first pair."""
    return pairs[np.unique(pairs[:, 0], return_index=True)[1]].T
