"""The Bayesian test of independence between categorical variables (Jabbari et al. 2017).

Each stratum of the conditioning set has a Bayes factor. Together they answer for the population; a sample
hears its own stratum, with the others as its prior.
"""

import math

import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._engine.numerics.strata import cross_tabulate, stratify
from sccd._engine.scores.bdeu import BDeu, log_evidence
from sccd._engine.scores.instance import log_predictive
from sccd._engine.table import NONE
from sccd._runtime import kernel

EVEN_ODDS = 0.5


class BayesianTest(IndependenceTest):
    """Gives the probability of independence as its p-value, from the first ``n_counted`` rows."""

    def __init__(self, cohort: BDeu, n_counted: int) -> None:
        self.n_variables = len(cohort.levels)
        self.seconds_per_question = 1e-5 + 1e-8 * n_counted
        self._cohort, self._n_counted = cohort, n_counted

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        weighed = (_weigh_strata(self._cohort, self._n_counted, row[row != NONE], 0) for row in questions)
        return np.exp([log_chance for log_chance, _, _ in weighed])

    def log_odds(self, question: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log odds of independence, and the part that is its own and goes if it is held out."""
        return _weigh_strata(self._cohort, self._n_counted, question, self._cohort.codes.shape[1])[1:]


@kernel
def _weigh_strata(
    cohort: BDeu, n_counted: int, question: np.ndarray, n_rows: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """The population's log probability; for the first rows, the log odds and the part that is their own."""
    codes, levels, mass = cohort
    x, y, n_x, n_y = codes[question[0]], codes[question[1]], levels[question[0]], levels[question[1]]
    strata, n_strata, n_possible = stratify(codes, levels, question[2:])
    zeros, mass = np.zeros_like(strata), mass / n_possible
    of_x = cross_tabulate(strata[:n_counted], zeros, x, (n_strata, 1, n_x))
    of_y = cross_tabulate(strata[:n_counted], zeros, y, (n_strata, 1, n_y))
    joint = cross_tabulate(strata[:n_counted], x, y, (n_strata, n_x, n_y)).reshape(n_strata, n_x * n_y)

    log_prior = math.log(EVEN_ODDS) / n_possible
    factors, log_chances, sizes = np.empty(n_strata), np.empty(n_strata), np.zeros(n_strata)
    log_chance = log_prior * (n_possible - n_strata)
    for j in range(n_strata):
        factors[j] = (
            log_evidence(of_x[j, 0], mass) + log_evidence(of_y[j, 0], mass) - log_evidence(joint[j], mass)
        )
        log_chances[j] = -np.logaddexp(0.0, -factors[j] - _logit(log_prior))
        log_chance += log_chances[j]
        for count in of_x[j, 0]:
            sizes[j] += count

    odds, own = np.empty(n_rows), np.zeros(n_rows)
    for row in range(n_rows):
        j = strata[row]
        elsewhere = (log_chance - log_chances[j]) / (n_possible - 1) if n_possible > 1 else log_prior
        # A stratum without another row shows nothing, which is no reason to remove an edge.
        odds[row] = factors[j] + _logit(elsewhere) if sizes[j] else -np.inf
        if row < n_counted and sizes[j] == 1:
            own[row] = np.inf
        elif row < n_counted:
            own[row] = log_predictive(of_x[j, 0], x[row], mass) + log_predictive(of_y[j, 0], y[row], mass)
            own[row] -= log_predictive(joint[j], x[row] * n_y + y[row], mass)
    return log_chance, odds, own


@kernel
def _logit(log_chance: float) -> float:
    return log_chance - math.log(max(-math.expm1(log_chance), 1e-300))
