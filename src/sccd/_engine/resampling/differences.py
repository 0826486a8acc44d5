"""A permutation test of whether the dependence along an edge differs between groups of cells."""

import numpy as np

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.numerics.splines import orthonormal, remove_basis, unit_columns
from sccd._engine.resampling.thinning import thinned_groups
from sccd._engine.resampling.units import Units, tail_shares
from sccd._engine.table import Table
from sccd._runtime import map_threads

# A U-shaped dependence is rarer than a monotone one, so it must be clearer.
_CURVED_WEIGHT = 0.75
_MOST_NEIGHBOURS = 6


class Comparison:
    """Tests pairs of a table's columns between g × m ``groups`` of its rows.

    Edges are picked by looking at the groups, which favours those that differ by chance. So each is compared
    with the largest statistic of all pairs, linked or not, under permuted labels (Westfall and Young).
    """

    def __init__(self, table: Table, groups: np.ndarray, units: Units) -> None:
        tables = thinned_groups(table, groups, np.random.default_rng(units.seed))
        self.values = np.vstack([adjusted_values(own) for own in tables])
        self.by_group = list(np.arange(groups.size).reshape(groups.shape))
        self.scaled_in, self.units = units.cells if units.are_samples else self.by_group, units
        self.features = _Features(self.values, self.scaled_in, units)
        self.observed = np.zeros((table.n_variables,) * 2)
        self.null = np.max(map_threads(self._largest_at, range(table.n_variables - 1)), axis=0)

    def test(self, a: int, b: int, adjacent: np.ndarray) -> tuple[float, float, float]:
        """The statistic, p-value and adjusted p-value of a < b.

        A pair must also differ given its neighbours, or else one changed edge would mark those around it.
        """
        own, given = (
            self.features.statistics(a, slice(b, b + 1))[:, 0],
            self._given_neighbours(a, b, adjacent),
        )
        at_least = tail_shares(given, given[0])
        pval, pval_adj = (max(tail_shares(null, own[0]), at_least) for null in (own, self.null))
        return own[0], float(pval), float(pval_adj)

    def missed_differences(self, adjacent: np.ndarray, allowed: np.ndarray, alpha: float) -> np.ndarray:
        """Pairs that no search linked, though they pass the adjusted test even given their neighbours."""
        suspects = self.observed * (allowed & ~adjacent)
        pairs = np.argwhere(suspects > np.quantile(self.null, 1 - alpha))
        pairs = pairs[np.argsort(-suspects[tuple(pairs.T)], kind="stable")[: len(adjacent)]]
        given = map_threads(lambda pair: self._given_neighbours(pair[0], pair[1], adjacent)[0], pairs)
        return pairs[tail_shares(self.null[:, None], np.array(given)) <= alpha]

    def _largest_at(self, a: int) -> np.ndarray:
        statistics = self.features.statistics(a, slice(a + 1, None))
        self.observed[a, a + 1 :] = statistics[0]
        return statistics.max(axis=1)

    def _given_neighbours(self, a: int, b: int, adjacent: np.ndarray) -> np.ndarray:
        """The statistics of a pair's residuals, from a regression in each group on its closest neighbours."""
        ends, nearby = self.values[:, [a, b]], np.setdiff1d(np.flatnonzero(adjacent[a] | adjacent[b]), [a, b])
        closeness = np.square(self.values[:, nearby].T @ ends).sum(axis=1)
        given = self.values[:, nearby[np.argsort(-closeness, kind="stable")[:_MOST_NEIGHBOURS]]]
        residuals = [
            remove_basis(ends[cells], orthonormal(unit_columns(given[cells]))) for cells in self.by_group
        ]
        return _Features(np.vstack(residuals), self.scaled_in, self.units).statistics(0, slice(1, 2))[:, 0]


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
