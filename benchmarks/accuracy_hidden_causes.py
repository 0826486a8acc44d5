"""The accuracy of FCI, GSP, GFCI, iGFCI and the mixed test."""

import numpy as np
import pandas as pd
from anndata import AnnData
from reporting import run
from sklearn.metrics import roc_auc_score

import sccd

SEEDS = range(100, 105)


def show(title, rows):
    frame = pd.DataFrame(rows)
    print(f"\n{title}\n{frame.groupby('case', sort=False).mean().round(3).to_string()}", flush=True)


def with_hidden_causes(seed, n_rows):
    """Linear data without 4 of 34 variables, and each observed pair's truth from the whole DAG."""
    import networkx as nx

    adata = sccd.datasets.simulate_sem(n_rows, 34, degree=2.5, rng=seed)
    dag = nx.from_pandas_edgelist(adata.uns["true_network"], create_using=nx.DiGraph)
    dag.add_nodes_from(adata.var_names)
    hidden = sorted(dag, key=lambda node: (dag.in_degree(node) > 0, -dag.out_degree(node)))[:4]
    observed = adata.var_names.difference(hidden)
    above = {node: nx.ancestors(dag, node) for node in dag}
    linked = {
        frozenset((a, b))
        for a in observed
        for b in observed
        if a < b and not nx.is_d_separator(dag, a, b, (above[a] | above[b]) - {a, b, *hidden})
    }
    return adata[:, observed].copy(), linked, above


def hidden():
    searches = {
        "pc": ("pc", {"ci": "gauss"}),
        "gsp": ("gsp", {"ci": "gauss"}),
        "fci": ("fci", {"ci": "gauss"}),
        "gfci": ("gfci", {}),
        "gfci, 3 levels": ("gfci", {"levels": 3}),
    }
    rows = []
    for seed in SEEDS:
        adata, linked, above = with_hidden_causes(seed, 2000)
        for case, (name, options) in searches.items():
            getattr(sccd.tl, name)(adata, **options)
            edges = sccd.get.edges(adata, name)[["source", "edge", "target"]].to_numpy()
            found = {frozenset((a, b)) for a, _, b in edges}
            causes = [a in above[b] for a, mark, b in edges if mark == "-->"]
            f1 = 2 * len(found & linked) / (len(found) + len(linked))
            rows.append({"case": case, "f1": f1, "arrows": len(causes), "true_causes": sum(causes)})
    show("30 variables with 4 hidden causes, 2,000 rows", rows)


def mixed():
    rows = []
    for seed in SEEDS:
        adata = sccd.datasets.simulate_mixed(500, 10, 10, degree=0, rng=seed)
        sccd.tl.pc(adata, obs=list(adata.obs), ci="mixed", fdr=None, max_cond=0)
        rows.append({"case": "independent", "rejected": len(sccd.get.edges(adata, "pc")) / 190})
    show("The mixed test at level 0.05", rows)


def context_edge(seed, acts, slope):
    """Z → Y everywhere and X → Y in a context, beside a linear network of 30 variables."""
    others = sccd.datasets.simulate_sem(522, 30, rng=seed).to_df()
    x, z, noise = np.random.default_rng(seed + 1000).normal(size=(3, 522))
    context = acts(pd.Series(z).rank(pct=True).to_numpy())
    return AnnData(others.assign(X=x, Z=z, Y=slope * context * x + 0.6 * z + noise)), "X", "Y", context


def planted_tumours(seed):
    bulk = sccd.datasets.simulate_tumours(2, 522, n_background=0, rng=seed)[1]
    edge = bulk.uns["true_network"].query("context != ''").iloc[0]
    context = bulk.obsm["true_context"][edge["target"]].to_numpy()
    return AnnData(bulk.obsm["true_activity"]), edge["source"], edge["target"], context


def individual():
    cases = {
        "simulate_tumours": planted_tumours,
        "top quarter, slope 1.5": lambda seed: context_edge(seed, lambda rank: rank > 0.75, 1.5),
        "top quarter, slope 1": lambda seed: context_edge(seed, lambda rank: rank > 0.75, 1),
        "top three quarters, slope 1": lambda seed: context_edge(seed, lambda rank: rank > 0.25, 1),
        "top half, slope 1.5": lambda seed: context_edge(seed, lambda rank: rank > 0.5, 1.5),
    }
    rows = []
    for case, simulate in cases.items():
        for seed in SEEDS:
            adata, source, target, context = simulate(seed)
            sccd.tl.igfci(adata)
            edges, variation = (
                table[table[["source", "target"]].isin([source, target]).all(axis=1)]
                for table in (
                    sccd.get.table(adata, "igfci", name) for name in ("sample_edges", "edge_variation")
                )
            )
            frequency = edges.set_index("sample")["frequency"].reindex(adata.obs_names, fill_value=0)
            auc = roc_auc_score(context, frequency)
            rows.append({"case": case, "auc": auc, "flagged": variation["varies"].any()})
    show("A planted context-specific edge, 522 samples", rows)

    rows = []
    for seed in SEEDS:
        tumours = sccd.datasets.simulate_tumours(2, 522, n_background=0, n_context_edges=0, rng=seed)[1]
        linear = sccd.datasets.simulate_sem(522, 40, degree=3, rng=seed)
        curved = sccd.datasets.simulate_sem(522, 40, degree=3, model="nonlinear", rng=seed)
        for case, adata in {"simulate_tumours": tumours, "linear": linear, "nonlinear": curved}.items():
            sccd.tl.igfci(adata, obsm="true_activity" if adata is tumours else None)
            variation = sccd.get.table(adata, "igfci", "edge_variation")
            f1 = sccd.metrics.compare(adata, "igfci", n_permutations=1)["adjacency_f1"]
            differ = (variation["share"] < 1).mean()
            rows.append({"case": case, "f1": f1, "differ": differ, "flagged": variation["varies"].mean()})
    show("One shared model, 522 samples: the shares of edges that differ, and that are flagged", rows)


if __name__ == "__main__":
    run(hidden, mixed, individual)
