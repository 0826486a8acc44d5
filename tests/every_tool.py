"""One data set that suits every tool, and a call of each tool and plot on it."""

import numpy as np

import sccd
from sccd import pl, pp, tl

SURVIVAL = {"time": "months", "event": "died"}


def cells(n_cells=240, n_genes=8, seed=0):
    """Dense counts in four modules, with velocity layers, clinical columns and scores."""
    adata, _ = sccd.datasets.simulate_tumours(n_cells, 2, n_modules=4, n_background=40, rng=seed)
    rng = np.random.default_rng(seed)
    network = sccd.datasets.simulate_counts(n_cells, n_genes, n_background=0, mean_counts=(4, 12), rng=seed)
    adata.X = np.hstack([network.X, adata.X[:, n_genes:].toarray()])
    adata.uns.clear()
    adata.var["sccd_feature"] = np.arange(adata.n_vars) < n_genes
    adata.layers["spliced"] = adata.X.copy()
    adata.layers["unspliced"] = rng.poisson(np.roll(adata.X, 1, axis=1) + 0.5).astype(np.float32)
    adata.obs["group"] = np.where(np.arange(n_cells) % 2, "a", "b")
    adata.obs["age"] = np.log1p(adata.X[:, 0]) + rng.normal(size=n_cells)
    adata.obs["months"], adata.obs["died"] = rng.exponential(30, n_cells), rng.random(n_cells) < 0.7
    adata.obsm["scores"] = rng.normal(size=(n_cells, 4)).cumsum(axis=1)
    return adata


def gene_sets(adata):
    return {f"set{number}": list(adata.var_names[number::8][:20]) for number in range(3)}


def cohort(adata):
    bulk = sccd.datasets.simulate_tumours(2, 60, n_modules=4, n_background=40)[1]
    bulk = bulk[:, : adata.n_vars].copy()
    bulk.var_names = adata.var_names[: bulk.n_vars]
    return bulk


def chosen(adata):
    return adata.var_names[adata.var["sccd_feature"]]


SEARCHES = ("pc", "fci", "gsp", "gfci", "ges", "xges", "boss", "dagma", "mgm")
# Each tool's call, after those of the tools that it needs.
TOOLS = {
    **{name: ((), getattr(tl, name)) for name in SEARCHES},
    "igfci": ((), lambda a: tl.igfci(a, n_bootstraps=2)),
    "citl": ((), lambda a: tl.citl(a, genes="sccd_feature")),
    "gene_stats": ((), lambda a: pp.gene_stats(a, groupby="group", case="a")),
    "filter_candidates": ((), lambda a: pp.filter_candidates(a, min_fraction=0.05)),
    "select_features": (
        (),
        lambda a: tl.select_features(a, targets="age", n_genes=6, key_added="select_features"),
    ),
    "bootstrap": (("pc",), lambda a: tl.bootstrap(a, "pc", n_resamples=3, n_cells=[10], ensemble="majority")),
    "stars": (("pc",), lambda a: tl.stars(a, "pc", grid=[0.01, 0.1], n_resamples=3, instability=0.5)),
    "spike_in": (("pc",), lambda a: tl.spike_in(a, "pc")),
    "compare_groups": (("pc",), lambda a: tl.compare_groups(a, "pc", groupby="group")),
    "consensus": (("pc", "ges"), lambda a: tl.consensus(a, ["pc", "ges"])),
    "nhdp": ((), lambda a: tl.nhdp(a, branching=(3, 2), max_steps=10)),
    "ebmf": ((), lambda a: tl.ebmf(a, max_factors=4)),
    "gsva": ((), lambda a: tl.gsva(a, gene_sets(a))),
    "enrich": (("ebmf",), lambda a: tl.enrich(a, gene_sets=gene_sets(a), n_permutations=200)),
    "consensus_cluster": ((), lambda a: tl.consensus_cluster(a, obsm="scores", n_resamples=10, n_cells=60)),
    "survival": (
        (),
        lambda a: tl.survival(a, **SURVIVAL, groupby="group", obsm="scores", genes=a.var_names[:1]),
    ),
    "factor_network": (("ebmf",), lambda a: tl.factor_network(a, obs=["age", "group"], alpha=0.05)),
    "predict": (("factor_network",), lambda a: tl.predict(a, target="age", n_folds=2)),
    "gem_icn": (
        (),
        lambda a: tl.gem_icn(
            a, cohort(a), **SURVIVAL, groupby="compartment", modules=gene_sets(a), n_bootstraps=2
        ),
    ),
}
PLOTS = {
    "network": ("pc", lambda a: pl.network(a, "pc", show=False)),
    "network_layout": ("pc", lambda a: pl.network_layout(a, "pc")),
    "interactive": ("pc", lambda a: pl.interactive(a, "pc")),
    "edge": ("pc", lambda a: pl.edge(a, "pc", *chosen(a)[:2], show=False)),
    "features": ("select_features", lambda a: pl.features(a, "select_features", show=False)),
    "stability": ("bootstrap", lambda a: pl.stability(a, "pc", show=False)),
    "saturation": ("bootstrap", lambda a: pl.saturation(a, "pc", show=False)),
    "similarity": ("consensus", lambda a: pl.similarity(a, show=False)),
    "compare_groups": ("compare_groups", lambda a: pl.compare_groups(a, show=False)),
    "lagged_pair": ("citl", lambda a: pl.lagged_pair(a, "citl", *chosen(a)[:2], time="age", show=False)),
    "loadings": ("ebmf", lambda a: pl.loadings(a, show=False)),
    "scores": ("ebmf", lambda a: pl.scores(a, groupby="group", show=False)),
    "enrichment": ("enrich", lambda a: pl.enrichment(a, fdr=1, show=False)),
    "roc": ("factor_network", lambda a: (tl.predict(a, target="group", n_folds=2), pl.roc(a, show=False))[1]),
    "kaplan_meier": ("survival", lambda a: pl.kaplan_meier(a, "survival", "group", show=False)),
    "hazard_ratios": ("survival", lambda a: pl.hazard_ratios(a, show=False)),
    "consensus_matrix": (
        "consensus_cluster",
        lambda a: pl.consensus_matrix(a, "consensus_cluster", show=False),
    ),
    "module_tree": ("nhdp", lambda a: pl.module_tree(a, "nhdp", show=False)),
    "module_heatmap": ("gem_icn", lambda a: pl.module_heatmap(a, show=False)),
    "communication": ("gem_icn", lambda a: pl.communication(a, show=False)),
}


def prepare(adata, name):
    for needed in TOOLS[name][0]:
        if needed not in adata.uns:
            run(adata, needed)


def run(adata, name):
    prepare(adata, name)
    TOOLS[name][1](adata)
