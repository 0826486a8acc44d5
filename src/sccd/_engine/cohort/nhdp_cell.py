"""One cell's part of the nested hierarchical Dirichlet process: its subtree, and its weights on it.

A tree is an array of parents, in which a parent precedes its children and the root, which emits no gene, is
-1.
"""

import math

import numpy as np

from sccd._runtime import fast_kernel, kernel

_CONCENTRATION = 1.0
"""β: how closely a cell follows the global weights of siblings."""
_STOP, _PASS = 2 / 3, 4 / 3
"""γ: the prior of a gene's stopping at a node."""
_TOLERANCE, _MAX_NODES, _MAX_ROUNDS = 1e-3, 20, 50
_MANTISSA, _ONE = (1 << 52) - 1, 1023 << 52
_SAFE_FACTORS = 1000


@fast_kernel
def _digamma(x: float) -> float:
    above, below = 0.0, 1.0  # Σ 1 / (x + i) as one fraction, since divisions are slow
    if x < 10:
        for _ in range(5):
            pair = x * (x + 1)
            above, below = above * pair + below * (2 * x + 1), below * pair
            x += 2
    inverse = 1 / x
    y = inverse * inverse
    series = y * (1 / 12 - y * (1 / 120 - y * (1 / 252 - y * (1 / 240 - y / 132))))
    return math.log(x) - 0.5 * inverse - series - above / below


@kernel
def log_sticks(counts: np.ndarray, parent: np.ndarray, concentration: float) -> np.ndarray:
    """Each node's expected log weight among its siblings, which break a stick in order of falling count."""
    n_nodes = len(counts)
    taken, left = np.empty(n_nodes), np.empty(n_nodes)
    for node in range(n_nodes):
        later = concentration
        for other in range(n_nodes):
            if parent[other] == parent[node] and (counts[other], node) < (counts[node], other):
                later += counts[other]
        total = _digamma(1 + counts[node] + later)
        taken[node], left[node] = _digamma(1 + counts[node]) - total, _digamma(later) - total
    for node in range(n_nodes):
        for other in range(n_nodes):
            if parent[other] == parent[node] and (counts[other], node) < (counts[node], other):
                taken[other] += left[node]
    return taken


@fast_kernel
def _log_likelihood(mixture: np.ndarray, weight: float, emitted: np.ndarray) -> float:
    """Σ log(mixture + weight · emitted). Exponents are added and mantissas multiplied, which vectorises."""
    total = 0.0
    for start in range(0, len(mixture), _SAFE_FACTORS):
        old, new = mixture[start : start + _SAFE_FACTORS], emitted[start : start + _SAFE_FACTORS]
        exponent, product = 0, 1.0
        for token in range(len(old)):
            bits = np.float64(old[token] + weight * new[token]).view(np.int64)
            exponent += int(bits >> 52) - 1023
            product *= np.int64(bits & _MANTISSA | _ONE).view(np.float64)
        total += exponent * math.log(2) + math.log(product)
    return total


