"""Single cells and a cohort of bulk tumours that share known modules."""

from itertools import combinations

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse, special

from sccd._bridge.settings import require_at_least
from sccd._runtime import Seed
from sccd.datasets._planted import (
    numbered,
    random_dag,
    signed_uniform,
    standardized,
    true_network,
)

_COMPARTMENTS = np.array(["epithelial", "immune", "fibroblast", "endothelial"])
_MODULE_GENES, _MARKER_GENES = 50, 60
_SILENT_COUNT = 0.02
_CONTEXT_WEIGHT = 2.5
_CELLS_PER_CHUNK = 1000


def simulate_tumours(
    n_cells: int = 3000,
    n_tumours: int = 500,
    *,
    n_modules: int = 24,
    n_background: int = 1000,
    degree: float = 2,
    n_context_edges: int = 1,
    context_share: float = 0.25,
    overlap: float = 0.2,
    purity_sd: float = 0.5,
    rng: Seed = 0,
) -> tuple[AnnData, AnnData]:
    """Simulate single cells and bulk tumours whose gene modules signal between compartments.

    Modules of 50 genes are dealt to four compartments, which also have 60 marker genes each. A cell expresses
    its compartment's markers, one of its modules and, one time in five, a second. In tumours, the modules'
    activities follow a linear DAG whose edges join different compartments. A tumour's expression is the
    mixture of its compartments, so that their varying shares confound all modules.

    Parameters
    ----------
    n_cells
        The number of cells.
    n_tumours
        The number of tumours.
    n_modules
        The number of modules in all compartments together.
    n_background
        The number of further genes, which every compartment expresses.
    degree
        The mean number of edges at a module. With 0, and no context edges, there is no communication.
    n_context_edges
        The number of further edges that act only where a third module, the context, is high. The context
        is a parent of the target too. With 0, all tumours share one linear model.
    context_share
        The share of tumours in which a context is high.
    overlap
        The share of a module's genes that also belong to a module of another compartment.
    purity_sd
        The standard deviation of a compartment's log abundance among tumours.
    rng
        The seed.

    Returns
    -------
    The cells: raw counts in ``X``, and ``obs["compartment"]`` and ``obs["module"]`` (the first one).

    The tumours: log expression in ``X``, with

    - ``obs``: ``months``, ``died``, ``purity`` (the epithelial share) and ``age``, which affects nothing.
      The log hazard rises by 0.5 per standard deviation of the first module, and by 0.7 where the first
      context edge acts;
    - ``obsm["true_activity"]``: the modules' activities;
    - ``obsm["true_context"]``: for each context edge, under its target's name, the tumours where it acts.

    Both have ``uns["true_modules"]`` (``source``, ``target``, ``weight``, ``group``: module, gene, 1,
    compartment) and ``uns["true_network"]`` (``source``, ``target``, ``weight``, and ``context``, which is
    empty for an edge of all tumours).

    Examples
    --------
    >>> import sccd
    >>> cells, bulk = sccd.datasets.simulate_tumours(200, 50, n_modules=8, n_background=100)
    >>> cells.n_obs, bulk.obsm["true_activity"].shape
    (200, (50, 8))
    """
    require_at_least(2, n_cells=n_cells, n_tumours=n_tumours)
    require_at_least(0, n_background=n_background, n_context_edges=n_context_edges)
    require_at_least(max(len(_COMPARTMENTS), 3 * n_context_edges), n_modules=n_modules)
    if not (0 <= overlap < 1 and 0 < context_share < 1 and purity_sd >= 0):
        raise ValueError(
            "`overlap` must lie in [0, 1), `context_share` in (0, 1), and `purity_sd` must not be negative."
        )
    rng = np.random.default_rng(rng)
    home = np.arange(n_modules) % len(_COMPARTMENTS)
    names = pd.Index(
        [f"{_COMPARTMENTS[c]}_{name}" for c, name in zip(home, numbered("m", n_modules), strict=True)]
    )
    resting, induced = _mean_counts(n_modules, n_background, overlap, rng)
    var = pd.DataFrame(index=numbered("gene", resting.shape[1]))
    activity, edges, acting = _activities(home, n_tumours, degree, n_context_edges, context_share, rng)

    module, gene = np.nonzero(induced)
    members = {"source": names[module], "target": var.index[gene], "weight": 1.0}
    named_edges = [(*edge, "" if context is None else names[context]) for *edge, context in edges]
    truth = {
        "true_modules": pd.DataFrame(members | {"group": _COMPARTMENTS[home[module]]}),
        "true_network": true_network(named_edges, names, "context"),
    }

    first = rng.permutation(n_cells) % n_modules
    labels = {"compartment": _COMPARTMENTS[home[first]], "module": names[first]}
    obs = pd.DataFrame(labels, numbered("cell", n_cells), dtype="category")
    cells = AnnData(_cell_counts(first, home, resting, induced, rng), obs, var.copy(), truth)

    shares = special.softmax(rng.normal(0, purity_sd, (n_tumours, len(_COMPARTMENTS))), axis=1)
    prevalence = shares[:, home] * np.exp(0.6 * activity) / np.bincount(home)[home]
    mixture = shares @ resting + prevalence @ induced
    expression = np.log2(1 + 500 * mixture * rng.lognormal(0, 0.4, mixture.shape))
    log_hazard = 0.5 * activity[:, 0] + 0.7 * next(iter(acting.values()), 0)
    obs = _follow_up(log_hazard, rng).assign(purity=shares[:, 0])
    bulk = AnnData(
        expression.astype(np.float32), obs, var, {key: table.copy() for key, table in truth.items()}
    )
    bulk.obsm["true_activity"] = pd.DataFrame(activity, obs.index, names)
    bulk.obsm["true_context"] = pd.DataFrame({names[node]: on for node, on in acting.items()}, obs.index)
    return cells, bulk


