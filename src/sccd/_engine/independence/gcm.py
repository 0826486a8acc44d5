"""The generalised covariance measure (Shah and Peters 2020): the mean product of two residuals.

The variance of the products is taken from the sample, so the spread of the noise may depend on S.
"""

import numpy as np
from scipy.special import chdtrc
from scipy.stats import rankdata

from sccd._engine.independence.residual_test import Answers, Batch, ResidualTest
from sccd._engine.independence.store import Arrays
from sccd._engine.numerics.splines import remove_basis
from sccd._engine.table import NONE, Table

_WAVES = 4
_SHARE_FOR_LINE = 0.8
_NOTHING_LEFT = 1e-9
_RIDGE = 1e-4


class GcmTest(ResidualTest):
    """The product of the residuals of x and y."""

    seconds_per_row = 2e-8

    def _derive(self, keys: np.ndarray) -> Arrays:
        return (self.residuals.of(keys)[:, None],)

    def screening_pvalues(self, questions: np.ndarray) -> np.ndarray:
        return self._ask(questions, lambda batch: self._answer(batch, least_variance=1))

    def _answer(self, batch: Batch, least_variance: float = 0) -> Answers:
        stored = self.store.arrays[0]
        return _test_products(stored[batch.x] * stored[batch.y], batch.freedom, least_variance)


class GcmCurvesTest(ResidualTest):
    """Three such tests in one: x with y, x with curves of y, and y with curves of x.

    Each product holds a plain residual, so it has mean 0 even though the curves are not additive in S.
    """

    def __init__(self, table: Table, *, seed: int, alpha: float) -> None:
        self._curves: dict[int, np.ndarray] = {}
        super().__init__(table, seed=seed, alpha=alpha)

    def _features(self, variable: int) -> np.ndarray:
        """The variable, then cosines of its ranks, which no outlier can dominate."""
        if variable not in self._curves:
            angles = (rankdata(self.residuals.readings(variable)) - 0.5) * np.pi / self.n_rows
            waves = np.cos(np.outer(angles, np.arange(1, _WAVES + 1)))
            adjusted = remove_basis(waves, self.residuals.nuisance).T
            self._curves[variable] = np.vstack(
                [self.residuals.adjusted[variable], adjusted], dtype=np.float32
            )
        return self._curves[variable]

    def _derive(self, keys: np.ndarray) -> Arrays:
        variables, given = keys[:, 0], keys[:, 1:]
        features = np.array([self._features(variable) for variable in variables.tolist()], order="C")
        fitted = self.residuals.fit(features, given)
        features -= fitted
        several = np.flatnonzero((given != NONE).sum(axis=1) > 1)
        if len(several):
            features[several, 0] = self._without_bends(
                features[several, 0], fitted[several, 0], given[several]
            )
        counted = self.residuals.counted[variables]
        if counted.any():
            features[counted, 0] = self.residuals.of(keys[counted])
        features *= _scales(features)[..., None]
        features[~features[:, 0].any(axis=1)] = 0
        return (features,)

    def _without_bends(self, residuals: np.ndarray, fitted: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Allow for a response that saturates or accelerates with the sum of its causes."""
        index = fitted * _scales(fitted)[:, None]
        bends = np.stack([index * index, np.tanh(index)], axis=1)
        bends -= bends.mean(axis=2, keepdims=True)
        bends -= self.residuals.fit(bends, given)
        first, second = bends[:, 0], bends[:, 1]
        return _orthogonal(_orthogonal(residuals, first), _orthogonal(second, first))

    def _answer(self, batch: Batch) -> Answers:
        x, y = self.store.arrays[0][batch.x], self.store.arrays[0][batch.y]
        linear, size = _test_products(x[:, :1] * y[:, :1], batch.freedom, 1)
        pvalues = linear / _SHARE_FOR_LINE
        for products in (x[:, :1] * y[:, 1:], x[:, 1:] * y[:, :1]):
            curved, curved_size = _test_products(products, batch.freedom, 1)
            pvalues = np.minimum(pvalues, curved / ((1 - _SHARE_FOR_LINE) / 2))
            size = np.maximum(size, curved_size)
        return np.minimum(pvalues, 1), size


def _scales(values: np.ndarray) -> np.ndarray:
    """What brings the last axis to a mean square of 1, or 0 if it holds only rounding."""
    variances = np.vecdot(values, values) / values.shape[-1]
    return (variances > _NOTHING_LEFT) / np.sqrt(variances + 1e-30)


def _orthogonal(values: np.ndarray, direction: np.ndarray) -> np.ndarray:
    slopes = np.vecdot(values, direction) / values.shape[1] * _scales(direction) ** 2
    return values - slopes[:, None] * direction


def _test_products(products: np.ndarray, freedom: np.ndarray, least_variance: float) -> Answers:
    """Wald tests that k products (questions × k × n) of standardised residuals all have mean 0.

    Independent residuals give products of variance 1. A sample of sparse variables shows far less when they
    happen never to meet, which ``least_variance`` guards against.
    """
    _, width, n_rows = products.shape
    means = products.mean(axis=2).astype(float)
    covariance = np.vecdot(products[:, :, None], products[:, None]).astype(float) / n_rows
    if width == 1:  # several centred products would make the test liberal in small samples
        covariance -= means[:, :, None] ** 2
    diagonal = np.arange(width)
    covariance[:, diagonal, diagonal] = covariance[:, diagonal, diagonal].clip(max(least_variance, _RIDGE))
    covariance[:, diagonal, diagonal] *= 1 + _RIDGE * (width > 1)
    statistics = n_rows * freedom * np.vecdot(means, np.linalg.solve(covariance, means[..., None])[..., 0])
    return chdtrc(width, statistics), np.linalg.norm(means, axis=1)
