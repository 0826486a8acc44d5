"""Named columns as terms of a regression: numeric ones are scores, the others groups."""

import numpy as np
import pandas as pd

from sccd._bridge.cells import is_categorical

_MAX_GROUPS = 50


def as_groups(column: pd.Series) -> pd.Series:
    groups = column.astype("category").cat.remove_unused_categories()
    if len(groups.cat.categories) > _MAX_GROUPS:
        raise ValueError(
            f"{column.name!r} has {len(groups.cat.categories)} groups, and the limit is {_MAX_GROUPS}. "
            "If it holds numbers, convert it with `pandas.to_numeric`; otherwise merge groups."
        )
    return groups


def as_numbers(column: pd.Series) -> np.ndarray:
    values = column.to_numpy(float)
    if np.isinf(values).any():
        raise ValueError(f"{column.name!r} has infinite values. Set them to NaN to leave those samples out.")
    return values


def term_columns(column: pd.Series) -> np.ndarray:
    """A score as it is; groups as indicators of all but the first."""
    if not is_categorical(column):
        return as_numbers(column)[:, None]
    codes = as_groups(column).cat.codes.to_numpy()
    return (codes[:, None] == np.arange(1, codes.max() + 1)).astype(float)
