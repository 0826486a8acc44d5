"""Which genes are detected in which cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd._bridge.cells import obs_column
from sccd._bridge.counts import Slot, open_slot, raw_slot
from sccd._bridge.expression import Expression
from sccd._bridge.genes import gene_names, require_unique
from sccd._bridge.matrix import layer_names
from sccd._engine.numerics.entries import entries

_FEWEST_ZEROS = 0.02


@dataclass(frozen=True)
class Detection:
    """An AnnData's expression as 0 and 1, with the genes in the order of their names."""

    slot: Slot
    genes: pd.Index
    columns: np.ndarray
    """Each gene's position in the AnnData."""

    @classmethod
    def find(
        cls, adata: AnnData, rows: np.ndarray, layer: str | None, gene_symbols: str | None
    ) -> Self | None:
        """From ``layer``, or else the first of ``X``, the counts layer and ``.raw`` that has true zeros."""
        slots = [] if layer is None and adata.X is None else [open_slot(adata, layer, rows)]
        if layer is None and "counts" in layer_names(adata):
            slots.append(open_slot(adata, "counts", rows))
        if layer is None and (raw := raw_slot(adata, rows)):
            slots.append(raw)
        slot = next(filter(_has_zeros, slots), None) if adata.n_vars else None
        if slot is None:
            return None
        names = gene_names(adata, gene_symbols)
        columns = names.argsort()
        require_unique(names, columns)
        return cls(slot, names[columns], columns)

    @classmethod
    def open(cls, adata: AnnData, rows: np.ndarray, layer: str | None, gene_symbols: str | None) -> Self:
        detection = cls.find(adata, rows, layer, gene_symbols)
        if detection is None:
            raise ValueError(
                "Modules come from which genes each cell expresses, but the values are negative or hardly "
                "ever 0, as after scaling or smoothing. Pass the `layer` of counts or log-normalised values."
            )
        return detection

    def chunks(self, rows: np.ndarray) -> Iterator[sparse.csr_array]:
        slot = replace(self.slot, rows=rows)
        place = np.argsort(self.columns).astype(np.int32)
        for _, block in Expression(slot, slot, self.genes[place]).chunks():
            found = sparse.csr_array(block > 0, dtype=np.float32)
            yield sparse.csr_array((found.data, place[found.indices], found.indptr), found.shape)

    def read(self, rows: np.ndarray) -> sparse.csr_array:
        detected = sparse.vstack(list(self.chunks(rows)), format="csr")
        detected.sort_indices()
        return detected


def _has_zeros(slot: Slot) -> bool:
    values = entries(slot.sample)
    share_stored = np.count_nonzero(values) / np.prod(slot.sample.shape)
    return bool(share_stored <= 1 - _FEWEST_ZEROS and not (values < 0).any())


def compartments(adata: AnnData, rows: np.ndarray, groupby: str | None) -> dict[str, np.ndarray]:
    """The rows of each label in ``obs[groupby]``; without ``groupby``, all rows under the empty label."""
    if groupby is None:
        return {"": rows}
    labels = pd.Categorical(obs_column(adata, groupby, "groupby").iloc[rows]).remove_unused_categories()
    if labels.categories.empty:
        raise ValueError(f"No cell has a label in obs[{groupby!r}].")
    return {str(label): rows[labels.codes == code] for code, label in enumerate(labels.categories)}
