"""The Gaussian BIC, with categorical variables as blocks of indicators and with perturbed rows left out.

Indicators make it the degenerate Gaussian score (Andrews, Ramsey and Cooper 2019). A perturbed variable is
scored only on the other rows, as in GIES (Hauser and Bühlmann 2012). Counts are scored by the covariance of
the genes' activities, and their edges pay for the uncertainty of that correction.
"""

from numbers import Real
from typing import NamedTuple

import numpy as np

from sccd._engine.numerics.cholesky import RIDGE, information_gains
from sccd._engine.scores.base import NO_NODE, scores_families
from sccd._engine.scores.columns import Columns, guarded_correlations, noise_inflation, without_noise
from sccd._engine.scores.moments import Moments
from sccd._engine.table import Table
from sccd._runtime import kernel
from sccd._runtime.threads import stop_if_cancelled

_NEGLIGIBLE_VARIANCE = 1e-10


class GaussianScore(NamedTuple):
    """The correlations of `Columns`, with the rows and the matrix of each variable as in `Moments`."""

    correlations: np.ndarray
    correlation_of: np.ndarray
    n_rows: np.ndarray
    further: np.ndarray
    cost: float
    """The penalty for one parameter."""
    surcharges: np.ndarray
    """Per column, a factor on the penalty of its edges. Being symmetric, it keeps score equivalence."""
    marginals: np.ndarray
    """The correlations by which to judge whether two columns are related at all."""

    @property
    def perturbed(self) -> np.ndarray:
        """Which variables are perturbed in some rows."""
        return self.correlation_of > 0


def gaussian_score(table: Table, penalty: float) -> GaussianScore:
    """The score of a table, with depth and covariates removed. A ``penalty`` of 1 is the BIC."""
    if not isinstance(penalty, Real) or not 0 < penalty < np.inf:
        raise ValueError(f"`penalty` must be a positive number, such as 2, not {penalty!r}.")
    columns = Columns.of(table)
    matrices, matrix_of, n_rows = Moments.of(columns.values, table.targets, table.n_variables)
    surcharges = np.ones(len(columns.noise))
    for slot, matrix in enumerate(matrices):
        stop_if_cancelled()
        varies = matrix.diagonal() > _NEGLIGIBLE_VARIANCE
        if columns.noise.any():
            corrected = without_noise(matrix, columns.noise)
            if slot == 0:
                surcharges = noise_inflation(matrix, corrected, table.n_rows)
            matrix[:] = corrected
        scales = np.where(varies, matrix.diagonal(), np.inf) ** -0.5
        matrix *= np.outer(scales, scales)
        np.fill_diagonal(matrix, 1 + RIDGE)
    n_rows = np.maximum(n_rows - table.covariates.shape[1], 1)
    cost = float(penalty * np.log(table.n_rows) / 2)
    marginals = guarded_correlations(columns.values) if table.counted.any() else matrices[0]
    return GaussianScore(matrices, matrix_of, n_rows, columns.further, cost, surcharges, marginals)


@kernel
def _columns(further: np.ndarray, parents: np.ndarray, toggled: int, child: int) -> np.ndarray:
    """The columns of the parents, with ``toggled`` added or removed if it is a node, then the child's."""
    columns = np.empty(len(parents) + 2 + further[-1] - further[0], np.int64)
    count = 0
    for slot in range(len(parents) + 2):
        if slot < len(parents) and parents[slot] == toggled:
            toggled = NO_NODE
            continue
        variable = parents[slot] if slot < len(parents) else toggled if slot == len(parents) else child
        if variable != NO_NODE:
            columns[count] = variable
            count += 1
            for column in range(further[variable], further[variable + 1]):
                columns[count] = column
                count += 1
    return columns[:count]


@kernel
def _score_and_gains(
    score: GaussianScore, child: int, columns: np.ndarray, probes: np.ndarray, gains: np.ndarray
) -> float:
    """The score of a family's columns, and the gain from adding or removing each probed column."""
    n_rows, width = score.n_rows[child], 1 + score.further[child + 1] - score.further[child]
    correlation, n_given = score.correlations[score.correlation_of[child]], len(columns) - width
    log_determinant = information_gains(correlation, columns, n_given, probes, gains)
    cost, surcharges = score.cost * width * score.surcharges[child], score.surcharges
    # Near a perfect fit the likelihood has no bound, so few rows afford few parents.
    is_full = n_given + 1 > min(n_rows / np.log(max(n_rows, 3)), n_rows - width - 3)
    joining = np.inf if is_full else cost
    for slot in range(len(probes)):
        price = surcharges[np.uint64(probes[slot])] * (-cost if gains[slot] < 0 else joining)
        gains[slot] = n_rows / 2 * gains[slot] - price
    local = -n_rows / 2 * (width + log_determinant) - cost
    for column in columns[:n_given]:
        local -= cost * surcharges[column]
    return local


@scores_families(GaussianScore)
@kernel
def _gaussian_family(
    score: GaussianScore, child: int, parents: np.ndarray, candidates: np.ndarray, gains: np.ndarray
) -> float:
    further = score.further
    local = _score_and_gains(score, child, _columns(further, parents, NO_NODE, child), candidates, gains)
    if further[-1] > further[0]:
        for slot, other in enumerate(candidates):
            if further[other + 1] > further[other] and gains[slot] > -np.inf:
                columns = _columns(further, parents, other, child)
                gains[slot] = _score_and_gains(score, child, columns, candidates[:0], gains) - local
    return local
