"""Gene modules from a nested hierarchical Dirichlet process."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Mask, masked_cells
from sccd._bridge.cohort.detection import Detection, compartments
from sccd._bridge.cohort.module_trees import FITTED_CELLS, cell_scores, find_modules, write_scores
from sccd._bridge.settings import require_at_least
from sccd._bridge.store import require_writable, write_result
from sccd._docs import documented
from sccd._runtime import Seed, resolve_seed, use_threads

_MOST_LEAVES = 500


@documented
def nhdp(
    adata: AnnData,
    *,
    groupby: str | None = None,
    branching: Sequence[int] = (5, 4, 3),
    n_genes: int = 50,
    layer: str | None = None,
    gene_symbols: str | None = None,
    mask_obs: Mask | None = None,
    n_cells: int | None = FITTED_CELLS,
    max_steps: int = 300,
    key_added: str = "nhdp",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Find a tree of gene modules with the nested hierarchical Dirichlet process.

    Each cell is taken as the set of genes that it expresses, drawn from a few branches of a tree: modules
    near the root serve many cells, and those at the leaves few. After the fit, each gene goes to the one
    module whose other genes it follows best, depth aside. Duplicate modules are merged, and those whose genes
    go together no more than chance allows are dropped.

    Only whether a gene is detected counts, so a gene that every cell expresses is in no module. Donors and
    batches are not adjusted for, and can have modules of their own.

    Parameters
    ----------
    {adata}
    groupby
        An ``obs`` column of compartments, such as immune and epithelial, which get a tree each.
    branching
        The number of children of a node at each level. The tree can have up to 500 leaves.
    n_genes
        The length of a module's signature.
    layer
        Counts or log-normalised values. By default ``X``; if that is scaled, ``layers["counts"]`` or
        ``.raw``.
    {gene_symbols}
    {mask_obs}
    n_cells
        The most cells to which one tree is fitted. All cells get scores.
    max_steps
        The most steps, of 500 cells each. The fit ends sooner if ten steps raise the likelihood by under
        0.1%.
    {run}

    Returns
    -------
    Writes

    - ``obsm["X_" + key_added]``: the share of each module's signature that a cell expresses, and 0 outside
      the module's compartment. The same columns go to ``obs``, for
      ``sc.pl.umap(adata, color="immune_nhdp1")``;
    - ``varm[key_added]``: each gene's correlation with the rest of its module, and 0 for other modules;
    - ``uns[key_added]``: the signatures, for :func:`sccd.get.modules`, and the table ``tree``, with each
      module's ``group`` (its compartment, or else its ``branch``), ``parent`` and ``level``.

    References
    ----------
    Paisley et al. (2015), Nested hierarchical Dirichlet processes, IEEE TPAMI 37.
    Chen et al. (2022), PLoS Computational Biology 18, e1010761.

    Examples
    --------
    >>> import sccd
    >>> adata, _ = sccd.datasets.simulate_tumours(400, n_modules=8, n_background=100)
    >>> sccd.tl.nhdp(adata, groupby="compartment", branching=(3, 2))
    >>> sccd.get.modules(adata, "nhdp")["source"].nunique()
    8
    """
    require_writable(adata, key_added)
    require_at_least(1, n_genes=n_genes, max_steps=max_steps)
    levels = np.asarray(branching)
    if (
        levels.ndim != 1
        or levels.dtype.kind != "i"
        or levels.min() < 1
        or math.prod(branching) > _MOST_LEAVES
    ):
        raise ValueError(
            f"`branching` must be positive integers that give up to {_MOST_LEAVES} leaves, not {branching!r}."
        )
    settings = {"branching": branching, "max_steps": max_steps, "n_cells": n_cells}
    seed, rows = resolve_seed(rng), masked_cells(adata, mask_obs)
    groups, detection = compartments(adata, rows, groupby), Detection.open(adata, rows, layer, gene_symbols)
    with use_threads(n_jobs):
        found = find_modules(detection, groups, stem=key_added, seed=seed, **settings)  # type: ignore[arg-type]
    signatures = found.genes.groupby("source").head(n_genes).reset_index(drop=True)
    scores = cell_scores(adata, detection, groups, found.tree, signatures)
    weights = found.genes.pivot(index="target", columns="source", values="weight")
    weights = weights.reindex(detection.genes, columns=found.tree["name"]).fillna(0).to_numpy(np.float32)

    params = settings | {"groupby": groupby, "n_genes": n_genes, "read": detection.slot.label, "rng": seed}
    write_result(adata, key_added, "nhdp", params, {"modules": signatures, "tree": found.tree})
    write_scores(adata, key_added, scores)
    adata.varm[key_added] = pd.DataFrame(
        weights[detection.columns.argsort()], adata.var_names, found.tree["name"].tolist()
    )
