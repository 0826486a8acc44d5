"""The Hilbert-Schmidt independence criterion (Gretton et al. 2008), with the kernel exp(−(a − b)²)."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from sccd._engine.independence.kernel_test import KernelTest, PermutedKernelTest
from sccd._engine.independence.permutation import n_statistics, sequential_pvalues
from sccd._engine.independence.residual_test import Answers, Batch
from sccd._engine.independence.residuals import random_stream
from sccd._engine.independence.store import Arrays, Layout
from sccd._engine.table import NONE, Table
from sccd._runtime import fast_kernel

_STEP = 0.5
_CENTRES = np.arange(-5.75, 6, _STEP, dtype=np.float32)
_FARTHEST = 4.5

_RIDGE = 0.1
_ROWS_PER_CLUSTER = 10
_LLOYD_STEPS = 2
_CENTRAL_LANDMARKS, _OUTLYING_LANDMARKS = 80, 20


class HsicGammaTest(KernelTest):
    """n · HSIC of standardised residuals against a gamma law."""

    seconds_per_row = 1e-7

    def _layout(self) -> Layout:
        return [(float, (2,)), (np.float32, (self.n_rows, len(_CENTRES)))]

    def _derive(self, keys: np.ndarray, entries: Arrays) -> None:
        sums, features = entries
        _write_features(self.residuals.of(keys), features)
        covariance = _covariance(features)
        sums[:, 0] = np.trace(covariance, axis1=1, axis2=2) * self.n_rows / max(self.n_rows - 1, 1)
        sums[:, 1] = np.square(covariance).sum(axis=(1, 2))

    def _statistics(self, x: np.ndarray, y: np.ndarray, permutations: np.ndarray) -> np.ndarray:
        return _criteria(x, y, permutations, self.store.arrays[1])

    def _leading_eigenvalues(self, slots: np.ndarray) -> np.ndarray:
        return np.array([np.linalg.eigvalsh(_covariance(self.store.arrays[1][slot]))[-1] for slot in slots])


class HsicPermTest(PermutedKernelTest, HsicGammaTest):
    """n · HSIC against permutations."""


class HsicClustTest(HsicGammaTest):
    """Conditional HSIC against permutations within clusters of S (Tillman et al. 2009)."""

    conditions_by_itself = True

    def __init__(self, table: Table, *, seed: int, alpha: float) -> None:
        super().__init__(table, seed=seed, alpha=alpha)
        self.seconds_per_question *= n_statistics(alpha) / 4

    def _answer(self, batch: Batch) -> Answers:
        pvalues, sizes = super()._answer(batch)
        for row in np.flatnonzero((batch.given != NONE).any(axis=1) & (batch.freedom > 0)):
            features = self.store.arrays[1][[batch.x[row], batch.y[row]]]
            given = self.residuals.standardized(batch.given[row]).T
            pvalues[row] = self._within_clusters(features, given, batch.freedom[row])
        return pvalues, sizes

    def _within_clusters(self, features: np.ndarray, given: np.ndarray, freedom: float) -> float:
        rng = random_stream(self.seed, 1)
        labels, centres = _clusters(given, rng)
        features[0] = _ridge_residuals(features[0], given, centres)
        by_cluster, x, y = labels.argsort(kind="stable"), np.array([0]), np.array([1])
        features, labels = np.take(features, by_cluster, axis=1), labels[by_cluster]

        def replicate(_: np.ndarray, count: int) -> np.ndarray:
            return _criteria(x, y, (labels + rng.random((count, self.n_rows))).argsort(axis=1), features)

        observed = _criteria(x, y, np.arange(self.n_rows)[None], features)[0] * freedom
        return sequential_pvalues(observed, replicate, self.alpha)[0]


def _write_features(values: np.ndarray, features: np.ndarray) -> None:
    """Centred features (residuals × n × centres) whose inner products are the kernel to within 10⁻⁴.

    A Gaussian is the convolution of two narrower ones, and a coarse grid integrates that almost exactly.
    """
    np.subtract(values.clip(-_FARTHEST, _FARTHEST)[..., None], _CENTRES, out=features)
    features *= features
    np.minimum(features, 16, out=features)  # smaller features would be denormal numbers, which are slow
    features *= -2
    features += np.float32(np.log(2 * _STEP / np.sqrt(np.pi)) / 2)
    np.exp(features, out=features)
    features -= features[..., :1, :].copy()  # so that a constant gives exact zeros
    features -= np.full((1, values.shape[-1]), 1 / values.shape[-1], np.float32) @ features


def _covariance(features: np.ndarray) -> np.ndarray:
    return (features.swapaxes(-1, -2) @ features).astype(float) / features.shape[-2]


def _clusters(points: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A few steps of k-means. With so many clusters, only a tree finds the nearest centre in n log n."""
    centres = points[rng.permutation(len(points))[: max(len(points) // _ROWS_PER_CLUSTER, 1)]]
    centres = centres[np.sort(np.unique(centres, axis=0, return_index=True)[1])]
    for _ in range(_LLOYD_STEPS + 1):
        labels = np.unique(KDTree(centres).query(points)[1], return_inverse=True)[1]
        centres = np.column_stack([np.bincount(labels, axis) / np.bincount(labels) for axis in points.T])
    return labels, centres


def _ridge_residuals(features: np.ndarray, points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """ε(M̃ + εI)⁻¹ · features, with the Nyström approximation of the kernel matrix M of the points."""
    outlying = points[np.argsort(np.vecdot(points, points), kind="stable")[-_OUTLYING_LANDMARKS:]]
    landmarks = np.vstack([centres[:_CENTRAL_LANDMARKS], outlying])
    across, among = (
        np.exp(-cdist(rows, landmarks, "sqeuclidean").clip(max=32)) for rows in (points, landmarks)
    )
    across -= across.mean(axis=0)
    system = across.T @ across + _RIDGE * among + 1e-9 * len(points) * np.eye(len(among))
    return features - across @ cho_solve(cho_factor(system), across.T @ features)


@fast_kernel
def _criteria(xs: np.ndarray, ys: np.ndarray, permutations: np.ndarray, features: np.ndarray) -> np.ndarray:
    n_rows, width = features.shape[1:]
    statistics = np.zeros((len(xs), len(permutations)))
    permuted, cross = np.empty((n_rows, width), np.float32), np.empty((width, width), np.float32)
    for job in range(len(xs)):
        for replicate in range(len(permutations)):
            for i in range(n_rows):
                row = features[ys[job], permutations[replicate, i]]
                for k in range(width):
                    permuted[i, k] = row[k]
            for entry in np.dot(features[xs[job]].T, permuted, cross).flat:
                statistics[job, replicate] += np.float64(entry) * entry / n_rows
    return statistics
