"""What perturbed cells add, on simulated screens and on the screen of Papalexi et al. (2021)."""

import networkx as nx
import numpy as np
import pandas as pd
from anndata import AnnData
from reporting import run

import sccd


def simulated_screen(seed, n_controls, n_targets, n_each):
    """A linear network of 20 genes, of which each target is cut from its parents and lowered by 2."""
    truth = sccd.datasets.simulate_sem(10, 20, degree=2.5, rng=seed)
    dag = nx.from_pandas_edgelist(truth.uns["true_network"], edge_attr="weight", create_using=nx.DiGraph)
    dag.add_nodes_from(truth.var_names)
    rng = np.random.default_rng(seed + 1000)
    targets = rng.choice(truth.var_names, n_targets, replace=False)
    target = np.repeat(["none", *targets], [n_controls] + [n_each] * n_targets)
    values = {}
    for gene in nx.topological_sort(dag):
        caused = sum(weight * values[cause] for cause, _, weight in dag.in_edges(gene, "weight"))
        values[gene] = rng.normal(size=len(target)) + np.where(target == gene, -2, caused)
    adata = AnnData(pd.DataFrame(values).rename(index=str), uns=truth.uns)
    adata.obs["target"] = target
    return adata


def simulated():
    rows = []
    for design in ((1000, 4, 1000), (200, 20, 100)):
        for seed in range(100, 105):
            adata = simulated_screen(seed, *design)
            uses = {
                "pooled": {},
                "controls alone": {"mask_obs": (adata.obs["target"] == "none").to_numpy()},
                "interventions": {"interventions": "target", "control": "none"},
            }
            for use, options in uses.items():
                sccd.tl.pc(adata, ci="gauss", **options)
                scores = sccd.metrics.compare(adata, "pc", n_permutations=1)
                chosen = scores[["adjacency_precision", "adjacency_recall", "arrowhead_f1", "shd"]]
                rows.append({"design": "{} controls, {} × {}".format(*design), "use": use, **chosen})
    print(pd.DataFrame(rows).groupby(["design", "use"], sort=False).mean().round(2).to_string())


def papalexi():
    adata = sccd.datasets.papalexi()
    targets = adata.var_names.intersection(adata.obs["target"].unique())
    totals = pd.Series(np.ravel(adata.X.sum(axis=0)), adata.var_names)
    genes = [*targets, *totals.drop(targets).nlargest(21).index]
    options = {"genes": genes, "covariates": "bio_rep", "interventions": "target", "control": "non-targeting"}
    for method in ("pc", "fci", "gsp", "ges", "xges", "boss"):
        getattr(sccd.tl, method)(adata, **options)
        edges = sccd.get.edges(adata, method)
        arrows = nx.from_pandas_edgelist(edges[edges["edge"] == "-->"], create_using=nx.DiGraph)
        arrows.add_nodes_from(genes)
        print(f"{method}: {len(edges)} edges")
        for gene in ("JAK2", "IFNGR2"):
            for start, end in ((gene, "STAT1"), ("STAT1", gene)):
                if nx.has_path(arrows, start, end):
                    print("   ", " → ".join(nx.shortest_path(arrows, start, end)), flush=True)


if __name__ == "__main__":
    run(simulated, papalexi)
