"""Results in ``uns``, in a form that h5ad and zarr files keep unchanged."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._runtime import listing

FORMAT = 1


def require_writable(adata: AnnData, key: str) -> None:
    """Refuse, before the work starts, a result that could not be stored or would replace other data."""
    if not isinstance(adata, AnnData):
        raise TypeError(f"Expected an AnnData, not a {type(adata).__name__}. Try `anndata.AnnData(table)`.")
    if not isinstance(key, str) or "/" in key or "\\" in key or key in ("", ".", ".."):
        raise ValueError(f"`key_added` must be a name without a slash, since files cannot hold {key!r}.")
    if key in adata.uns and not _is_result(adata.uns[key]):
        raise ValueError(
            f"uns[{key!r}] holds something other than a result of sccd. Choose another `key_added`."
        )
    if adata.is_view and adata.isbacked:
        raise ValueError("A view of a backed AnnData cannot hold results. Use `mask_obs`, or `.to_memory()`.")


def write_result(
    adata: AnnData, key: str, method: str, params: Mapping[str, Any], contents: Mapping[str, Any]
) -> None:
    """Store tables, arrays and plain values under ``uns[key]``, replacing an earlier result."""
    require_writable(adata, key)
    result = storable({"format": FORMAT, "method": method, "params": params, **contents})
    if key in adata.uns and key in adata.varp:
        del adata.varp[key]
    adata.uns[key] = result


def extend_result(adata: AnnData, key: str, contents: Mapping[str, Any]) -> None:
    """Add to a stored result, or replace parts of it. An AnnData that shares the result keeps the old one."""
    require_writable(adata, key)
    adata.uns[key] = {**read_result(adata, key), **storable(contents)}


def read_result(adata: AnnData, key: str) -> Mapping[str, Any]:
    """The stored result itself, which must not be changed."""
    if not _is_result(adata.uns.get(key)):
        known = [name for name, value in adata.uns.items() if _is_result(value)]
        raise KeyError(
            f"There is no result {key!r}; run the tool first. The stored results are {listing(known, 20)}."
        )
    result = adata.uns[key]
    if result["format"] > FORMAT:
        raise ValueError(
            f"The result {key!r} has format {result['format']}, which needs a newer release of sccd."
        )
    return result


def read_table(adata: AnnData, key: str, name: str) -> pd.DataFrame:
    """A copy of one of a result's tables."""
    tables = {
        label: value for label, value in read_result(adata, key).items() if isinstance(value, pd.DataFrame)
    }
    if name not in tables:
        raise KeyError(f"The result {key!r} has no table {name!r}; its tables are {listing(tables, 30)}.")
    return tables[name].copy()


def storable(value: Any) -> Any:
    """The value as a file would give it back: sequences become arrays, and a function leaves its name."""
    if isinstance(value, Mapping):
        return {name: storable(entry) for name, entry in value.items()}
    if isinstance(value, pd.DataFrame):
        # zarr cannot tell that an empty column of objects is text.
        empty_text = [
            name for name, dtype in value.dtypes.items() if value.empty and dtype == np.dtype(object)
        ]
        return value.astype(dict.fromkeys(empty_text, str)) if empty_text else value
    if isinstance(value, list | tuple | set | range | pd.Index | pd.Series | np.ndarray):
        array = np.array(sorted(value) if isinstance(value, set) else value)
        return array.astype(object) if array.dtype.kind == "U" else array
    return f"function {getattr(value, '__name__', '')}".strip() if callable(value) else value


def _is_result(value: Any) -> bool:
    return isinstance(value, Mapping) and {"format", "method", "params"} <= value.keys()
