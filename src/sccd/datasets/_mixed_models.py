"""Continuous and categorical variables along a DAG, as Tetrad's two mixed simulators make them."""

import numpy as np
from scipy.special import softmax

from sccd.datasets._planted import signed_uniform

Parents = list[tuple[np.ndarray, int]]
"""Each parent's values, and its number of levels (0 if it is continuous)."""


def lee_hastie(
    parents: Parents, levels: int, n_rows: int, strong: bool, rng: np.random.Generator
) -> np.ndarray:
    """A child whose mean, or whose log odds, are the sum of one term for each parent."""
    total = np.zeros((n_rows, max(levels, 1)))
    for values, parent_levels in parents:
        weight = signed_uniform(*((0.5, 1.5) if strong else (0.2, 0.5)), rng)
        if parent_levels and levels:
            effects = np.full((parent_levels, levels), -abs(weight) / (parent_levels - 1))
            effects[rng.permutation(max(levels, parent_levels))[:levels] % parent_levels, range(levels)] = (
                abs(weight)
            )
            total += effects[values.astype(int)]
        elif parent_levels:
            total[:, 0] += _contrast(parent_levels, weight, rng)[values.astype(int)]
        else:
            total += np.outer(values, _contrast(levels, weight, rng) if levels else weight)
    if levels:
        return _draw_levels(softmax(total, axis=1), rng)
    return total[:, 0] + rng.normal(0, rng.uniform(*((1, 2) if strong else (0.5, 1))), n_rows)


def conditional_gaussian(
    parents: Parents, levels: int, n_rows: int, strong: bool, rng: np.random.Generator
) -> np.ndarray:
    """A child with parameters of its own for each configuration of its categorical parents."""
    keys = [np.zeros(n_rows), *(values for values, parent_levels in parents if parent_levels)]
    continuous = [values for values, parent_levels in parents if not parent_levels]
    if levels:
        keys += [values.argsort().argsort() * rng.integers(2, 5) // n_rows for values in continuous]
    configuration = np.unique(np.column_stack(keys), axis=0, return_inverse=True)[1].ravel()
    count = configuration.max() + 1
    if levels:
        return _draw_levels(rng.dirichlet(np.ones(levels), count)[configuration], rng)
    child = rng.normal(rng.uniform(0.5, 1.5, count)[configuration], rng.uniform(1, 3, count)[configuration])
    for values in continuous:
        slopes = rng.choice([-1, 1], count) * rng.uniform(*((0.2, 0.7) if strong else (0.1, 0.3)), count)
        child += slopes[configuration] * values
    return child


def _contrast(n_levels: int, weight: float, rng: np.random.Generator) -> np.ndarray:
    effects = rng.random(n_levels)
    effects -= effects.mean()
    return effects * weight / np.abs(effects).max()


def _draw_levels(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.sum(probabilities.cumsum(axis=1)[:, :-1] < rng.random((len(probabilities), 1)), axis=1)
