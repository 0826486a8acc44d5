"""Sparse HSIC (Gangeh et al. 2017): the genes that share one direction of dependence on the targets."""

import numpy as np

from sccd._engine.selection.problem import Choice, Problem

_GAMMA = 1.1
_MAX_ROUNDS = 100


def shs(problem: Problem, count: int) -> Choice:
    """A rank-one fit to the genes' covariances with the targets' kernel features, on ``count`` rows."""
    n_cells = problem.genes.shape[1]
    covariances = (problem.genes @ problem.response.features.astype(np.float32)) / np.sqrt(n_cells)
    squared_lengths = np.square(covariances).sum(axis=1)
    direction = covariances[squared_lengths.argmax()]
    previous = np.empty(0)
    for _ in range(_MAX_ROUNDS):
        along = covariances @ direction / (np.linalg.norm(direction) or 1)
        choice = Choice.best(_GAMMA * along**2 - (_GAMMA - 1) * squared_lengths, count)
        if np.array_equal(choice.genes, previous):
            break
        previous = choice.genes
        direction = along[previous] @ covariances[previous]
    return choice
