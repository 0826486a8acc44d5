"""The adjacency search of PC-stable, which PC, FCI, GFCI and CITL share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.special import ndtri

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import FOUND, RECONNECTED, Separations
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.batches import ask, require_feasible
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._engine.search.conditioning import Candidates, list_candidates
from sccd._engine.table import NONE
from sccd._runtime import kernel, progress

SHORT_LIST = 5
QUESTIONS_PER_WAVE = 2**15
# A pair that has survived this many sets is likely to need all the rest.
_SETS_BEFORE_ESTIMATE = 7
_LARGEST_Z = 38


@dataclass
class Skeleton:
    """Which pairs are adjacent, and why the others are not. Every matrix is symmetric."""

    adjacent: np.ndarray
    pval: np.ndarray
    """The largest p-value that each pair survived."""
    association: np.ndarray
    """The size of each pair's marginal dependence; 0 if it did not pass the screen."""
    reconnected: np.ndarray
    """Pairs that tested independent but must be joined, or dependent variables would have no path."""
    alpha: float
    max_cond: int
    short_list: int | None
    separations: Separations = field(default_factory=dict)
    """The set that separated each pair (a < b). A pair that is marginally independent has no entry."""

    @property
    def origin(self) -> np.ndarray:
        return np.where(self.reconnected, RECONNECTED, FOUND)


def find_skeleton(
    test: IndependenceTest,
    constraints: Constraints,
    *,
    alpha: float,
    max_cond: int | None,
    fdr: float | None,
    initial: np.ndarray | None = None,
) -> Skeleton:
    """Remove each edge whose ends test independent given some of their possible parents.

    ``initial`` limits the pairs that may be adjacent. Reconnected pairs are not among the ``adjacent`` ones,
    since they are no evidence for an orientation: callers add them last.
    """
    n_variables = test.n_variables
    allowed = (
        ~constraints.excluded if initial is None else initial & ~constraints.excluded
    ) | constraints.kept
    pairs = np.column_stack(np.divmod(np.flatnonzero(np.triu(allowed, 1)), n_variables))
    require_feasible(test, len(pairs), "Choose fewer `genes`, fewer cells (`n_cells`) or a faster `ci`.")
    marginal = ask(test, pairs, screening=fdr is not None)
    dependent = marginal < alpha
    if fdr is not None:
        dependent[dependent] = _passes_screen(marginal[dependent], len(pairs), fdr)
    screened = _symmetric(n_variables, pairs[dependent], True, False)
    association = test.association()
    if association is None:
        association = _symmetric(n_variables, pairs, np.minimum(-ndtri(marginal / 2) / _LARGEST_Z, 1), 0.0)
    skeleton = Skeleton(
        adjacent=screened | constraints.kept,
        pval=_symmetric(n_variables, pairs, marginal, np.nan),
        association=np.ascontiguousarray(association * (screened | constraints.kept), float),
        reconnected=np.zeros_like(screened),
        alpha=alpha,
        max_cond=n_variables if max_cond is None else max_cond,
        short_list=None if fdr is None else SHORT_LIST,
    )
    for size in range(1, skeleton.max_cond + 1):
        eligible = skeleton.adjacent & ~constraints.forbidden.T
        if min(eligible.sum(axis=1).max(), skeleton.short_list or size) < size:
            break
        thin(test, skeleton, np.argwhere(np.triu(skeleton.adjacent & ~constraints.kept)), eligible, size)
    if fdr is not None:
        reconnect(skeleton, _symmetric(n_variables, pairs, marginal * len(pairs) < fdr, False))
    return skeleton


def _symmetric(n_variables: int, pairs: np.ndarray, values: object, elsewhere: object) -> np.ndarray:
    matrix = np.full((n_variables, n_variables), elsewhere)
    matrix[pairs[:, 0], pairs[:, 1]] = matrix[pairs[:, 1], pairs[:, 0]] = values
    return matrix


def _passes_screen(smallest: np.ndarray, n_tests: int, fdr: float) -> np.ndarray:
    """Benjamini-Hochberg on the smallest p-values of ``n_tests``."""
    return benjamini_hochberg(smallest) * n_tests <= fdr * len(smallest)


