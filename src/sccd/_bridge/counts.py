"""Find the counts behind an AnnData's values, and each cell's sequencing depth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from anndata import AnnData
from scipy import sparse

from sccd._bridge.matrix import get_matrix, layer_names, matrix_label, row_chunks
from sccd._engine.counts.units import SCALINGS, Scaling, find_scaling, is_whole, looks_counted
from sccd._engine.numerics.entries import Block, entries, with_entries
from sccd._runtime import warn

_ROWS_SAMPLED = 256
_TOTAL_COLUMNS = ("total_counts", "n_counts")
_ROUNDING = 2e-3


def spread_out(rows: np.ndarray, count: int) -> np.ndarray:
    """At most ``count`` evenly spaced rows."""
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]


@dataclass(frozen=True)
class Slot:
    """One matrix of an AnnData, and the cells to be read from it."""

    label: str
    matrix: Any
    rows: np.ndarray
    columns: np.ndarray
    """Where each of the AnnData's genes is in the matrix."""

    @cached_property
    def sample(self) -> Block:
        """Some of the rows, enough to tell what kind of values they hold."""
        blocks = [block for _, block in row_chunks(self.matrix, spread_out(self.rows, _ROWS_SAMPLED))]
        return np.vstack(blocks) if isinstance(blocks[0], np.ndarray) else sparse.vstack(blocks, format="csr")

    @cached_property
    def holds_counts(self) -> bool:
        return looks_counted(self.sample)

    @cached_property
    def scaling(self) -> Scaling | None:
        """How the values invert to counts, if they are normalised or logged counts."""
        return None if is_whole(entries(self.sample)) else find_scaling(self.sample)

    @cached_property
    def units(self) -> np.ndarray:
        """The value of one count in each cell."""
        assert self.scaling is not None
        return np.concatenate([self.scaling.units(block) for _, block in row_chunks(self.matrix, self.rows)])

    def totals(self, scaling: Scaling | None = None) -> np.ndarray:
        """The sum of each cell's finite values, which ``scaling`` unlogs."""
        return np.concatenate([_totals(block, scaling) for _, block in row_chunks(self.matrix, self.rows)])


def _totals(block: Block, scaling: Scaling | None) -> np.ndarray:
    values = entries(block) if scaling is None else scaling.unlogged(entries(block))
    if not np.isfinite(values.sum()):
        values = np.nan_to_num(values, posinf=0, neginf=0)
    if isinstance(block, np.ndarray):
        return values.sum(axis=1, dtype=float)
    return with_entries(block, values) @ np.ones(block.shape[1])


def open_slot(adata: AnnData, layer: str | None, rows: np.ndarray, option: str = "layer") -> Slot:
    return Slot(matrix_label(layer), get_matrix(adata, layer, option), rows, np.arange(adata.n_vars))


def raw_slot(adata: AnnData, rows: np.ndarray) -> Slot | None:
    """``.raw``, if it holds each of the genes."""
    if adata.raw is None:
        return None
    names = adata.raw.var_names
    if names.equals(adata.var_names):
        return Slot("raw.X", adata.raw.X, rows, np.arange(adata.n_vars))
    if not names.is_unique or not adata.var_names.isin(names).all():
        return None
    return Slot("raw.X", adata.raw.X, rows, names.get_indexer(adata.var_names))


def find_counts(adata: AnnData, values: Slot, raw: Slot | None, counts: str, named: bool) -> Slot | None:
    """The slot that holds the counts behind ``values``, as they are or normalised.

    A layer that the user ``named`` is not exchanged for counts unless it is a mere rescaling of them.
    """
    if counts != "auto":
        chosen = open_slot(adata, counts, values.rows, "counts")
        if not is_whole(entries(chosen.sample)):
            raise ValueError(f"`counts` names {counts!r}, but that layer is not non-negative whole numbers.")
        return chosen
    if "counts" in layer_names(adata):
        layer = open_slot(adata, "counts", values.rows)
        if is_whole(entries(layer.sample)):
            if not named or rescaling(values, layer) is not None:
                return layer
        elif not named:
            warn("layers['counts'] is not whole numbers, so it is not taken for counts. Round it, if it is.")
    candidates = [values] if named or raw is None else [values, raw]
    return next((slot for slot in candidates if slot.holds_counts or slot.scaling), None)


def rescaling(values: Slot, counts: Slot) -> Scaling | None:
    """The logarithm under which ``values`` are the counts times a factor for each cell, if they are."""
    if values.matrix.shape != counts.matrix.shape or (entries(values.sample) < 0).any():
        return None
    given, counted = (sparse.csr_array(slot.sample, dtype=float) for slot in (values, counts))
    for scaling in SCALINGS:
        with np.errstate(over="ignore", invalid="ignore"):
            unlogged = with_entries(given, scaling.unlogged(given.data))
            factors = _totals(counted, None) / np.maximum(_totals(unlogged, None), np.finfo(float).tiny)
            error = abs(unlogged * factors[:, None] - counted)
        if np.nansum(error.data) <= _ROUNDING * np.nansum(counted.data):
            return scaling
    return None


def find_depth(adata: AnnData, counts: Slot, values: Slot, raw: Slot | None) -> tuple[np.ndarray, str]:
    """What the user normalised by, else the totals over all genes; and which. Empty cells get NaN or 0."""
    for slot in (values, raw):
        if slot is None or slot.holds_counts:
            continue
        with np.errstate(invalid="ignore", divide="ignore"):
            if slot is not counts and counts.scaling is None and (scaling := rescaling(slot, counts)):
                depth = counts.totals() / slot.totals(scaling)
            elif slot.scaling:
                depth = 1 / slot.units
            else:
                continue
        if np.nanmax(depth, initial=0) > 1.01 * np.nanmin(depth, initial=np.inf):
            return depth, f"the normalisation of {slot.label}"
    widest = raw if raw is not None and raw.holds_counts and raw.matrix.shape[1] > adata.n_vars else counts
    totals = widest.totals(widest.scaling).round()
    # Totals that were noted before genes were dropped are the better measure.
    for name in _TOTAL_COLUMNS:
        if name in adata.obs and adata.obs[name].dtype.kind in "iuf":
            noted = adata.obs[name].to_numpy(float)[counts.rows]
            if (noted >= totals).all() and (noted > totals).any():
                return noted, f"obs[{name!r}]"
    return totals, f"the totals of {widest.label}"
