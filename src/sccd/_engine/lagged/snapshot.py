"""What a time-lagged search reads, and what it returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sccd._engine.numerics.splines import unit_columns
from sccd._engine.table import Table

_ENTRIES_PER_BLOCK = 2**22
_WIDEST_BLOCK = 256

Genes = slice | np.ndarray


@dataclass(frozen=True)
class Snapshot:
    """The tested genes, and after them others that only help to tell the cells' state."""

    table: Table
    """Each gene's level, then each gene's change; float32. A gene without a usable change has zeros."""
    n_tested: int
    unspliced: bool
    """Whether the changes are unspliced levels, and not velocities."""

    @property
    def n_genes(self) -> int:
        return self.table.n_variables // 2

    @property
    def counted(self) -> bool:
        return bool(self.table.counted.any())

    def depth(self, genes: Genes, offset: int = 0) -> np.ndarray:
        """What each gene's counts are divided by."""
        columns = self.table.depth_of[offset:][genes]
        return self.table.depths.astype(np.float32)[:, columns if np.ptp(columns) else columns[:1]]

    def levels(self, genes: Genes, offset: int = 0) -> np.ndarray:
        values = self.table.values[:, offset:][:, genes]
        return np.divide(values, self.depth(genes, offset), order="F") if self.counted else values

    def changes(self, genes: Genes) -> np.ndarray:
        return self.levels(genes, self.n_genes)

    def velocities(self, genes: Genes) -> np.ndarray:
        """As given, or in units of the splicing rate, taking the cells' mean velocity to be zero."""
        changes = self.changes(genes).astype(float)
        if not self.unspliced:
            return changes
        levels = self.levels(genes).astype(float)
        totals = levels.sum(axis=0)
        return changes - levels * (changes.sum(axis=0) / np.where(totals > 0, totals, 1))

    def correlations(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Per edge, Pearson's r of the source's level with the target's level, change and next level."""
        correlations = np.empty((len(sources), 3))
        for block in column_blocks(self.table.n_rows, len(sources)):
            source, level = (self.levels(ends[block]).astype(float) for ends in (sources, targets))
            source, change = unit_columns(source), self.velocities(targets[block])
            for column, values in enumerate((level, change, level + change)):
                correlations[block, column] = np.einsum("ij,ij->j", source, unit_columns(values))
        return correlations


class Edge(NamedTuple):
    """From a gene's level to another's change."""

    source: int
    target: int
    weight: float
    pval: float


def column_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Blocks that depend on the shape alone, so that no rounding depends on the number of threads."""
    width = int(np.clip(_ENTRIES_PER_BLOCK // n_rows, 8, _WIDEST_BLOCK))
    return [slice(start, min(start + width, n_columns)) for start in range(0, n_columns, width)]
