"""Find what a user regressed out of log-normalised values, so that reading the counts does not undo it."""

from dataclasses import dataclass

import numpy as np

from sccd._engine.numerics.splines import unit_columns

_UNCHANGED = 1e-4
_MOST_COMPONENTS = 100
_LARGEST_SHARE_LEFT = 0.3


@dataclass(frozen=True)
class Removal:
    """Weights that turn the two versions of the values into the components that one of them lacks."""

    of_original: np.ndarray
    of_corrected: np.ndarray

    def components(self, original: np.ndarray, corrected: np.ndarray) -> np.ndarray:
        return original @ self.of_original - corrected @ self.of_corrected


def unexplained(original: np.ndarray, corrected: np.ndarray) -> float:
    """The mean share of a gene's original variance that is not in its corrected values."""
    before, after = unit_columns(original), unit_columns(corrected)
    return float(((before - after * (before * after).sum(axis=0)) ** 2).sum(axis=0).mean())


def find_removal(original: np.ndarray, corrected: np.ndarray) -> Removal | None:
    """The leading components of the difference that explain the original values but not the corrected ones.

    Scaling changes nothing here. Clipping and other changes to single genes leave components too,
    but those are just as present in the corrected values.
    """
    if unexplained(original, corrected) < _UNCHANGED:
        return None
    before, after = unit_columns(original), unit_columns(corrected)
    slopes = (before * after).sum(axis=0)
    difference = before - after * slopes
    variances, loadings = np.linalg.eigh(difference.T @ difference)
    leading = np.flatnonzero(variances > _UNCHANGED)[-min(_MOST_COMPONENTS, len(before) // 10 + 1) :]
    loadings = loadings[:, leading] / np.sqrt(variances[leading])
    scores = difference @ loadings
    explained, left = (((scores.T @ values) ** 2).mean(axis=1) for values in (before, after))
    chance = 1 / len(before)
    loadings = loadings[:, (explained > 2 * chance) & (left < _LARGEST_SHARE_LEFT * explained)]
    if not loadings.size:
        return None
    return Removal(
        loadings * _inverse_spread(original), loadings * slopes[:, None] * _inverse_spread(corrected)
    )


def _inverse_spread(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)[:, None]
