"""The default `tl.pc` on counts: simulated, drawn from other simulators, and real. Needs the data sets."""

import numpy as np
import pandas as pd
import scanpy as sc
from anndata import AnnData
from edge_strings import pairs
from reporting import f1, header, log_normalized, row, run

import sccd

GAUSSIAN = {"ci": "gauss", "counts": None, "fdr": None}
FIRST_SEED = 1000


def found(adata, **options):
    sccd.tl.pc(adata, **options)
    return pairs(sccd.get.edges(adata, "pc"))


def most_correlated(frame, count):
    sizes = frame.corr().abs().rename_axis(index="source", columns="target")
    table = sizes.where(np.triu(np.ones(sizes.shape, bool), 1)).stack().rename("strength").reset_index()
    return table.nlargest(count, "strength").assign(edge="---")


def independent_genes(n_cells, seed, case):
    """Yield the data, with the options that the case calls for."""
    effects = {"plain": {}, "amplified reads": {"amplification": 30}}.get(case, {"donor_effect": 0.7})
    adata = sccd.datasets.simulate_counts(n_cells, 50, degree=0, rng=seed, **effects)
    adata.layers["counts"] = adata.X.copy()
    log_normalized(adata)
    if case == "ComBat":
        sc.pp.combat(adata, "donor")
    if case == "`regress_out`":
        sc.pp.regress_out(adata, "donor")
    return adata, {"covariates": "donor"} if case == "donors as `covariates`" else {}


def nulls():
    cases = ["plain", "amplified reads", "donors as `covariates`", "ComBat", "`regress_out`"]
    header("Cells (runs)", *cases, "Gaussian PC, plain")
    for n_cells, runs in ((600, 20), (3000, 10), (20_000, 3)):
        seeds, cells = range(FIRST_SEED, FIRST_SEED + runs), []
        for case in cases:
            samples = (independent_genes(n_cells, seed, case) for seed in seeds)
            counts = [[len(found(a, ci=ci, **more)) for ci in ("auto", "dcc_gamma")] for a, more in samples]
            cells.append("{:.1f} / {:.1f}".format(*np.mean(counts, axis=0)))
        plain = [len(found(independent_genes(n_cells, seed, "plain")[0], **GAUSSIAN)) for seed in seeds]
        row(f"{n_cells:,} ({runs})", *cells, f"{np.mean(plain):.0f}")


def planted():
    variants = {
        "600 cells": {"n_cells": 600},
        "3,000 cells": {},
        "10,000 cells": {"n_cells": 10_000},
        "30,000 cells": {"n_cells": 30_000, "n_background": 500},
        "50 genes of degree 3": {"n_genes": 50, "degree": 3},
        "scale-free": {"graph": "scale_free"},
        "linear": {"nonlinear": 0},
        "mean counts 0.2 to 3": {"mean_counts": (0.2, 3)},
        "gamma noise 0.15": {"gamma_noise": 0.15},
    }
    header("Data", "F1", "Arrows given", "Arrows right", "`dcc_gamma`", "Gaussian PC", "Correlation")
    for name, settings in variants.items():
        results = []
        for run_number in range(20):
            adata = log_normalized(sccd.datasets.simulate_counts(rng=FIRST_SEED + run_number, **settings))
            true, ours = pairs(adata.uns["true_network"]), found(adata)
            scores = sccd.metrics.compare(adata, "pc", n_permutations=0)
            genes = adata[:, adata.uns["pc"]["nodes"]["name"]].to_df()
            kernel = (
                f1(found(adata, ci="dcc_gamma"), true) if name in ("600 cells", "3,000 cells") else np.nan
            )
            plain = found(adata, **GAUSSIAN), pairs(most_correlated(genes, len(ours)))
            own = scores[["adjacency_f1", "oriented", "orientation_accuracy"]]
            results.append([*own, kernel, *(f1(edges, true) for edges in plain)])
        row(name, *np.nanmean(results, axis=0))


