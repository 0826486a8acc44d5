"""The sign and size of edges."""

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.numerics.splines import nuisance_basis, orthonormal, remove_basis, unit_columns
from sccd._engine.table import NONE, Table

# A perturbation is taken to lower its target unless the target's level rises by this many standard errors.
_CLEAR_RISE_Z = 4


def edge_weights(table: Table, adjacent: np.ndarray, arrows: np.ndarray | None = None) -> np.ndarray:
    """The correlations of adjacent variables, after depth and covariates, in a p × p matrix.

    With over two categories there is no sign, and the weight is the first canonical correlation.
    Those of the ``arrows`` that leave a perturbed variable may take the perturbation's effect instead.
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
    weights = np.clip(weights + weights.T, -1, 1)
    if arrows is not None:
        _use_perturbation_effects(weights, table, values, arrows)
    return weights


def _use_perturbation_effects(
    weights: np.ndarray, table: Table, values: np.ndarray, arrows: np.ndarray
) -> None:
    """Weigh an arrow by what perturbing its source does, where that is clearer than their correlation.

    A knock-out can act through the protein alone, and then the correlation's sign is chance.
    """
    targets = np.unique(table.targets[table.targets != NONE])
    sources = targets[(table.levels[targets] == 0) & arrows[targets].any(axis=1)]
    for source in sources:
        rows = np.flatnonzero(np.isin(table.targets, [NONE, source]))
        children = np.flatnonzero(arrows[source] & (table.levels <= 2))
        switch = unit_columns((table.targets[rows] == source).astype(float))
        own, *effects = switch @ unit_columns(values[np.ix_(rows, [source, *children])])
        is_raised = own * np.sqrt(len(rows)) > _CLEAR_RISE_Z
        for child, effect in zip(children, effects, strict=True):
            if abs(effect) > abs(weights[source, child]):
                weights[source, child] = weights[child, source] = effect if is_raised else -effect
