"""Module scores without what the shares of the compartments explain."""

import numpy as np
from scipy import special
from scipy.stats import rankdata

from sccd._engine.numerics.splines import nuisance_basis, remove_basis, unit_columns

_COMMON_CORRELATION = 0.2


def library_sizes(counts: np.ndarray) -> np.ndarray:
    """Each sample's median ratio to the mean counts. Unlike a total, it ignores a few strong modules."""
    means = counts.mean(axis=0)
    expressed = means >= np.median(means)
    return np.median((counts[:, expressed] + 0.5) / (means[expressed] + 0.5), axis=1)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Each column's ranks, as quantiles of the normal distribution."""
    return special.ndtri((rankdata(values, axis=0) - 0.5) / len(values))


def without(scores: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Standardised residuals of smooth fits to the covariates."""
    basis = nuisance_basis(np.empty((len(scores), 0)), covariates)
    return unit_columns(remove_basis(scores, basis)) * np.sqrt(len(scores))


def common_level(scores: np.ndarray) -> np.ndarray | None:
    """The median of three or more standardised scores, if most of them rise and fall together."""
    if scores.shape[1] < 3:
        return None
    correlations = (scores.T @ scores / len(scores))[np.triu_indices(scores.shape[1], 1)]
    return np.median(scores, axis=1) if np.median(correlations) > _COMMON_CORRELATION else None