def thin(
    test: IndependenceTest, skeleton: Skeleton, pairs: np.ndarray, eligible: np.ndarray, size: int
) -> None:
    """Try the sets of one size, in waves that double: most pairs fall to their first few sets."""
    with progress(f"edges, given {size}", total=len(pairs)) as bar:
        for candidates in list_candidates(pairs, eligible, skeleton.association, skeleton.short_list):
            n_sets, rank = candidates.n_sets(size), 0
            n_open = len(candidates.pairs)
            while (unfinished := n_sets > rank).any():
                if rank >= _SETS_BEFORE_ESTIMATE:
                    remaining = (
                        (n_sets[unfinished] - rank).sum(dtype=float) * len(pairs) / len(candidates.pairs)
                    )
                    require_feasible(
                        test, remaining, f"Set max_cond={size - 1}, or keep the `fdr` screen on."
                    )
                stop = rank + max(min(rank + 1, QUESTIONS_PER_WAVE // unfinished.sum()), 1)
                separated = _try_sets(test, skeleton, candidates, size, rank, np.minimum(n_sets, stop))
                n_sets.reshape(-1, 2)[separated] = 0
                rank = stop
                n_closed = n_open - int((n_sets.reshape(-1, 2).max(axis=1) > rank).sum())
                n_open -= n_closed
                bar.update(n_closed)


def _try_sets(
    test: IndependenceTest,
    skeleton: Skeleton,
    candidates: Candidates,
    size: int,
    first: int,
    stop: np.ndarray,
) -> np.ndarray:
    """Test one wave, record what it shows, and return the pairs that it separated."""
    ends, _, questions = candidates.wave(size, np.full(len(stop), first), stop, repeats=False)
    if skeleton.short_list is not None:
        plausible = test.can_separate(questions)
        ends, questions = ends[plausible], questions[plausible]
    pvalues, best = ask(test, questions), np.full(len(candidates.pairs), NONE)
    _record(ends, questions, pvalues, skeleton.alpha, skeleton.pval, best)

    separated = np.flatnonzero(best != NONE)
    a, b, *given = questions[best[separated]].T
    skeleton.adjacent[a, b] = skeleton.adjacent[b, a] = False
    sets = zip(_tuples(given), pvalues[best[separated]].tolist(), strict=True)
    skeleton.separations.update(zip(_tuples([a, b]), sets, strict=True))
    return separated


def _tuples(columns: list[np.ndarray]) -> Iterator[Any]:
    return zip(*(column.tolist() for column in columns), strict=True)


@kernel
def _record(
    ends: np.ndarray,
    questions: np.ndarray,
    pvalues: np.ndarray,
    alpha: float,
    survived: np.ndarray,
    best: np.ndarray,
) -> None:
    """Raise the p-values that pairs have ``survived``, and note the ``best`` question that separates each."""
    for index, pvalue in enumerate(pvalues):
        a, b, pair = questions[index, 0], questions[index, 1], ends[index] // 2
        if pvalue < alpha:
            survived[a, b] = survived[b, a] = max(survived[a, b], pvalue)
        elif best[pair] == NONE or pvalue > pvalues[best[pair]]:
            best[pair] = index


def reconnect(skeleton: Skeleton, certain: np.ndarray) -> None:
    """Join components by their strongest certainly dependent pairs, since dependence needs a path."""
    component = connected_components(skeleton.adjacent, directed=False)[1]
    across = certain & (skeleton.association > 0) & (component[:, None] != component)
    if not across.any():
        return
    # Existing edges are the cheapest, so the spanning tree adds only what they leave apart.
    cost = np.where(across, 1 + 1 / (1 + skeleton.association), skeleton.adjacent)
    for a, b in zip(*minimum_spanning_tree(np.triu(cost)).nonzero(), strict=True):
        if across[a, b]:
            skeleton.reconnected[a, b] = skeleton.reconnected[b, a] = True
            del skeleton.separations[int(min(a, b)), int(max(a, b))]
