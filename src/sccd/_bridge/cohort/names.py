"""Names of modules and gene sets, which become column names."""

import pandas as pd

from sccd._runtime import inform, listing


def column_names(names: pd.Index) -> pd.Index:
    """The names with ``_`` for each slash, which h5ad and zarr files cannot hold in a column's name."""
    stored = names.str.replace(r"[/\\]", "_", regex=True)
    if stored.has_duplicates:
        raise ValueError(
            f"{listing(names[stored.duplicated(keep=False)])} differ only in a slash. Rename one."
        )
    if not stored.equals(names):
        inform(f"replaced the slashes in {listing(names[stored != names], 3)} by '_', which files can hold")
    return stored
