"""CITL's accuracy on simulated and real data."""

import numpy as np
import pandas as pd
import scanpy as sc
from anndata import AnnData
from reporting import f1, header, row, run
from velocity_steps import run_scvelo, score

import sccd

SEEDS = range(100, 110)
PAPER = {
    "single trace": {},
    "multi-trace": {"n_traces": 3},
    "30% latent": {"latent": 0.3},
    "200 genes": {"n_genes": 200},
    "asynchronous": {"asynchronous": 1, "desynchronization": 0.9},
    "multi-trace, 30% latent": {"n_traces": 3, "latent": 0.3},
    "the authors' script": {"variant": "script"},
    "instant": {"instant": True},
}


def pc_approach(adata, later):
    """PC-stable with its own orientations, on the levels and optionally on a second matrix."""
    frame = adata.to_df() if later is None else adata.to_df().join(later.add_suffix(" later"))
    joint = AnnData(frame)
    options = {"ci": "gauss", "counts": None, "fdr": None, "alpha": 0.05, "max_cond": 3}
    sccd.tl.pc(joint, genes=joint.var_names, **options)
    edges = sccd.get.edges(joint, "pc")
    if later is not None:
        edges = edges[edges["source"].str.endswith(" later") != edges["target"].str.endswith(" later")]
    edges = edges.assign(**{end: edges[end].str.removesuffix(" later") for end in ("source", "target")})
    return sccd.metrics.compare(edges, adata.uns["true_network"], nodes=adata.var_names, n_permutations=0)


def paper():
    header(
        "Directed F",
        "regression",
        "pc",
        "pc as published",
        "Approach 0",
        "Approach 1",
        "Approach 2",
        "Approach 3",
    )
    for name, setup in PAPER.items():
        results = []
        for seed in SEEDS:
            adata = sccd.datasets.simulate_lagged(**setup, rng=seed)
            scores = [score(adata)]
            if seed in SEEDS[:3]:
                levels, change = adata.to_df(), adata.to_df("velocity")
                best_threshold = 0.75 if "n_traces" in setup else 0.2
                scores += [score(adata, method="pc"), score(adata, method="pc", fdr=None, n_factors=0)]
                scores += [
                    score(adata, method="correlation", threshold=best_threshold, fdr=None, n_factors=0)
                ]
                scores += [pc_approach(adata, later) for later in (None, levels + change, change)]
            results.append([entry["arrowhead_f1"] for entry in scores])
        row(name, *pd.DataFrame(results).mean())


def splicing():
    header(
        "After scVelo",
        "null edges",
        "null edges, smoothed only",
        "recall",
        "precision",
        "recall, smoothed only",
    )
    for n_background in (450, 0):
        for time_effect in (0, 0.7):
            results = []
            for seed in SEEDS[:3]:
                null, planted = (
                    run_scvelo(
                        sccd.datasets.simulate_splicing(
                            n_background=n_background, degree=degree, time_effect=time_effect, rng=seed
                        )
                    )
                    for degree in (0, 2)
                )
                smoothed = {"genes": "in_network", "layer": "Ms", "velocity_layer": "velocity"}
                found = score(planted, genes="in_network")
                results.append(
                    [
                        score(null, genes="in_network")["n_edges"],
                        score(null, **smoothed)["n_edges"],
                        found["arrowhead_recall"],
                        found["arrowhead_precision"],
                        score(planted, **smoothed)["arrowhead_recall"],
                    ]
                )
            row(
                f"50 of {50 + n_background} genes, {'shared' if time_effect else 'no'} time",
                *np.mean(results, axis=0),
            )


def correlated_pairs(adata, genes, regulators, count):
    """The pairs of a regulator and another gene whose log levels are most correlated."""
    adata = adata.copy()
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    levels = adata.to_df()[genes]
    levels = levels.loc[:, levels.std() > 0]
    strength = pd.DataFrame(
        abs(np.corrcoef(levels.T)), levels.columns.rename("source"), levels.columns.rename("target")
    )
    pairs = strength[strength.index.isin(regulators)].stack().rename("strength").reset_index()
    return pairs[pairs["source"] != pairs["target"]].nlargest(count, "strength")


def report_real(name, adata, regulators, references, **options):
    options["knowledge"] = sccd.Knowledge(regulators=regulators)
    sccd.tl.citl(adata, **options)
    genes = list(adata.uns["citl"]["nodes"]["name"])
    first = np.random.default_rng(0).permutation(adata.n_obs) % 2 == 0
    for key, half in (("first", first), ("second", ~first)):
        sccd.tl.citl(adata, genes=genes, mask_obs=half, key_added=key, **options)
    networks = {"CITL": [sccd.get.edges(adata, key) for key in ("citl", "first", "second")]}
    networks["correlation"] = [
        correlated_pairs(part, genes, regulators, len(edges))
        for part, edges in zip((adata, adata[first], adata[~first]), networks["CITL"], strict=True)
    ]
    for method, (whole, *halves) in networks.items():
        a, b = (set(zip(half["source"], half["target"], strict=True)) for half in halves)
        for label, reference in references.items():
            result = sccd.metrics.compare(whole, reference, nodes=genes)
            figures = result[["enrichment", "enrichment_pval"]]
            row(
                name,
                method,
                label,
                len(whole),
                int(result["n_direct"]),
                *figures,
                f1(a, b),
            )


def real():
    header("Data", "Method", "Reference", "edges", "known", "enrichment", "p", "agreement of halves (F1)")
    references = {"TRRUST": sccd.datasets.trrust("mouse"), "DoRothEA": sccd.datasets.dorothea("mouse")}
    pancreas, factors = sccd.datasets.pancreas(), sccd.datasets.transcription_factors("mouse")
    report_real("pancreas", pancreas, list(pancreas.var_names), references)
    report_real("pancreas, TFs only", pancreas, factors, references)
    report_real("pancreas, TFs only, `n_factors=10`", pancreas, factors, references, n_factors=10)
    sergio = sccd.datasets.sergio()
    report_real("SERGIO", sergio, list(sergio.var_names), {"true network": sergio.uns["true_network"]})


if __name__ == "__main__":
    run(paper, splicing, real)
