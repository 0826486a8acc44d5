"""Random graphs in which every node keeps its degrees."""

from collections.abc import Iterator

import numpy as np

from sccd._runtime import kernel

_BURN_IN = 10


def rewirings(edges: np.ndarray, symmetric: np.ndarray, count: int, seed: int) -> Iterator[np.ndarray]:
    """Successive states of a chain that swaps the targets of two edges; each is valid until the next.

    ``edges`` is m × 2, without loops or repeats. Arrows swap with arrows and ``symmetric`` edges with their
    like, so each node keeps its in-degree, its out-degree and its number of undirected edges.
    """
    rng = np.random.default_rng(seed)
    edges = np.array(edges, np.int64, order="C")
    taken = np.zeros((edges.max(initial=0) + 1,) * 2, bool)
    taken[edges[:, 0], edges[:, 1]] = taken[edges[symmetric, 1], edges[symmetric, 0]] = True
    for sweep in range(-_BURN_IN, count):
        _swap_targets(edges, symmetric, taken, rng.random(len(edges)))
        if sweep >= 0:
            yield edges


@kernel
def _swap_targets(edges: np.ndarray, symmetric: np.ndarray, taken: np.ndarray, draws: np.ndarray) -> None:
    for first in range(len(edges)):
        second, flip = divmod(int(draws[first] * 2 * len(edges)), 2)
        both_ways = symmetric[first]
        end = flip if both_ways else 0
        a, b, c, d = edges[first, 0], edges[first, 1], edges[second, end], edges[second, 1 - end]
        if symmetric[second] != both_ways or a == d or c == b or taken[a, d] or taken[c, b]:
            continue
        if both_ways and (taken[d, a] or taken[b, c]):
            continue
        edges[first, 1], edges[second, 1 - end] = d, b
        taken[a, b], taken[c, d], taken[a, d], taken[c, b] = False, False, True, True
        if both_ways:
            taken[b, a], taken[d, c], taken[d, a], taken[b, c] = False, False, True, True
