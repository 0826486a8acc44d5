"""AnnData from the forms in which studies publish their data: R files and tables of genes by cells."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd.datasets._fetch import fetch


def import_rdata() -> Any:
    try:
        import rdata
    except ImportError as error:
        raise ImportError("This data set is published as an R file: pip install 'sccd[datasets]'.") from error
    return rdata


def read_r(name: str) -> dict[str, Any]:
    """The objects of a registered ``.rda`` file."""
    rdata = import_rdata()
    with warnings.catch_warnings(action="ignore"):  # about each R class that arrives as a plain namespace
        return rdata.read_rda(fetch(name))


def labels(names: Iterable[object]) -> pd.Index:
    return pd.Index([str(name) for name in names])


def categories(values: Iterable[object]) -> pd.Categorical:
    return pd.Categorical(labels(values))


def cells_by_genes(matrix: Any) -> sparse.csr_matrix:
    """Transpose one of R's sparse matrices, compressed by column or in triplets."""
    entries = (matrix.x, matrix.i, matrix.p) if hasattr(matrix, "p") else (matrix.x, (matrix.j, matrix.i))
    return sparse.csr_matrix(entries, shape=tuple(matrix.Dim[::-1]), dtype=np.float32)


def from_r_matrix(matrix: Any) -> AnnData:
    genes, cells = matrix.Dimnames
    if cells is None:
        cells = [f"cell{number + 1}" for number in range(matrix.Dim[1])]
    return AnnData(
        cells_by_genes(matrix), obs=pd.DataFrame(index=labels(cells)), var=pd.DataFrame(index=labels(genes))
    )


def from_frame(values: pd.DataFrame, obs: pd.DataFrame | None = None) -> AnnData:
    """A data set from tables with the same cells in their rows."""
    obs = pd.DataFrame(index=values.index) if obs is None else obs
    adata = AnnData(
        np.ascontiguousarray(values.to_numpy(np.float32)),
        obs=obs.set_axis(labels(values.index)).set_axis(labels(obs.columns), axis=1),
        var=pd.DataFrame(index=labels(values.columns)),
    )
    adata.strings_to_categoricals()
    return adata


def read_genes_by_cells(name: str) -> pd.DataFrame:
    """A registered table with genes in its rows, transposed."""
    return pd.read_csv(fetch(name), index_col=0).T


def edge_table(pairs: Iterable[Iterable[object]], *further_columns: str) -> pd.DataFrame:
    """Distinct edges in order, without self-loops, which no search can find."""
    table = pd.DataFrame(list(pairs), columns=["source", "target", *further_columns])
    table = table[table["source"] != table["target"]].drop_duplicates(["source", "target"])
    return table.sort_values(["source", "target"], ignore_index=True)
