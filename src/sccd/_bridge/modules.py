"""The genes of each module or factor of a stored result."""

from numbers import Integral

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Names, as_names
from sccd._bridge.factors import read_factors
from sccd._bridge.genes import gene_names
from sccd._bridge.store import read_result, read_table
from sccd._runtime import listing

_GENES_PER_FACTOR = 50


def factor_key(adata: AnnData, key: str) -> str | None:
    """The key of the EBMF fit that a result is, or is built on."""
    result = read_result(adata, key)
    if result["method"] == "ebmf":
        return key
    if "modules" in result or "nodes" not in result:
        return None
    keys = (str(group).removeprefix("X_") for group in result["nodes"]["group"].unique())
    return next(
        (name for name in keys if name in adata.varm and adata.uns.get(name, {}).get("method") == "ebmf"),
        None,
    )


def loading_frame(adata: AnnData, key: str, gene_symbols: str | None = None) -> pd.DataFrame:
    """The genes that were fitted, by factors."""
    fitted = read_factors(adata, key)
    genes, factors = gene_names(adata, gene_symbols)[fitted.genes], read_table(adata, key, "factors")["name"]
    return pd.DataFrame(fitted.model.loadings.T, genes, factors.to_numpy(object))


def module_table(adata: AnnData, key: str, n_genes: int | None = None) -> pd.DataFrame:
    """``source``, ``target`` and ``weight``, with each module's strongest gene first."""
    if n_genes is not None and (not isinstance(n_genes, Integral) or n_genes < 1):
        raise ValueError(f"`n_genes` must be a positive integer, not {n_genes!r}.")
    if (factors := factor_key(adata, key)) is None:
        if "modules" not in read_result(adata, key):
            raise ValueError(f"{key!r} has no modules. They come from `sccd.tl.ebmf`, `nhdp` or `gem_icn`.")
        table = read_table(adata, key, "modules")[["source", "target", "weight"]]
        table = table.groupby("source", observed=True).head(n_genes or len(table))
    else:
        loadings = loading_frame(adata, factors)
        values = loadings.to_numpy().T
        top = np.argsort(-np.abs(values), axis=1, kind="stable")[:, : n_genes or _GENES_PER_FACTOR]
        columns = {
            "source": loadings.columns.repeat(top.shape[1]),
            "target": loadings.index[top.ravel()],
            "weight": np.take_along_axis(values, top, 1).ravel(),
        }
        table = pd.DataFrame(columns)
    return table.astype({"source": str, "target": str}).reset_index(drop=True)


def chosen_modules(wanted: Names | None, known: pd.Index | list[str]) -> list[str]:
    """The ``modules`` option; all of them by default."""
    names = list(known) if wanted is None else as_names(wanted)
    if unknown := [name for name in names if name not in known]:
        raise KeyError(f"`modules` names {listing(unknown)}, but there are only {listing(known, 12)}.")
    if not names:
        raise ValueError("There is no module or factor to work on.")
    return names
