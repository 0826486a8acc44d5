"""HSIC Lasso (Yamada et al. 2014): the targets' kernel as a sparse, positive sum of the genes' kernels."""

from collections.abc import Callable

import numpy as np

from sccd._engine.selection.gaussian_factors import RANK, gaussian_factors
from sccd._engine.selection.problem import Choice, Problem
from sccd._runtime import map_threads

_GENES_AT_ONCE = 64
_TIE = 1e-6
_STEPS_PER_GENE = 4


def hsic_lasso(problem: Problem, count: int) -> Choice:
    """Low-rank factors give the products of whole kernel matrices at a cost that is linear in cells."""
    n_genes, n_cells = problem.genes.shape

    def factorize(start: int) -> np.ndarray:
        factors = gaussian_factors(problem.genes[start : start + _GENES_AT_ONCE])
        problem.remove_nuisance(factors.reshape(-1, n_cells))
        norms = np.linalg.norm(factors @ factors.transpose(0, 2, 1), axis=(1, 2), keepdims=True)
        factors /= np.sqrt(np.where(norms > 0, norms, 1))
        return factors

    groups = map_threads(factorize, range(0, n_genes, _GENES_AT_ONCE))

    def products_with(factor: np.ndarray) -> np.ndarray:
        crossed = np.vstack(map_threads(lambda group: group.reshape(-1, n_cells) @ factor, groups))
        return np.square(crossed, dtype=float).reshape(n_genes, RANK * factor.shape[1]).sum(axis=1)

    relevance = products_with(problem.response.features.astype(np.float32))
    weights = nonnegative_lars(
        relevance, lambda gene: products_with(groups[gene // _GENES_AT_ONCE][gene % _GENES_AT_ONCE].T), count
    )
    return Choice.positive(weights, count)


def nonnegative_lars(relevance: np.ndarray, gram_row: Callable[[int], np.ndarray], count: int) -> np.ndarray:
    """Follow the minimum of ½βᵀQβ − cᵀβ + λΣβ, β ≥ 0, as λ falls, until over ``count`` would enter."""
    weights, correlations = np.zeros(len(relevance)), relevance.copy()
    first = int(relevance.argmax())
    active, penalty = {first: gram_row(first)}, relevance[first]
    for _ in range(_STEPS_PER_GENE * count):
        members, rows = np.array(list(active)), np.array(list(active.values()))
        direction = np.linalg.lstsq(rows[:, members], np.ones(len(members)))[0]
        slopes = direction @ rows
        # A copy of a member falls as fast as it does, and so never enters.
        gaining = slopes < 1 - _TIE
        gaining[members] = False
        to_enter = np.where(gaining, (penalty - correlations) / np.where(gaining, 1 - slopes, 1), np.inf)
        to_leave = np.where(direction < 0, weights[members] / np.where(direction < 0, -direction, 1), np.inf)
        step = min(to_enter.min(), to_leave.min(), penalty)
        weights[members] += step * direction
        correlations -= step * slopes
        penalty -= step
        if step == to_leave.min():
            leaving = members[to_leave.argmin()]
            weights[leaving] = 0
            del active[leaving]
        elif penalty <= 0 or len(active) == count:
            break
        else:
            entering = int(to_enter.argmin())
            active[entering] = gram_row(entering)
    return weights
