"""Lee and Hastie's (2015) mixed graphical model, fitted by group-penalised pseudolikelihood."""

import numpy as np

from sccd._runtime.threads import stop_if_cancelled

_MAX_ITERATIONS = 1000
_ROUNDING = 2e-7
_SMALLEST_VARIANCE = 1e-3


class MixedModel:
    """Each variable's regression on all others, with the parameters in one symmetric matrix.

    Its rows are the continuous variables, then the levels of the categorical ones, then the nuisance terms,
    which have no regression of their own. The diagonal holds minus the continuous variables' precisions.
    """

    def __init__(self, continuous: np.ndarray, codes: np.ndarray, nuisance: np.ndarray) -> None:
        """``nuisance`` has orthonormal columns, the constant first."""
        n_rows, self._n_continuous = continuous.shape
        indicators = [column[:, None] == np.unique(column) for column in codes.T]
        spread = continuous.std(axis=0, ddof=1)
        standard = (continuous - continuous.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
        centred = [block - block.mean(axis=0) for block in indicators]
        design = np.hstack([standard, *centred, nuisance * np.sqrt(n_rows)])
        sizes = [1] * self._n_continuous + [block.shape[1] for block in indicators] + [nuisance.shape[1]]
        self._node = np.repeat(np.arange(len(sizes)), sizes)
        self._starts = np.cumsum(sizes) - sizes
        self._levels = slice(self._n_continuous, self._starts[-1])
        self._membership = np.equal.outer(
            np.arange(self._n_continuous, len(sizes) - 1), self._node[self._levels]
        )
        self._membership = self._membership.astype(np.float32)
        self._observed = design.T @ np.hstack([np.empty((n_rows, 0)), *indicators]) / n_rows
        self._gram = design.T @ design / n_rows
        self._design = np.asfortranarray(design, np.float32)  # the products with it are most of the work
        self._diagonal = np.diag_indices(self._n_continuous)
        self._gram[self._diagonal] = 1 - 1 / n_rows  # also for a column that is constant in this subsample
        variances = np.diag(self._gram)
        self._variances = np.maximum(np.maximum.reduceat(variances, self._starts), _SMALLEST_VARIANCE)
        self._weights = np.sqrt(np.add.reduceat(variances, self._starts))[:-1]
        self._weights[: self._n_continuous] = 1

    def empty(self) -> np.ndarray:
        """The best parameters without any edge."""
        parameters = np.zeros_like(self._gram)
        parameters[self._diagonal] = -1
        constant = self._starts[-1]
        parameters[constant, self._levels] = parameters[self._levels, constant] = np.log(
            self._observed[constant]
        )
        return parameters

    def interactions(self, parameters: np.ndarray) -> np.ndarray:
        """The weighted size of each pair's block of parameters; zero where there is no edge."""
        sizes = self._block_norms(parameters)[:-1, :-1] * np.outer(self._weights, self._weights)
        np.fill_diagonal(sizes, 0)
        return sizes

    def solve(self, penalties: np.ndarray, start: np.ndarray, tolerance: float) -> np.ndarray:
        """Accelerated proximal gradient descent, with a penalty for each pair of variables."""
        thresholds = np.pad(penalties * np.maximum(np.outer(self._weights, self._weights), 1e-9), (0, 1))
        np.fill_diagonal(thresholds, np.inf)
        thresholds[self._diagonal] = 0
        current, ahead, step, streak = start, start, 1.0, 0
        for iteration in range(_MAX_ITERATIONS):
            stop_if_cancelled()
            if iteration % 20 == 0:
                curvature = self._curvature(current)
                metric = self._spread_out(curvature)
            value, gradient = self.loss(ahead, with_gradient=True)
            while True:
                moved = ahead - step * gradient / metric
                norms = np.maximum(self._block_norms(moved), 1e-100)
                moved *= self._spread_out(np.maximum(1 - step * thresholds / (curvature * norms), 0))
                change = moved - ahead
                force = metric * change / step
                if self.loss(moved)[0] <= value + np.vdot(gradient + force / 2, change) / 2 + _ROUNDING:
                    break
                step /= 2
            if np.abs(force).max() < tolerance:
                return moved
            advance = moved - current
            streak = streak + 1 if np.vdot(force, advance) > 0 else 0
            current, ahead, step = moved, moved + streak / (streak + 3) * advance, step * 1.05
            if (ahead[self._diagonal] >= 0).any():
                ahead, streak = current, 0
        return current

    def loss(self, parameters: np.ndarray, *, with_gradient: bool = False) -> tuple[float, np.ndarray]:
        """The mean negative log pseudolikelihood. In the gradient, a pair's two regressions are added."""
        precisions = -parameters[self._diagonal]
        if (precisions <= 0).any():
            return np.inf, parameters
        slopes, odds = parameters[:, : self._n_continuous], parameters[:, self._levels]
        products = self._gram @ slopes
        squares = np.einsum("ij,ij->j", slopes, products)
        logits = odds.T.astype(np.float32) @ self._design.T
        chances = np.exp(np.clip(logits, -60, 60, out=logits), out=logits)
        totals = self._membership @ chances
        value = np.sum(squares / precisions - np.log(precisions)) / 2
        value += np.log(totals).sum(dtype=float) / len(self._design) - np.sum(odds * self._observed)
        if not with_gradient:
            return value, parameters
        chances /= totals[self._node[self._levels] - self._n_continuous]
        gradient = np.zeros_like(parameters)
        gradient[:, : self._n_continuous] = products / precisions
        gradient[self._diagonal] += (squares / precisions + 1) / (2 * precisions)
        gradient[:, self._levels] = (chances @ self._design).T / len(self._design) - self._observed
        return value, gradient + gradient.T

    def _curvature(self, parameters: np.ndarray) -> np.ndarray:
        """Roughly, per pair. Steps scaled by it move rare levels as fast as continuous variables."""
        noise = self._variances.copy()
        noise[: self._n_continuous] = -1 / parameters[self._diagonal]
        curvature = np.outer(self._variances, noise)
        curvature[-1] = 2 * noise
        curvature[:, -1] = _SMALLEST_VARIANCE
        return curvature + curvature.T

    def _block_norms(self, matrix: np.ndarray) -> np.ndarray:
        return np.sqrt(np.add.reduceat(np.add.reduceat(matrix**2, self._starts, axis=1), self._starts))

    def _spread_out(self, per_pair: np.ndarray) -> np.ndarray:
        return per_pair.take(self._node, axis=1)[self._node]
