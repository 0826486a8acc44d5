"""How much evidence rows still hold after they were averaged with their neighbours.

Most pairs of genes are not edges, so smoothing shows as a widening of their statistics. The functions take
the levels and the changes of the same genes, centred and of norm 1.
"""

import numpy as np

FEWEST_GENES = 5
_RIDGE = 1e-4
_MEDIAN_CHI2 = 0.4549
_EVIDENT_INFLATION = 1.5


def is_smoothed(levels: np.ndarray, changes: np.ndarray, n_free: float) -> bool:
    """Judged by a regression on all genes at once, whose statistics correlated regulators do not widen."""
    n_genes = levels.shape[1]
    among, cross = (levels.T @ levels).astype(float), (levels.T @ changes).astype(float)
    precision = np.linalg.inv(among + _RIDGE * np.eye(n_genes))
    slopes = precision @ cross
    unexplained = np.maximum(1 - (slopes * cross).sum(axis=0), _RIDGE)
    squares = (n_free - n_genes) * slopes**2 / precision.diagonal()[:, None] / unexplained
    return _null_scale(squares) > max(_EVIDENT_INFLATION, 1 + 10 / n_genes)


def inflation(levels: np.ndarray, changes: np.ndarray, n_free: float) -> float:
    """How many rows hold the evidence of one independent row."""
    among, cross = (levels.T @ levels).astype(float), (levels.T @ changes).astype(float)
    own = cross.diagonal()
    given_own = (cross - among * own) ** 2 / np.maximum((1 - among**2) * (1 - own**2), _RIDGE)
    return max(_null_scale(n_free * given_own), 1)


def _null_scale(squares: np.ndarray) -> float:
    """The factor by which the χ² of different genes are too large, without those that stand out even so."""
    squares = squares[~np.eye(len(squares), dtype=bool)]
    scale = np.median(squares) / _MEDIAN_CHI2
    for _ in range(3):
        scale = np.median(squares[squares <= 12 * scale]) / _MEDIAN_CHI2
    return float(scale)
