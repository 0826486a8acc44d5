"""Cox's proportional hazards model, with Efron's rule for tied times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sccd._runtime import progress

_MAX_STEPS = 30
_NEGLIGIBLE_GAIN = 1e-10
_COLLINEAR = 1e-7


class CoxFit(NamedTuple):
    """Coefficients of columns that repeat earlier ones are NaN; unbounded ones have an infinite error."""

    coefficients: np.ndarray
    errors: np.ndarray
    log_likelihood: float

    @property
    def n_terms(self) -> int:
        return int(np.isfinite(self.coefficients).sum())


class Cox:
    """The risk sets of a cohort, on which any number of models can be fitted."""

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self._order = np.lexsort((event, -time))  # so each risk set is a prefix that ends with its events
        time = time[self._order]
        self._events = np.flatnonzero(event[self._order])
        _, self._tie, sizes = np.unique(-time[self._events], return_inverse=True, return_counts=True)
        self._end = np.searchsorted(-time, -time[self._events], side="right")
        self._start = self._end - sizes[self._tie]
        self._share_gone = (self._events - self._start) / sizes[self._tie]

    def fit(self, columns: np.ndarray) -> CoxFit:
        """Maximise the partial likelihood by Newton's method."""
        columns = columns[self._order][: self._end[-1]]  # the rest left before the first event
        scales = np.ptp(columns, axis=0)
        columns = (columns - columns.mean(axis=0)) / np.where(scales > 0, scales, 1)
        kept = _independent(self._derivatives(columns, np.zeros(columns.shape[1]))[2])
        columns = columns[:, kept]
        beta = np.zeros(len(kept))
        value, gradient, information = self._derivatives(columns, beta)
        step = np.linalg.solve(information, gradient)
        for _ in range(_MAX_STEPS):
            if step @ gradient < _NEGLIGIBLE_GAIN:
                break
            trial = self._derivatives(columns, beta + step)
            if trial[0] >= value and np.isfinite(trial[2]).all():
                beta = beta + step
                value, gradient, information = trial
                step = np.linalg.lstsq(information, gradient)[0]
            else:
                step /= 2
        # Where the likelihood has no maximum, it flattens while the steps stay long.
        unbounded = np.abs(step) > 0.01
        variances = np.diag(np.linalg.pinv(information, hermitian=True))
        coefficients, errors = np.full((2, len(scales)), np.nan)
        coefficients[kept] = np.where(unbounded, beta, beta + step) / scales[kept]
        errors[kept] = (
            np.where(unbounded | (variances <= 0), np.inf, np.sqrt(np.abs(variances))) / scales[kept]
        )
        return CoxFit(coefficients, errors, value)

    def select(self, candidates: Sequence[np.ndarray], base: np.ndarray, max_terms: int) -> list[int]:
        """Add or drop one block of columns at a time while that lowers the extended BIC.

        It counts events, and charges for the number of candidates, or many would always yield some.
        """

        def criterion(chosen: set[int]) -> float:
            columns = np.hstack([base, *(candidates[index] for index in sorted(chosen))])
            if columns.shape[1] > max(max_terms, base.shape[1]):
                return np.inf
            fit = self.fit(columns)
            penalty = fit.n_terms * np.log(len(self._events)) + len(chosen) * np.log(len(candidates))
            return penalty - 2 * fit.log_likelihood

        chosen: set[int] = set()
        lowest = criterion(chosen)
        while True:
            moves = [
                criterion(chosen ^ {index}) for index in progress("Stepwise Cox", range(len(candidates)))
            ]
            if min(moves) > lowest - 1e-6:
                return sorted(chosen)
            lowest = min(moves)
            chosen ^= {moves.index(lowest)}

    def _derivatives(self, columns: np.ndarray, beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log partial likelihood, its gradient and the information."""
        predictor = columns @ beta
        predictor -= predictor.max()
        risk = np.exp(np.maximum(predictor, -600))
        running = np.zeros((len(risk) + 1, len(beta) + 1))
        np.cumsum(np.column_stack([risk, columns * risk[:, None]]), axis=0, out=running[1:])
        gone = self._share_gone[:, None]
        sums = (1 - gone) * running[self._end] + gone * running[self._start]
        means = sums[:, 1:] / sums[:, :1]
        hazard = np.bincount(self._end - 1, 1 / sums[:, 0], len(risk))[::-1].cumsum()[::-1]
        hazard[self._events] -= np.bincount(self._tie, self._share_gone / sums[:, 0])[self._tie]
        value = np.log(risk[self._events]).sum() - np.log(sums[:, 0]).sum()
        gradient = columns[self._events].sum(axis=0) - means.sum(axis=0)
        return float(value), gradient, (columns.T * (risk * hazard)) @ columns - means.T @ means


def _independent(gram: np.ndarray) -> list[int]:
    """The columns that earlier ones do not explain."""
    rest, kept = gram.copy(), []
    for column in range(len(gram)):
        if rest[column, column] > max(_COLLINEAR * gram[column, column], 1e-12):
            kept.append(column)
            rest -= np.outer(rest[column], rest[column] / rest[column, column])
    return kept
