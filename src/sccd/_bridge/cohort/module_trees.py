"""The nHDP modules of each compartment, by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd._bridge.cells import subsample
from sccd._bridge.cohort.detection import Detection
from sccd._bridge.cohort.names import column_names
from sccd._engine.cohort.nhdp import fit_tree
from sccd._engine.cohort.signatures import NO_MODULE, distinct_signatures
from sccd._runtime import inform, listing, warn

FEWEST_CELLS = 30
FITTED_CELLS = 20_000
_FEWEST_DETECTIONS, _RAREST = 5, 0.002


@dataclass(frozen=True)
class ModuleTrees:
    """The modules of all compartments."""

    tree: pd.DataFrame
    """Per module: ``name``, ``group``, ``branch``, ``parent``, ``level``, ``n_genes``, ``n_steps``."""
    genes: pd.DataFrame
    """``source``, ``target`` and ``weight``: all of each module's genes, the best first."""


def find_modules(
    detection: Detection,
    groups: Mapping[str, np.ndarray],
    *,
    stem: str,
    seed: int,
    branching: Sequence[int] = (5, 4, 3),
    max_steps: int = 300,
    n_cells: int | None = FITTED_CELLS,
) -> ModuleTrees:
    """One tree for each group of rows. Modules are named after their group, ``stem`` and a number."""
    samples = {group: subsample(rows, n_cells, seed) for group, rows in groups.items()}
    small = [group for group, rows in samples.items() if len(rows) < FEWEST_CELLS]
    if len(small) == len(groups):
        largest = max(map(len, samples.values()))
        raise ValueError(
            f"A tree needs {FEWEST_CELLS} cells, but the largest group has {largest}. Use wider groups."
        )
    if small:
        warn(f"{listing(small)} got no modules: a tree needs at least {FEWEST_CELLS} cells.")
    prefixes = column_names(pd.Index([f"{group}_{stem}" if group else stem for group in groups]))
    found = {
        group: _grow(detection.read(rows), detection.genes, prefix, branching, max_steps, seed)
        for prefix, (group, rows) in zip(prefixes, samples.items(), strict=True)
        if group not in small
    }
    trees = {group: result for group, result in found.items() if result is not None}
    if not trees:
        raise ValueError(
            "No genes are detected together more often than chance allows, so there are no modules. "
            "Use more cells, more genes, or wider groups."
        )
    if barren := [group for group in found if group not in trees]:
        warn(f"{listing(barren)} got no modules: no genes are detected together there beyond chance.")
    tree = pd.concat(
        [result.tree.assign(group=group or result.tree["branch"]) for group, result in trees.items()]
    )
    genes = pd.concat([result.genes for result in trees.values()], ignore_index=True)
    inform(f"found {len(tree)} modules in {detection.slot.label}")
    return ModuleTrees(tree.reset_index(drop=True), genes)


def _grow(
    detected: sparse.csr_array,
    genes: pd.Index,
    prefix: str,
    branching: Sequence[int],
    max_steps: int,
    seed: int,
) -> ModuleTrees | None:
    common = np.flatnonzero(detected.sum(axis=0) >= max(_FEWEST_DETECTIONS, _RAREST * detected.shape[0]))
    detected, genes = detected[:, common], genes[common]
    detected = detected[np.flatnonzero(np.diff(detected.indptr))]
    if min(detected.shape) < 2 * _FEWEST_DETECTIONS:
        return None
    topics, n_steps = fit_tree(detected, branching, max_steps, np.random.default_rng(seed))
    owner, weight = distinct_signatures(detected, topics.usage(detected))
    members = np.flatnonzero(owner != NO_MODULE)
    if not len(members):
        return None
    # Sorting by the path from the root numbers the modules branch by branch.
    paths = sorted(topics.path_to(node) for node in np.unique(owner[members]))
    names = {path[-1]: f"{prefix}{number}" for number, path in enumerate(paths, 1)}
    branches = sorted({path[0] for path in paths})
    tree = {
        "name": list(names.values()),
        "group": "",
        "branch": [f"branch {branches.index(path[0]) + 1}" for path in paths],
        "parent": [next((names[node] for node in path[-2::-1] if node in names), "") for path in paths],
        "level": [len(path) for path in paths],
        "n_genes": np.bincount(owner[members])[list(names)],
        "n_steps": n_steps,
    }
    ranked = members[np.argsort(-weight[members], kind="stable")]
    ranked = np.concatenate([ranked[owner[ranked] == node] for node in names])
    table = {
        "source": [names[node] for node in owner[ranked]],
        "target": genes[ranked],
        "weight": weight[ranked],
    }
    return ModuleTrees(pd.DataFrame(tree), pd.DataFrame(table))


def membership(signatures: pd.DataFrame, modules: Sequence[str], genes: pd.Index) -> sparse.csr_array:
    """Modules × genes, 1 for the members among these ``genes``."""
    rows, columns = (
        pd.Index(modules).get_indexer(signatures["source"]),
        genes.get_indexer(signatures["target"]),
    )
    known = (rows >= 0) & (columns >= 0)
    return sparse.csr_array(
        (np.ones(known.sum(), np.float32), (rows[known], columns[known])), (len(modules), len(genes))
    )


def cell_scores(
    adata: AnnData,
    detection: Detection,
    groups: Mapping[str, np.ndarray],
    tree: pd.DataFrame,
    signatures: pd.DataFrame,
) -> pd.DataFrame:
    """The share of each module's signature that each cell of its compartment expresses; 0 in other cells."""
    scores = np.zeros((adata.n_obs, len(tree)), np.float32)
    for group, rows in groups.items():
        own = np.flatnonzero((tree["group"] == group) | (group == ""))
        members = membership(signatures, tree["name"].iloc[own], detection.genes)
        if len(own):
            hits = np.vstack([(chunk @ members.T).toarray() for chunk in detection.chunks(rows)])
            scores[np.ix_(rows, own)] = hits / members.sum(axis=1)
    return pd.DataFrame(scores, adata.obs_names, tree["name"].tolist())


def write_scores(adata: AnnData, key: str, scores: pd.DataFrame) -> None:
    """Replace an earlier run's scores in ``obsm``, and in ``obs``, where scanpy's plots look."""
    earlier = getattr(adata.obsm.get(f"X_{key}"), "columns", [])
    obs = adata.obs.drop(columns=earlier, errors="ignore")
    if taken := [name for name in scores if name in obs]:
        warn(f"`obs` already has {listing(taken)}, so these modules' scores get the ending '_{key}'.")
        scores = scores.rename(columns={name: f"{name}_{key}" for name in taken})
    adata.obsm[f"X_{key}"] = scores
    adata.obs = pd.concat([obs, scores], axis=1)
