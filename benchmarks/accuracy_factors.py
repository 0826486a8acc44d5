"""Latent factors, mixed graphs, prediction and cut points. Needs SCCD_DATA_DIR."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from factor_checks import precision_and_recall, recovery, tetrad_simulation
from reporting import run

import sccd

DATA = Path(os.environ["SCCD_DATA_DIR"])
CLINICAL = ["disease", "icu", "sex", "age", "charlson"]


def papers_factors(block):
    """The paper's own factors, with genes drawn as it describes."""
    factors = tetrad_simulation(DATA, 1000 * block).X
    loadings = sccd.datasets.simulate_factors(1, rng=block).varm["true_loadings"].to_numpy()
    noise = np.random.default_rng(block).normal(size=(1000, 2500))
    return AnnData(factors @ loadings.T + noise, obsm={"true_factors": factors})


def factor_recovery():
    sources = {
        "the paper's factors": papers_factors,
        "conditional Gaussian": lambda seed: sccd.datasets.simulate_factors(degree=3, rng=seed),
        "Lee-Hastie": lambda seed: sccd.datasets.simulate_factors(model="lee_hastie", degree=3, rng=seed),
    }
    for name, make in sources.items():
        for seed in range(3):
            adata = make(seed)
            sccd.tl.ebmf(adata)
            least_gain = np.diff(adata.uns["ebmf"]["elbo"]).min()
            found = adata.obsm["X_ebmf"].shape[1]
            print(
                f"{name}: {found} factors, recovery {recovery(adata):.4f}, least ELBO gain {least_gain:.2g}"
            )


def graph_recovery():
    sources = {f"mixed_cg, block {block}": tetrad_simulation(DATA, 1000 * block) for block in range(2)}
    sources["mixed_cg, 10,000 rows"] = tetrad_simulation(DATA, n_rows=10_000)
    sources["Lee-Hastie"] = sccd.datasets.simulate_mixed(rng=1)
    for name, adata in sources.items():
        obs, truth = list(adata.obs), adata.uns["true_network"]
        sccd.tl.mgm(adata, obs=obs)
        sccd.tl.pc(adata, obs=obs, initial="mgm", collider_rule="max_p")
        sccd.tl.stars(adata, "pc")
        sccd.tl.pc(adata, obs=obs, ci="mixed", alpha=0.999, max_cond=0, fdr=None, key_added="marginal")
        edges = {key: sccd.get.edges(adata, key) for key in ("mgm", "stars", "marginal")}
        edges["marginal"] = edges["marginal"].nsmallest(len(edges["stars"]), "pval")
        scores = [
            "{} {:.2f} / {:.2f}".format(key, *precision_and_recall(found, truth))
            for key, found in edges.items()
        ]
        print(f"{name}: precision / recall of", ", ".join(scores))


def covid():
    adata, gene_sets = sccd.datasets.covid(), sccd.datasets.gene_sets("hallmark")
    for search in ("pc", "fci"):
        sccd.tl.factor_network(adata, obs=CLINICAL, search=search)
        for target in ("disease", "icu"):
            blanket = sccd.get.markov_blanket(adata, "factor_network", target)
            sccd.tl.predict(adata, target=target)
            scores = sccd.get.table(adata, "predict", "performance")["score"]
            print(
                f"COVID-19, {search}, {target}: {blanket}, AUC {scores[0]:.2f}, elastic net {scores[1]:.2f}"
            )
            if factors := [node for node in blanket if node not in CLINICAL]:
                sccd.tl.enrich(adata, gene_sets=gene_sets, modules=factors)
                table = (
                    sccd.get.table(adata, "enrich")
                    .query("padj < 0.05")
                    .groupby("module", observed=True)
                    .head(2)
                )
                print(table[["module", "gene_set", "score", "padj"]].to_string(index=False, header=False))
    print(adata.obsm["X_ebmf"].shape[1], "factors")
    rng, shuffled = np.random.default_rng(0), []
    for _ in range(10):
        adata.obs["shuffled"] = rng.permutation(adata.obs["icu"])
        sccd.tl.factor_network(adata, obs="shuffled", alpha=0.05)
        sccd.tl.predict(adata, target="shuffled")
        shuffled.append(sccd.get.table(adata, "predict", "performance").set_index("model")["score"])
    print("AUC of shuffled labels", pd.DataFrame(shuffled).agg(["mean", "min", "max"]).round(2), sep="\n")


def false_cuts():
    for cohort in ("paad_clinical", "coadread", "brca"):
        adata = sccd.datasets.tcga(cohort)
        adata.obsm["noise"] = np.random.default_rng(0).normal(size=(adata.n_obs, 1000))
        sccd.tl.survival(adata, time="months", event="died", obsm="noise")
        share = np.mean(sccd.get.table(adata, "survival", "logrank")["pval"] < 0.05)
        print(f"{cohort}, {adata.n_obs} patients: {share:.1%} of 1,000 random scores cut significantly")


if __name__ == "__main__":
    run(factor_recovery, graph_recovery, covid, false_cuts)
