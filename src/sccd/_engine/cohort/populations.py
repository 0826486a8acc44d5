"""Which cells express each module, and which genes belong to one population of cells alone."""

import numpy as np
from scipy import sparse

from sccd._engine.cohort.signatures import Residuals

_FEWEST_CELLS = 10
_NESTED = 0.8


def active_cells(detected: sparse.csr_array, members: sparse.csr_array, eligible: np.ndarray) -> np.ndarray:
    """Cells × modules: the ``eligible`` cells that score nearer to the module's highest than its lowest."""
    scores = Residuals(detected).summed(members)
    highest = [np.quantile(score[chosen], 0.99) for score, chosen in zip(scores.T, eligible.T, strict=True)]
    return eligible & (scores > (np.quantile(scores, 0.1, axis=0) + highest) / 2)


def containment(active: np.ndarray) -> np.ndarray:
    """``[a, b]`` is the share of module a's cells that express b too."""
    both = active.T.astype(np.float32) @ active.astype(np.float32)
    return both / np.maximum(both.diagonal(), 1)[:, None]


def lineages(active: np.ndarray) -> np.ndarray:
    """The widest modules whose cells include those of two or more narrower ones."""
    share = containment(active)
    inside = (share >= _NESTED) & (share.T < _NESTED)
    return (inside.sum(axis=0) >= 2) & ~inside.any(axis=1)


def detection_rates(detected: sparse.csr_array, populations: np.ndarray) -> np.ndarray:
    """Populations × genes, from cells × populations."""
    return (detected.T @ populations.astype(np.float32)).T / np.maximum(populations.sum(axis=0), 1)[:, None]


def specific(detected: sparse.csr_array, own: np.ndarray, populations: np.ndarray) -> np.ndarray:
    """Whether each gene stands out in the ``own`` cells, and not half as much in any other population."""
    rivals = populations & ~own[:, None]
    rivals = rivals[:, rivals.sum(axis=0) >= _FEWEST_CELLS]
    inside, outside = detection_rates(detected, np.column_stack([own, ~own]))
    rates = detection_rates(detected, rivals)
    # With many rivals, the highest rate is high by chance, so each gets the benefit of the doubt.
    rates -= 2 * np.sqrt(rates * (1 - rates) / rivals.sum(axis=0)[:, None])
    return (inside > 1.5 * outside) & (rates.max(axis=0, initial=0) < (inside + outside) / 2)


def marker_margins(
    detected: sparse.csr_array, own: np.ndarray, others: np.ndarray, active: np.ndarray
) -> np.ndarray:
    """By how much each gene marks the ``own`` cells against the mean of the ``others``; 0 if it does not.

    A marker must hold up when the cells of any one module in ``active`` are set aside.
    """
    parts = np.column_stack([own, own[:, None] & ~active])
    parts = parts[:, parts.sum(axis=0) >= min(_FEWEST_CELLS, own.sum())]
    inside, outside = (
        detection_rates(detected, parts).min(axis=0),
        detection_rates(detected, others).mean(axis=0),
    )
    return np.where((inside > 2 * outside) & (inside > outside + 0.1), inside - outside, 0)
