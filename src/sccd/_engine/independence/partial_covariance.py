"""The kernel of `count_split`: partial covariances between two blocks of features, over their spread."""

import math

import numpy as np

from sccd._engine.table import NONE
from sccd._runtime import fast_kernel

_EXPLAINED = 1e-5


@fast_kernel
def score_entries(
    features: np.ndarray,
    offsets: np.ndarray,
    curved: np.ndarray,
    observed: np.ndarray,
    assumed: np.ndarray,
    questions: np.ndarray,
    scores: np.ndarray,
    n_curved: np.ndarray,
) -> None:
    """Score each feature of x with each of y, as a z-score over √n, regressing by the ``assumed`` covariance.

    ``scores[:, 0]`` is what the regression leaves and ``scores[:, 1]`` what it explains. Two curved features
    are not paired; ``n_curved`` says how many an entry has, and is left alone where there is no score.
    """
    widest, n_rows = scores.shape[2], features.shape[1]
    members = np.empty(widest * questions.shape[1], np.int64)
    weights, scratch = np.empty((len(members), len(members))), np.empty((len(members), len(members)))
    residuals = np.empty((2 * widest, n_rows), np.float32)
    for index in range(len(questions)):
        size = 0
        for variable in questions[index]:
            for feature in range(offsets[variable], offsets[variable + 1] if variable != NONE else 0):
                members[size] = feature
                size += 1
        x, y, used = questions[index, 0], questions[index, 1], members[:size]
        n_x, n_y = offsets[x + 1] - offsets[x], offsets[y + 1] - offsets[y]
        _regress(assumed, used, n_x + n_y, scratch, weights)
        for residual in range(n_x + n_y):
            _whiten(weights, 0 if residual < n_x else n_x, residual, observed, used)
            _combine(features, used, weights[residual], residuals[residual])
        for i in range(n_x):
            for j in range(n_x, n_x + n_y):
                if weights[i, i] == 0 or weights[j, j] == 0 or (curved[used[i]] and curved[used[j]]):
                    continue
                squares = np.float32(0)
                for row in range(n_rows):
                    product = residuals[i, row] * residuals[j, row]
                    squares += product * product
                variance = squares / n_rows - _covariance(weights[i], weights[j], observed, used) ** 2
                # Sparse genes that never meet would seem to have no variance; independent ones have 1.
                spread = math.sqrt(max(variance, 1))
                whole = _covariance(weights[i], weights[j], assumed, used[: n_x + n_y]) / spread
                left = _covariance(weights[i], weights[j], assumed, used) / spread
                scores[index, 0, i, j - n_x], scores[index, 1, i, j - n_x] = left, whole - left
                n_curved[index, i, j - n_x] = curved[used[i]] or curved[used[j]]


@fast_kernel
def _regress(
    covariance: np.ndarray, used: np.ndarray, n_tested: int, block: np.ndarray, weights: np.ndarray
) -> None:
    """The weights that turn the features into the residuals of the first ``n_tested`` on the rest."""
    size = len(used)
    for i in range(size):
        for j in range(size):
            weights[i, j], block[i, j] = i == j, covariance[used[i], used[j]]
    for given in range(size - 1, n_tested - 1, -1):
        for i in range(given if block[given, given] > _EXPLAINED else 0):
            slope = block[i, given] / block[given, given]
            for j in range(size):
                weights[i, j] -= slope * weights[given, j]
                block[i, j] -= slope * block[given, j]


@fast_kernel
def _whiten(weights: np.ndarray, first: int, residual: int, covariance: np.ndarray, used: np.ndarray) -> None:
    """Make a residual uncorrelated with those from ``first`` on, and of variance 1 unless it is 0."""
    for earlier in range(first, residual):
        shared = _covariance(weights[residual], weights[earlier], covariance, used)
        for j in range(len(used)):
            weights[residual, j] -= shared * weights[earlier, j]
    variance = _covariance(weights[residual], weights[residual], covariance, used)
    for j in range(len(used)):
        weights[residual, j] *= 1 / math.sqrt(variance) if variance > _EXPLAINED else 0


@fast_kernel
def _combine(features: np.ndarray, used: np.ndarray, weights: np.ndarray, total: np.ndarray) -> None:
    total[:] = 0
    for j in range(len(used)):
        weight, feature = np.float32(weights[j]), features[used[j]]
        for row in range(len(total) if weight != 0 else 0):
            total[row] += weight * feature[row]


@fast_kernel
def _covariance(left: np.ndarray, right: np.ndarray, covariance: np.ndarray, used: np.ndarray) -> float:
    total = 0.0
    for i in range(len(used)):
        for j in range(len(used)):
            total += left[i] * covariance[used[i], used[j]] * right[j]
    return total
