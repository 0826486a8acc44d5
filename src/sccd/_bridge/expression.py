"""An AnnData's expression as the methods need it: counts with their depths, or continuous values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import encoded, obs_column
from sccd._bridge.counts import Slot, find_counts, find_depth, open_slot, raw_slot, rescaling, spread_out
from sccd._bridge.matrix import dense, read_block, row_chunks
from sccd._engine.counts.removed import find_removal, unexplained
from sccd._engine.numerics.entries import Block, divided_rows, entries, with_entries
from sccd._runtime import listing

_ROWS_FOR_REMOVAL = 5000
_GENES_FOR_REMOVAL = 300
_USUAL_TARGET_SUM = 1e4


@dataclass(frozen=True)
class Expression:
    """The chosen cells of an AnnData. Nothing is read until genes, by position, are asked for."""

    slot: Slot
    shown: Slot
    """The values that the user sees; ``slot`` is the same, or holds the counts behind them."""
    names: pd.Index
    depth: np.ndarray | None = None
    """Per cell, positive and of mean 1; ``None`` if the values are not counts."""
    empty: np.ndarray | None = None
    """The cells without any count, whose depth is a stand-in."""
    description: str = ""

    @property
    def rows(self) -> np.ndarray:
        return self.slot.rows

    def chunks(self, genes: np.ndarray | None = None) -> Iterator[tuple[slice, Block]]:
        """Finite counts or values in blocks of cells, dense or CSR, which must not be changed."""
        genes = np.arange(len(self.names)) if genes is None else genes
        inverted = self.depth is not None and self.slot.scaling is not None
        for place, block in row_chunks(self.slot.matrix, self.rows, self.slot.columns[genes]):
            self._require_finite(block, genes, self.slot)
            yield place, self._inverted(block, place) if inverted else block

    def read(self, genes: np.ndarray) -> np.ndarray:
        """A dense, column-major float64 array."""
        values = np.empty((len(self.rows), len(genes)), order="F")
        for place, block in self.chunks(genes):
            values[place] = dense(block)
        if self.depth is not None and (negative := values.min(axis=0, initial=0) < 0).any():
            raise ValueError(
                f"{self.slot.label} has negative counts of {listing(self.names[genes][negative])}."
            )
        if self.shown is not self.slot:
            for _, block in row_chunks(self.shown.matrix, self.rows, genes):
                self._require_finite(block, genes, self.shown)
        return values

    def removed(self) -> np.ndarray:
        """Covariates, n × k, for what the user regressed out of ``X`` but the counts still hold."""
        nothing = np.empty((len(self.rows), 0))
        if self.depth is None or self.shown is self.slot or self.shown.holds_counts or self.shown.scaling:
            return nothing
        if rescaling(self.shown, self.slot):
            return nothing
        detected = np.asarray((self.slot.sample > 0).sum(axis=0))[self.slot.columns]
        genes = np.sort(np.lexsort((self.names, -detected))[:_GENES_FOR_REMOVAL])
        sampled = spread_out(np.arange(len(self.rows)), _ROWS_FOR_REMOVAL)
        stored = np.nan_to_num(read_block(self.slot.matrix, self.rows[sampled], self.slot.columns[genes]))
        corrected = np.nan_to_num(read_block(self.shown.matrix, self.rows[sampled], genes))
        scale = min(
            self._scales(), key=lambda scale: unexplained(self._logged(stored, sampled, scale), corrected)
        )
        removal = find_removal(self._logged(stored, sampled, scale), corrected)
        if removal is None:
            return nothing
        components = []
        for place, block in row_chunks(self.slot.matrix, self.rows, self.slot.columns[genes]):
            original = self._logged(np.nan_to_num(dense(block)), place, scale)
            corrected = np.nan_to_num(read_block(self.shown.matrix, self.rows[place], genes))
            components.append(removal.components(original, corrected))
        return np.vstack(components)

    def _scales(self) -> list[float]:
        """What a count in a cell of average depth may have been normalised to, before it was logged."""
        assert self.depth is not None
        if self.slot.scaling is not None:
            return [1.0]
        mean_total = np.nan_to_num(entries(self.slot.sample)).sum() / self.slot.sample.shape[0]
        return [float(np.median(self.depth)), _USUAL_TARGET_SUM / mean_total]

    def _logged(self, stored: np.ndarray, cells: np.ndarray | slice, scale: float) -> np.ndarray:
        assert self.depth is not None
        if self.slot.scaling is None:
            return np.log1p(np.maximum(stored, 0) * (scale / self.depth[cells, None]))
        return stored if self.slot.scaling.log_scale else np.log1p(stored)

    def _inverted(self, block: Block, place: slice) -> Block:
        assert self.slot.scaling is not None
        units = np.nan_to_num(self.slot.units[place], nan=1)
        unlogged = with_entries(block, self.slot.scaling.unlogged(entries(block)))
        return with_entries(block, np.rint(divided_rows(unlogged, units)))

    def _require_finite(self, block: Block, genes: np.ndarray, slot: Slot) -> None:
        finite = np.isfinite(entries(block))
        if not finite.all():
            columns = np.nonzero(~finite)[1] if isinstance(block, np.ndarray) else block.indices[~finite]
            raise ValueError(
                f"{slot.label} holds NaN or infinity for {listing(self.names[genes[np.unique(columns)]])}. "
                "Replace those values, or leave out the genes or the cells."
            )


def open_expression(
    adata: AnnData,
    rows: np.ndarray | None = None,
    *,
    layer: str | None = None,
    counts: str | None = "auto",
    size_factors: str | None = None,
) -> Expression:
    """Resolve the ``layer``, ``counts`` and ``size_factors`` options for some cells."""
    rows = np.arange(adata.n_obs) if rows is None else rows
    shown = open_slot(adata, layer, rows)
    raw = None if counts is None or layer is not None else raw_slot(adata, rows)
    found = None if counts is None else find_counts(adata, shown, raw, counts, named=layer is not None)
    if found is None:
        return Expression(shown, shown, adata.var_names, description=f"continuous values in {shown.label}")
    if size_factors is None:
        depth, origin = find_depth(adata, found, shown, raw)
    else:
        depth, origin = given_depth(adata, size_factors, rows), f"obs[{size_factors!r}]"
    empty = ~(np.isfinite(depth) & (depth > 0))
    if empty.all():
        raise ValueError(f"The chosen cells have no counts in {found.label}.")
    depth = np.where(empty, depth[~empty].min() / 2, depth)
    description = f"counts {'behind' if found.scaling else 'in'} {found.label}, with depth from {origin}"
    return Expression(found, shown, adata.var_names, depth / depth.mean(), empty, description)


def given_depth(adata: AnnData, size_factors: str, rows: np.ndarray) -> np.ndarray:
    depth, n_levels = encoded(obs_column(adata, size_factors, "size_factors").iloc[rows])
    if n_levels or (depth <= 0).any():
        raise ValueError(f"`size_factors` must be positive numbers, which obs[{size_factors!r}] is not.")
    return depth
