"""From single cells and bulk tumours to networks between cell types, subtypes and survival."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Names, as_names, covariate_matrix, masked_cells
from sccd._bridge.cohort import reports
from sccd._bridge.cohort.adjustment import network_scores
from sccd._bridge.cohort.detection import Detection, compartments
from sccd._bridge.cohort.module_trees import cell_scores, find_modules, write_scores
from sccd._bridge.cohort.panel import SIGNATURE_GENES, panel_of_sets, panel_of_trees
from sccd._bridge.cohort.sample_networks import edge_presence, pair_labels
from sccd._bridge.events import EventCoding
from sccd._bridge.files.gene_sets import GeneSets
from sccd._bridge.files.networks import read_edges
from sccd._bridge.files.rows import PathLike
from sccd._bridge.network import Network, write_network
from sccd._bridge.settings import require_at_least
from sccd._bridge.store import require_writable
from sccd._bridge.survival import follow_up
from sccd._docs import documented
from sccd._runtime import Seed, resolve_seed, use_threads
from sccd.tl._gem_icn_steps import find_subtypes, gsva_scores, learn_networks, read_tumours


@documented
def gem_icn(
    adata: AnnData,
    bulk: AnnData | pd.DataFrame,
    *,
    groupby: str | None = None,
    modules: GeneSets | None = None,
    clinical: pd.DataFrame | None = None,
    time: str | None = None,
    event: str | None = None,
    event_coding: EventCoding | None = None,
    covariates: Names | None = None,
    adjust_composition: bool = True,
    min_genes: int = 5,
    levels: int | None = None,
    n_bootstraps: int = 50,
    min_frequency: float = 0.5,
    individual: bool = True,
    n_clusters: int | None = None,
    ligand_receptor: pd.DataFrame | PathLike | None = None,
    layer: str | None = None,
    gene_symbols: str | None = None,
    key_added: str = "gem_icn",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn how the gene modules of different cells depend on each other across a cohort of tumours.

    Modules are found in the cells as by :func:`nhdp`, cut down to genes of their own, and scored in the
    tumours by :func:`gsva`. With the shares of the compartments removed, :func:`gfci` and :func:`bootstrap`
    give the cohort's network and :func:`igfci` each tumour's. :func:`consensus_cluster` groups those into
    subtypes. Modules that the same cells express are never linked.

    An edge is a dependence between tumours that no other module explains. It suggests communication only if
    the tumours are independent, the cells cover their cell types, and no batch or shared response drives both
    ends. A tumour's own network follows from its own scores: trust only differences that ``edge_variation``
    flags.

    Parameters
    ----------
    adata
        Single cells.
    bulk
        30 or more tumours in rows, genes in columns: counts, or normalised values on any scale.
    groupby
        The ``obs`` column of the cells' compartments, which get a tree each. Without it there is one tree,
        and a module's compartment is its top-level branch.
    modules
        Ready signatures in place of the trees, as for :func:`gsva`. Genes in several of them are left out. A
        module's compartment is the one that expresses it most, unless a table has a ``group`` column.
    clinical
        Further columns about the tumours, indexed by their names.
    time
        The clinical column of follow-up times.
    event
        The clinical column that says who died: 0/1, Boolean, or as in ``"1:DECEASED"``.
    event_coding
        For any other coding, the meaning of every value: ``{"Dead": 1, "Alive": 0}``.
    covariates
        Complete clinical columns, such as batch or HPV status, that networks and Cox models adjust for.
    adjust_composition
        Whether to learn the networks from each module's mean level, less what the compartments' marker genes
        explain. If not, they are learned from the GSVA scores, as in the paper.
    min_genes
        Modules with fewer genes of their own in ``bulk`` are dropped.
    levels
        The number of bins for the cohort's network, as in :func:`gfci`. By default the scores are continuous.
    n_bootstraps
        The number of resamples of the cohort's network.
    min_frequency
        The share of them in which an edge must be found.
    individual
        Whether to learn each tumour's network. If not, subtypes are clusters of module scores.
    n_clusters
        The number of subtypes. By default :func:`consensus_cluster` chooses it.
    ligand_receptor
        A table or file of ``ligand`` and ``receptor``, with which edges are annotated.
    layer
        The cells' counts or log-normalised values, as in :func:`nhdp`.
    gene_symbols
        A ``var`` column by which genes are named, in the cells, in ``bulk``, or in both.
    {run}

    Returns
    -------
    Writes a network of modules to ``uns[key_added]``, for :func:`sccd.get.edges` (also with ``sample``) and
    :func:`sccd.get.modules`. Its further tables, for :func:`sccd.get.table`, are

    - modules: ``tree``, ``markers``, ``scores``, ``adjusted_scores``, and the ``forbidden`` pairs;
    - compartments: ``communication``, ``correlations``, ``predictability``, ``ligand_receptor``;
    - tumours: ``sample_edges``, ``edge_variation``;
    - subtypes: ``samples``, ``criteria``, ``clusters``, and the ``associations`` with clinical columns;
    - survival: ``cox``, ``joint_cox``, ``logrank``, ``curves``, and the subtypes' ``added_value``.

    The cells' scores of modules from trees go to ``obsm["X_" + key_added]`` and ``obs``. An AnnData ``bulk``
    gets ``obsm["gsva"]`` and ``obs["icn_cluster"]``.

    References
    ----------
    Chen et al. (2022), PLoS Computational Biology 18, e1010761.

    Examples
    --------
    >>> import sccd
    >>> adata, bulk = sccd.datasets.simulate_tumours(400, 100, n_modules=8, n_background=100)
    >>> sccd.tl.gem_icn(adata, bulk, groupby="compartment", time="months", event="died", n_bootstraps=10)
    >>> sccd.get.table(adata, "gem_icn", "added_value")["variable"][0]
    'icn_cluster'
    """
    params: dict[str, Any] = {
        "groupby": groupby,
        "time": time,
        "event": event,
        "layer": layer,
        "min_genes": min_genes,
    }
    params |= {"adjust_composition": adjust_composition, "individual": individual, "levels": levels}
    params |= {"n_bootstraps": n_bootstraps, "min_frequency": min_frequency}
    require_writable(adata, key_added)
    _check(time, event, min_genes, levels, n_bootstraps, min_frequency, n_clusters)
    seed, rows = resolve_seed(rng), masked_cells(adata, None)
    in_bulk = isinstance(bulk, AnnData) and gene_symbols in bulk.var
    detection = Detection.open(
        adata, rows, layer, None if in_bulk and gene_symbols not in adata.var else gene_symbols
    )
    groups = compartments(adata, rows, groupby)
    tumours = read_tumours(adata, detection.genes, bulk, clinical, gene_symbols if in_bulk else None)
    outcome = (
        None if time is None or event is None else follow_up(tumours.clinical, time, event, event_coding)
    )
    adjusted_for = covariate_matrix(
        AnnData(obs=tumours.clinical), covariates, np.arange(len(tumours.clinical))
    )
    pairs = None if ligand_receptor is None else read_edges(ligand_receptor)

    with use_threads(n_jobs):
        if modules is None:
            trees = find_modules(detection, groups, stem=key_added.removesuffix("_icn"), seed=seed)
            panel = panel_of_trees(trees, detection, groups, tumours.genes, min_genes, seed)
            top_genes = trees.genes.groupby("source").head(SIGNATURE_GENES)
            in_cells = cell_scores(adata, detection, groups, trees.tree, top_genes)
        else:
            panel = panel_of_sets(modules, detection, groups, tumours.genes, min_genes, seed)
        ranked = tumours.ranked()
        scores = gsva_scores(ranked, panel.signatures)
        adjusted, forbidden = network_scores(
            ranked, scores, panel, adjusted_for, composition=adjust_composition
        )
        group_of = panel.tree.set_index("name")["group"][adjusted.columns]
        nodes, edges, tables = learn_networks(adjusted, forbidden, params, seed)
        presence = edge_presence(tables["sample_edges"]) if individual else adjusted[[]]
        varying = list(pair_labels(tables["edge_variation"].query("varies"))) if individual else []
        subtypes, clustering, params["subtypes_from"] = find_subtypes(
            scores, presence, varying, n_clusters, seed
        )

        described = tumours.clinical.drop(columns=[time, event, *subtypes], errors="ignore")
        described = described.join(subtypes.drop(columns="icn_cluster"))
        tables |= clustering | {
            "modules": panel.signatures,
            "tree": panel.tree,
            "markers": panel.markers,
            "forbidden": forbidden,
            "scores": scores,
            "adjusted_scores": adjusted,
            "communication": reports.communication_table(edges, group_of),
            "correlations": reports.correlation_table(scores, adjusted, group_of),
            "predictability": reports.predictability_table(scores, adjusted, group_of, seed),
            "samples": subtypes.rename_axis("sample").reset_index(),
            "associations": reports.association_table(subtypes["icn_cluster"], described),
        }
        if outcome is not None:
            common = presence.loc[:, presence.mean().between(0.1, 0.9)]
            tables |= reports.survival_report(
                subtypes, scores, common, outcome, tumours.clinical[as_names(covariates)]
            )
    if pairs is not None:
        genes = panel.signatures if modules is not None else pd.concat([panel.signatures, top_genes])
        tables["ligand_receptor"] = reports.ligand_receptor_table(edges, genes, pairs)
        edges = reports.annotated(edges, tables["ligand_receptor"])

    params |= {
        "covariates": as_names(covariates) or None,
        "n_clusters": subtypes["icn_cluster"].nunique(),
        "rng": seed,
    }
    nodes["group"] = group_of[nodes["name"]].to_numpy()
    write_network(adata, key_added, "gem_icn", params, Network("pag", nodes, edges, tables))
    if modules is None:
        write_scores(adata, key_added, in_cells)
    if isinstance(bulk, AnnData):
        bulk.obsm["gsva"] = scores.copy()
        bulk.obs["icn_cluster"] = subtypes["icn_cluster"]


def _check(
    time: str | None,
    event: str | None,
    min_genes: int,
    levels: int | None,
    n_bootstraps: int,
    min_frequency: float,
    n_clusters: int | None,
) -> None:
    if (time is None) != (event is None):
        raise ValueError("Survival needs both `time` and `event`.")
    require_at_least(2, min_genes=min_genes, n_bootstraps=n_bootstraps)
    for name, value in (("levels", levels), ("n_clusters", n_clusters)):
        if value is not None and value not in range(2, 11):
            raise ValueError(f"`{name}` must be an integer from 2 to 10, or None, not {value!r}.")
    if not 0 <= min_frequency <= 1:
        raise ValueError(f"`min_frequency` must lie between 0 and 1, not {min_frequency!r}.")
