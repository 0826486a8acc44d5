import anndata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from planted_tumours import adjacency_f1, context_frequency, linked_share, matched_modules, pairs_of
from scipy import stats
from sklearn.metrics import roc_auc_score

import sccd

SMALL = {"n_cells": 400, "n_modules": 12, "n_background": 200}
SILENT = SMALL | {"degree": 0, "n_context_edges": 0, "purity_sd": 1, "overlap": 0.4}


def quick(adata, bulk, **options):
    """The pipeline on the planted signatures, without networks of single tumours."""
    defaults = {"groupby": "compartment", "modules": adata.uns["true_modules"].drop(columns="group")}
    sccd.tl.gem_icn(adata, bulk, **defaults | {"individual": False, "n_bootstraps": 5} | options)
    return adata.uns["gem_icn"]


@pytest.fixture(scope="module")
def fitted():
    adata, bulk = sccd.datasets.simulate_tumours(**SMALL)
    adata.obs["compartment"] = adata.obs["compartment"].cat.rename_categories({"immune": "T/NK $x^$"})
    members = bulk.uns["true_modules"].groupby("source")["target"].last()
    edge = bulk.uns["true_network"].query("context == ''").iloc[0]
    ends = members[edge["source"]], members[edge["target"]]
    pairs = pd.DataFrame({"ligand": [ends[0], "absent"], "receptor": [f"{ends[1]}_subunit", ends[1]]})
    options = {"time": "months", "event": "died", "n_bootstraps": 10, "ligand_receptor": pairs}
    sccd.tl.gem_icn(adata, bulk, groupby="compartment", **options)
    return adata, bulk, ends


@pytest.fixture
def pair():
    return sccd.datasets.simulate_tumours(200, 80, n_modules=8, n_background=60)


def test_modules_and_the_cohort_network_are_recovered(fitted):
    adata, *_ = fitted
    assert len(matched_modules(adata, "gem_icn")) == 12
    assert adjacency_f1(adata) >= 0.8
    signatures = sccd.get.modules(adata, "gem_icn")
    assert signatures["target"].is_unique
    shared = adata.uns["true_modules"]["target"].loc[lambda genes: genes.duplicated()]
    assert signatures["target"].isin(shared).mean() < 0.05  # a fifth of each planted module is shared


def test_the_context_edge_is_found_in_its_tumours(fitted):
    adata, bulk, _ = fitted
    assert roc_auc_score(bulk.obsm["true_context"].iloc[:, 0], context_frequency(adata, bulk)) > 0.85
    assert len(sccd.get.edges(adata, "gem_icn", sample=bulk.obs_names[0])) > 3


def test_the_prognostic_module_has_the_strongest_hazard(fitted):
    adata, *_ = fitted
    best = sccd.get.table(adata, "gem_icn", "cox").query("family == 'module'").nsmallest(1, "pval").iloc[0]
    assert matched_modules(adata, "gem_icn")[best["variable"]] == "epithelial_m00"
    assert best["hazard_ratio"] > 1


def test_the_reports_agree_with_the_network_and_the_scores(fitted):
    adata, bulk, ends = fitted
    result = adata.uns["gem_icn"]
    counts = result["communication"]
    assert counts["n_directed"].sum() + counts.query("source <= target")["n_undirected"].sum() == len(
        result["edges"]
    )
    first = result["correlations"].iloc[0]
    assert first["correlation"] == pytest.approx(
        bulk.obsm["gsva"][first["source"]].corr(bulk.obsm["gsva"][first["target"]])
    )
    linked = result["predictability"]["name"].isin(result["edges"][["source", "target"]].stack())
    assert result["predictability"]["adjusted_r2"][linked].median() > 0.2
    ages = [part for _, part in bulk.obs["age"].groupby(bulk.obs["icn_cluster"], observed=True)]
    assert result["associations"].set_index("variable")["pval"]["age"] == pytest.approx(
        stats.kruskal(*ages).pvalue
    )
    assert set(result["edges"]["ligand_receptor"]) == {"", f"{ends[0]} → {ends[1]}_subunit"}


