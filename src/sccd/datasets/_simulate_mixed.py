"""Mixed data with a known graph, observed directly or through the genes that they drive."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.settings import require_at_least
from sccd._runtime import Seed
from sccd.datasets._mixed_models import conditional_gaussian, lee_hastie
from sccd.datasets._planted import numbered, random_dag, true_network

Model = Literal["conditional_gaussian", "lee_hastie"]
_MODELS = {"conditional_gaussian": conditional_gaussian, "lee_hastie": lee_hastie}


def simulate_mixed(
    n_samples: int = 1000,
    n_continuous: int = 50,
    n_categorical: int = 25,
    *,
    model: Model = "lee_hastie",
    correlation: Literal["high", "low"] = "high",
    degree: float = 2,
    rng: Seed = 0,
) -> AnnData:
    """Simulate continuous and categorical variables along a random DAG.

    Parameters
    ----------
    n_samples
        The number of rows.
    n_continuous
        The number of continuous variables.
    n_categorical
        The number of categorical variables, each of two to four levels.
    model
        With ``"lee_hastie"``, each parent adds a term to a child's mean or log odds. With
        ``"conditional_gaussian"``, a child has new parameters for each configuration of its categorical
        parents, so slopes can cancel and some edges are invisible to linear tests.
    correlation
        How strong the edges are.
    degree
        The mean number of edges at a variable.
    rng
        The seed.

    Returns
    -------
    The continuous variables in ``X``, marked in ``var["sccd_feature"]``; the categorical ones in ``obs``;
    and ``source`` and ``target`` of each edge in ``uns["true_network"]``.

    References
    ----------
    Lee and Hastie (2015), Journal of Computational and Graphical Statistics.
    Andrews, Ramsey and Cooper (2017), ACM SIGKDD Workshop on Causal Discovery.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_mixed(100, 4, 2)
    >>> list(adata.var_names), list(adata.obs)
    (['x0', 'x1', 'x2', 'x3'], ['y0', 'y1'])
    """
    require_at_least(1, n_samples=n_samples, n_continuous=n_continuous)
    require_at_least(0, n_categorical=n_categorical)
    if model not in _MODELS:
        raise ValueError(f"`model` must be 'lee_hastie' or 'conditional_gaussian', not {model!r}.")
    if correlation not in ("high", "low"):
        raise ValueError(f"`correlation` must be 'high' or 'low', not {correlation!r}.")
    rng = np.random.default_rng(rng)
    levels = np.concatenate([np.zeros(n_continuous, int), rng.integers(2, 5, n_categorical)])
    values = np.empty((len(levels), n_samples))
    edges = []
    for node, causes in random_dag(len(levels), degree, rng).items():
        parents = [(values[cause], levels[cause]) for cause in causes]
        values[node] = _MODELS[model](parents, levels[node], n_samples, correlation == "high", rng)
        edges += [(cause, node, np.nan) for cause in causes]
    continuous, categorical = numbered("x", n_continuous), numbered("y", n_categorical)
    labels = map(pd.Categorical, np.array(list("abcd"))[values[n_continuous:].astype(int)])
    return AnnData(
        np.ascontiguousarray(values[:n_continuous].T),
        obs=pd.DataFrame(dict(zip(categorical, labels, strict=True)), numbered("sample", n_samples)),
        var=pd.DataFrame({"sccd_feature": True}, continuous),
        uns={"true_network": true_network(edges, continuous.append(categorical)).drop(columns="weight")},
    )


def simulate_factors(
    n_samples: int = 1000,
    n_genes: int = 2500,
    *,
    n_factors: int = 50,
    n_categorical: int = 25,
    density: float = 0.02,
    model: Model = "conditional_gaussian",
    correlation: Literal["high", "low"] = "high",
    degree: float = 2,
    rng: Seed = 0,
) -> AnnData:
    """Simulate genes driven by hidden factors, which share a DAG with categorical clinical variables.

    The factors and the clinical variables come from :func:`simulate_mixed`. Expression is the factors times
    sparse loadings, plus standard normal noise. The defaults are the simulation of Jia et al. (2022).

    Parameters
    ----------
    n_samples
        The number of rows.
    n_genes
        The number of genes.
    n_factors
        The number of hidden factors.
    n_categorical
        The number of clinical variables.
    density
        The share of the standard normal loadings that is kept, largest first.
    model, correlation, degree
        As in :func:`simulate_mixed`.
    rng
        The seed.

    Returns
    -------
    Expression in ``X``, the clinical variables in ``obs``, DataFrames in ``obsm["true_factors"]`` and
    ``varm["true_loadings"]``, and the DAG in ``uns["true_network"]``.

    References
    ----------
    Jia et al. (2022), Frontiers in Epidemiology.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(100, 200, n_factors=3, n_categorical=2, density=0.1)
    >>> adata.obsm["true_factors"].shape
    (100, 3)
    """
    require_at_least(1, n_genes=n_genes, n_factors=n_factors)
    if not 0 < density <= 1:
        raise ValueError(f"`density` must be above 0 and at most 1, not {density!r}.")
    rng = np.random.default_rng(rng)
    hidden = simulate_mixed(
        n_samples, n_factors, n_categorical, model=model, correlation=correlation, degree=degree, rng=rng
    )
    loadings = rng.normal(size=(n_genes, n_factors))
    loadings[np.abs(loadings) < np.quantile(np.abs(loadings), 1 - density)] = 0
    genes = numbered("gene", n_genes)
    return AnnData(
        hidden.X @ loadings.T + rng.normal(size=(n_samples, n_genes)),
        obs=hidden.obs,
        var=pd.DataFrame(index=genes),
        obsm={"true_factors": hidden.to_df()},
        varm={"true_loadings": pd.DataFrame(loadings, genes, hidden.var_names)},
        uns=hidden.uns,
    )
