"""Whether an edge differs among samples by more than it would if all shared one model.

Each sample's network is a function of its own levels, so networks differ even under one model. That null is a
Gaussian copula, in which the slope of one variable on another is the same at every level of a third.
"""

from collections.abc import Collection

import numpy as np
from scipy.special import chdtrc, ndtri
from scipy.stats import rankdata

from sccd._engine.numerics.splines import orthonormal, remove_basis, unit_columns

_FEWEST_ROWS = 10
_EXPLAINED = 1e-8


class Homogeneity:
    """Tests on the normal scores of n × p values, with the levels in the p × n ``codes`` as contexts."""

    def __init__(self, values: np.ndarray, codes: np.ndarray) -> None:
        self._scores = unit_columns(ndtri(rankdata(values, axis=0) / (len(values) + 1)))
        self._codes = codes

    def of_edge(self, a: int, b: int, context: int, neighbours: list[set[int]]) -> tuple[float, float]:
        """The statistic and p-value that the slope varies with the context, whichever end is the response.

        If only one end's regression varies, the other is a homogeneous account of the edge.
        """
        both = (self._of_slope(x, y, context, neighbours[y] - {x}) for x, y in ((a, b), (b, a)))
        return max(both, key=lambda result: result[1])

    def _of_slope(self, x: int, y: int, context: int, given: Collection[int]) -> tuple[float, float]:
        # Under the null, residuals given the context's own values are independent of its level.
        basis = orthonormal(self._scores[:, sorted({context, *given})])
        level, sizes = self._codes[context], np.bincount(self._codes[context])
        rx, ry = (
            residual - (np.bincount(level, residual) / sizes)[level]
            for residual in remove_basis(self._scores[:, [x, y]], basis).T
        )
        spread = np.maximum(np.bincount(level, rx * rx), _EXPLAINED)
        usable = (sizes >= _FEWEST_ROWS + basis.shape[1]) & (spread > _EXPLAINED)
        if usable.sum() < 2:
            return 0.0, 1.0
        slopes = np.bincount(level, rx * ry) / spread
        squares = (ry - slopes[level] * rx) ** 2
        # The sandwich estimate allows for uneven noise; the plain one keeps it from being small by chance.
        plain = np.bincount(level, squares) / np.maximum(sizes - 2 - basis.shape[1], 1) / spread
        variances = np.maximum(np.bincount(level, rx * rx * squares) / spread**2, plain)
        slopes, weights = slopes[usable], 1 / (variances[usable] + _EXPLAINED)
        statistic = weights @ (slopes - np.average(slopes, weights=weights)) ** 2
        return statistic, chdtrc(len(slopes) - 1, statistic)
