"""Numeric variables as ordered levels, for the discrete scores and tests."""

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.independence.residuals import Residuals
from sccd._engine.numerics.strata import encode
from sccd._engine.table import Table

_LOW_MIDDLE_HIGH = (0.25, 0.75)


def binned(table: Table, n_levels: int, seed: int) -> Table:
    """A table of categories, free of depth and covariates: quartiles for three levels, else equal shares."""
    values = readings(table, n_levels, seed)
    shares = _LOW_MIDDLE_HIGH if n_levels == 3 else np.arange(1, n_levels) / n_levels
    numeric = ~_are_categories(table, n_levels)
    cuts = np.quantile(values, shares, axis=0, method="lower")
    # A tie at the top would leave nothing above the cut, so it goes to the upper level.
    above = [np.where(cut < values.max(axis=0), values > cut, values >= cut) for cut in cuts]
    codes, levels = encode(np.where(numeric, sum(above), values))
    return Table.of(codes.T, levels=levels)


def readings(table: Table, n_levels: int, seed: int) -> np.ndarray:
    """The n × p values that are binned. Categories stay as they are."""
    categories = _are_categories(table, n_levels)
    if table.covariates.size and categories.sum() > 1:
        raise ValueError(
            f"`covariates` cannot be removed from categories, and {categories.sum()} nodes are categorical. "
            "Make the covariates nodes, with `obs`, or analyse one group at a time, with `mask_obs`."
        )
    values = np.where(categories, table.values, adjusted_values(table))
    counts = np.flatnonzero(table.counted & ~categories)
    if len(counts):
        # After a regression, the zeros of all genes would fall into the bin that the cell's depth dictates.
        residuals = Residuals(table.take_variables(counts), seed)
        values[:, counts] = residuals.of(np.arange(len(counts))[:, None]).T
    return values


def _are_categories(table: Table, n_levels: int) -> np.ndarray:
    """The categorical variables, or all if the user binned all. One gene with few counts is no category."""
    numeric = table.values.T[table.levels == 0]
    return (table.levels > 0) | all(len(np.unique(column)) <= n_levels for column in numeric)
