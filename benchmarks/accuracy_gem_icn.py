"""The whole of `tl.gem_icn` on simulated tumours, and on colorectal cancer."""

import numpy as np
from planted_tumours import adjacency_f1, context_frequency, linked_share, matched_modules
from reporting import header, row, run
from sklearn.metrics import roc_auc_score

import sccd

SEEDS = range(1000, 1008)


def fitted(seed, **settings):
    adata, bulk = sccd.datasets.simulate_tumours(rng=seed, **settings)
    sccd.tl.gem_icn(adata, bulk, groupby="compartment")
    return adata, bulk


def simulated():
    results = []
    for seed in SEEDS:
        adata, bulk = fitted(seed)
        shared, _ = fitted(seed, n_cells=1500, n_context_edges=0)
        silent, _ = fitted(seed, n_cells=1500, degree=0, n_context_edges=0, overlap=0.4, purity_sd=1)
        results.append(
            {
                "Planted modules recovered": len(matched_modules(adata, "gem_icn")) / 24,
                "Adjacency F1 of the cohort's network": adjacency_f1(adata),
                "AUC for the tumours of a context-specific edge": roc_auc_score(
                    bulk.obsm["true_context"].iloc[:, 0], context_frequency(adata, bulk)
                ),
                "Edges flagged under one shared model": shared.uns["gem_icn"]["edge_variation"][
                    "varies"
                ].mean(),
                "Pairs linked without communication": linked_share(silent),
            }
        )
    header("Figure", "Mean", "Least", "Greatest")
    for name in results[0]:
        values = [result[name] for result in results]
        row(name, *(f"{summary(values):.3f}" for summary in (np.mean, np.min, np.max)))


if __name__ == "__main__":
    run(simulated)
