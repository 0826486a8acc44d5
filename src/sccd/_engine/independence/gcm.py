"""The generalised covariance measure (Shah and Peters 2020): the mean product of two residuals.

The variance of the products is taken from the sample, so the spread of the noise may depend on S. Independent
residuals give a variance of 1. Sparse variables that happen never to meet show far less, which would make
them look dependent: hence the floors below.
"""

import numpy as np
from scipy.special import chdtrc
from scipy.stats import rankdata

from sccd._engine.independence.residual_test import Answers, Batch, ResidualTest
from sccd._engine.independence.residuals import unit_scales
from sccd._engine.independence.store import Arrays, Layout
from sccd._engine.numerics.additive import ROWS_IN_CACHE, dot
from sccd._engine.numerics.splines import remove_basis
from sccd._engine.table import NONE, Table
from sccd._runtime import fast_kernel

_IMPLAUSIBLE_VARIANCE = 0.5
_LEAST_VARIANCE = 0.8
_LARGEST_CORRELATION = 0.999999
_WAVES = 4
_RIDGE = 1e-4
_SHARE_FOR_LINE = 0.9


class GcmTest(ResidualTest):
    """The product of the residuals of x and y."""

    seconds_per_row = 2e-8

    def _answer(self, batch: Batch) -> Answers:
        products = self.store.arrays[0][batch.x] * self.store.arrays[0][batch.y]
        means, variances = (
            products.mean(axis=1, dtype=float),
            products.var(axis=1).clip(_IMPLAUSIBLE_VARIANCE),
        )
        return chdtrc(1, self.n_rows * batch.freedom * means**2 / variances), np.abs(means)


class GcmCurvesTest(ResidualTest):
    """Three such tests under one level: x with y, x with curves of y, and y with curves of x.

    Each product holds a plain residual, so it has mean 0 even though the curves are not additive in S.
    """

    seconds_per_row = 8e-8

    def __init__(self, table: Table, *, seed: int, alpha: float) -> None:
        super().__init__(table, seed=seed, alpha=alpha)
        self._known_features: dict[int, np.ndarray] = {}

    def _features(self, variable: int) -> np.ndarray:
        """The variable, then cosines of its ranks, which no outlier can dominate."""
        if variable not in self._known_features:
            angles = (rankdata(self.residuals.readings(variable)) - 0.5) * np.pi / self.n_rows
            waves = np.cos(np.outer(angles, np.arange(1, _WAVES + 1)))
            rows = [self.residuals.adjusted[variable], *remove_basis(waves, self.residuals.nuisance).T]
            self._known_features[variable] = np.array(rows, np.float32)
        return self._known_features[variable]

    def _layout(self) -> Layout:
        return [(np.float32, (1 + _WAVES, self.n_rows))]

    def _derive(self, keys: np.ndarray, entries: Arrays) -> None:
        variables, given = keys[:, 0], keys[:, 1:]
        features = np.stack([self._features(variable) for variable in variables.tolist()], out=entries[0])
        fitted = self.residuals.fit(features, given)
        features -= fitted
        plain, counted = features[:, 0], self.residuals.counted[variables]
        if (several := ~counted & ((given != NONE).sum(axis=1) > 1)).any():
            plain[several] = self._without_bends(plain[several], fitted[several, 0], given[several])
        if counted.any():
            plain[counted] = self.residuals.of(keys[counted])
        scales = unit_scales(features)
        features *= scales * (scales[:, :1] > 0)  # if S determines x, it determines the curves of x

    def _without_bends(self, residuals: np.ndarray, fitted: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Allow for a response that saturates or accelerates with the sum of its causes."""
        index = fitted * unit_scales(fitted)
        bends = np.stack([index * index, np.tanh(index)], axis=1)
        bends -= bends.mean(axis=2, keepdims=True)
        bends -= self.residuals.fit(bends, given)
        first, second = bends[:, 0], bends[:, 1]
        return _orthogonal(_orthogonal(residuals, first), _orthogonal(second, first))

    def _answer(self, batch: Batch) -> Answers:
        means, moments = _product_moments(batch.x, batch.y, self.store.arrays[0])
        n_free = self.n_rows * batch.freedom
        linear, size = _test_line(means[:, 0, 0], moments[:, 0, 0, 0], n_free)
        curved, curved_size = _test_curves(means[..., 1:], moments[..., 1:, 1:], n_free[:, None])
        pvalues = np.minimum(linear / _SHARE_FOR_LINE, 2 * curved.min(axis=1) / (1 - _SHARE_FOR_LINE))
        return pvalues.clip(max=1), np.maximum(size, curved_size.max(axis=1))


def _orthogonal(values: np.ndarray, direction: np.ndarray) -> np.ndarray:
    direction = direction * unit_scales(direction)
    return values - np.vecdot(values, direction)[:, None] / values.shape[1] * direction


def _test_line(mean: np.ndarray, mean_square: np.ndarray, n_free: np.ndarray) -> Answers:
    """Fisher's z, with its variance scaled by how much more the products vary than Gaussian ones would."""
    correlation = np.abs(mean).clip(max=_LARGEST_CORRELATION)
    variance = mean_square / (1 + 2 * correlation**2)
    return chdtrc(1, n_free * np.arctanh(correlation) ** 2 / variance.clip(_LEAST_VARIANCE)), correlation


def _test_curves(means: np.ndarray, moments: np.ndarray, n_free: np.ndarray) -> Answers:
    """The score test that several products all have mean 0."""
    diagonal = np.arange(_WAVES)
    moments[..., diagonal, diagonal] = moments[..., diagonal, diagonal].clip(_LEAST_VARIANCE) * (1 + _RIDGE)
    statistics = n_free * np.vecdot(means, np.linalg.solve(moments, means[..., None])[..., 0])
    return chdtrc(_WAVES, statistics), np.linalg.norm(means, axis=-1)


@fast_kernel
def _product_moments(xs: np.ndarray, ys: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means and second moments of x's plain residual times each feature of y, and of the reverse."""
    width, n_rows = features.shape[1:]
    means, moments = np.zeros((len(xs), 2, width)), np.zeros((len(xs), 2, width, width))
    products = np.empty((width, ROWS_IN_CACHE), np.float32)
    for job in range(len(xs)):
        for start in range(0, n_rows, ROWS_IN_CACHE):
            size = min(ROWS_IN_CACHE, n_rows - start)
            for side in range(2):
                one, other = (xs[job], ys[job]) if side == 0 else (ys[job], xs[job])
                plain = features[one, 0, start:]
                for i in range(width):
                    feature, total = features[other, i, start:], np.float32(0)
                    for row in range(size):
                        products[i, row] = plain[row] * feature[row]
                        total += products[i, row]
                    means[job, side, i] += total / n_rows
                    for j in range(i + 1):
                        moments[job, side, i, j] += dot(products[i, :size], products[j, :size]) / n_rows
                        moments[job, side, j, i] = moments[job, side, i, j]
    return means, moments
