"""The instance-specific BDeu score (Jabbari and Cooper 2020), for every sample at once.

The rows that match a sample on its own parents get a model of their own; the others keep the population's.
That split depends only on the sample's levels of those parents, so one table serves all samples.
"""

import math

import numpy as np

from sccd._engine.numerics.strata import cross_tabulate, stratify
from sccd._engine.scores.bdeu import BDeu, log_evidence
from sccd._runtime import kernel


def instance_scores(
    cohort: BDeu,
    n_counted: int,
    child: int,
    parents: tuple[int, ...],
    population: tuple[int, ...],
    kappa: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score for these parents, from the first ``n_counted`` rows; and the part that is its own.

    Each parent by which ``parents`` and ``population`` differ costs a factor ``kappa``. Subtracting a row's
    own part gives exactly the score that it would have had, had it not been counted.
    """
    n_changes = len(set(parents) ^ set(population))
    parents = parents or population  # no parents means the population's model
    sets = (parents, population, set(parents) & set(population), set(parents) | set(population))
    scores, own = _likelihoods(
        cohort, n_counted, child, *(np.array(sorted(members), np.int64) for members in sets)
    )
    return scores + n_changes * math.log(kappa), own


@kernel
def _likelihoods(
    cohort: BDeu,
    n_counted: int,
    child: int,
    parents: np.ndarray,
    population: np.ndarray,
    shared: np.ndarray,
    either: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    codes, levels, mass = cohort
    context, n_contexts, n_own = stratify(codes, levels, parents)
    stratum, n_strata, n_possible = stratify(codes, levels, population)
    overlap, n_overlaps, n_shared = stratify(codes, levels, shared)
    cell, n_cells, _ = stratify(codes, levels, either)
    y, zeros = codes[child], np.zeros_like(cell)
    matching = cross_tabulate(context[:n_counted], zeros, y, (n_contexts, 1, levels[child]))
    common = cross_tabulate(stratum[:n_counted], zeros, y, (n_strata, 1, levels[child]))
    rest = cross_tabulate(cell[:n_counted], zeros, y, (n_cells, 1, levels[child]))

    # A stratum that agrees with the context on the shared parents hands it part of its prior mass, and its
    # matching rows. Strata and cells are numbered as they first occur, so each is met once below.
    whole_mass = mass / n_possible
    rest_mass = whole_mass * (1 - n_shared / n_own)
    by_overlap, by_context, lightened = np.zeros(n_overlaps), np.zeros(n_contexts), np.zeros(n_strata)
    for_all, next_stratum, next_cell, next_context = 0.0, 0, 0, 0
    for row in range(len(y)):
        if stratum[row] == next_stratum:
            whole = log_evidence(common[next_stratum, 0], whole_mass)
            lightened[next_stratum] = log_evidence(common[next_stratum, 0], rest_mass)
            for_all += whole
            by_overlap[overlap[row]] += lightened[next_stratum] - whole
            next_stratum += 1
        if cell[row] == next_cell:
            for level in range(levels[child]):
                rest[next_cell, 0, level] = common[stratum[row], 0, level] - rest[next_cell, 0, level]
            by_context[context[row]] += log_evidence(rest[next_cell, 0], rest_mass) - lightened[stratum[row]]
            next_cell += 1
        if context[row] == next_context:
            by_context[next_context] += log_evidence(matching[next_context, 0], mass / n_own)
            next_context += 1

    scores, own = np.empty(len(y)), np.zeros(len(y))
    for row in range(len(y)):
        scores[row] = for_all + by_overlap[overlap[row]] + by_context[context[row]]
        if row < n_counted:
            own[row] = log_predictive(matching[context[row], 0], y[row], mass / n_own)
    return scores, own


@kernel
def log_predictive(counts: np.ndarray, level: int, mass: float) -> float:
    """What one of the counted rows, of this level, contributes to `log_evidence`."""
    total = 0
    for count in counts:
        total += count
    return math.log((mass / len(counts) + (counts[level] - 1)) / (mass + (total - 1)))


@kernel
def best_insertions(score: BDeu, child: int, parents: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """For each candidate parent, the most likelihood that any sample would gain by adding it."""
    codes, levels, mass = score
    strata, n_strata, n_possible = stratify(codes, levels, parents)
    common = cross_tabulate(strata, np.zeros_like(strata), codes[child], (n_strata, 1, levels[child]))
    before = np.empty(n_strata)
    for stratum in range(n_strata):
        before[stratum] = log_evidence(common[stratum, 0], mass / n_possible)
    gains, rest = np.zeros(len(candidates)), np.empty(levels[child], np.int32)
    for slot, candidate in enumerate(candidates):
        counts = cross_tabulate(
            strata, codes[candidate], codes[child], (n_strata, levels[candidate], levels[child])
        )
        own_mass = mass / (n_possible * levels[candidate])
        for stratum in range(n_strata):
            for level in range(levels[candidate]):
                for k in range(len(rest)):
                    rest[k] = common[stratum, 0, k] - counts[stratum, level, k]
                after = log_evidence(counts[stratum, level], own_mass)
                after += log_evidence(rest, own_mass * (levels[candidate] - 1))
                gains[slot] = max(gains[slot], (after - before[stratum]) * (levels[candidate] > 1))
    return gains
