import json

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import sccd
from sccd._engine.cohort.consensus import consensus_by_k, delta_areas, distances_between


@pytest.fixture(scope="module")
def expected(reference):
    return json.loads((reference / "cohort/consensus.json").read_text())


@pytest.fixture
def samples(reference):
    return AnnData(pd.read_csv(reference / "cohort/consensus_input.csv", index_col=0))


def test_the_same_draws_give_the_matrices_of_r(samples, expected):
    expected = expected["pearson_20reps"]
    distances = distances_between(samples.X, "correlation")
    results = consensus_by_k(distances, np.array(expected["subsamples"]), expected["k"], "average")
    np.testing.assert_allclose([result.matrix for result in results], expected["consensus"], atol=1e-12)
    np.testing.assert_allclose(delta_areas(results), expected["delta_area"])
    np.testing.assert_allclose([result.pac for result in results], expected["pac"])
    for result, labels in zip(results, expected["labels"], strict=True):
        assert adjusted_rand_score(result.labels, labels) == 1


@pytest.mark.parametrize(("metric", "name"), [("auto", "pearson"), ("euclidean", "euclidean")])
def test_the_planted_number_of_clusters_is_chosen(samples, expected, metric, name):
    sccd.tl.consensus_cluster(samples, metric=metric)
    assert adjusted_rand_score(samples.obs["consensus_cluster"], expected["true_labels"]) == 1
    criteria = sccd.get.table(samples, "consensus_cluster", "criteria")
    np.testing.assert_allclose(criteria["area"], expected[name]["area"], atol=0.01)


def test_jaccard_distances_equal_those_of_scipy():
    rows = np.random.default_rng(0).random((30, 5)) < 0.3
    np.testing.assert_allclose(distances_between(rows, "jaccard"), squareform(pdist(rows, "jaccard")))


def test_rows_outside_the_subsample_join_their_cluster_and_masked_ones_none(samples, expected):
    mask = np.arange(60) >= 3
    sccd.tl.consensus_cluster(samples, mask_obs=mask, n_cells=35, n_clusters=4, n_resamples=50)
    labels = samples.obs["consensus_cluster"]
    assert labels[~mask].isna().all()
    assert adjusted_rand_score(labels[mask], expected["true_labels"][3:]) == 1


def test_cell_subtypes_get_signatures_that_gsva_takes():
    cells, bulk = sccd.datasets.simulate_tumours(400, 40, n_modules=4, n_background=100)
    sccd.tl.nhdp(cells, branching=(4,))
    sccd.tl.consensus_cluster(cells, obsm="X_nhdp", n_cells=200, n_resamples=30)
    assert adjusted_rand_score(cells.obs["consensus_cluster"], cells.obs["compartment"]) > 0.95
    signatures = sccd.get.modules(cells, "consensus_cluster")
    assert signatures["target"].is_unique
    sccd.tl.gsva(bulk, signatures)
    epithelial = cells.obs["consensus_cluster"][cells.obs["compartment"] == "epithelial"].mode()[0]
    assert bulk.obsm["gsva"][f"consensus_cluster_{epithelial}"].corr(bulk.obs["purity"]) > 0.7


def test_samples_are_clustered_by_their_edges():
    _, bulk = sccd.datasets.simulate_tumours(2, 500, n_modules=6, n_background=0, degree=0)
    sccd.tl.igfci(bulk, obsm="true_activity", n_bootstraps=5)
    sccd.tl.consensus_cluster(bulk, edges="igfci", n_clusters=2, n_resamples=20)
    assert adjusted_rand_score(bulk.obs["consensus_cluster"], bulk.obsm["true_context"].iloc[:, 0]) > 0.9


@pytest.mark.parametrize("seed", range(12))
def test_degenerate_rows_give_valid_clusters_or_a_clear_error(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([3, 5, 6, 30]), rng.choice([1, 2, 5])
    adata = AnnData(rng.integers(rng.choice([1, 2, 3]), size=shape) * rng.choice([1.0, 1e200]))
    if len(adata) < 5 or len(np.unique(adata.X, axis=0)) < 2:
        with pytest.raises(ValueError, match="rows"):
            sccd.tl.consensus_cluster(adata)
        return
    sccd.tl.consensus_cluster(adata, n_resamples=10)
    assert adata.obs["consensus_cluster"].nunique() == adata.uns["consensus_cluster"]["params"]["n_clusters"]
    assert np.isfinite(adata.uns["consensus_cluster"]["criteria"].to_numpy(float)).all()
