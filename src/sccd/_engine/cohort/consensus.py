"""Consensus clustering (Monti et al. 2003)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform

from sccd._runtime import map_threads, progress

Metric = Literal["correlation", "euclidean", "jaccard"]
Linkage = Literal["average", "ward"]

_DRAWN_SHARE = 0.8
_ROWS_PER_BATCH = 30_000
_APPRECIABLE_DELTA, _SIMILAR_PAC = 0.1, 0.02


@dataclass(frozen=True)
class Consensus:
    """How often samples fell together when the draws were cut into ``k`` clusters."""

    k: int
    matrix: np.ndarray
    labels: np.ndarray
    """From 0, the largest cluster first."""
    order: np.ndarray
    """The samples, with those that fall together side by side."""
    area: float
    """Under the distribution function of the matrix."""
    pac: float
    """The proportion of ambiguous pairs."""


def distances_between(features: np.ndarray, metric: Metric) -> np.ndarray:
    """The square matrix. A constant row is taken to correlate with nothing."""
    if metric == "jaccard":
        present = (features != 0).astype(np.float32)
        both = (present @ present.T).astype(float)
        either = both.diagonal()[:, None] + both.diagonal() - both
        return (either - both) / np.maximum(either, 1)
    scaled = features / max(np.abs(features).max(), np.finfo(float).tiny)  # squares must not overflow
    return squareform(np.nan_to_num(pdist(scaled, metric), nan=1))


def draw_subsamples(n_samples: int, n_draws: int, rng: np.random.Generator) -> np.ndarray:
    size = int(_DRAWN_SHARE * n_samples)
    return np.sort([rng.permutation(n_samples)[:size] for _ in range(n_draws)])


def consensus_by_k(
    distances: np.ndarray, draws: np.ndarray, ks: list[int], method: Linkage
) -> list[Consensus]:
    """Cluster the samples in each row of ``draws``, and count how often each pair falls together."""
    n_samples, size = len(distances), draws.shape[1]
    upper = np.flatnonzero(~np.tri(size, dtype=bool))
    cuts = [1, *ks]  # a single cluster holds the pairs that were drawn together

    def cluster(rows: np.ndarray) -> np.ndarray:
        return _cut(linkage(distances.take(rows, 0).take(rows, 1).take(upper), method), cuts)

    together = np.zeros((len(cuts), n_samples, n_samples), np.float32)
    for batch in progress(
        "consensus", np.array_split(draws, min(-(-draws.size // _ROWS_PER_BATCH), len(draws)))
    ):
        labels = np.array(map_threads(cluster, batch))
        for index, k in enumerate(cuts):
            member = np.zeros((n_samples, len(batch) * k), np.float32)
            member[batch, labels[:, index] + k * np.arange(len(batch))[:, None]] = 1
            together[index] += member @ member.T
    drawn = np.maximum(together[0], 1).astype(float)
    return [_summarise(count / drawn, k, method) for count, k in zip(together[1:], ks, strict=True)]


def _cut(tree: np.ndarray, ks: list[int]) -> np.ndarray:
    """For each k, labels of exactly k clusters, even where merges tie in height."""
    n_leaves = len(tree) + 1
    nodes = np.arange(2 * n_leaves - 1)
    parent = nodes.copy()
    parent[tree[:, :2].astype(int)] = nodes[n_leaves:, None]
    finest = np.where(parent < 2 * n_leaves - max(ks), parent, nodes)
    for _ in range(n_leaves.bit_length()):
        finest = finest[finest]
    tops, labels = np.unique(finest[:n_leaves], return_inverse=True)
    by_k = {}
    for k in range(max(ks), 0, -1):
        tops = np.where(parent[tops] < 2 * n_leaves - k, parent[tops], tops)
        by_k[k] = np.searchsorted(sorted(set(tops)), tops)[labels]
    return np.array([by_k[k] for k in ks])


def _summarise(matrix: np.ndarray, k: int, method: Linkage) -> Consensus:
    np.fill_diagonal(matrix, 1)
    pairs = squareform(matrix, checks=False)
    tree = linkage(1 - pairs, method)
    labels = _cut(tree, [k])[0]
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    order = leaves_list(tree)
    cdf = np.searchsorted(np.sort(pairs), np.arange(1, 101) / 100, side="right") / len(pairs)
    order = order[np.argsort(labels[order], kind="stable")]
    return Consensus(k, matrix, labels, order, area=cdf.mean(), pac=cdf[89] - cdf[9])


def delta_areas(results: list[Consensus]) -> np.ndarray:
    """The first area, then each one's gain relative to the one before."""
    areas = np.array([result.area for result in results])
    return np.append(areas[0], np.diff(areas) / areas[:-1])


def clearest(results: list[Consensus]) -> Consensus:
    """The largest k among those that add appreciably to the area and are about the least ambiguous."""
    gaining = [
        r for r, delta in zip(results, delta_areas(results), strict=True) if delta >= _APPRECIABLE_DELTA
    ]
    candidates = gaining or results[:1]
    least = min(result.pac for result in candidates)
    return [result for result in candidates if result.pac <= least + _SIMILAR_PAC][-1]
