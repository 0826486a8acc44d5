import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from factor_checks import matching, precision_and_recall
from sklearn.metrics import roc_auc_score

import sccd


def cohort(seed, n_rows=300):
    """An outcome with the parents g0 and g1, and a chain g2 → g3 beside it."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_rows, 8)).astype("float32").astype(float)
    values[:, 3] = (values[:, 3] + 2 * values[:, 2]).astype("float32")
    adata = AnnData(pd.DataFrame(values).add_prefix("g").rename(index=str))
    adata.obs["risk"] = 2 * values[:, 0] - 2 * values[:, 1]
    adata.obs["state"] = np.where(adata.obs["risk"] + rng.logistic(size=n_rows) > 0, "ill/$", "well")
    return adata


def scores(adata, key="pc", **options):
    sccd.tl.predict(adata, key, **options)
    return sccd.get.table(adata, "predict", "performance").set_index(["cohort", "model"])["score"]


def test_auc_is_near_the_best_possible_in_both_cohorts(survives_files):
    adata, second = cohort(0), cohort(1)[:, ::-1].copy()
    second.X = second.X * 10 + 5
    second.obs["state"] = pd.Categorical(second.obs["state"], ["well", "ill/$"])
    sccd.tl.pc(adata, obs="state")
    found = scores(adata, target="state", validation=second)
    for name, data in (("cross-validation", adata), ("validation", second)):
        best = roc_auc_score(data.obs["state"] != "well", data.obs["risk"])
        assert found[name].to_numpy() == pytest.approx(best, abs=0.02)
    assert {"g0", "g1"} <= set(sccd.get.table(adata, "predict", "blankets").query("frequency == 1")["node"])
    ax = sccd.pl.roc(survives_files(adata, "predict"), show=False)
    assert [text.get_text()[-5:-1] for text in ax.get_legend().texts] == [f"{score:.2f}" for score in found]
    with pytest.warns(UserWarning, match="lacks 'g1'"):
        assert (
            scores(adata, target="state", validation=second[:, second.var_names != "g1"])["validation"].max()
            < 0.85
        )
    second.obs["state"] = second.obs["state"] == "well"
    with pytest.raises(ValueError, match="coded differently"):
        scores(adata, target="state", validation=second)


def test_r_squared_of_a_gene():
    adata = cohort(0)
    sccd.tl.pc(adata)
    assert scores(adata, target="g3").to_numpy() == pytest.approx(0.8, abs=0.05)
    with pytest.raises(ValueError, match="numeric"):
        sccd.pl.roc(adata)


def test_three_levels():
    adata = cohort(0)
    adata.obs["grade"] = pd.qcut(
        adata.obs["risk"] + np.random.default_rng(1).normal(size=300), 3, labels=list("abc")
    )
    sccd.tl.pc(adata, obs="grade")
    assert scores(adata, target="grade").min() > 0.75


@pytest.mark.parametrize("select", [False, True])
def test_nothing_chosen_with_the_labels_leaks(select):
    """Among many genes some fit random labels well, and a choice made on all rows would score about 0.8."""
    found = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        adata = AnnData(rng.normal(size=(80, 400 if select else 60)))
        adata.obs["label"] = rng.permutation(80) < 40
        if select:
            sccd.tl.select_features(adata, targets="label", n_genes=10)
        before = adata.var.copy()
        sccd.tl.pc(adata, obs="label", fdr=None, alpha=0.1, max_cond=0)
        found.append(scores(adata, target="label"))
        assert adata.var.equals(before)
    assert np.mean(found, axis=0) == pytest.approx(0.5, abs=0.12)


def test_folds_keep_donors_whole():
    adata = cohort(0)
    adata.obs["donor"] = np.arange(300) % 10
    sccd.tl.pc(adata, obs="state", mask_obs=np.arange(300) >= 20)
    scores(adata, target="state", sample_key="donor")
    predictions = sccd.get.table(adata, "predict", "predictions")
    assert set(predictions["sample"]) == set(adata.obs_names[20:])
    assert (predictions.groupby(predictions["sample"].astype(int) % 10)["fold"].nunique() == 1).all()
    with pytest.raises(ValueError, match="2 to 10"):
        scores(adata, target="state", sample_key="donor", n_folds=11)


def test_every_kind_of_matrix_and_any_threads(stored_as):
    found = []
    for n_jobs, adata in enumerate((cohort(0, 100), stored_as(cohort(0, 100))), 1):
        sccd.tl.pc(adata, obs="state")
        found.append(scores(adata, target="state", n_folds=2, n_jobs=n_jobs))
    pd.testing.assert_series_equal(*found)


@pytest.mark.parametrize("search", ["pc", "fci"])
def test_factor_network_recovers_the_graph_behind_the_genes(search, survives_files):
    adata = sccd.datasets.simulate_factors(
        600, 600, n_factors=10, n_categorical=4, density=0.06, model="lee_hastie"
    )
    sccd.tl.factor_network(adata, obs=list(adata.obs), search=search)
    found, true, _ = matching(adata.obsm["X_ebmf"], adata.obsm["true_factors"])
    names = {f"ebmf_{a + 1}": adata.obsm["true_factors"].columns[b] for a, b in zip(found, true, strict=True)}
    edges = sccd.get.edges(adata, "factor_network").replace(names)
    assert min(precision_and_recall(edges, adata.uns["true_network"])) >= 0.8
    adata = survives_files(adata, "factor_network")
    target = next(name for name in edges[["source", "target"]].to_numpy().ravel() if name in adata.obs)
    assert scores(adata, "factor_network", target=target, n_folds=2).iloc[0] > 0.6
    assert sccd.get.modules(adata, "factor_network").equals(sccd.get.modules(adata, "ebmf"))


def test_a_failed_pipeline_leaves_nothing_behind():
    adata = sccd.datasets.simulate_factors(100, 200, n_factors=3, n_categorical=1, density=0.1)
    adata.obs["unknown"] = np.nan
    with pytest.raises(ValueError, match="unknown"):
        sccd.tl.factor_network(adata, obs=["y0", "unknown"])
    assert (list(adata.uns), list(adata.obsm), list(adata.var)) == (["true_network"], ["true_factors"], [])
