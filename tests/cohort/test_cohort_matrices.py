"""Every kind of matrix gives the result of a dense one."""

import anndata
import dask.array
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sccd


def backed(adata, path):
    adata.X = sparse.csr_matrix(adata.X)
    adata.write_h5ad(path)
    return anndata.read_h5ad(path, backed="r")


def with_matrix(convert):
    return lambda adata, _: anndata.AnnData(convert(adata.X), adata.obs, adata.var)


KINDS = {
    "csr": with_matrix(sparse.csr_matrix),
    "csc": with_matrix(sparse.csc_array),
    "float64": with_matrix(np.float64),
    "dask": with_matrix(lambda values: dask.array.from_array(values, chunks=(70, -1))),
    "backed": backed,
    "view": lambda adata, _: adata[np.arange(adata.n_obs)],
    "reordered": lambda adata, _: adata[:, ::-1].copy(),
}


def results(convert, folder, n_jobs):
    cells, bulk = sccd.datasets.simulate_tumours(150, 40, n_modules=8, n_background=30)
    modules, cells.X = cells.uns["true_modules"], cells.X.toarray()
    cells, bulk = convert(cells, folder / "cells.h5ad"), convert(bulk, folder / "bulk.h5ad")
    sccd.tl.nhdp(cells, branching=(4, 2), max_steps=5, n_jobs=n_jobs)
    sccd.tl.gsva(bulk, modules, key_added="alone", n_jobs=n_jobs)
    sccd.tl.consensus_cluster(bulk, n_resamples=10, n_jobs=n_jobs)
    options = {"modules": modules, "individual": False, "n_bootstraps": 2, "n_jobs": n_jobs}
    sccd.tl.gem_icn(cells, bulk, groupby="compartment", **options)
    weights = cells.varm["nhdp"].sort_index()
    return (
        cells.obsm["X_nhdp"],
        weights,
        bulk.obsm["alone"],
        bulk.obs,
        cells.uns["gem_icn"]["adjusted_scores"],
    )


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    return results(lambda adata, _: adata, tmp_path_factory.mktemp("dense"), n_jobs=1)


@pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_the_result_is_that_of_a_dense_matrix(dense, kind, tmp_path):
    for found, expected in zip(results(KINDS[kind], tmp_path, n_jobs=2), dense, strict=True):
        pd.testing.assert_frame_equal(found, expected, check_index_type=False)
