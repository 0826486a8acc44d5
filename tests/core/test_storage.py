"""Every kind of matrix on the way in, and files on the way out."""

import anndata
import numpy as np
import pytest
import scanpy as sc
from containers import CONTAINERS, assert_same, reloaded
from pandas.testing import assert_frame_equal

import sccd
from sccd._bridge import matrix
from sccd._bridge.replay import replay


@pytest.fixture
def adata():
    adata = sccd.datasets.simulate_counts(500, 10, n_background=90, rng=3)
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    return adata


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_network(adata, container, tmp_path, monkeypatch):
    other = CONTAINERS[container](adata, tmp_path)
    options = {"genes": adata.var_names[9::-1], "mask_obs": np.arange(500) % 7 > 0, "n_cells": 400}
    sccd.tl.pc(adata, **options)
    monkeypatch.setattr(matrix, "_ENTRIES_PER_CHUNK", 9000)
    sccd.tl.pc(other, **options)
    assert len(sccd.get.edges(adata, "pc"))
    assert_frame_equal(sccd.get.edges(other, "pc"), sccd.get.edges(adata, "pc"), rtol=1e-4)


@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
@pytest.mark.parametrize("fdr", [None, 1e-300])
def test_results_survive_files(adata, suffix, fdr, tmp_path):
    names = ["a/b", 'say "x"', "$x$", "<b>", "=1+1", "IFN-γ", "NA", " x", "1", "None"]
    adata.var_names = [*names, *adata.var_names[10:]]
    knowledge = sccd.Knowledge(forbidden=[("a/b", "NA")], tiers=[["1"], ["<b>", "$x$"]])
    sccd.tl.pc(adata, fdr=fdr, knowledge=knowledge, covariates="donor", mask_obs=np.arange(500) > 9)
    assert adata.uns["pc"]["edges"].empty == (fdr is not None)
    again = reloaded(adata, tmp_path / f"result.{suffix}")
    assert_same(again.uns["pc"], adata.uns["pc"])
    analysis = replay(again, "pc")
    assert analysis.knowledge == knowledge
    assert_same(analysis.network(analysis.fit()).edges, adata.uns["pc"]["edges"])


def test_a_replay_on_changed_data_is_refused(adata):
    sccd.tl.pc(adata, covariates="donor")
    replay(adata[:, ::-1].copy(), "pc")
    relabelled, edited = adata.copy(), adata.copy()
    relabelled.obs["donor"] = np.sort(adata.obs["donor"].to_numpy())
    edited.X[edited.X[:, 0].argmax(), 0] = 0
    for changed in (relabelled, edited, adata[:400].copy(), adata[:, 1:].copy()):
        with pytest.raises(ValueError, match="data have changed"):
            replay(changed, "pc")


def test_accessors_follow_a_subset_of_genes(adata):
    sccd.tl.pc(adata)
    edges = sccd.get.edges(adata, "pc")
    gone = edges["source"][0]
    subset = adata[:, adata.var_names[adata.var_names != gone][::-1]].copy()
    left = sccd.get.edges(subset, "pc")
    assert_frame_equal(left, edges.query("source != @gone and target != @gone").reset_index(drop=True))
    for edge in left.itertuples():
        assert (
            subset.varp["pc"][tuple(subset.var_names.get_indexer([edge.source, edge.target]))] == edge.weight
        )


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
def test_a_view_leaves_its_parent_alone(adata):
    sccd.tl.pc(adata)
    before, view = adata.copy(), adata[:200]
    sccd.tl.pc(view)
    assert len(view.uns["pc"]["params"]["cells"]) == 200
    assert_same(adata.uns["pc"], before.uns["pc"])
    assert (adata.varp["pc"] != before.varp["pc"]).nnz == 0


def test_other_data_and_newer_formats_are_not_touched(adata):
    with pytest.raises(ValueError, match="something other"):
        sccd.tl.pc(adata, key_added="true_network")
    sccd.tl.pc(adata)
    adata.uns["pc"]["format"] = 2
    with pytest.raises(ValueError, match="newer release"):
        sccd.get.edges(adata, "pc")


def test_a_wide_sparse_matrix_is_never_made_dense():
    import tracemalloc

    from scipy import sparse

    rng = np.random.default_rng(0)
    block = sparse.csr_matrix(rng.poisson(2, (5000, 10)).astype(np.float32))
    adata = anndata.AnnData(sparse.hstack([block, sparse.eye(5000, 50_000, dtype=np.float32)], format="csr"))
    sccd.tl.pc(adata, genes=list("0123"))
    tracemalloc.start()
    sccd.tl.pc(adata, genes=list("0123"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
