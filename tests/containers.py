"""The ways in which an AnnData can hold the same values, and a comparison of stored results."""

import warnings
from collections.abc import Mapping

import anndata
import numpy as np
import pandas as pd
from scipy import sparse


def converted(adata, convert):
    other = adata.copy()
    other.X = None
    other.X = convert(adata.X)
    for name in set(adata.layers) - {None}:
        other.layers[name] = convert(adata.layers[name])
    return other


def backed(adata, folder, convert):
    converted(adata, convert).write_h5ad(folder / "backed.h5ad")
    return anndata.read_h5ad(folder / "backed.h5ad", backed="r")


def in_dask(adata, convert):
    import dask.array

    chunks = (adata.n_obs // 3 + 1, -1)
    return converted(adata, lambda values: dask.array.from_array(convert(values), chunks, asarray=False))


CONTAINERS = {
    "float64": lambda adata, _: converted(adata, lambda values: np.asfortranarray(values, float)),
    "csr": lambda adata, _: converted(adata, sparse.csr_matrix),
    "csc": lambda adata, _: converted(adata, sparse.csc_array),
    "view": lambda adata, _: adata.copy()[np.arange(adata.n_obs)],
    "backed dense": lambda adata, folder: backed(adata, folder, np.asarray),
    "backed csr": lambda adata, folder: backed(adata, folder, sparse.csr_matrix),
    "backed csc": lambda adata, folder: backed(adata, folder, sparse.csc_matrix),
    "dask dense": lambda adata, _: in_dask(adata, np.asarray),
    "dask csr": lambda adata, _: in_dask(adata, sparse.csr_matrix),
}
"""Each takes an AnnData with dense matrices, and a folder."""


def reloaded(adata, path):
    with warnings.catch_warnings(action="ignore"):  # of zarr's changing defaults
        getattr(adata, f"write_{path.suffix[1:]}")(path)
        return getattr(anndata, f"read_{path.suffix[1:]}")(path)


def assert_same(found, expected):
    if isinstance(expected, Mapping):
        assert found.keys() == expected.keys()
        for key in expected:
            assert_same(found[key], expected[key])
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_index_type=False, check_dtype=not expected.empty)
    else:
        np.testing.assert_array_equal(found, expected)
        assert np.shape(found) == np.shape(expected)