@fast_kernel
def _choose_subtree(
    genes: np.ndarray, topics: np.ndarray, parent: np.ndarray, popularity: np.ndarray, emitted: np.ndarray
) -> np.ndarray:
    """Greedily chosen nodes. Fills ``emitted[node]`` for them with the probabilities of ``genes``."""
    n_nodes, n_tokens = len(parent), len(genes)
    first = _digamma(1.0) - _digamma(1 + _CONCENTRATION)
    further = _digamma(_CONCENTRATION) - _digamma(1 + _CONCENTRATION)
    stop, descend = _digamma(_STOP) - _digamma(_STOP + _PASS), _digamma(_PASS) - _digamma(_STOP + _PASS)
    reach, gain = (
        np.empty(n_nodes),
        np.empty(n_nodes),
    )  # the log prior of reaching a node; a bound on its gain
    mixture, chosen = np.zeros(n_tokens), np.empty(min(_MAX_NODES, n_nodes), np.int64)
    last, likelihood = -1, 0.0
    for size in range(len(chosen)):
        for node in range(n_nodes):
            if parent[node] == last:
                # As in Paisley's program, the first level passes on no weight of a first stick.
                reach[node] = first if last < 0 else reach[last] + descend + first * (parent[last] >= 0)
                gain[node] = np.inf
                for token in range(n_tokens):
                    emitted[node, token] = topics[node, genes[token]]
            elif size == 0 or node == last:
                gain[node] = -np.inf
            elif gain[node] > -np.inf:
                reach[node] += further * (parent[node] == parent[last])
                gain[node] = np.inf if size == 1 else gain[node]
        # Gains only shrink as the subtree grows, so a node that could not win before need not be tried again.
        best = -np.inf
        for node in range(n_nodes):
            if gain[node] + popularity[node] > best:
                gain[node] = (
                    _log_likelihood(mixture, math.exp(reach[node] + stop), emitted[node]) - likelihood
                )
                if gain[node] + popularity[node] > best:
                    best, last = gain[node] + popularity[node], node
        chosen[size] = last
        if abs(gain[last]) < _TOLERANCE * abs(likelihood):
            return chosen[: size + 1]
        likelihood += gain[last]
        weight = math.exp(reach[last] + stop)
        for token in range(n_tokens):
            mixture[token] += weight * emitted[last, token]
    return chosen


@kernel
def _reweigh(counts: np.ndarray, parent: np.ndarray, weights: np.ndarray) -> None:
    """Set the weights of a subtree's nodes from the number of genes that stop at each."""
    through = counts.copy()
    for node in range(len(counts) - 1, -1, -1):
        if parent[node] >= 0:
            through[parent[node]] += through[node]
    passing = log_sticks(through, parent, _CONCENTRATION)
    for node in range(len(counts)):
        arriving = passing[node] - _digamma(through[node] + _STOP + _PASS)
        if parent[node] >= 0:
            arriving += passing[parent[node]]
        weights[node] = math.exp(arriving + _digamma(_STOP + counts[node]))
        passing[node] = arriving + _digamma(_PASS + through[node] - counts[node])


@fast_kernel
def _fit_weights(
    emitted: np.ndarray, chosen: np.ndarray, parent: np.ndarray, inverse: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chosen nodes' weights and gene counts. Fills ``inverse`` with 1 / each gene's mixed probability."""
    size, n_tokens = len(chosen), len(inverse)
    above, weights, counts = np.empty(size, np.int64), np.empty(size), np.zeros(size)
    for node in range(size):
        above[node], weights[node] = -1, 1.0
        for other in range(node):
            if chosen[other] == parent[chosen[node]]:
                above[node] = other
    for iteration in range(_MAX_ROUNDS):
        if iteration:
            _reweigh(counts, above, weights)
        inverse.fill(0)
        for node in range(size):
            row, weight = emitted[chosen[node]], weights[node]
            for token in range(n_tokens):
                inverse[token] += weight * row[token]
        for token in range(n_tokens):
            inverse[token] = 1 / inverse[token]
        change = 0.0
        for node in range(size):
            row, total = emitted[chosen[node]], 0.0
            for token in range(n_tokens):
                total += row[token] * inverse[token]
            change += abs(weights[node] * total - counts[node])
            counts[node] = weights[node] * total
        if change < _TOLERANCE * n_tokens:
            break
    return weights, counts


@kernel
def fit_cells(
    indptr: np.ndarray,
    genes: np.ndarray,
    topics: np.ndarray,
    parent: np.ndarray,
    popularity: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    inverse: np.ndarray,
) -> None:
    """Fill ``weights`` and ``counts`` (cells × nodes, zeroed) and ``inverse`` (as ``genes``) for CSR rows."""
    for cell in range(len(indptr) - 1):
        start, stop = indptr[cell], indptr[cell + 1]
        if stop > start:
            emitted = np.empty((len(parent), stop - start))
            chosen = _choose_subtree(genes[start:stop], topics, parent, popularity, emitted)
            cell_weights, cell_counts = _fit_weights(emitted, chosen, parent, inverse[start:stop])
            for node in range(len(chosen)):
                weights[cell, chosen[node]], counts[cell, chosen[node]] = (
                    cell_weights[node],
                    cell_counts[node],
                )
