"""Backward elimination, a tenth of the genes at a time."""

from collections.abc import Callable

import numpy as np

from sccd._engine.selection.problem import Choice

_DISCARDED_SHARE = 0.1


def eliminate(importance: Callable[[np.ndarray], np.ndarray], n_genes: int, count: int) -> Choice:
    """Discard the least important genes until ``count`` are left, and rank those among themselves.

    ``importance`` is given the positions of the survivors, and scores each in the company of the others.
    """
    alive = np.arange(n_genes)
    while len(alive) > count:
        n_kept = max(len(alive) - int(_DISCARDED_SHARE * len(alive)) - 1, count)
        alive = np.sort(Choice.best(importance(alive), n_kept, alive).genes)
    return Choice.best(importance(alive), count, alive)