@pytest.mark.filterwarnings("ignore:.*zarr")
@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_the_result_survives_a_file(fitted, tmp_path, kind):
    adata, *_ = fitted
    getattr(adata, f"write_{kind}")(tmp_path / "result")
    again = getattr(anndata, f"read_{kind}")(tmp_path / "result")
    for name, table in adata.uns["gem_icn"].items():
        if isinstance(table, pd.DataFrame):
            assert again.uns["gem_icn"][name].astype(str).equals(table.astype(str)), name
    assert "T/NK $x^$" in set(again.uns["gem_icn"]["nodes"]["group"])


def test_the_plots_show_the_stored_result(fitted):
    adata, bulk, _ = fitted
    result = adata.uns["gem_icn"]
    tree, modules, consensus, counts = (
        plot(adata, "gem_icn", show=False)
        for plot in (
            sccd.pl.module_tree,
            sccd.pl.module_heatmap,
            sccd.pl.consensus_matrix,
            sccd.pl.communication,
        )
    )
    edges = sccd.pl.module_heatmap(adata, of="edges", show=False)
    for axes in (tree, modules, consensus, counts, edges):
        axes.figure.canvas.draw()
    assert {name.replace("$", r"\$") for name in result["tree"]["name"]} <= {
        text.get_text() for text in tree.texts
    }
    assert modules.images[0].get_array().shape == (bulk.n_obs, 12)
    assert edges.images[0].get_array().shape[0] == bulk.n_obs
    np.testing.assert_array_equal(consensus.images[0].get_array(), result["consensus"])
    assert (
        sum(int(text.get_text().split()[0]) for text in counts.texts)
        == result["communication"]["n_directed"].sum()
    )


def test_blankets_predict_in_a_second_cohort():
    adata, bulk = sccd.datasets.simulate_tumours(**SMALL)
    edges = quick(adata, bulk[:300].copy())["edges"]
    sccd.tl.predict(adata, "gem_icn", target=edges["target"][0], validation=bulk[300:, ::2].copy())
    performance = sccd.get.table(adata, "predict", "performance").query("model == 'blanket'")
    assert len(performance) == 2
    assert (performance["score"] > 0.15).all()


def test_it_runs_with_no_other_argument_and_takes_lineages_for_composition():
    adata, bulk = sccd.datasets.simulate_tumours(**SMALL | {"n_cells": 800, "n_tumours": 300, "purity_sd": 1})
    sccd.tl.gem_icn(adata, bulk.to_df())
    tree = sccd.get.table(adata, "gem_icn", "tree")
    assert tree["role"].value_counts().to_dict() == {"node": 12, "composition": 4}
    assert tree["group"].equals(tree["branch"])
    assert adjacency_f1(adata) >= 0.8


@pytest.mark.parametrize("case", ["markers", "no groupby", "no markers", "counts"])
def test_shared_genes_and_purity_are_not_taken_for_communication(case):
    adata, bulk = sccd.datasets.simulate_tumours(**SILENT)
    if case == "no markers":
        bulk = bulk[:, bulk.var_names.isin(bulk.uns["true_modules"]["target"])].copy()
    if case == "counts":
        rng = np.random.default_rng(0)
        bulk.X = rng.poisson(2**bulk.X * rng.lognormal(0, 0.5, (bulk.n_obs, 1)))
    quick(adata, bulk, groupby=None if case == "no groupby" else "compartment")
    assert linked_share(adata) <= 0.05


def test_composition_makes_false_edges_unless_it_is_adjusted_for():
    adata, bulk = sccd.datasets.simulate_tumours(**SILENT)
    assert len(quick(adata, bulk, adjust_composition=False)["edges"]) > 5
    assert len(quick(adata, bulk)["edges"]) <= 1


