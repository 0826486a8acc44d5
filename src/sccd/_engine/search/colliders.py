"""Which unshielded triples a — b — c are colliders a → b ← c."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.batches import ask, decide, require_feasible
from sccd._engine.search.conditioning import Candidates, list_candidates
from sccd._engine.search.skeleton import QUESTIONS_PER_WAVE, Skeleton
from sccd._runtime import kernel, progress

ColliderRule = Literal["majority", "max_p", "conservative"]
Triple = tuple[int, int, int]


@dataclass
class Triples:
    """Unshielded triples (a, b, c) with a < c. Those in neither set are non-colliders."""

    colliders: set[Triple]
    doubtful: set[Triple]


def classify_triples(
    test: IndependenceTest, skeleton: Skeleton, rule: ColliderRule, *, trust_skeleton: bool = False
) -> Triples:
    """Test each triple's ends on all subsets of either end's neighbours, and see which contain its middle.

    If none separates them, the triple is doubtful or, with ``trust_skeleton``, decided by the skeleton's set.
    """
    adjacent = skeleton.adjacent
    triples = unshielded(adjacent)
    codes, pair_of = np.unique(triples[:, 0] * len(adjacent) + triples[:, 2], return_inverse=True)
    pairs = np.column_stack(np.divmod(codes, len(adjacent)))
    verdict = np.zeros(len(triples))
    separable = np.zeros(len(triples), bool)
    start = 0
    for candidates in list_candidates(pairs, adjacent, skeleton.association, skeleton.short_list):
        piece = np.flatnonzero((pair_of >= start) & (pair_of < start + len(candidates.pairs)))
        with_member, overall = _evidence(test, skeleton, candidates, rule)
        ends = 2 * (pair_of[piece, None] - start) + np.arange(2)
        is_middle = candidates.members[ends] == triples[piece, 1, None, None]
        inside = (with_member[ends] * is_middle).sum(axis=2)
        # An end whose short list lacks the middle has no vote on it.
        verdict[piece], separable[piece] = _verdicts(inside, overall[ends] * is_middle.any(axis=2), rule)
        start += len(candidates.pairs)
    if trust_skeleton:
        for index in np.flatnonzero(~separable):
            a, middle, c = triples[index].tolist()
            if (a, c) in skeleton.separations:
                verdict[index] = -1 if middle in skeleton.separations[a, c][0] else 1
    return Triples(
        *(set(zip(*triples[chosen].T.tolist(), strict=True)) for chosen in (verdict > 0, verdict == 0))
    )


def unshielded(adjacent: np.ndarray) -> np.ndarray:
    middle, end = np.nonzero(adjacent)
    # The entries of a row are consecutive, so each is paired with those after it.
    n_later = np.searchsorted(middle, middle, side="right") - np.arange(len(middle)) - 1
    first = np.repeat(np.arange(len(middle)), n_later)
    second = first + np.arange(len(first)) - np.repeat(np.cumsum(n_later) - n_later, n_later) + 1
    triples = np.column_stack([end[first], middle[first], end[second]])
    return triples[~adjacent[triples[:, 0], triples[:, 2]]]


def _evidence(
    test: IndependenceTest, skeleton: Skeleton, candidates: Candidates, rule: ColliderRule
) -> tuple[np.ndarray, np.ndarray]:
    """Per end, the number of separating sets (or their best p-value): with each member, and in all."""
    with_member, overall = np.zeros(candidates.members.shape), np.zeros(len(candidates.members))
    n_sets = [candidates.n_sets(size) for size in range(min(skeleton.max_cond, candidates.counts.max()) + 1)]
    n_questions = sum(counts.sum(dtype=float) for counts in n_sets)
    require_feasible(test, n_questions, "Lower `max_cond`, or keep the `fdr` screen on.")
    with progress("colliders", total=int(n_questions)) as bar:
        for size, counts in enumerate(n_sets):
            before = np.cumsum(counts) - counts
            for wave in range(0, counts.sum(), QUESTIONS_PER_WAVE):
                first, stop = (
                    np.clip(edge - before, 0, counts) for edge in (wave, wave + QUESTIONS_PER_WAVE)
                )
                ends, positions, questions = candidates.wave(size, first, stop, repeats=True)
                if rule == "max_p":
                    weights = ask(test, questions)
                    weights *= weights >= skeleton.alpha
                else:
                    weights = decide(test, questions, skeleton.alpha)
                _gather(ends, positions, weights, rule == "max_p", with_member, overall)
                bar.update(len(weights))
    return with_member, overall


@kernel
def _gather(
    ends: np.ndarray,
    positions: np.ndarray,
    weights: np.ndarray,
    largest: bool,
    with_member: np.ndarray,
    overall: np.ndarray,
) -> None:
    """Sum the weights of sets, or keep the ``largest``."""
    for index, end in enumerate(ends):
        weight = weights[index]
        overall[end] = max(overall[end], weight) if largest else overall[end] + weight
        for slot in range(positions.shape[1]):
            before = with_member[end, positions[index, slot]]
            with_member[end, positions[index, slot]] = max(before, weight) if largest else before + weight


def _verdicts(inside: np.ndarray, overall: np.ndarray, rule: ColliderRule) -> tuple[np.ndarray, np.ndarray]:
    """1 for a collider, -1 for a non-collider, 0 for doubt; and whether any set separated the ends."""
    separable = overall.max(axis=1) > 0
    if rule == "max_p":
        return np.where(inside.max(axis=1) < overall.max(axis=1), 1, -1) * separable, separable
    n_with, n_without = inside.sum(axis=1), (overall - inside).sum(axis=1)
    if rule == "conservative":
        return np.sign(n_without) - np.sign(n_with), separable
    return np.sign(n_without - n_with), separable
