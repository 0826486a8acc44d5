"""Gene names: the ``genes`` and ``gene_symbols`` options."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData
from pandas.api.types import is_bool_dtype, is_string_dtype

from sccd._bridge.cells import Names, as_mask, as_names
from sccd._runtime import inform, listing

FEATURE_COLUMN = "sccd_feature"
MOST_UNSELECTED_GENES = 200


def gene_names(adata: AnnData, gene_symbols: str | None = None) -> pd.Index:
    """Each gene's name: its symbol if it has one, else its index entry."""
    if gene_symbols is None:
        return adata.var_names if is_string_dtype(adata.var_names) else adata.var_names.astype(str)
    if gene_symbols not in adata.var:
        raise KeyError(
            f"`gene_symbols` names {gene_symbols!r}, but `var` has {listing(adata.var.columns, 20)}."
        )
    symbols = adata.var[gene_symbols].astype(object)
    return pd.Index(np.where(symbols.isna() | (symbols == ""), adata.var_names, symbols)).astype(str)


def find_genes(
    adata: AnnData,
    names: Names,
    *,
    gene_symbols: str | None = None,
    option: str = "genes",
    partial: bool = False,
) -> np.ndarray:
    """The positions of named genes, in the order given. With ``partial``, some may be missing."""
    wanted, known = as_names(names), gene_names(adata, gene_symbols)
    positions = positions_among(known, wanted)
    missing = [name for name, position in zip(wanted, positions, strict=True) if position < 0]
    if len(missing) and (not partial or len(missing) == len(wanted)):
        raise KeyError(mismatch(adata, missing, len(wanted), known, option))
    if len(missing):
        inform(f"found {len(wanted) - len(missing)} of the {len(wanted)} names in `{option}`")
    require_unique(known, positions[positions >= 0])
    return positions[positions >= 0]


def positions_among(known: pd.Index | pd.Series, names: Iterable[str]) -> np.ndarray:
    """Where each name first stands, or -1. For a few names, a dict is several times faster than pandas."""
    position = dict(zip(known.tolist()[::-1], range(len(known) - 1, -1, -1), strict=True))
    return np.array([position.get(name, -1) for name in np.asarray(names, object)], np.int64)


def choose_genes(adata: AnnData, genes: Names | np.ndarray | None, gene_symbols: str | None) -> np.ndarray:
    """The positions that ``genes`` stands for: names, a Boolean column or mask, or the default."""
    if genes is None and FEATURE_COLUMN not in adata.var:
        if adata.n_vars > MOST_UNSELECTED_GENES:
            raise ValueError(
                f"There are {adata.n_vars} genes, and none is selected. Run `sccd.tl.select_features` first, "
                f"or pass `genes`; only up to {MOST_UNSELECTED_GENES} are taken unasked."
            )
        genes = np.ones(adata.n_vars, bool)
    genes = FEATURE_COLUMN if genes is None else genes
    if isinstance(genes, str) and genes in adata.var:
        genes = as_mask(adata.var[genes], adata.var_names, f"var[{genes!r}]")
    genes = as_names(genes) if isinstance(genes, str | PathLike) else genes
    genes = np.asarray(genes) if isinstance(genes, pd.Index) else genes
    genes = genes if isinstance(genes, pd.Series | np.ndarray) else np.array(list(genes))
    if not is_bool_dtype(genes):
        return find_genes(adata, genes, gene_symbols=gene_symbols)
    positions = np.flatnonzero(as_mask(genes, adata.var_names, "genes"))
    require_unique(gene_names(adata, gene_symbols), positions)
    return positions


def require_unique(names: pd.Index, positions: np.ndarray) -> None:
    if names.is_unique:
        return
    if len(shared := names[positions][names.duplicated(keep=False)[positions]].unique()):
        raise ValueError(
            f"Several genes share the names {listing(shared)}. Run `adata.var_names_make_unique()`, or make "
            "the `gene_symbols` column unique."
        )


def mismatch(adata: AnnData, missing: Iterable[str], n_wanted: int, known: pd.Index, option: str) -> str:
    """Say which names were not found, and the likely reason."""
    missing = list(missing)
    message = (
        f"{len(missing)} of the {n_wanted} names in `{option}` are not among the genes: {listing(missing)}. "
        f"The genes are named like {listing(known[:3])}."
    )
    for column, values in adata.var.items():
        if values.isin(missing).any():
            return f"{message} They are in var[{column!r}]: pass gene_symbols={column!r}."
    if adata.obs_names.isin(missing).any():
        return f"{message} They are among the rows, so the table may be transposed: try `adata.T`."
    if adata.raw is not None and adata.raw.var_names.isin(missing).any():
        return f"{message} They are in `.raw`: use `adata.raw.to_adata()`."
    by_upper = dict(zip(known.str.upper(), known, strict=True))
    similar = get_close_matches(missing[0].upper(), by_upper, 1, cutoff=0.75)
    return f"{message} Did you mean {by_upper[similar[0]]!r}?" if similar else message