def _mean_counts(
    n_modules: int, n_background: int, overlap: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's mean count in a resting cell of each compartment, and what each module adds to it."""
    n_shared, n_compartments = round(overlap * _MODULE_GENES), len(_COMPARTMENTS)
    members = np.arange(n_modules * _MODULE_GENES).reshape(n_modules, _MODULE_GENES)
    members[1::2, :n_shared] = members[:-1:2, :n_shared]
    members = np.unique(members, return_inverse=True)[1].reshape(members.shape)
    markers = members.max() + 1 + np.arange(n_compartments * _MARKER_GENES).reshape(n_compartments, -1)
    resting = np.full((n_compartments, markers.max() + 1 + n_background), _SILENT_COUNT)
    induced = np.zeros((n_modules, resting.shape[1]))
    np.put_along_axis(resting, markers, rng.lognormal(0, 0.5, markers.shape), axis=1)
    np.put_along_axis(induced, members, rng.lognormal(-0.3, 0.5, members.shape), axis=1)
    resting[:, markers.max() + 1 :] = rng.lognormal(-2, 1.5, n_background)
    shuffled = rng.permutation(resting.shape[1])
    return resting[:, shuffled], induced[:, shuffled]


def _activities(
    home: np.ndarray, n_tumours: int, degree: float, n_contexts: int, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, list[tuple], dict[int, np.ndarray]]:
    """Tumours × modules, the edges, and for each target of a context edge the tumours where it acts."""
    crossing = np.mean([a != b for a, b in combinations(home, 2)])
    dag = random_dag(len(home), degree / crossing, rng)
    parents = {node: drawn[home[drawn] != home[node]] for node, drawn in dag.items()}
    # Consecutive modules lie in different compartments. Each triple is a context, a source and their target,
    # and comes first in the causal order, without other parents.
    activity = rng.standard_normal((len(home), n_tumours))
    edges: list[tuple] = []
    acting = {}
    for context, source, target in np.arange(3 * n_contexts).reshape(-1, 3):
        acting[target] = activity[context] > np.quantile(activity[context], 1 - share)
        signal = _CONTEXT_WEIGHT * acting[target] * activity[source] + 0.6 * activity[context]
        activity[target] = standardized(0.8 * activity[target] + signal)
        edges += [(source, target, _CONTEXT_WEIGHT, context), (context, target, 0.6, None)]
    for node, regulators in parents.items():
        if node >= 3 * n_contexts:
            weights = [signed_uniform(0.5, 0.9, rng) for _ in regulators]
            activity[node] = standardized(activity[node] + np.array(weights) @ activity[regulators])
            edges += [
                (parent, node, weight, None) for parent, weight in zip(regulators, weights, strict=True)
            ]
    return activity.T, edges, acting


def _cell_counts(
    first: np.ndarray, home: np.ndarray, resting: np.ndarray, induced: np.ndarray, rng: np.random.Generator
) -> sparse.csr_matrix:
    siblings = rng.integers(np.bincount(home)[home[first]]) * len(_COMPARTMENTS) + home[first]
    second = np.where(rng.random(len(first)) < 0.2, siblings, first)
    depth = rng.lognormal(0, 0.4, (len(first), 1))
    chunks = []
    for start in range(0, len(first), _CELLS_PER_CHUNK):
        rows = slice(start, start + _CELLS_PER_CHUNK)
        mean = resting[home[first[rows]]] + np.maximum(induced[first[rows]], induced[second[rows]])
        chunks.append(sparse.csr_matrix(rng.poisson(depth[rows] * mean), dtype=np.float32))
    return sparse.vstack(chunks, format="csr")


def _follow_up(log_hazard: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    n_tumours = len(log_hazard)
    death, last_seen = rng.exponential(60 * np.exp(-log_hazard)), rng.uniform(12, 120, n_tumours)
    columns = {
        "months": np.minimum(death, last_seen),
        "died": death <= last_seen,
        "age": rng.normal(62, 10, n_tumours).round(),
    }
    return pd.DataFrame(columns, numbered("tumour", n_tumours))
