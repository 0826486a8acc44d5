"""A permutation test of whether the dependence along an edge differs between groups of cells."""

from dataclasses import dataclass

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.numerics.splines import orthonormal, remove_basis, unit_columns
from sccd._engine.resampling.thinning import thinned_groups
from sccd._engine.resampling.units import Units, tail_shares
from sccd._engine.table import Table
from sccd._runtime import map_threads

# A U-shaped dependence is rarer than a monotone one, so it must be clearer.
_CURVED_WEIGHT = 0.7
_MOST_NEIGHBOURS = 6


@dataclass(frozen=True)
class Differences:
    """One entry an edge."""

    statistic: np.ndarray
    pval: np.ndarray
    pval_adj: np.ndarray


def compare_edges(
    table: Table, groups: np.ndarray, units: Units, pairs: np.ndarray, *, within_units: bool, seed: int
) -> Differences:
    """Test e × 2 ``pairs`` of columns between g × m ``groups`` of rows.

    Edges are picked by looking at the groups, which favours those that differ by chance. So each is compared
    with the largest statistic of all pairs, linked or not (Westfall and Young). It must also differ given its
    neighbours, or else one changed edge would mark those around it.
    """
    tables = thinned_groups(table, groups, np.random.default_rng(seed))
    values = np.vstack([adjusted_values(own) for own in tables])
    by_group = list(np.arange(groups.size).reshape(groups.shape))
    scaled_in = units.cells if within_units else by_group

    features = _Features(values, scaled_in, units)
    columns = np.arange(table.n_variables)
    largest = map_threads(lambda a: features.statistics(a, slice(a + 1, None)).max(axis=1), columns[:-1])
    null = np.max(largest, axis=0)

    def test(pair: np.ndarray) -> tuple[float, float, float]:
        a, b = np.sort(pair)
        alone = features.statistics(a, slice(b, b + 1))[:, 0]
        residuals = _given(values, [a, b], _neighbours(pair, pairs, values), by_group)
        given = _Features(residuals, scaled_in, units).statistics(0, slice(1, 2))[:, 0]
        at_least = tail_shares(given, given[0])
        pval, pval_adj = (max(tail_shares(reference, alone[0]), at_least) for reference in (alone, null))
        return alone[0], pval, pval_adj

    return Differences(*np.array(map_threads(test, pairs), float).reshape(-1, 3).T)


class _Features:
    """Each variable and its bend, standardised within each set of ``scaled_in``, and cut into the units."""

    def __init__(self, values: np.ndarray, scaled_in: list[np.ndarray], units: Units) -> None:
        lines, bends = np.zeros((2, *values.shape))
        for cells in scaled_in:
            line = unit_columns(values[cells])
            bend = unit_columns(np.sqrt(line**2 * len(cells) + 0.5))
            bend -= line * (line * bend).sum(axis=0)
            lines[cells], bends[cells] = line * np.sqrt(len(cells)), bend * np.sqrt(len(cells))
        self.units = units
        self.blocks = [
            np.stack([lines[cells].T, bends[cells].T]) / np.sqrt(len(cells)) for cells in units.cells
        ]
        self.squares = np.array([np.square(block).sum(axis=2) for block in self.blocks])

    def statistics(self, a: int, others: slice) -> np.ndarray:
        """Labellings × others: the clearest difference among line with line, and either bend with a line."""
        products = np.array([block[:, others] @ block[:, a].T for block in self.blocks])
        statistics = []
        for own, other in ((0, 0), (0, 1), (1, 0)):
            product = products[:, other, :, own]
            spread = (self.squares[:, own, [a]] + self.squares[:, other, others]) / 2
            # A unit's contribution to the correlation, to first order.
            influence = product - product.mean(axis=0) * spread
            statistics.append(self.units.statistics(influence) * (_CURVED_WEIGHT if own or other else 1))
        return np.maximum.reduce(statistics)


def _neighbours(pair: np.ndarray, pairs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The other nodes at either end of an edge: those most correlated with its ends, if they are many."""
    nearby = np.setdiff1d(pairs[np.isin(pairs, pair).any(axis=1)], pair)
    closeness = np.square(values[:, nearby].T @ values[:, pair]).sum(axis=1)
    return nearby[np.argsort(-closeness, kind="stable")[:_MOST_NEIGHBOURS]]


def _given(values: np.ndarray, ends: list[int], others: np.ndarray, by_group: list[np.ndarray]) -> np.ndarray:
    """The residuals of the ends, from a regression in each group."""
    ends_values, other_values = values[:, ends], values[:, others]
    return np.vstack(
        [
            remove_basis(ends_values[cells], orthonormal(unit_columns(other_values[cells])))
            for cells in by_group
        ]
    )
