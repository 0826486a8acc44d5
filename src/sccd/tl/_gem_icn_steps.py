"""The steps of `gem_icn` that run other public tools, each on a small AnnData of its own."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd import io, tl
from sccd._bridge.cohort.panel import Panel
from sccd._bridge.cohort.sample_networks import pair_labels
from sccd._bridge.cohort.tumours import Tumours, require_shared_genes
from sccd._bridge.genes import gene_names
from sccd._engine.cohort.composition import common_level, normal_scores, without
from sccd._runtime import inform, listing


def read_tumours(
    adata: AnnData,
    genes: pd.Index,
    bulk: AnnData | pd.DataFrame,
    clinical: pd.DataFrame | None,
    gene_symbols: str | None,
) -> Tumours:
    if isinstance(bulk, AnnData):
        require_shared_genes(adata, genes, bulk, gene_names(bulk, gene_symbols))
        if bulk.is_view and bulk.isbacked:
            raise ValueError("A view of a backed AnnData cannot hold results. Pass `bulk.to_memory()`.")
        return Tumours.read(bulk, clinical, gene_symbols)
    if not isinstance(bulk, pd.DataFrame):
        raise TypeError(
            f"`bulk` must be an AnnData or a DataFrame, as from `sccd.io.read_cohort`, not {type(bulk)}."
        )
    require_shared_genes(adata, genes, bulk, bulk.columns.astype(str))
    return Tumours.read(io.read_cohort(bulk, genes_in="columns"), clinical, None)


def gsva_scores(ranked: AnnData, *tables: pd.DataFrame) -> list[pd.DataFrame]:
    """The scores of several tables of gene sets, whose names may coincide, from one run."""
    sets = [genes for table in tables for _, genes in table.groupby("source", sort=False)["target"]]
    tl.gsva(ranked, {str(number): genes for number, genes in enumerate(sets)}, kernel="gaussian", min_genes=1)
    names = [table["source"].unique().tolist() for table in tables]
    blocks = np.split(ranked.obsm["gsva"].to_numpy(), np.cumsum([len(part) for part in names])[:-1], axis=1)
    return [pd.DataFrame(block, ranked.obs_names, part) for block, part in zip(blocks, names, strict=True)]


def score_tumours(
    tumours: Tumours, panel: Panel, covariates: np.ndarray, *, composition: bool
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The modules' scores, the nodes' adjusted scores, and the pairs of nodes that must not be linked."""
    scores, shares = gsva_scores(tumours.ranked(), panel.signatures, panel.markers)
    nodes = panel.tree[panel.tree["role"] == "node"]
    values = normal_scores(scores[nodes["name"]].to_numpy())
    forbidden = [(*pair, "same cells") for pair in panel.coexpressed.itertuples(index=False)]
    if composition:
        lineages = scores[panel.named("composition")]
        covariates = np.hstack([covariates, normal_scores(np.hstack([shares, lineages]))])
        residuals = without(values, covariates)
        for group in nodes["group"][~nodes["group"].isin(shares.columns)].unique():
            own = (nodes["group"] == group).to_numpy()
            # Without markers, the compartment's share is what its modules have in common. Removing that ties
            # them to each other, so that no edge among them could be believed.
            if (level := common_level(residuals[:, own])) is not None:
                covariates = np.column_stack([covariates, level])
                forbidden += [(*pair, np.nan, "no markers") for pair in combinations(nodes["name"][own], 2)]
        inform(f"adjusted for the shares of {listing([*shares, *lineages])}")
    types = {"source": str, "target": str, "overlap": float, "reason": str}
    pairs = pd.DataFrame(forbidden, columns=list(types)).astype(types)
    adjusted = pd.DataFrame(without(values, covariates), scores.index, nodes["name"].tolist())
    return scores, adjusted, pairs.drop_duplicates(["source", "target"], ignore_index=True)


def learn_networks(
    adjusted: pd.DataFrame, forbidden: pd.DataFrame, params: Mapping[str, Any], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """The cohort's nodes and edges, and the tables of the tumours' own networks.

    Forbidden pairs are searched like any other and removed afterwards. They are truly dependent, and a search
    that could not link them would explain that dependence by false edges to their neighbours.
    """
    cohort = AnnData(obs=adjusted[[]], obsm={"modules": adjusted})
    banned = pair_labels(forbidden)

    def allowed(table: pd.DataFrame) -> pd.DataFrame:
        return table[~pd.Index(pair_labels(table)).isin(banned)].reset_index(drop=True)

    tl.gfci(cohort, obsm="modules", levels=params["levels"], rng=seed)
    tl.bootstrap(cohort, "gfci", n_resamples=params["n_bootstraps"], rng=seed)
    nodes, edges = cohort.uns["gfci"]["nodes"], cohort.uns["gfci"]["edges"]
    tables = {}
    if params["individual"]:
        tl.igfci(cohort, obsm="modules", rng=seed)
        tables = {name: allowed(cohort.uns["igfci"][name]) for name in ("sample_edges", "edge_variation")}
    return nodes, allowed(edges[edges["frequency"] >= params["min_frequency"]]), tables


def find_subtypes(
    scores: pd.DataFrame, presence: pd.DataFrame, varying: Sequence[str], n_clusters: int | None, seed: int
) -> tuple[pd.DataFrame, dict[str, Any], str]:
    """Clusters of networks and of scores, the stored consensus behind the former, and what it rests on.

    That is the edges that vary beyond the null, if they tell enough tumours apart; else all edges; else the
    scores.
    """

    def cluster(features: pd.DataFrame) -> tuple[pd.Series, dict[str, Any]]:
        cohort = AnnData(obs=scores[[]], obsm={"features": features.astype(float)})
        tl.consensus_cluster(
            cohort, obsm="features", n_clusters=n_clusters, metric="euclidean", linkage="ward", rng=seed
        )
        result = cohort.uns["consensus_cluster"]
        return cohort.obs["consensus_cluster"], {
            name: result[name] for name in ("criteria", "clusters", "consensus")
        }

    presence = presence.reindex(scores.index)
    candidates = {"varying edges": presence.loc[:, presence.columns.isin(varying)], "all edges": presence}
    usable = [
        name for name, edges in candidates.items() if len(np.unique(edges, axis=0)) >= (n_clusters or 2)
    ]
    by_score, consensus = cluster(scores)
    if not usable:
        inform("no edges tell the tumours apart, so the subtypes are clusters of scores")
        return pd.DataFrame({"icn_cluster": by_score}), consensus, "scores"
    by_network, consensus = cluster(candidates[usable[0]])
    inform(f"the subtypes are clusters of {usable[0]}")
    return pd.DataFrame({"icn_cluster": by_network, "expression_cluster": by_score}), consensus, usable[0]
