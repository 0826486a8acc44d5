"""What one gene's counts say about its activity, and how much of that is sampling noise.

A count is Poisson with rate depth × exp(activity). The activities' distribution is estimated from all cells,
which gives each cell a posterior: a shallow cell says little, and counts for little.
"""

import numpy as np

_N_LEVELS = 64
_BINS_PER_LOG = 32
_FITTING_STEPS = 10
_SMALLEST_VARIANCE = 0.02
# How far below the mean rate the activities behind zeros can lie, in log units.
_REACH_OF_ZEROS = 4
# The second feature, √(z² + bend), is a smooth |z|: it sees relations that are not monotone.
_BEND = 0.5


def read_activity(counts: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's expectation of two features of the activity (n × 2), and the covariance of their noise."""
    group, sizes = _group_alike(counts, depth)
    shares = sizes / len(counts)
    count, size = (np.bincount(group, values) / sizes for values in (counts, depth))
    levels, prior = _log_normal_start(count, size, shares)
    likelihood = np.outer(count, levels) - np.outer(size, np.exp(levels))
    likelihood = np.exp(likelihood - likelihood.max(axis=1, keepdims=True))
    for _ in range(_FITTING_STEPS):
        prior *= shares / (likelihood @ prior) @ likelihood
    features = likelihood @ (prior[:, None] * _features(levels, prior)) / (likelihood @ prior)[:, None]
    # A posterior mean m of uncorrelated unit features f has cov(m, f) = cov(m) = R. So m = R f + noise.
    reliability = features.T @ (features * shares[:, None])
    return features[group], reliability - reliability @ reliability


def _group_alike(counts: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cells within 3% in count and depth share a posterior. Returns each cell's group, and their sizes."""
    count_bin = np.rint(_BINS_PER_LOG * np.log1p(counts)).astype(np.int64)
    depth_bin = np.rint(_BINS_PER_LOG * np.log(depth / depth.min())).astype(np.int64)
    code = count_bin * (depth_bin.max() + 1) + depth_bin
    sizes = np.bincount(code)
    return (np.cumsum(sizes > 0) - 1)[code], sizes[sizes > 0]


def _log_normal_start(
    count: np.ndarray, depth: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A grid of activities, and weights on it that match the first two moments of the counts."""
    mean = shares @ count / (shares @ depth)
    second_moment = shares @ (count * (count - 1)) / (shares @ depth**2)
    variance = max(np.log(max(second_moment / mean**2, 1)), _SMALLEST_VARIANCE)
    rates, margin = np.log((count + 0.5) / depth), 1 / np.sqrt(count + 0.5)
    lowest = min((rates - margin).min(), np.log(mean) - _REACH_OF_ZEROS if count.min() == 0 else np.inf)
    levels = np.linspace(lowest, (rates + margin / 2).max(), _N_LEVELS)
    # The floor lets the fit find activities that no log-normal law expects, as in a rare cell type.
    weights = np.exp(-((levels - np.log(mean) + variance / 2) ** 2) / (2 * variance)) + 1e-5
    return levels, weights / weights.sum()


def _features(levels: np.ndarray, prior: np.ndarray) -> np.ndarray:
    line = _standardized(levels, prior)
    curve = np.sqrt(line**2 + _BEND)
    return np.column_stack([line, _standardized(curve - line * (prior @ (line * curve)), prior)])


def _standardized(values: np.ndarray, prior: np.ndarray) -> np.ndarray:
    centred = values - prior @ values
    return centred / np.sqrt(prior @ centred**2 + 1e-12)
