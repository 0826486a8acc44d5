"""The sign and size of edges."""

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.numerics.splines import nuisance_basis, orthonormal, remove_basis, unit_columns
from sccd._engine.table import Table


def edge_weights(table: Table, adjacent: np.ndarray) -> np.ndarray:
    """The correlations of adjacent variables, after depth and covariates, in a p × p matrix.

    With over two categories there is no sign, and the weight is the first canonical correlation.
    """
    values = adjusted_values(table)
    weights = np.zeros(adjacent.shape)
    blocks: dict[int, np.ndarray] = {}
    if (table.levels > 2).any():
        nuisance = nuisance_basis(table.depths, table.covariates)
        for variable in np.flatnonzero(table.levels > 2).tolist():
            indicators = table.values[:, [variable]] == np.arange(table.levels[variable])
            blocks[variable] = orthonormal(remove_basis(unit_columns(indicators.astype(float)), nuisance))
    for a, b in np.argwhere(np.triu(adjacent | adjacent.T)).tolist():
        if a in blocks or b in blocks:
            first, second = (blocks.get(end, values[:, [end]] / np.sqrt(table.n_rows)) for end in (a, b))
            weights[a, b] = np.linalg.svd(first.T @ second, compute_uv=False).max(initial=0)
        else:
            weights[a, b] = values[:, a] @ values[:, b] / table.n_rows
    return np.clip(weights + weights.T, -1, 1)
