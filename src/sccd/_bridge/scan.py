"""Passes over many genes in bounded memory, for the tools that look at the whole transcriptome."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from sccd._bridge.expression import Expression
from sccd._bridge.matrix import dense
from sccd._engine.numerics.entries import Block, divided_rows, entries, with_entries
from sccd._runtime import listing, map_threads

# The pieces do not depend on the number of threads, so neither does the order of any sum.
_ENTRIES_PER_PIECE = 2**20
_COLUMNS_PER_PASS = 1000


@dataclass(frozen=True)
class Scan:
    """Some of an expression's cells."""

    expression: Expression
    cells: np.ndarray
    """Ascending positions among the expression's rows."""

    def total(self, genes: np.ndarray, sums: Callable[[Block, slice], np.ndarray]) -> np.ndarray:
        """The total of ``sums(block, place among the cells)``, whose last axis is genes."""
        totals = []
        for some in self._passes(genes):
            total = np.zeros(1)
            for pieces in self._pieces(some):
                total = sum(map_threads(lambda piece: sums(*piece), pieces), total)
            totals.append(total)
        return np.concatenate(totals, axis=-1)

    def logged(self, block: Block, place: slice) -> Block:
        """Counts become log(1 + count / depth). Continuous values stay as they are."""
        if self.expression.depth is None:
            return block.astype(float, copy=False)
        return with_entries(block, np.log1p(self.normalized(block, place)))

    def normalized(self, block: Block, place: slice) -> np.ndarray:
        """The entries of a block of counts, each over its cell's depth."""
        assert self.expression.depth is not None
        return divided_rows(block, self.expression.depth[self.cells[place]])

    def read_logged(self, genes: np.ndarray) -> np.ndarray:
        """A dense array of `logged` values."""
        values = np.empty((len(self.cells), len(genes)), order="F")

        def fill(columns: np.ndarray, piece: tuple[Block, slice]) -> None:
            columns[piece[1]] = dense(self.logged(*piece))

        start = 0
        for some in self._passes(genes):
            for pieces in self._pieces(some):
                map_threads(partial(fill, values[:, start : start + len(some)]), pieces)
            start += len(some)
        return values

    def _passes(self, genes: np.ndarray) -> list[np.ndarray]:
        """Rows of a CSC matrix come only from a copy of its columns, so those are taken a few at a time."""
        if not len(genes):
            return []
        by_column = getattr(self.expression.slot.matrix, "format", None) == "csc"
        return np.array_split(genes, -(-len(genes) // _COLUMNS_PER_PASS) if by_column else 1)

    def _pieces(self, genes: np.ndarray) -> Iterator[list[tuple[Block, slice]]]:
        for place, block in self.expression.chunks(genes):
            first, last = np.searchsorted(self.cells, [place.start, place.stop])
            if last - first < block.shape[0]:
                block = block[self.cells[first:last] - place.start]
            self._require_counts(block, genes)
            step = max(_ENTRIES_PER_PIECE * block.shape[0] // max(block.size, 1), 1)
            yield [
                (block[start - first : start - first + step], slice(start, min(start + step, last)))
                for start in range(first, last, step)
            ]

    def _require_counts(self, block: Block, genes: np.ndarray) -> None:
        if self.expression.depth is not None and entries(block).min(initial=0) < 0:
            names = self.expression.names[genes[np.unique((block < 0).nonzero()[1])]]
            raise ValueError(f"{self.expression.slot.label} has negative counts of {listing(names)}.")


def counted_cells(expression: Expression) -> Scan:
    """Every cell but those without a count."""
    if expression.empty is None:
        return Scan(expression, np.arange(len(expression.rows)))
    return Scan(expression, np.flatnonzero(~expression.empty))
