"""How far edge frequencies and group differences can be trusted."""

import numpy as np
from edge_strings import pairs
from reporting import run
from two_groups import PLANTED, differing_pairs, two_groups

import sccd

N_NETWORKS = 10
N_RUNS = 40
# The simulator's options, and the column of samples.
WITHOUT_DIFFERENCE = {
    "cells assigned at random": ({}, None),
    "three times the depth, four times the mean of some genes": ({"depth_ratio": 3, "fold": 4}, None),
    "12 donors of varying strengths, by donor": ({"donor_sd": 0.3}, "donor"),
    "the same, without `sample_key`": ({"donor_sd": 0.3}, None),
}
WITH_DIFFERENCE = {
    "a planted edge": ({}, None),
    "a planted edge, 12 varying donors": ({"donor_sd": 0.3}, "donor"),
    "a planted U-shaped edge": ({"curve": np.abs}, None),
    "a planted edge in a loop": ({"in_loop": True}, None),
    "a planted edge in a loop, 12 varying donors": ({"in_loop": True, "donor_sd": 0.3}, "donor"),
}


def frequencies():
    n_frequent = n_right = n_true = 0
    for seed in range(N_NETWORKS):
        adata = sccd.datasets.simulate_counts(3000, 30, rng=1000 + seed)
        sccd.tl.pc(adata)
        sccd.tl.bootstrap(adata, "pc")
        frequent = pairs(sccd.get.edges(adata, "pc").query("frequency >= 0.8"))
        true = pairs(adata.uns["true_network"])
        n_frequent, n_right, n_true = (
            n_frequent + len(frequent),
            n_right + len(frequent & true),
            n_true + len(true),
        )
    print(f"frequency ≥ 0.8: {n_right / n_frequent:.0%} true, {n_right / n_true:.0%} of all true edges")


def differences(options, sample_key, planted):
    for seed in range(N_RUNS):
        adata = two_groups(1000 + seed, planted=planted, **options)
        sccd.tl.pc(adata, size_factors="depth")
        sccd.tl.compare_groups(adata, "pc", groupby="group", sample_key=sample_key)
        yield differing_pairs(sccd.get.table(adata, "compare_groups", "differences"))


def groups():
    for name, case in WITHOUT_DIFFERENCE.items():
        print(f"{name}: a difference in {sum(map(bool, differences(*case, 0)))} of {N_RUNS} runs", flush=True)
    for name, case in WITH_DIFFERENCE.items():
        runs = list(differences(*case, 0.8))
        others = np.mean([len(pairs - {PLANTED}) for pairs in runs])
        print(f"{name}: found in {sum(PLANTED in pairs for pairs in runs)} of {N_RUNS}, {others:.2f} others")


def kang():
    adata = sccd.datasets.kang()
    adata = adata[adata.obs["cell_type"] == "CD14 Mono"].copy()
    sccd.tl.select_features(adata, targets=["ISG15"], n_genes=30)
    sccd.tl.pc(adata)
    sccd.tl.compare_groups(adata, "pc", groupby="condition")
    table = sccd.get.table(adata, "compare_groups", "differences")
    print(f"Kang: {table['differs'].sum()} of {len(table)} edges differ:", sorted(differing_pairs(table)))
    sccd.tl.spike_in(adata, "pc")
    print(sccd.get.table(adata, "spike_in", "summary").to_string(index=False))


if __name__ == "__main__":
    run(frequencies, groups, kang)
