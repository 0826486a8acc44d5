"""Stochastic variational inference for the nested hierarchical Dirichlet process (Paisley et al. 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.utils.extmath import randomized_svd

from sccd._engine.cohort.nhdp_cell import fit_cells, log_sticks
from sccd._runtime import progress, run_ranges

_CONCENTRATION, _GENE_PRIOR = 5.0, 0.1
_SCALE = 100_000
"""The number of cells that the model behaves as if it had seen, whatever their true number."""
_BATCH, _START_CELLS, _COMPONENTS = 500, 4000, 40
_STEPS_PER_CHECK, _TOLERANCE = 10, 1e-3


class CellFit(NamedTuple):
    """The local parameters of some cells."""

    weights: np.ndarray
    """Cells × nodes; zero outside a cell's subtree."""
    counts: np.ndarray
    """Cells × nodes: how many of a cell's genes each node accounts for."""
    inverse: sparse.csr_array
    """For each detected gene of each cell, 1 / its probability under the cell's weights."""

    @property
    def log_likelihood(self) -> float:
        """The mean over detected genes."""
        totals = np.repeat(self.weights.sum(axis=1), np.diff(self.inverse.indptr))
        return -np.log(self.inverse.data * totals).mean()


@dataclass(frozen=True)
class TopicTree:
    """The global parameters."""

    parent: np.ndarray
    gene_counts: np.ndarray
    """λ, nodes × genes, without the prior."""
    cell_counts: np.ndarray
    """m: how many cells have each node in their subtree."""

    @cached_property
    def topics(self) -> np.ndarray:
        """Exp E[log θ]."""
        posterior = self.gene_counts + _GENE_PRIOR
        return np.exp(special.digamma(posterior) - special.digamma(posterior.sum(axis=1, keepdims=True)))

    def fit(self, detected: sparse.csr_array) -> CellFit:
        weights, counts = np.zeros((2, detected.shape[0], len(self.parent)))
        indptr, genes = detected.indptr.astype(np.int64), detected.indices.astype(np.uint32)
        inverse = np.empty(len(genes))
        tree = self.topics, self.parent, log_sticks(self.cell_counts, self.parent, _CONCENTRATION)

        def work(start: int, stop: int) -> None:
            fit_cells(
                indptr[start : stop + 1], genes, *tree, weights[start:stop], counts[start:stop], inverse
            )

        run_ranges(work, detected.shape[0], smallest=8, largest=_BATCH)
        return CellFit(
            weights, counts, sparse.csr_array((inverse, detected.indices, detected.indptr), detected.shape)
        )

    def usage(self, detected: sparse.csr_array) -> np.ndarray:
        """Cells × nodes: the share of a cell's genes that each node accounts for."""
        starts = range(0, detected.shape[0], _START_CELLS)
        counts = np.vstack([self.fit(detected[start : start + _START_CELLS]).counts for start in starts])
        return counts / counts.sum(axis=1, keepdims=True)

    def path_to(self, node: int) -> tuple[int, ...]:
        """From the first level down to the node itself."""
        return () if node < 0 else (*self.path_to(self.parent[node]), node)

    def step(self, batch: sparse.csr_array, rate: float, scale: float = _SCALE) -> Self:
        """Move by ``rate`` towards what a batch of cells suggests."""
        fit = self.fit(batch)
        assigned = self.topics * (fit.inverse.T @ fit.weights).T
        smoothed = (1 - rate / 10) * assigned + rate / 10 * assigned.mean(axis=1, keepdims=True)
        gain = rate * scale / batch.shape[0]
        return type(self)(
            self.parent,
            (1 - rate) * self.gene_counts + gain * smoothed,
            (1 - rate) * self.cell_counts + gain * (fit.weights > 0).sum(axis=0),
        )


def fit_tree(
    detected: sparse.csr_array, branching: Sequence[int], max_steps: int, rng: np.random.Generator
) -> tuple[TopicTree, int]:
    """The tree of a 0/1 matrix of cells × genes, and the steps taken until the likelihood stopped rising."""

    def some_cells(limit: int) -> sparse.csr_array:
        return detected[rng.permutation(detected.shape[0])[:limit]]

    tree = _starting_tree(some_cells(_START_CELLS), branching)
    monitored, before = some_cells(_BATCH), -np.inf
    for step in progress("nHDP", range(1, max_steps + 1)):
        tree = tree.step(some_cells(_BATCH), (1 + step) ** -0.75)
        if step % _STEPS_PER_CHECK == 0:
            now = tree.fit(monitored).log_likelihood
            if now - before < _TOLERANCE * abs(now):
                break
            before = now
    return tree, step


def embed_cells(detected: sparse.csr_array) -> np.ndarray:
    """The cells' leading singular coordinates, with every cell scaled to one length."""
    scaled = sparse.diags_array(np.maximum(detected.sum(axis=1), 1) ** -0.5) @ detected
    left, sizes, _ = randomized_svd(scaled, min(_COMPONENTS, *scaled.shape), n_iter=3, random_state=0)
    return left * sizes


def split_cells(embedding: np.ndarray, n_parts: int) -> list[np.ndarray]:
    """The rows of up to ``n_parts`` Ward clusters, largest first."""
    labels = fcluster(ward(embedding), n_parts, "maxclust") if len(embedding) > 1 else np.ones(1)
    return sorted((np.flatnonzero(labels == label) for label in np.unique(labels)), key=len, reverse=True)


def _starting_tree(detected: sparse.csr_array, branching: Sequence[int]) -> TopicTree:
    """Cluster the cells level by level. A node starts with what its cells express beyond its parent's."""
    n_cells, n_genes = detected.shape
    embedding = embed_cells(detected)
    parents: list[int] = []
    centres, shares = [], []
    level = [(-1, np.arange(n_cells), np.zeros(n_genes))]
    for n_children in branching:
        above, level = level, []
        for parent, cells, inherited in above:
            for part in split_cells(embedding[cells], n_children):
                rates = detected[cells[part]].sum(axis=0) / len(part)
                level.append((len(parents), cells[part], rates))
                excess = np.maximum(rates - inherited, 0)
                parents.append(parent)
                centres.append(0.95 * excess / (excess.sum() or 1) + 0.05 / n_genes)
                shares.append(len(part) / n_cells)
    return TopicTree(np.array(parents, np.int64), _SCALE * np.array(centres), _SCALE * np.array(shares))
