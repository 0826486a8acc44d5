"""The steps of `gem_icn` that run other public tools, each on a small AnnData of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd import io, tl
from sccd._bridge.cohort.sample_networks import pair_labels
from sccd._bridge.cohort.tumours import Tumours, require_shared_genes
from sccd._bridge.genes import gene_names
from sccd._bridge.knowledge import Knowledge
from sccd._bridge.network import SYMMETRIC_EDGES
from sccd._runtime import inform, warn

_STABLE = 0.5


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


def gsva_scores(ranked: pd.DataFrame, signatures: pd.DataFrame) -> pd.DataFrame:
    cohort = AnnData(ranked)
    tl.gsva(cohort, signatures[["source", "target"]], kernel="gaussian", min_genes=1)
    return cohort.obsm["gsva"]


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
    edges, tables = edges[edges["frequency"] >= params["min_frequency"]], {}
    if params["individual"]:
        # Binned scores often miss a collider that the cohort's network shows, and with it an edge's context.
        arrows = edges[~edges["edge"].isin(SYMMETRIC_EDGES) & (edges["direction_frequency"] > _STABLE)]
        backwards = Knowledge(forbidden=list(zip(arrows["target"], arrows["source"], strict=True)))
        tl.igfci(cohort, obsm="modules", knowledge=backwards, rng=seed)
        tables = {name: allowed(cohort.uns["igfci"][name]) for name in ("sample_edges", "edge_variation")}
    return nodes, allowed(edges), tables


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
    if usable[0] == "all edges":
        warn(
            "The subtypes rest on edges that vary no more than under one shared model: see 'edge_variation'."
        )
    return pd.DataFrame({"icn_cluster": by_network, "expression_cluster": by_score}), consensus, usable[0]
