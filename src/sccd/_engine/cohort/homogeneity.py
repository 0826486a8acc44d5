"""Whether an edge differs among samples by more than it would if all shared one model.

Each sample's network is a function of its own levels, so networks differ even under one model. That null is
an additive model of the normal scores, in which one variable acts on another alike at every level of a third.
"""

from collections.abc import Collection

import numpy as np
from scipy.special import chdtrc, ndtri
from scipy.stats import rankdata

from sccd._engine.numerics.splines import orthonormal, remove_basis, spline_basis, unit_columns

_MOST_TERMS = 4
_ROWS_PER_TERM = 50
_LEAST_UNFITTED = 0.5
_TINY = 1e-12


class Homogeneity:
    """Tests on n × p values, with the levels in the p × n ``codes`` as contexts."""

    def __init__(self, values: np.ndarray, codes: np.ndarray) -> None:
        self._scores = unit_columns(ndtri(rankdata(values, axis=0) / (len(values) + 1)))
        n_terms = min(len(values) // _ROWS_PER_TERM + 1, _MOST_TERMS)
        self._splines = [spline_basis(column, n_terms) for column in self._scores.T]
        self._codes = codes

    def of_edge(
        self, directions: list[tuple[int, int]], context: int, neighbours: list[set[int]]
    ) -> tuple[float, float]:
        """The statistic and p-value that the slope varies with the context, in each possible direction.

        If only one direction's regression varies, the other is a homogeneous account of the edge.
        """
        results = (self._of_slope(x, y, context, neighbours[y]) for x, y in directions)
        return max(results, key=lambda result: result[1])

    def _of_slope(self, x: int, y: int, context: int, given: Collection[int]) -> tuple[float, float]:
        """Wald's test for a slope of y on x in each level, with a sandwich estimate for uneven noise."""
        level = self._codes[context]
        indicators = (level[:, None] == np.arange(1, level.max() + 1)).astype(float)
        additive = [self._splines[variable] for variable in sorted({x, context, *given})]
        basis = orthonormal(np.hstack([unit_columns(indicators), *additive]))
        slopes = orthonormal(remove_basis(unit_columns(indicators * self._scores[:, [x]]), basis))
        design, response = np.hstack([basis, slopes]), self._scores[:, y]
        unfitted = 1 - (design**2).sum(axis=1) - 1 / len(design)
        if not slopes.size or unfitted.mean() < _LEAST_UNFITTED:
            return 0.0, 1.0
        # Leave-one-out residuals keep the estimate from being too small in a level with few rows (HC3).
        spread = slopes.T * remove_basis(response, design) / np.maximum(unfitted, _TINY)
        effects = slopes.T @ response
        statistic = effects @ np.linalg.solve(spread @ spread.T + _TINY * np.eye(len(effects)), effects)
        return statistic, chdtrc(len(effects), statistic)
