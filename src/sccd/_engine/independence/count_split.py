"""A nonlinear test that conditions on genes' activities, of which their counts are only noisy readings."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from sccd._engine.counts.signal import measure_signal
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.partial_covariance import score_entries
from sccd._engine.table import NONE, Table
from sccd._runtime import run_ranges

# Estimates use every cell; this many are enough to tell how much they vary.
_ROWS_FOR_VARIANCE = 2**14
# The straight entries are tested alone and with the rest. The two looks overlap, so they cost less than two.
_TWO_LOOKS = 1.6
# A few features describe a relation only so well: what they explain may be off by this share.
_MODEL_ERROR = 0.05
_LEAST_SIGNAL = 0.2
_WEAKEST_OF_SEVERAL = 0.8


class CountSplitTest(IndependenceTest):
    """Tests the covariance between features of x and of y that the noise-free features of S leave over."""

    def __init__(self, table: Table, *, seed: int = 0, alpha: float = 0.05) -> None:
        self.n_variables = table.n_variables
        self._signal = signal = measure_signal(table)
        self._offsets = np.searchsorted(signal.owners, np.arange(table.n_variables + 1))
        self._widest = max(int(np.diff(self._offsets).max()), 1)
        self._features = np.ascontiguousarray(signal.features[:, :: -(-table.n_rows // _ROWS_FOR_VARIANCE)])
        # Per variable, with a spare last entry for `NONE`.
        self._noise, self._error = np.zeros((2, table.n_variables + 1))
        owners, first = np.unique(signal.owners, return_index=True)
        self._noise[owners] = (signal.observed - signal.corrected)[first, first]
        self._error[:-1] = _MODEL_ERROR
        self._error[signal.crowded] = 0
        self._depth_variance = np.log(table.depths).var(axis=0).max(initial=0)
        self.seconds_per_question = self._widest**2 * (3e-7 + 5e-10 * self._features.shape[1])

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        signal = self._signal
        low, high, n_curved = self._bounds(questions, signal.corrected)
        # The count itself may be what acts on x and y, so any correction from none to full will do.
        noisy = (self._noise[questions[:, 2:]] > 0).any(axis=1)
        uncorrected = self._bounds(questions[noisy], signal.observed)
        low[noisy], high[noisy] = (
            np.minimum(low[noisy], uncorrected[0]),
            np.maximum(high[noisy], uncorrected[1]),
        )
        squares = signal.n_free_rows * np.clip(0, low, high) ** 2
        straight, overall = (
            chdtrc(np.maximum(entries.sum(axis=1), 1), (squares * entries).sum(axis=1))
            for entries in (n_curved == 0, n_curved != NONE)
        )
        both = np.minimum(_TWO_LOOKS * np.minimum(straight, overall), 1)
        return np.where((n_curved > 0).any(axis=1), both, straight)

    def association(self) -> np.ndarray:
        return self._association

    def can_separate(self, questions: np.ndarray) -> np.ndarray:
        """A path is no stronger than its weakest link, though several paths add up.

        The correction costs power, so without this check a noisy gene off the path could cut a true edge.
        """
        x, y, given = questions[:, :1], questions[:, 1:2], questions[:, 2:]
        direct, first, second = (self._association[ends] for ends in ((x, y), (x, given), (given, y)))
        weakest = np.minimum(first, second)
        together = (weakest >= _WEAKEST_OF_SEVERAL * direct).all(axis=1) & (given.shape[1] > 1)
        return together | (weakest >= direct).any(axis=1)

    @cached_property
    def _association(self) -> np.ndarray:
        """The norm of each pair's correlations, as they would be without noise."""
        signal = self._signal
        variances = np.maximum(np.diag(signal.corrected), _LEAST_SIGNAL)
        features = np.arange(len(variances))
        pooling = sparse.csr_array(
            (1 / variances, (signal.owners, features)), (self.n_variables, len(features))
        )
        return np.sqrt(pooling @ (pooling @ signal.observed**2).T)

    def _bounds(
        self, questions: np.ndarray, assumed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The range of each entry's score, and how many curved features it has: `NONE` if it is unused."""
        signal, widest = self._signal, self._widest
        scores = np.zeros((len(questions), 2, widest, widest))
        n_curved = np.full((len(questions), widest, widest), NONE, np.int8)

        def work(start: int, stop: int) -> None:
            batch = questions[start:stop], scores[start:stop], n_curved[start:stop]
            score_entries(self._features, self._offsets, signal.curved, signal.observed, assumed, *batch)

        run_ranges(work, len(questions), smallest=int(2e-4 / self.seconds_per_question))
        left, explained = scores.reshape(-1, 2, widest**2).transpose(1, 0, 2)
        # Noisy genes are both read better in deep cells, which inflates their covariance.
        error = self._noise[questions[:, :2]].prod(axis=1) * self._depth_variance
        error += self._error[questions[:, 2:]].max(axis=1, initial=0)
        margin = error[:, None] * np.sqrt(np.abs(explained) * np.abs(explained).max(axis=1, keepdims=True))
        return left - margin, left + margin, n_curved.reshape(-1, widest**2)
