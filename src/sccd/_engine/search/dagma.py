"""DAGMA (Bello, Aragam and Ravikumar 2022): regression under a log-determinant penalty on cycles."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import Graph, marks_from
from sccd._engine.search.dagma_models import Linear, Perceptrons
from sccd._engine.search.pruning import significant_edges
from sccd._engine.table import Table
from sccd._runtime import listing, progress
from sccd._runtime.threads import single_blas, stop_if_cancelled

Model = Linear | Perceptrons


class Stage(NamedTuple):
    """One point of the central path."""

    fit_weight: float
    """μ in the paper; at infinity, cycles cost nothing."""
    radius: float
    """s in the paper: the bound on the spectral radius of the squared weights."""
    rate: float
    n_steps: int
    sparsity_share: float = 1


class Recipe(NamedTuple):
    """How one kind of model is fitted."""

    model: type[Model]
    path: list[Stage]
    n_terms: int
    """The spline terms with which an edge is tested."""
    max_nodes: int


RECIPES = {
    # The first stage lets every node learn from all others, so that directions compete on their merits.
    "mlp": Recipe(
        Perceptrons,
        [Stage(np.inf, 1, 0.06, 300, 0.05), *(Stage(10.0**-k, 1, 0.03, 150) for k in range(4))],
        n_terms=3,
        max_nodes=300,
    ),
    "linear": Recipe(
        Linear, [Stage(10.0**-k, 1 - k / 10, 0.02 / 2**k, 700) for k in range(5)], n_terms=1, max_nodes=1000
    ),
}
_MOMENTUM, _SQUARES_MOMENTUM, _SMALLEST_GRADIENT = 0.9, 0.999, 1e-3
_HEADROOM = 1.5
_THRESHOLD, _THRESHOLD_FOR_COUNTS = 0.3, 0.1  # sampling noise weakens every relation between counts
# A required edge counts as at least this strong, so that paths back to its source are penalised.
_REQUIRED_STRENGTH = 0.25


def dagma(
    table: Table,
    constraints: Constraints,
    *,
    seed: int,
    model: str,
    sparsity: float,
    threshold: float | None,
    fdr: float | None,
) -> Graph:
    """Fit standardised values, then keep the edges that are strong, significant and close no cycle."""
    if threshold is None:
        threshold = _THRESHOLD_FOR_COUNTS if table.counted.any() else _THRESHOLD
    _check(table, model, sparsity=sparsity, threshold=threshold)
    recipe = RECIPES[model]
    with single_blas():  # threads would change the rounding, and with it the path
        values = adjusted_values(table)
        fitted = recipe.model(values, table.targets, np.random.default_rng(seed))
        weights = follow_path(fitted, recipe.path, constraints, sparsity)
    edges = _acyclic(weights, weights > threshold, constraints.required)
    if fdr is not None:
        edges = significant_edges(values, table.targets, edges, constraints.required, recipe.n_terms, fdr)
    weights = (weights * edges).astype(float)
    return Graph("dag", marks_from(edges), strength=weights + weights.T, resolved={"threshold": threshold})


def _check(table: Table, model: str, **sizes: float) -> None:
    for name, size in sizes.items():
        if not isinstance(size, Real) or not 0 <= size < np.inf:
            raise ValueError(f"`{name}` must be a non-negative number, not {size!r}.")
    if model not in RECIPES:
        raise ValueError(f"`model` must be one of {listing(RECIPES)}, not {model!r}.")
    if table.n_variables > RECIPES[model].max_nodes:
        raise ValueError(
            f"DAGMA with `model={model!r}` takes at most {RECIPES[model].max_nodes} nodes, "
            f"not {table.n_variables}. Choose fewer `genes`, or use `tl.xges` or `tl.boss`."
        )
    if (table.levels > 2).any():
        raise ValueError(
            "DAGMA cannot take an `obs` column of more than two categories. "
            "Pass it in `covariates`, or use `tl.xges` or `tl.boss`."
        )


def follow_path(model: Model, path: list[Stage], constraints: Constraints, sparsity: float) -> np.ndarray:
    """Minimise stage after stage, and return the size of each edge's weights."""
    with progress("DAGMA", total=sum(stage.n_steps for stage in path)) as bar:
        for stage in path:
            _minimize(model, stage, constraints, sparsity * stage.sparsity_share, bar)
    return np.linalg.norm(model.inputs, axis=1)


def cycle_gradient(strengths: np.ndarray, radius: float) -> np.ndarray | None:
    """The gradient of -ln det(radius · I - strengths); None outside its domain."""
    try:
        inverse = np.linalg.inv(radius * np.eye(len(strengths)) - strengths)
    except np.linalg.LinAlgError:
        return None
    # Inside the domain, the inverse is a convergent sum of non-negative powers.
    return inverse.T if inverse.sum(axis=1).min() > 0 else None


def _minimize(model: Model, stage: Stage, constraints: Constraints, sparsity: float, bar: Any) -> None:
    """Adam on the fit, at a falling rate. The penalties are proximal steps, so weights reach exactly 0."""
    parameters, inputs = model.parameters, model.inputs
    allowed = ~(constraints.forbidden | constraints.required.T | np.eye(len(inputs), dtype=bool))
    inputs *= allowed[:, None]
    shrinkage = np.where(allowed, sparsity * ~constraints.required, np.inf).astype(inputs.dtype)[:, None]
    floor = _REQUIRED_STRENGTH * constraints.required

    def strengths() -> np.ndarray:
        return np.einsum("puc,puc->pc", inputs, inputs) + floor

    rate, radius = stage.rate, max(stage.radius, _HEADROOM * np.abs(np.linalg.eigvals(strengths())).max())
    mean, squares, feasible = np.zeros_like(parameters), np.zeros_like(parameters), parameters.copy()
    for step in range(1, stage.n_steps + 1):
        stop_if_cancelled()
        bar.update()
        cycles = cycle_gradient(strengths(), radius) if stage.fit_weight < np.inf else np.zeros_like(floor)
        if cycles is None:
            parameters += (feasible - parameters) / 2
            rate *= 0.8
            continue
        feasible[:] = parameters
        gradient = model.gradient()
        mean += (1 - _MOMENTUM) * (gradient - mean)
        squares += (1 - _SQUARES_MOMENTUM) * (gradient * gradient - squares)
        falling = rate * min(1, 2 * (1 - step / (stage.n_steps + 1)))
        steps = falling / (np.sqrt(squares / (1 - _SQUARES_MOMENTUM**step)) + _SMALLEST_GRADIENT)
        parameters -= steps * mean / (1 - _MOMENTUM**step)
        steps = steps[: inputs.size].reshape(inputs.shape)
        limits = steps * shrinkage
        inputs -= np.maximum(np.minimum(inputs, limits), -limits)
        inputs /= 1 + steps * (2 / stage.fit_weight * np.maximum(cycles, 0)).astype(inputs.dtype)[:, None]


def _acyclic(weights: np.ndarray, candidates: np.ndarray, required: np.ndarray) -> np.ndarray:
    """The required edges, then each candidate from the strongest down unless it closes a cycle."""
    edges, reaches = np.zeros_like(required), np.eye(len(required), dtype=bool)
    pairs = np.argwhere(candidates | required)
    priority = np.where(required, np.inf, weights)[tuple(pairs.T)]
    for parent, child in pairs[np.argsort(-priority, kind="stable")]:
        if not reaches[child, parent]:
            edges[parent, child] = True
            reaches[reaches[:, parent]] |= reaches[child]
    return edges
