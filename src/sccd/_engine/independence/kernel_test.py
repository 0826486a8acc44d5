"""Null laws of ⟨Ã, B̃⟩ / n, for centred kernel matrices Ã and B̃ of two residuals.

Distance covariance and HSIC are both of this form. Under independence it tends to Σ λᵢμⱼ χ²₁, where λ and μ
are the eigenvalues of Ã / n and B̃ / n.
"""

from abc import abstractmethod

import numpy as np
from scipy.special import gammaincc

from sccd._engine.independence.permutation import n_statistics, sequential_pvalues
from sccd._engine.independence.residual_test import Answers, Batch, ResidualTest
from sccd._engine.independence.residuals import random_stream
from sccd._engine.numerics.chi2_mixture import mixture_tail
from sccd._engine.table import Table
from sccd._runtime import kernel

# The gamma law is accurate down to about here.
_BULK = 0.05


class KernelTest(ResidualTest):
    """The gamma approximation (Gretton et al. 2008). The store's first array holds Σλ and Σλ²."""

    @abstractmethod
    def _statistics(self, x: np.ndarray, y: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        """The statistic of each pair of stored residuals (rows) under each permutation of y (columns)."""

    @abstractmethod
    def _leading_eigenvalues(self, slots: np.ndarray) -> np.ndarray:
        """The largest λ of stored residuals."""

    def screening_pvalues(self, questions: np.ndarray) -> np.ndarray:
        return self._ask(questions, self._answer_far_out)

    def _answer(self, batch: Batch) -> Answers:
        statistics, sizes = self._observe(batch)
        return gamma_tail(statistics, *self._null_moments(batch)), sizes

    def _answer_far_out(self, batch: Batch) -> Answers:
        """Where a screen of many pairs decides, the gamma tail is some twenty times too light."""
        statistics, sizes = self._observe(batch)
        mean, variance = self._null_moments(batch)
        pvalues = gamma_tail(statistics, mean, variance)
        far = np.flatnonzero(pvalues < _BULK)
        if len(far):
            slots, position = np.unique([batch.x[far], batch.y[far]], return_inverse=True)
            leading = self._leading_eigenvalues(slots)[position.reshape(2, -1)].prod(axis=0, dtype=float)
            pvalues[far] = _tail_with_leading_term(statistics[far], mean[far], variance[far], leading)
        return pvalues, sizes

    def _observe(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        statistics = self._statistics(batch.x, batch.y, np.arange(self.n_rows)[None])[:, 0].clip(0)
        squares = self.store.arrays[0][:, 1]
        greatest = self.n_rows * np.sqrt(squares[batch.x] * squares[batch.y])
        return statistics * batch.freedom, np.sqrt(statistics / np.where(greatest > 0, greatest, np.inf))

    def _null_moments(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        n, sums = self.n_rows, self.store.arrays[0]
        mean, square = (sums[batch.x] * sums[batch.y]).T
        finite_sample = n * (n - 4) * (n - 5) / ((n - 1) * (n - 2) * (n - 3)) if n > 5 else 0
        return mean, 2 * finite_sample * square


class PermutedKernelTest(KernelTest):
    """The same statistic against permutations of y."""

    def __init__(self, table: Table, *, seed: int, alpha: float) -> None:
        super().__init__(table, seed=seed, alpha=alpha)
        self.seconds_per_question *= n_statistics(alpha) / 8

    def _answer(self, batch: Batch) -> Answers:
        statistics, sizes = self._observe(batch)
        rng = random_stream(self.seed, 1)

        def replicate(rows: np.ndarray, count: int) -> np.ndarray:
            permutations = np.array([rng.permutation(self.n_rows) for _ in range(count)])
            return self._statistics(batch.x[rows], batch.y[rows], permutations).clip(0)

        return sequential_pvalues(statistics, replicate, self.alpha), sizes


def gamma_tail(statistics: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The upper tail of the gamma law with these moments; 1 if it is degenerate."""
    defined = (mean > 0) & (variance > 0)
    rate = mean / np.where(defined, variance, 1)
    return np.where(defined, gammaincc(mean * rate, statistics * rate), 1.0)


@kernel
def _tail_with_leading_term(
    statistics: np.ndarray, mean: np.ndarray, variance: np.ndarray, leading: np.ndarray
) -> np.ndarray:
    """The largest term of the null law as it is, and the rest as one gamma variable."""
    pvalues, weights, degrees = np.empty(len(statistics)), np.empty(2), np.ones(2)
    for i in range(len(statistics)):
        rest = max(mean[i] - leading[i], 1e-6 * mean[i])
        weights[0] = leading[i]
        weights[1] = min(max((variance[i] / 2 - leading[i] * leading[i]) / rest, 1e-3 * rest), leading[i])
        degrees[1] = rest / weights[1]
        pvalues[i] = mixture_tail(statistics[i], weights, degrees)
    return pvalues
