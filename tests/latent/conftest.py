import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

VIEW = pytest.param("view", marks=pytest.mark.filterwarnings("ignore::anndata.ImplicitModificationWarning"))


@pytest.fixture(params=["csr", "csc", "float32", VIEW, "backed", "dask"])
def stored_as(request, tmp_path):
    """Turns a dense AnnData, whose values float32 can hold, into another kind."""

    def convert(adata):
        adata = adata.copy()
        if request.param == "view":
            return anndata.concat([adata, adata[:3]], index_unique="+", merge="same")[: adata.n_obs]
        if request.param == "backed":
            adata.X = sparse.csr_matrix(adata.X)
            adata.write_h5ad(tmp_path / "backed.h5ad")
            return anndata.read_h5ad(tmp_path / "backed.h5ad", backed="r")
        if request.param == "dask":
            adata.X = pytest.importorskip("dask.array").from_array(adata.X, chunks=(50, -1))
        else:
            adata.X = {"csr": sparse.csr_matrix, "csc": sparse.csc_matrix, "float32": np.float32}[
                request.param
            ](adata.X)
        return adata

    return convert


@pytest.fixture
def survives_files(tmp_path):
    """Checks a result's tables after h5ad and zarr, and returns the reloaded data."""

    def check(adata, key):
        adata.write_h5ad(tmp_path / "saved.h5ad")
        adata.write_zarr(tmp_path / "saved.zarr")
        for loaded in (
            anndata.read_h5ad(tmp_path / "saved.h5ad"),
            anndata.read_zarr(tmp_path / "saved.zarr"),
        ):
            for name, table in adata.uns[key].items():
                if isinstance(table, pd.DataFrame):
                    same = {"check_dtype": False, "check_index_type": False, "check_categorical": False}
                    pd.testing.assert_frame_equal(loaded.uns[key][name], table, **same)
        return loaded

    return check


@pytest.fixture(autouse=True)
def _close_figures():
    import matplotlib.pyplot as plt

    yield
    plt.close("all")