def other_simulators():
    header("Counts drawn from", "F1", "Gaussian PC", "Correlation")
    for name, source, scale in (
        ("GSD", sccd.datasets.beeline_gsd(), 4),
        ("SERGIO", sccd.datasets.sergio(), 1),
    ):
        true, results = pairs(source.uns["true_network"]), []
        for seed in range(FIRST_SEED, FIRST_SEED + 10):
            rng = np.random.default_rng(seed)
            depth = rng.lognormal(0, 0.5, (source.n_obs, 1))
            rates = np.hstack([scale * source.to_df(), np.tile(rng.lognormal(0, 1, 1000), (source.n_obs, 1))])
            names = [*source.var_names, *(f"other{number}" for number in range(1000))]
            adata = AnnData(rng.poisson(rates * depth).astype("f4"), var=pd.DataFrame(index=names))
            genes = log_normalized(adata)[:, source.var_names].to_df()
            ours, theirs = (found(adata, genes=genes.columns, **options) for options in ({}, GAUSSIAN))
            results.append(
                [f1(edges, true) for edges in (ours, theirs, pairs(most_correlated(genes, len(ours))))]
            )
        row(name, *np.nanmean(results, axis=0))


def halves():
    adata = log_normalized(sccd.datasets.kang())
    sccd.pp.gene_stats(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=2000)
    common = adata.var[adata.var["sccd_fraction"] > 0.25]
    by_variance = adata.var["sccd_variance"].sort_values(ascending=False).index
    by_dispersion = common["dispersions_norm"].sort_values(ascending=False).index
    sets = {
        f"By variance, {first + 1} to {first + 40}": by_variance[first : first + 40]
        for first in range(0, 200, 40)
    }
    sets |= {
        f"By dispersion, {first + 1} to {first + 40}": by_dispersion[first : first + 40]
        for first in (0, 40, 80)
    }
    sets["At random among the first 200 by variance"] = np.random.default_rng(0).choice(
        by_variance[:200], 40, False
    )
    header("40 genes", "Agreement (F1)", "Edges", "Gaussian PC", "Edges")
    for name, genes in sets.items():
        results = []
        for seed in range(FIRST_SEED, FIRST_SEED + 5):
            first = np.random.default_rng(seed).permutation(adata.n_obs) % 2 == 0
            for options in ({}, GAUSSIAN):
                a, b = (found(adata, genes=genes, mask_obs=half, **options) for half in (first, ~first))
                results += [f1(a, b), (len(a) + len(b)) / 2]
        ours, n_ours, theirs, n_theirs = np.reshape(results, (-1, 4)).mean(axis=0)
        row(name, ours, round(n_ours), theirs, round(n_theirs))


def known_networks():
    from causallearn.search.ConstraintBased.PC import pc as causal_learn_pc

    dendritic = sccd.datasets.beeline_mdc()
    regulators = dendritic.uns["true_network"]["source"].unique()
    targets = dendritic.to_df()[dendritic.uns["true_network"]["target"].unique()].drop(
        columns=regulators, errors="ignore"
    )
    jobs = {
        "Sachs, 853 cells": (sccd.datasets.sachs(), None),
        "mDC, 50 genes": (dendritic, [*regulators, *targets.var().nlargest(50 - len(regulators)).index]),
    }
    scores = ["n_edges", "adjacency_precision", "adjacency_recall", "shd", "sid"]
    header("Data", "Method", "Edges", "Precision", "Recall", "SHD", "SID")
    for name, (adata, genes) in jobs.items():
        frame = adata.to_df() if genes is None else adata.to_df()[genes]
        n_edges = len(found(adata, genes=frame.columns))
        marks = causal_learn_pc(frame.to_numpy(float), 0.05, max_k=3, show_progress=False).G.graph
        a, b = np.nonzero(((marks == -1) & (marks.T == 1)) | np.triu((marks != 0) & (marks == marks.T)))
        peer = {
            "source": frame.columns[a],
            "target": frame.columns[b],
            "edge": np.where(marks[a, b] == marks[b, a], "---", "-->"),
        }
        networks = {
            "sccd": sccd.get.edges(adata, "pc"),
            "causal-learn's PC": pd.DataFrame(peer),
            "correlation": most_correlated(frame, n_edges),
        }
        for method, edges in networks.items():
            result = sccd.metrics.compare(
                edges, adata.uns["true_network"], nodes=frame.columns, n_permutations=0
            )
            row(name, method, *(f"{value:.2g}" if value < 1 else f"{value:.0f}" for value in result[scores]))


if __name__ == "__main__":
    run(nulls, planted, other_simulators, halves, known_networks)
