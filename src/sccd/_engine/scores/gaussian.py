"""The Gaussian BIC, with categorical variables as blocks of indicators and with perturbed rows left out.

Indicators make it the degenerate Gaussian score (Andrews, Ramsey and Cooper 2019). A perturbed variable is
scored only on the other rows, as in GIES (Hauser and Bühlmann 2012).
"""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.numerics.cholesky import RIDGE, information_gains
from sccd._engine.numerics.splines import nuisance_basis, remove_basis
from sccd._engine.scores.base import scores_families
from sccd._engine.table import NONE, Table
from sccd._runtime import kernel

_MAX_BYTES = 2**31
_CONSTANT = 1e-10


class GaussianScore(NamedTuple):
    """Column v belongs to variable v; the further indicators of categorical variables follow."""

    correlations: np.ndarray
    """First over all rows, then for each perturbed variable over the rows that leave it alone."""
    correlation_of: np.ndarray
    further: np.ndarray
    """Variable v also has the columns from ``further[v]`` up to ``further[v + 1]``."""
    n_rows: np.ndarray
    """Per variable, the rows on which it is scored."""
    cost: float
    """The penalty for one parameter."""

    @classmethod
    def of(
        cls,
        columns: np.ndarray,
        penalty: float,
        *,
        widths: np.ndarray | None = None,
        perturbed: Mapping[int, np.ndarray] | None = None,
        n_covariates: int = 0,
    ) -> Self:
        """From centred columns of similar scale, and the rows in which each target is perturbed."""
        widths = np.ones(columns.shape[1], np.int64) if widths is None else widths
        perturbed = perturbed or {}
        shape = (len(perturbed) + 1, columns.shape[1], columns.shape[1])
        if 8 * np.prod(shape) > _MAX_BYTES:
            raise ValueError(
                f"Scoring {shape[1]} columns with {len(perturbed)} perturbed genes would take over 2 GB. "
                "Choose fewer `genes`, or the cells of fewer perturbations with `mask_obs`."
            )
        correlations = np.empty(shape)
        correlation_of = np.zeros(len(widths), np.int64)
        n_rows = np.full(len(widths), len(columns) - n_covariates)
        products = np.matmul(columns.T, columns, out=correlations[0])
        for slot, (target, rows) in enumerate(perturbed.items(), start=1):
            left_out = columns[rows]
            sums = left_out.sum(axis=0)
            shift = np.outer(sums, sums) / max(len(columns) - len(left_out), 1)
            correlations[slot] = products - left_out.T @ left_out - shift
            correlation_of[target] = slot
            n_rows[target] -= len(left_out)
        negligible = _CONSTANT * products.diagonal().max()
        for matrix in correlations:
            variances = matrix.diagonal()
            scales = np.where(variances > negligible, variances, np.inf) ** -0.5
            matrix *= np.outer(scales, scales)
            np.fill_diagonal(matrix, 1 + RIDGE)
        further = len(widths) + np.concatenate([[0], np.cumsum(widths - 1)])
        return cls(correlations, correlation_of, further, n_rows, float(penalty * np.log(len(columns)) / 2))

    @property
    def perturbed(self) -> np.ndarray:
        """Which variables are perturbed in some rows."""
        return self.correlation_of > 0


def gaussian_score(table: Table, penalty: float) -> GaussianScore:
    """The score of a table, with depth and covariates removed. A ``penalty`` of 1 is the BIC."""
    if not isinstance(penalty, Real) or not 0 < penalty < np.inf:
        raise ValueError(f"`penalty` must be a positive number, such as 2, not {penalty!r}.")
    columns = adjusted_values(table)
    widths = np.ones(table.n_variables, np.int64)
    categorical = np.flatnonzero(table.levels > 2)
    if len(categorical):
        basis = nuisance_basis(table.depths[:, :0], table.covariates)
        blocks = [remove_basis(_indicators(table.values[:, variable]), basis) for variable in categorical]
        widths[categorical] = [block.shape[1] for block in blocks]
        columns = np.hstack([columns, *(block[:, 1:] for block in blocks)])
        columns[:, categorical] = np.column_stack([block[:, 0] for block in blocks])
    targets = np.unique(table.targets[table.targets != NONE])
    perturbed = {int(target): table.targets == target for target in targets}
    return GaussianScore.of(
        columns, penalty, widths=widths, perturbed=perturbed, n_covariates=table.covariates.shape[1]
    )


def _indicators(codes: np.ndarray) -> np.ndarray:
    """One column for each level that occurs, but for the last of several."""
    levels = np.unique(codes)
    return (codes[:, None] == levels[: max(len(levels) - 1, 1)]).astype(float)


@kernel
def _columns(further: np.ndarray, parents: np.ndarray, toggled: int, child: int) -> np.ndarray:
    """The columns of the parents, with ``toggled`` added or removed unless it is `NONE`, then the child's."""
    columns = np.empty(len(parents) + 2 + further[-1] - further[0], np.int64)
    count = 0
    for slot in range(len(parents) + 2):
        if slot < len(parents) and parents[slot] == toggled:
            toggled = NONE
            continue
        variable = parents[slot] if slot < len(parents) else toggled if slot == len(parents) else child
        if variable != NONE:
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
    local = _score_and_gains(
        score, child, _columns(further, parents, np.int64(NONE), child), candidates, gains
    )
    if further[-1] > further[0]:
        for slot, other in enumerate(candidates):
            if further[other + 1] > further[other] and gains[slot] > -np.inf:
                columns = _columns(further, parents, other, child)
                gains[slot] = _score_and_gains(score, child, columns, candidates[:0], gains) - local
    return local
