"""The way in for a single test: plain arrays become a checked table of x, y and the columns of z."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sccd._bridge.cells import encoded
from sccd._bridge.variables import require_size
from sccd._engine.counts.units import is_whole, looks_counted
from sccd._engine.table import NONE, Table

Column = tuple[np.ndarray, int]
"""Values or codes, and the number of categories, which is 0 for numbers."""


def read_arrays(x: Any, y: Any, z: Any, size_factors: Any, covariates: Any, *, find_counts: bool) -> Table:
    """Rows are matched by position."""
    first = _one_column(x, "x", None)
    n_rows = len(first[0])
    columns = [first, _one_column(y, "y", n_rows), *_columns(z, "z", n_rows)]
    require_size(n_rows, len(columns))
    is_count = looks_counted if size_factors is None else is_whole
    counted = np.array(
        [find_counts and not levels and is_count(values[:, None]) for values, levels in columns]
    )
    adjusted_for = [np.empty((n_rows, 0))]
    for values, n_levels in _columns(covariates, "covariates", n_rows):
        adjusted_for.append(values[:, None] == np.arange(1, n_levels) if n_levels else values[:, None])

    depth = np.ones(n_rows) if counted.any() else None
    if size_factors is not None:
        depth, n_levels = _one_column(size_factors, "size_factors", n_rows)
        if n_levels or depth.min() <= 0:
            raise ValueError("`size_factors` must be positive numbers. Leave out the cells without counts.")
        if find_counts and not counted.any():
            raise ValueError(
                "`size_factors` go with raw counts, but no variable holds non-negative whole numbers. "
                "Pass the counts, or counts=None to adjust these values for the depth."
            )
    table = Table.of(
        np.array([values for values, _ in columns]).T,
        levels=np.array([n_levels for _, n_levels in columns]),
        depth=depth,
        covariates=np.hstack(adjusted_for),
    )
    return replace(table, depth_of=np.where(counted, 0, NONE))


def _one_column(data: Any, name: str, n_rows: int | None) -> Column:
    columns = _columns(data, name, n_rows)
    if len(columns) != 1:
        raise ValueError(
            f"`{name}` must be one column with a value for each cell, not {len(columns)} columns."
        )
    return columns[0]


def _columns(data: Any, name: str, n_rows: int | None) -> list[Column]:
    if data is None:
        return []
    if not isinstance(data, pd.DataFrame | pd.Series | pd.Categorical):
        data = data.toarray() if sparse.issparse(data) else np.asarray(data)
    if data.ndim not in (1, 2):
        raise ValueError(f"`{name}` must be a vector or a matrix, but has {data.ndim} dimensions.")
    if n_rows is not None and len(data) != n_rows and data.size:
        raise ValueError(f"`{name}` has {len(data)} rows, but `x` has {n_rows}. Cells go in rows.")
    if not data.size:
        return []
    if isinstance(data, np.ndarray) and data.dtype.kind in "iuf" and np.isfinite(data).all():
        return [(column, 0) for column in data.reshape(len(data), -1).T.astype(float)]
    frame = pd.DataFrame(data)
    if frame.isna().any(axis=None):
        raise ValueError(f"`{name}` holds NaN or missing values. Leave those cells out of every argument.")
    return [encoded(column.rename(name)) for _, column in frame.items()]
