import json

import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from anndata import AnnData
from feature_scheme import paper_scheme, true_positive_rate

import sccd

# True-positive rates of reference implementations for 20 of 500 features, less 0.1 for three data sets.
RATES = {"forward": 0.95, "lasso": 0.88, "elastic_net": 0.8, "bahsic": 0.55, "shs": 0.55, "hsic_lasso": 0.43}
METHODS = [*RATES, "ridge", "random_forest", "extra_trees", "xgboost"]


def selected(adata):
    return set(adata.var_names[adata.var["sccd_feature"]])


@pytest.mark.parametrize("method", RATES)
def test_the_papers_scheme(method):
    rates = []
    for seed in range(3):
        adata = paper_scheme(20, 500, 1000, seed)
        sccd.tl.select_features(adata, targets="y", method=method, n_genes=20)
        rates.append(true_positive_rate(adata))
    assert np.mean(rates) >= RATES[method]


@pytest.mark.parametrize("method", METHODS)
def test_a_planted_partner_beats_genes_that_only_share_depth(method):
    rng = np.random.default_rng(0)
    activity, depth = rng.normal(size=(600, 60)), rng.lognormal(0, 1, (600, 1))
    activity[:, 1] = 0.6 * activity[:, 0] + 0.8 * activity[:, 1]
    means = np.r_[2, 2, np.full(58, 30)]
    adata = AnnData(rng.poisson(means * depth * np.exp(0.7 * activity)).astype(float))
    shuffled = adata[:, rng.permutation(60)].copy()
    for data in (adata, shuffled):
        sccd.tl.select_features(data, targets="0", n_genes=4, method=method)
    assert adata.var["sccd_feature_rank"].iloc[:2].tolist() == [1, 2]
    assert selected(shuffled) == selected(adata)


@pytest.mark.parametrize("method", ["forward", "hsic_lasso", "bahsic"])
def test_a_relation_that_is_not_monotone_is_found(method):
    values = np.random.default_rng(0).normal(size=(500, 40))
    adata = AnnData(values)
    adata.obs["y"] = values[:, 7] ** 2
    sccd.tl.select_features(adata, targets="y", n_genes=2, method=method)
    assert "7" in selected(adata)


def test_targets_and_includes_stay_and_excludes_go(pbmc):
    sccd.tl.select_features(pbmc, targets=["CD74"], include=["LYZ"], exclude=["HLA-DRA"])
    assert len(selected(pbmc)) == 50
    assert {"CD74", "LYZ", "HLA-DPB1", "HLA-DRB1"} <= selected(pbmc)
    assert "HLA-DRA" not in selected(pbmc)


def test_a_category_can_be_the_target(pbmc):
    pbmc.obs["b_cell"] = pbmc.obs["bulk_labels"] == "CD19+ B"
    sccd.tl.select_features(pbmc, targets="b_cell", n_genes=5, method="shs")
    assert {"CD79A", "MS4A1"} <= selected(pbmc)


def test_methods_vote(pbmc):
    sccd.tl.select_features(pbmc, targets="CD74", n_genes=11, method=["bahsic", "forward", "lasso"])
    votes = sccd.get.table(pbmc, "sccd_feature", "scores")["gene"].value_counts()
    assert set(votes.index[votes == 3]) <= selected(pbmc)
    assert pbmc.var["sccd_feature_score"].dropna().to_dict().items() <= votes.to_dict().items()


def test_without_targets_genes_that_depend_on_each_other_are_chosen():
    adata = sccd.datasets.simulate_counts(
        2000, 20, n_background=200, degree=4, nonlinear=0, mean_counts=(2, 10)
    )
    planted = selected(adata)
    sccd.tl.select_features(adata, n_genes=15)
    assert selected(adata) <= planted


def test_statistics_are_those_of_numpy_and_candidates_narrow_the_choice():
    adata = sccd.datasets.simulate_counts(400, 10, n_background=90, n_donors=2)
    case = (adata.obs["donor"] == "donor0").to_numpy()
    adata.X[case, 5] *= 4
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sccd.pp.gene_stats(adata, groupby="donor", case="donor0")
    np.testing.assert_allclose(adata.var["sccd_mean"], adata.X[case].mean(axis=0), rtol=1e-4)
    np.testing.assert_allclose(adata.var["sccd_variance"], adata.X[case].var(axis=0, ddof=1), rtol=1e-4)
    np.testing.assert_allclose(adata.var["sccd_fraction"], (adata.X[case] > 0).mean(axis=0))
    assert adata.var["sccd_log2fc"].iloc[5] == pytest.approx(2, abs=0.4)

    sccd.pp.filter_candidates(adata, min_fraction=0.9, genes=adata.var_names[:60])
    expected = (adata.var["sccd_fraction"] >= 0.9) & (np.arange(100) < 60)
    assert adata.var["sccd_candidate"].tolist() == expected.tolist()
    sccd.tl.select_features(adata, targets="gene0", n_genes=5)
    assert selected(adata) - {"gene0"} <= set(adata.var_names[expected])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": "CD744"}, "CD74"),
        ({"targets": "CD74", "method": "boruta"}, "bahsic"),
        ({"targets": "CD74", "exclude": "CD74"}, "exclude"),
        ({"targets": ["CD74", "LYZ"], "n_genes": 2}, "n_genes"),
        ({"method": "lasso"}, "targets"),
    ],
)
def test_bad_options_are_named_and_nothing_is_stored(pbmc, options, message):
    with pytest.raises((ValueError, KeyError), match=message):
        sccd.tl.select_features(pbmc, **options)
    assert "sccd_feature" not in pbmc.var


def test_hsic_lasso_agrees_with_pyhsiclasso(reference):
    expected = json.loads((reference / "score/hsic_lasso.json").read_text())
    frame = pd.read_csv(reference / "score/hsic_lasso_xy.csv").rename(index=str)
    adata = AnnData(frame.drop(columns="y"), obs=frame[["y"]])
    sccd.tl.select_features(adata, targets="y", n_genes=5, method="hsic_lasso")
    assert np.argsort(adata.var["sccd_feature_rank"].to_numpy())[:5].tolist() == expected["selected"]
    assert adata.var["sccd_feature_score"].fillna(0).tolist() == pytest.approx(expected["beta"], abs=1e-3)
