"""Continuous values from a structural equation model."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.settings import require_at_least
from sccd._runtime import Seed
from sccd.datasets._planted import (
    GraphModel,
    numbered,
    random_dag,
    signed_uniform,
    standardized,
    true_network,
)

_CURVES: dict[str, Callable] = {
    "square": np.square,
    "sqrt_abs": lambda x: np.sqrt(np.abs(x)),
    "sin_squared": lambda x: np.sin(x) ** 2,
    "sin": np.sin,
    "cos": np.cos,
    "cos_squared": lambda x: np.cos(x) ** 2,
    "tanh": np.tanh,
    "exp_log2_abs": lambda x: np.abs(x) ** np.log2(np.e),
    "log1p_abs": lambda x: np.log1p(np.abs(x)),
    "tanh_squared": lambda x: np.tanh(x) ** 2,
}


def simulate_sem(
    n_cells: int = 1000,
    n_genes: int = 20,
    *,
    degree: float = 2,
    graph: GraphModel = "erdos_renyi",
    model: Literal["linear", "nonlinear"] = "linear",
    weights: tuple[float, float] = (0.5, 1),
    noise: float = 1,
    standardize: bool = True,
    rng: Seed = 0,
) -> AnnData:
    """Simulate continuous variables along a random DAG, with additive Gaussian noise.

    Parameters
    ----------
    n_cells
        The number of rows.
    n_genes
        The number of variables.
    degree
        The mean number of edges at a variable.
    graph
        ``"erdos_renyi"``, or ``"scale_free"`` for preferential attachment.
    model
        With ``"nonlinear"``, each edge takes one of the ten functions of CausalCell (Wen et al. 2023, eLife).
        Its argument and its value are standardised, so that no edge fades and none explodes.
    weights
        The range of the coefficients' size. Their signs are random.
    noise
        The standard deviation of each variable's own noise.
    standardize
        Whether to scale the result, so that variances do not give away the causal order.
    rng
        The seed.

    Returns
    -------
    The values in ``X``, and ``source``, ``target``, ``weight`` and ``function`` of each edge in
    ``uns["true_network"]``. Every variable is marked in ``var["sccd_feature"]``.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(100, 5, model="nonlinear")
    >>> list(adata.uns["true_network"].columns)
    ['source', 'target', 'weight', 'function']
    """
    require_at_least(1, n_cells=n_cells, n_genes=n_genes)
    if model not in ("linear", "nonlinear"):
        raise ValueError(f"`model` must be 'linear' or 'nonlinear', not {model!r}.")
    rng = np.random.default_rng(rng)
    parents = random_dag(n_genes, degree, rng, graph)
    values = rng.normal(0, noise, (n_genes, n_cells))
    edges = []
    for gene, causes in parents.items():
        for cause in causes:
            curve, effect = "linear", values[cause]
            if model == "nonlinear":
                curve = str(rng.choice(list(_CURVES)))
                effect = standardized(_CURVES[curve](standardized(effect)))
            weight = signed_uniform(*weights, rng)
            values[gene] += weight * effect
            edges.append((cause, gene, weight, curve))
    names = numbered("gene", n_genes)
    return AnnData(
        np.ascontiguousarray(standardized(values.T) if standardize else values.T),
        obs=pd.DataFrame(index=numbered("cell", n_cells)),
        var=pd.DataFrame({"sccd_feature": True}, names),
        uns={"true_network": true_network(edges, names, "function")},
    )
