"""RCoT and RCIT (Strobl et al. 2019): partial covariance of random Fourier features."""

import numpy as np
from scipy.linalg import lapack

from sccd._engine.independence.residual_test import Answers, Batch, ResidualTest
from sccd._engine.independence.residuals import random_stream
from sccd._engine.numerics.chi2_mixture import mixture_tail
from sccd._engine.table import Table

_FEATURES = 5
_FEATURES_PER_CONDITION, _MOST_FEATURES, _ROWS_PER_FEATURE = 32, 100, 5
_PAIRS_FOR_MEDIAN = 500
_COLLINEAR = 1e-9
_IMPLAUSIBLE_VARIANCE = 0.5


class RcotTest(ResidualTest):
    """Features of x and of y, each regressed on features of S."""

    seconds_per_row = 6e-7
    conditions_by_itself = True
    _joins_y_and_given = False

    def __init__(self, table: Table, *, seed: int, alpha: float) -> None:
        super().__init__(table, seed=seed, alpha=alpha)
        rng = random_stream(seed, 1)
        self._pairs = rng.integers(self.n_rows, size=(2, _PAIRS_FOR_MEDIAN))
        # The features of x, of y and of S each have their own rows.
        n_draws = 2 * _FEATURES + _MOST_FEATURES
        self._phases = rng.uniform(0, 2 * np.pi, (n_draws, 1)).astype(np.float32)
        self._frequencies = rng.standard_normal((self.n_variables, n_draws), np.float32).T

    def _answer(self, batch: Batch) -> Answers:
        pvalues, sizes = np.array([self._test(*question) for question in zip(*batch, strict=True)]).T
        return pvalues, sizes

    def _test(self, x: int, y: int, members: np.ndarray, freedom: float) -> tuple[float, float]:
        first, second = self.store.arrays[0][x, None], self.store.arrays[0][y, None]
        if not (first.any() and second.any()):
            return 1, 0
        given = self.residuals.standardized(members).astype(np.float32)
        if self._joins_y_and_given:
            second = np.vstack([second, given])
        features = np.vstack(
            [self._features(first, 0, _FEATURES), self._features(second, _FEATURES, _FEATURES)]
        )
        features -= features.mean(axis=1, keepdims=True)
        features /= np.sqrt(np.vecdot(features, features) / self.n_rows + 1e-20)[:, None]
        if len(given):
            count = min(
                _FEATURES_PER_CONDITION * len(given), _MOST_FEATURES, self.n_rows // _ROWS_PER_FEATURE + 1
            )
            rank = _regress_out(features, self._features(given, 2 * _FEATURES, count))
            freedom -= (rank - 1) / self.n_rows
        of_x, of_y = features[:_FEATURES], features[_FEATURES:]
        size = np.square(of_x @ of_y.T / self.n_rows).sum()
        weights = _null_weights(of_x, of_y, conditional=len(given) > 0)
        pvalue = mixture_tail(self.n_rows * freedom * size, weights, np.ones(len(weights)))
        return pvalue, np.sqrt(size) / _FEATURES

    def _features(self, block: np.ndarray, first: int, count: int) -> np.ndarray:
        """Cosines of random projections, on the scale of the median distance between rows that differ."""
        differences = block[:, self._pairs[0]] - block[:, self._pairs[1]]
        squares = np.sort(np.square(differences).sum(axis=0))
        median = squares[(squares.searchsorted(0, "right") + len(squares) - 1) // 2] ** 0.5 or 1
        angles = (self._frequencies[first : first + count, : len(block)] / median).dot(block)
        angles += self._phases[first : first + count]
        return np.cos(angles, out=angles).astype(float)


class RcitTest(RcotTest):
    """As RCoT, with features of (y, S) in place of those of y."""

    _joins_y_and_given = True


def _regress_out(features: np.ndarray, regressors: np.ndarray) -> int:
    """Leave the residuals in ``features``, and return the rank of the regressors."""
    regressors[0] = 1
    gram = regressors @ regressors.T
    factor, pivots, rank, _ = lapack.dpstrf(gram, _COLLINEAR * regressors.shape[1])
    kept = regressors[pivots[:rank] - 1]
    features -= lapack.dpotrs(factor[:rank, :rank], kept @ features.T)[0].T @ kept
    return rank


def _null_weights(of_x: np.ndarray, of_y: np.ndarray, *, conditional: bool) -> np.ndarray:
    """The eigenvalues, largest first, of the covariance of the products of the two sets of features."""
    n_rows = of_x.shape[1]
    if conditional:
        products = (of_x[:, None] * of_y).reshape(-1, n_rows)
        weights = np.linalg.eigvalsh(products @ products.T / n_rows)
        # A sample can miss the rare rows where two sparse variables meet, and with them most of the variance.
        if weights.sum() > _IMPLAUSIBLE_VARIANCE * np.vdot(of_x, of_x) * np.vdot(of_y, of_y) / n_rows**2:
            return weights[::-1].clip(0)
    weights = np.outer(*np.linalg.eigvalsh([of_x @ of_x.T / n_rows, of_y @ of_y.T / n_rows]))
    return np.sort(weights, axis=None)[::-1].clip(0)
