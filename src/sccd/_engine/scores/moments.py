"""Covariances for data with interventions: a variable's own mechanism shows only where it is left alone."""

from typing import NamedTuple, Self

import numpy as np

from sccd._engine.table import NONE

_MAX_BYTES = 2**31


class Moments(NamedTuple):
    """Each variable's covariance matrix of all columns."""

    covariances: np.ndarray
    """First over all rows, then for each perturbed variable over the rows that leave it alone."""
    matrix_of: np.ndarray
    n_rows: np.ndarray
    """Per variable, the rows behind its matrix."""

    @classmethod
    def of(cls, columns: np.ndarray, targets: np.ndarray, n_variables: int) -> Self:
        """From centred columns and, for each row, its perturbed variable or `NONE`."""
        perturbed = np.unique(targets[targets != NONE])
        shape = (len(perturbed) + 1, columns.shape[1], columns.shape[1])
        if 8 * np.prod(shape) > _MAX_BYTES:
            raise ValueError(
                f"Scoring {n_variables} nodes, {len(perturbed)} of them perturbed, would take over 2 GB. "
                "Choose fewer `genes`, or the cells of fewer perturbations with `mask_obs`."
            )
        covariances = np.empty(shape)
        matrix_of, n_rows = np.zeros(n_variables, np.int64), np.full(n_variables, len(columns))
        products = np.matmul(columns.T, columns, out=covariances[0])
        for slot, target in enumerate(perturbed, start=1):
            left_out = columns[targets == target]
            matrix_of[target], n_rows[target] = slot, len(columns) - len(left_out)
            count = max(n_rows[target], 1)
            means = left_out.sum(axis=0) / count
            covariances[slot] = (products - left_out.T @ left_out) / count - np.outer(means, means)
        products /= len(columns)
        return cls(covariances, matrix_of, n_rows)
