"""The options that choose cells and name their columns: ``mask_obs``, ``n_cells``, ``covariates``."""

from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from sccd._bridge.files.gene_lists import read_gene_list
from sccd._bridge.matrix import read_block
from sccd._runtime import inform, listing, warn

Names = str | Iterable[str] | PathLike
Mask: TypeAlias = str | np.ndarray | pd.Series

_COSTLY_SHARE = 0.1


def as_names(names: Names | None) -> list[str]:
    """One name, several, or those that a file lists; each once."""
    if isinstance(names, PathLike):
        return read_gene_list(names)
    return (
        [] if names is None else [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))
    )


def obs_column(adata: AnnData, name: str, option: str) -> pd.Series:
    if name not in adata.obs:
        raise KeyError(
            f"`{option}` names {name!r}, but the `obs` columns are {listing(adata.obs.columns, 20)}."
        )
    return adata.obs[name]


def as_mask(mask: Any, index: pd.Index, option: str) -> np.ndarray:
    """A Boolean array over ``index``. A labelled one is matched by its labels."""
    if isinstance(mask, pd.Series) and not mask.index.equals(index) and index.isin(mask.index).all():
        mask = mask.loc[index]
    mask = pd.Series(mask)
    if not is_bool_dtype(mask):
        raise ValueError(f"`{option}` must be Boolean, but holds {listing(mask.unique(), 3)}.")
    if len(mask) != len(index):
        raise ValueError(f"`{option}` has {len(mask)} entries, but must have {len(index)}.")
    return mask.to_numpy(bool, na_value=False)


def masked_cells(adata: AnnData, mask_obs: Mask | None) -> np.ndarray:
    """The positions of the chosen cells."""
    if mask_obs is None:
        rows = np.arange(adata.n_obs)
    else:
        mask = obs_column(adata, mask_obs, "mask_obs") if isinstance(mask_obs, str) else mask_obs
        rows = np.flatnonzero(as_mask(mask, adata.obs_names, "mask_obs"))
    if not len(rows):
        raise ValueError("There are no cells" + ("." if mask_obs is None else " in `mask_obs`."))
    return rows


def subsample(rows: np.ndarray, n_cells: int | None, seed: int) -> np.ndarray:
    """At most ``n_cells`` of the rows, in their order."""
    if n_cells is not None and (not isinstance(n_cells, Integral) or n_cells < 1):
        raise ValueError(f"`n_cells` must be a positive integer, not {n_cells!r}.")
    if n_cells is None or n_cells >= len(rows):
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, n_cells, replace=False))


def complete_cells(adata: AnnData, rows: np.ndarray, columns: list[str]) -> np.ndarray:
    """The rows that have a value in each of these ``obs`` columns."""
    if not columns:
        return rows
    missing = adata.obs[columns].isna().to_numpy()[rows]
    incomplete = missing.any(axis=1)
    costly = [
        f"{name!r} ({count})"
        for name, count in zip(columns, missing.sum(axis=0), strict=True)
        if count > _COSTLY_SHARE * len(rows)
    ]
    if incomplete.all():
        raise ValueError(f"No cell has a value in all of {listing(columns)}. Missing: {', '.join(costly)}.")
    if costly:
        warn(f"Of {len(rows)} rows, many are left out for a missing value in {', '.join(costly)}.")
    if incomplete.any():
        inform(f"left out {incomplete.sum()} of {len(rows)} rows with a missing value")
    return rows[~incomplete]


def is_categorical(column: pd.Series) -> bool:
    return is_bool_dtype(column) or not is_numeric_dtype(column.infer_objects())


def encoded(column: pd.Series) -> tuple[np.ndarray, int]:
    """A numeric column's values and 0, or a categorical's codes and the number of categories present."""
    if not is_categorical(column):
        values = column.to_numpy(float, na_value=np.nan)
        if not np.isfinite(values).all():
            raise ValueError(
                f"Column {column.name!r} holds NaN or infinity. Replace it, or mask those cells."
            )
        return values, 0
    categories = pd.Categorical(column).remove_unused_categories()
    n_levels = len(categories.categories)
    if n_levels > max(len(column) // 2, 2):
        raise ValueError(
            f"Column {column.name!r} has {n_levels} different labels in {len(column)} rows, such as "
            f"{listing(categories.categories, 3)}. If they are numbers, convert it with `pd.to_numeric`."
        )
    return categories.codes.astype(float), n_levels


def obsm_frame(adata: AnnData, key: str, rows: np.ndarray | None = None) -> pd.DataFrame:
    """An ``obsm`` entry with named columns: those of ``X_ebmf`` are ``ebmf_1``, ``ebmf_2`` and so on."""
    if key not in adata.obsm:
        raise KeyError(f"`obsm` has no {key!r}; its keys are {listing(adata.obsm)}.")
    entry, chosen = adata.obsm[key], slice(None) if rows is None else rows
    if isinstance(entry, pd.DataFrame):
        return entry.iloc[chosen].rename(columns=str)
    values = read_block(entry.reshape(-1, 1) if entry.ndim == 1 else entry, rows)
    return pd.DataFrame(values, adata.obs_names[chosen], score_names(key, values.shape[1]))


def score_names(key: str, count: int) -> list[str]:
    return [f"{key.removeprefix('X_')}_{number}" for number in range(1, count + 1)]


def covariate_columns(adata: AnnData, covariates: Names | None) -> list[str]:
    """Those of the covariates that are ``obs`` columns; the others must be ``obsm`` keys."""
    names = as_names(covariates)
    if unknown := [name for name in names if name not in adata.obs and name not in adata.obsm]:
        raise KeyError(
            f"`covariates` names {listing(unknown)}, but `obs` has {listing(adata.obs.columns, 20)} "
            f"and `obsm` has {listing(adata.obsm)}."
        )
    return [name for name in names if name in adata.obs]


def covariate_matrix(adata: AnnData, covariates: Names | None, rows: np.ndarray) -> np.ndarray:
    """Numeric columns, with indicators for the categorical ones."""
    in_obs = covariate_columns(adata, covariates)
    blocks = [np.empty((len(rows), 0))]
    for name in as_names(covariates):
        frame = adata.obs[[name]].iloc[rows] if name in in_obs else obsm_frame(adata, name, rows)
        for _, column in frame.items():
            values, n_levels = encoded(column)
            blocks.append(values[:, None] == np.arange(1, n_levels) if n_levels else values[:, None])
    return np.hstack(blocks)
