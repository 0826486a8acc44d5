"""A stored `gem_icn` result in the form that `predict` works on."""

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd import tl
from sccd._bridge.cohort.adjustment import network_scores
from sccd._bridge.cohort.panel import Panel
from sccd._bridge.cohort.tumours import Tumours
from sccd._bridge.genes import find_genes
from sccd._bridge.knowledge import Knowledge
from sccd._bridge.store import extend_result, read_result
from sccd.tl._gem_icn_steps import gsva_scores

_FEWEST_GENES = 3


def as_cohort(adata: AnnData, key: str) -> AnnData:
    """The tumours, with the network under ``key`` as a search that can be repeated on some of them."""
    result = read_result(adata, key)
    scores, pairs = result["adjusted_scores"], result["forbidden"][["source", "target"]].to_numpy()
    cohort = AnnData(obs=scores[[]], obsm={"modules": scores})
    knowledge = Knowledge(forbidden=[*map(tuple, pairs), *map(tuple, pairs[:, ::-1])])
    settings = {name: result["params"].get(name) for name in ("levels", "rng")}
    tl.gfci(cohort, obsm="modules", knowledge=knowledge, key_added=key, **settings)
    extend_result(cohort, key, {"edges": result["edges"]})
    return cohort


def scored_alike(adata: AnnData, key: str, bulk: AnnData) -> AnnData:
    """Other tumours, with the scores of those modules of which they measure a few genes."""
    result = read_result(adata, key)
    find_genes(bulk, result["modules"]["target"], option=key, partial=True)
    ranked = Tumours.read(bulk, None, None).ranked()

    def measured(sets: pd.DataFrame) -> pd.DataFrame:
        sets = sets[sets["target"].isin(ranked.columns)]
        return sets.groupby("source").filter(lambda genes: len(genes) >= _FEWEST_GENES)

    signatures, tree = measured(result["modules"]), result["tree"]
    tree = tree[tree["name"].isin(signatures["source"])]
    if not (tree["role"] == "node").any():
        raise ValueError(f"`validation` measures under {_FEWEST_GENES} genes of each module of {key!r}.")
    panel = Panel(tree, signatures, measured(result["markers"]), result["modules"]["target"], pd.DataFrame())
    gsva, composition = gsva_scores(ranked, signatures), result["params"]["adjust_composition"]
    scores, _ = network_scores(ranked, gsva, panel, np.empty((len(ranked), 0)), composition=composition)
    return AnnData(obs=scores[[]], obsm={"modules": scores})