def test_modules_of_the_same_cells_are_never_linked(pair):
    adata, bulk = pair
    modules = {name: list(genes) for name, genes in bulk.uns["true_modules"].groupby("source")["target"]}
    modules["twin"], modules["immune_m1"] = modules["immune_m1"][::2], modules["immune_m1"][1::2]
    result = quick(adata, bulk, modules=modules, individual=True)
    assert pairs_of(result["forbidden"]) == {frozenset(["twin", "immune_m1"])}
    assert not pairs_of(result["forbidden"]) & (pairs_of(result["edges"]) | pairs_of(result["sample_edges"]))
    assert result["nodes"].set_index("name")["group"]["twin"] == "immune"


def test_tables_serve_as_well_as_an_anndata(pair):
    adata, bulk = pair
    survival = {"time": "months", "event": "died", "covariates": "age"}
    expected = quick(adata, bulk.copy(), **survival, n_jobs=1)
    result = quick(adata, bulk.to_df().iloc[:, ::-1], clinical=bulk.obs.iloc[::-1], **survival, n_jobs=2)
    for name in ("edges", "scores", "cox", "samples"):
        pd.testing.assert_frame_equal(result[name], expected[name], check_index_type=False)


def renamed(bulk, rename):
    return AnnData(
        bulk.to_df().rename(columns=rename),
        bulk.obs,
        pd.DataFrame({"symbol": bulk.var_names}, bulk.var_names.map(rename)),
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda bulk: bulk.T, {}, "transposed"),
        (lambda bulk: bulk.to_df().T, {}, "transposed"),
        (lambda bulk: bulk[:, :10], {}, "share 10 genes"),
        (lambda bulk: bulk.to_df().rename(columns=str.upper), {}, "letter case"),
        (lambda bulk: renamed(bulk, "ENS{}".format), {}, "gene_symbols='symbol'"),
        (lambda bulk: bulk[:12], {}, "12 tumours"),
        (lambda bulk: bulk[~bulk.obs["died"]].copy(), {"time": "months"}, "both `time` and `event`"),
        (
            lambda bulk: AnnData(bulk.to_df(), bulk.obs.assign(died=0)),
            {"time": "months", "event": "died"},
            "no events",
        ),
        (lambda bulk: AnnData(bulk.to_df().assign(gene007=np.inf)), {}, "gene007"),
        (lambda bulk: bulk, {"clinical": pd.DataFrame({"stage": [1, 2]})}, "index of `clinical`"),
        (lambda bulk: bulk, {"covariates": "batch"}, "'batch'"),
        (lambda bulk: bulk, {"groupby": "type"}, "'type'"),
        (lambda bulk: bulk, {"n_clusters": 1}, "n_clusters"),
    ],
)
def test_bad_input_is_refused_before_the_long_steps(pair, monkeypatch, change, options, message):
    adata, bulk = pair
    monkeypatch.setattr("sccd.tl._gem_icn.find_modules", None)
    with pytest.raises((ValueError, KeyError), match=message):
        sccd.tl.gem_icn(adata, change(bulk), **options)
    assert "gem_icn" not in adata.uns


def test_gene_symbols_may_be_in_the_bulk_alone(pair):
    adata, bulk = pair
    expected = quick(adata, bulk)["scores"]
    pd.testing.assert_frame_equal(
        quick(adata, renamed(bulk, "ENS{}".format), gene_symbols="symbol")["scores"], expected
    )


def test_the_smallest_cohort_without_any_edge_gives_a_whole_result():
    adata, bulk = sccd.datasets.simulate_tumours(**SILENT | {"n_tumours": 30, "n_modules": 4})
    adata.obs["compartment"] = "all"
    bulk.obs["died"] = np.arange(30) < 2
    result = quick(
        adata, bulk, time="months", event="died", individual=True, min_frequency=1, covariates="age"
    )
    assert result["samples"]["icn_cluster"].notna().all()
    assert np.isfinite(result["added_value"]["pval"]).all()
    assert result["correlations"].empty
