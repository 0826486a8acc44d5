"""The Bayesian Dirichlet equivalent uniform score (Buntine 1991), for categorical variables."""

import math
from typing import NamedTuple, Self

import numpy as np

from sccd._engine.numerics.strata import cross_tabulate, encode, stratify
from sccd._engine.scores.base import scores_families
from sccd._runtime import kernel

# The textbook's 1 makes each stratum so dear that, in some hundred rows, colliders lose to chains.
_MASS = 15.0


class BDeu(NamedTuple):
    """With a structure prior under which each variable expects one parent."""

    codes: np.ndarray
    """p × n levels."""
    levels: np.ndarray
    mass: float
    """The equivalent sample size of the prior."""

    @classmethod
    def of(cls, values: np.ndarray, mass: float = _MASS) -> Self:
        return cls(*encode(values), mass)


@kernel
def log_evidence(counts: np.ndarray, mass: float) -> float:
    """The log probability of a sequence with these counts, under a symmetric Dirichlet prior of this mass."""
    if mass == 0:
        return 0.0
    share, total, n_occupied, evidence = mass / len(counts), 0, 0, 0.0
    for count in counts:
        if count:
            evidence += math.lgamma(share + count)
            total += count
            n_occupied += 1
    if total == 0:
        return 0.0
    return evidence - n_occupied * math.lgamma(share) + math.lgamma(mass) - math.lgamma(mass + total)


@kernel
def log_likelihood(score: BDeu, child: int, parents: np.ndarray) -> float:
    """The family's score without the structure prior."""
    strata, n_strata, n_possible = stratify(score.codes, score.levels, parents)
    counts = cross_tabulate(
        strata, np.zeros_like(strata), score.codes[child], (n_strata, 1, score.levels[child])
    )
    likelihood = 0.0
    for stratum in range(n_strata):
        likelihood += log_evidence(counts[stratum, 0], score.mass / n_possible)
    return likelihood


@kernel
def _log_rising(start: float, largest: int) -> np.ndarray:
    """The terms lnΓ(start + k) − lnΓ(start) of `log_evidence`, which candidates with equal levels share."""
    terms = np.zeros(largest + 1)
    for k in range(largest):
        terms[k + 1] = terms[k] + math.log(start + k)
    return terms


@scores_families(BDeu)
@kernel
def _bdeu_family(
    score: BDeu, child: int, parents: np.ndarray, candidates: np.ndarray, gains: np.ndarray
) -> float:
    n_others = len(score.levels) - 1
    chance = 1 / max(n_others, 2)
    per_parent = math.log(chance / (1 - chance))
    likelihood = log_likelihood(score, child, parents)
    strata, n_strata, n_possible = stratify(score.codes, score.levels, parents)
    others = np.empty(len(parents), np.int64)
    tabulated, of_cell, of_total = 0, np.empty(0), np.empty(0)
    for slot, candidate in enumerate(candidates):
        n_kept = 0
        for parent in parents:
            others[n_kept] = parent
            n_kept += parent != candidate
        if n_kept < len(parents):
            gains[slot] = log_likelihood(score, child, others[:n_kept]) - likelihood - per_parent
            continue
        shape = (n_strata, score.levels[candidate], score.levels[child])
        if shape[1] != tabulated:
            tabulated, mass = shape[1], score.mass / (n_possible * shape[1])
            of_cell, of_total = _log_rising(mass / shape[2], len(strata)), _log_rising(mass, len(strata))
        counts = cross_tabulate(strata, score.codes[candidate], score.codes[child], shape)
        gain = per_parent - likelihood
        for stratum in range(n_strata):
            for level in range(shape[1]):
                total = 0
                for k in range(shape[2]):
                    total += counts[stratum, level, k]
                    gain += of_cell[counts[stratum, level, k]]
                gain -= of_total[total]
        gains[slot] = gain
    return likelihood + len(parents) * per_parent + n_others * math.log(1 - chance)
