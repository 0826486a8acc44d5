"""The selectors by name, how much each can take, and their vote."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sccd._engine.selection.bahsic import bahsic
from sccd._engine.selection.dependence import dependence
from sccd._engine.selection.forward import forward
from sccd._engine.selection.hsic_lasso import hsic_lasso
from sccd._engine.selection.penalized import elastic_net, lasso, ridge
from sccd._engine.selection.problem import Choice, Problem
from sccd._engine.selection.shs import shs
from sccd._engine.selection.trees import extra_trees, random_forest, xgboost

_CANDIDATES_PER_CHOSEN = 3


class Selector(NamedTuple):
    """A method, and the largest dense problem that it solves in seconds."""

    choose: Callable[[Problem, int], Choice]
    max_cells: int
    max_entries: int
    max_genes: int = 20_000

    def capacity(self, n_cells: int, count: int) -> tuple[int, int]:
        """How many cells and candidates to give it, when it is to choose ``count`` genes."""
        n_cells = min(n_cells, self.max_cells)
        n_genes = max(min(self.max_entries // n_cells, self.max_genes), _CANDIDATES_PER_CHOSEN * count)
        return n_cells, n_genes


SELECTORS = {
    "bahsic": Selector(bahsic, 20_000, 3_000_000),
    "shs": Selector(shs, 50_000, 20_000_000),
    "hsic_lasso": Selector(hsic_lasso, 20_000, 4_000_000),
    "forward": Selector(forward, 20_000, 20_000_000),
    "random_forest": Selector(random_forest, 10_000, 2_000_000),
    "extra_trees": Selector(extra_trees, 10_000, 2_000_000),
    "xgboost": Selector(xgboost, 10_000, 2_000_000),
    "lasso": Selector(lasso, 20_000, 20_000_000),
    "ridge": Selector(ridge, 20_000, 10_000_000),
    "elastic_net": Selector(elastic_net, 20_000, 20_000_000),
}
WITHOUT_TARGETS = Selector(dependence, 10_000, 20_000_000, max_genes=2000)


def vote(choices: Sequence[Choice], count: int, last_resort: np.ndarray) -> Choice:
    """Score a gene by the methods that chose it. Ties go by the sum of ranks, then by ``last_resort``."""
    if len(choices) == 1:
        return choices[0]
    genes, position = np.unique(np.concatenate([choice.genes for choice in choices]), return_inverse=True)
    ranks = np.concatenate([np.arange(len(choice.genes)) for choice in choices])
    votes = np.bincount(position)
    order = np.lexsort((last_resort[genes], np.bincount(position, ranks), -votes))[:count]
    return Choice(genes[order], votes[order].astype(float))
