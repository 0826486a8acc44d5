"""The Gaussian BIC, with categorical variables as blocks of indicators and with perturbed rows left out.

Indicators make it the degenerate Gaussian score (Andrews, Ramsey and Cooper 2019). A perturbed variable is
scored only on the other rows, as in GIES (Hauser and Bühlmann 2012).
"""

from numbers import Real
from typing import NamedTuple

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.numerics.cholesky import RIDGE, information_gains
from sccd._engine.numerics.splines import nuisance_basis, remove_basis
from sccd._engine.scores.base import scores_families
from sccd._engine.scores.moments import Moments
from sccd._engine.table import Table
from sccd._runtime import kernel

_NEGLIGIBLE_VARIANCE = 1e-10
_NO_NODE = np.int64(-1)


class GaussianScore(NamedTuple):
    """Column v belongs to variable v; the further indicators of categorical variables follow."""

    correlations: np.ndarray
    """As in `Moments`: the first is over all rows."""
    correlation_of: np.ndarray
    further: np.ndarray
    """Variable v also has the columns from ``further[v]`` up to ``further[v + 1]``."""
    n_rows: np.ndarray
    """Per variable, the rows on which it is scored."""
    cost: float
    """The penalty for one parameter."""

    @property
    def perturbed(self) -> np.ndarray:
        """Which variables are perturbed in some rows."""
        return self.correlation_of > 0


def gaussian_score(table: Table, penalty: float) -> GaussianScore:
    """The score of a table, with depth and covariates removed. A ``penalty`` of 1 is the BIC."""
    if not isinstance(penalty, Real) or not 0 < penalty < np.inf:
        raise ValueError(f"`penalty` must be a positive number, such as 2, not {penalty!r}.")
    columns, widths = _expanded(table)
    matrices, matrix_of, n_rows = Moments.of(columns, table.targets, table.n_variables)
    for matrix in matrices:
        scales = np.where(matrix.diagonal() > _NEGLIGIBLE_VARIANCE, matrix.diagonal(), np.inf) ** -0.5
        matrix *= np.outer(scales, scales)
        np.fill_diagonal(matrix, 1 + RIDGE)
    return GaussianScore(
        correlations=matrices,
        correlation_of=matrix_of,
        further=table.n_variables + np.concatenate([[0], np.cumsum(widths - 1)]),
        n_rows=np.maximum(n_rows - table.covariates.shape[1], 1),
        cost=float(penalty * np.log(table.n_rows) / 2),
    )


def _expanded(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Adjusted columns in the order of `GaussianScore`, and how many each variable has."""
    columns = adjusted_values(table)
    widths = np.ones(table.n_variables, np.int64)
    categorical = np.flatnonzero(table.levels > 2)
    if len(categorical):
        basis = nuisance_basis(table.depths[:, :0], table.covariates)
        blocks = [remove_basis(_indicators(table.values[:, variable]), basis) for variable in categorical]
        widths[categorical] = [block.shape[1] for block in blocks]
        columns = np.hstack([columns, *(block[:, 1:] for block in blocks)])
        columns[:, categorical] = np.column_stack([block[:, 0] for block in blocks])
    return columns, widths


def _indicators(codes: np.ndarray) -> np.ndarray:
    """One column for each level that occurs, but for the last of several."""
    levels = np.unique(codes)
    return (codes[:, None] == levels[: max(len(levels) - 1, 1)]).astype(float)


@kernel
def _columns(further: np.ndarray, parents: np.ndarray, toggled: int, child: int) -> np.ndarray:
    """The columns of the parents, with ``toggled`` added or removed if it is a node, then the child's."""
    columns = np.empty(len(parents) + 2 + further[-1] - further[0], np.int64)
    count = 0
    for slot in range(len(parents) + 2):
        if slot < len(parents) and parents[slot] == toggled:
            toggled = _NO_NODE
            continue
        variable = parents[slot] if slot < len(parents) else toggled if slot == len(parents) else child
        if variable != _NO_NODE:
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
    cost = score.cost * width
    # Near a perfect fit the likelihood has no bound, so few rows afford few parents.
    is_full = n_given + 1 > min(n_rows / np.log(max(n_rows, 3)), n_rows - width - 3)
    joining = np.inf if is_full else cost
    for probe in range(len(probes)):
        gains[probe] = n_rows / 2 * gains[probe] + (cost if gains[probe] < 0 else -joining)
    return -n_rows / 2 * (width + log_determinant) - cost * (n_given + 1)


@scores_families(GaussianScore)
@kernel
def _gaussian_family(
    score: GaussianScore, child: int, parents: np.ndarray, candidates: np.ndarray, gains: np.ndarray
) -> float:
    further = score.further
    local = _score_and_gains(score, child, _columns(further, parents, _NO_NODE, child), candidates, gains)
    if further[-1] > further[0]:
        for slot, other in enumerate(candidates):
            if further[other + 1] > further[other] and gains[slot] > -np.inf:
                columns = _columns(further, parents, other, child)
                gains[slot] = _score_and_gains(score, child, columns, candidates[:0], gains) - local
    return local
