import json

import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from anndata import AnnData
from planted_tumours import matched_modules
from scipy import sparse

import sccd
from sccd._engine.cohort.nhdp import TopicTree


def cells_of(activity, rng, n_background=400):
    """Counts of 30 genes for each column of the activities, then of background genes, at varying depth."""
    means = np.hstack([0.04 + np.repeat(activity, 30, axis=1), np.ones((len(activity), n_background))])
    means[:, 30 * activity.shape[1] :] *= rng.lognormal(-2, 1.5, n_background)
    return AnnData(rng.poisson(means * rng.lognormal(0, 0.5, (len(activity), 1))).astype(np.float32))


def planted_in(adata):
    """For each found module, the planted modules that gave it at least five genes."""
    genes = sccd.get.modules(adata, "nhdp")
    counts = pd.crosstab(genes["source"], genes["target"].astype(int) // 30)
    return sorted(tuple(counts.columns[row >= 5]) for _, row in counts.iterrows())


def test_one_step_agrees_with_the_authors_program(reference):
    step = json.loads((reference / "cohort/nhdp_step.json").read_text())
    detected = np.array([np.isin(np.arange(step["n_genes"]), genes) for genes in step["cells"]], float)
    tree = TopicTree(*(np.array(step[name]) for name in ("parent", "lam_before", "m_before")))
    tree = tree.step(sparse.csr_array(detected), step["rho"], step["scale"])
    np.testing.assert_allclose(tree.gene_counts, step["lam_after"], atol=1e-8)
    np.testing.assert_allclose(tree.cell_counts, step["m_after"], atol=1e-8)


def test_nested_modules_are_each_found_once():
    rng = np.random.default_rng(0)
    leaf = rng.integers(6, size=600)
    adata = cells_of(np.hstack([np.eye(3)[leaf // 2], np.eye(6)[leaf]]), rng)
    sccd.tl.nhdp(adata)
    assert planted_in(adata) == [(module,) for module in range(9)]
    assert adata.uns["nhdp"]["tree"]["n_steps"].max() < 300


def test_overlapping_programmes_are_told_apart():
    rng = np.random.default_rng(1)
    adata = cells_of(rng.random((500, 6)) < 0.25, rng)
    sccd.tl.nhdp(adata, branching=(4, 3))
    assert planted_in(adata) == [(module,) for module in range(6)]


def test_independent_genes_give_no_modules():
    adata = cells_of(np.zeros((200, 0)), np.random.default_rng(2), n_background=1500)
    with pytest.raises(ValueError, match="no modules"):
        sccd.tl.nhdp(adata)
    assert not adata.uns


def test_compartments_get_their_own_modules_and_scores():
    adata, _ = sccd.datasets.simulate_tumours(600, 2, n_modules=12, n_background=200)
    sccd.tl.nhdp(adata, groupby="compartment", branching=(3, 2), n_cells=120)
    matches = matched_modules(adata, "nhdp")
    assert len(matches) == adata.obsm["X_nhdp"].shape[1] == 12
    for found, planted in matches.items():
        assert adata.obs[found].corr(adata.obs["module"] == planted) > 0.75
        assert (adata.obs[found][adata.obs["compartment"] != planted.split("_")[0]] == 0).all()
    best = sccd.get.modules(adata, "nhdp", n_genes=1).set_index("source")["target"]
    assert adata.varm["nhdp"].idxmax().to_dict() == best.to_dict()


def test_scaled_data_are_read_from_raw_and_scores_show_on_the_umap(pbmc):
    sccd.tl.nhdp(pbmc, branching=(4, 2))
    genes = sccd.get.modules(pbmc, "nhdp").set_index("target")["source"]
    assert genes["CD79A"] == genes["MS4A1"] != genes["CD3D"]
    assert sc.pl.umap(pbmc, color=genes["CD79A"], show=False).get_title() == genes["CD79A"]


def test_a_second_run_replaces_its_own_columns_and_no_others():
    adata, _ = sccd.datasets.simulate_tumours(200, 2, n_modules=4, n_background=50)
    adata.obs["nhdp1"] = "mine"
    for branching in ((4,), (2,)):
        with pytest.warns(UserWarning, match="already has 'nhdp1'"):
            sccd.tl.nhdp(adata, branching=branching)
    assert (adata.obs["nhdp1"] == "mine").all()
    assert list(adata.obs)[3:] == list(adata.obsm["X_nhdp"])


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.eye(10), {}, "needs 30 cells"),
        (np.zeros((50, 20)), {}, "no modules"),
        (np.eye(50, 1), {}, "no modules"),
        (np.tri(50, 20, -40) * 1e300, {}, "no modules"),
        (np.tile([1.0, 0], (50, 20)), {}, "no modules"),
        (np.eye(50) - 0.5, {}, "scaling"),
        (np.diag([np.nan] * 50), {}, "NaN"),
        (np.eye(50), {"branching": (50, 50)}, "leaves"),
        (np.eye(50), {"branching": 3}, "leaves"),
    ],
)
def test_bad_input_is_refused(values, options, message):
    with pytest.raises(ValueError, match=message):
        sccd.tl.nhdp(AnnData(values), **options)
