"""Recognise counts, also behind normalised values: each row is whole multiples of its own unit."""

import math
from dataclasses import dataclass

import numpy as np

from sccd._engine.numerics.entries import Block, entries
from sccd._runtime import kernel

_LARGEST_LOG = 40
_LARGEST_SMALLEST_COUNT = 40
_ENTRIES_CHECKED = 48
# Stored values may be rounded, which blurs large counts: only those near a row's smallest are evidence.
_LARGEST_RATIO = 12
_TOLERANCE = 0.04
_AGREEING_SHARE = 0.97
_POISSON_DISPERSION_FLOOR = 0.6


@dataclass(frozen=True)
class Scaling:
    """How stored values derive from counts."""

    log_scale: float
    """The natural logarithm of the base of log(1 + x); 0 for values that are not logged."""

    def unlogged(self, values: np.ndarray) -> np.ndarray:
        return np.expm1(values * self.log_scale) if self.log_scale else values

    def units(self, block: Block) -> np.ndarray:
        """The value of one count in each row; NaN for an empty row."""
        return _units(block, self.log_scale)[0]


SCALINGS = (Scaling(1.0), Scaling(0.0), Scaling(math.log(2)), Scaling(math.log(10)))


def is_whole(values: np.ndarray) -> bool:
    """Whether the finite values are all non-negative integers."""
    return not ((values < 0) | (np.rint(values) != values))[np.isfinite(values)].any()


def looks_counted(sample: Block) -> bool:
    """Whether these rows are whole numbers that vary as counts do, unlike indicators, ratings and codes."""
    values = entries(sample)
    if not is_whole(values) or not (values > 1).any():
        return False
    sample = sample.astype(float)
    means = sample.mean(axis=0)
    seen = means > 0
    dispersion = (sample * sample).mean(axis=0)[seen] / means[seen] - means[seen]
    return bool(np.median(dispersion) > _POISSON_DISPERSION_FLOOR * (1 - 1 / sample.shape[0]))


def find_scaling(sample: Block) -> Scaling | None:
    """How these rows invert to counts, if they do."""
    values = entries(sample)
    if (values < 0).any():
        return None
    for scaling in SCALINGS:
        units, n_checked = _units(sample, scaling.log_scale)
        telling = (n_checked >= 3) | (n_checked < 0)
        if telling.sum() < len(units) / 4 or np.mean(n_checked[telling] > 0) < _AGREEING_SHARE:
            continue
        # Normalisation gives each row its own unit. A common one is just the precision of the numbers.
        typical = np.median(units[telling])
        common = np.mean(np.isclose(units[telling], typical, rtol=1e-3)) > 0.5
        only_logged = math.isclose(typical, 1, rel_tol=1e-3) and (scaling.unlogged(values) > 1.5).any()
        if only_logged or not common:
            return scaling
    return None


def _units(block: Block, log_scale: float) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(block, np.ndarray):
        values, offsets = block.ravel(), np.arange(len(block) + 1) * block.shape[1]
    else:
        values, offsets = block.data, block.indptr.astype(np.int64)
    units, n_checked = np.empty(len(offsets) - 1), np.empty(len(offsets) - 1, np.int64)
    _find_units(values.astype(np.float32), offsets, log_scale, units, n_checked)
    return units, n_checked


@kernel
def _find_units(
    values: np.ndarray, offsets: np.ndarray, log_scale: float, units: np.ndarray, n_checked: np.ndarray
) -> None:
    """Per row, the largest unit that divides its small entries, and their number; -1 if there is none."""
    ratios = np.empty(_ENTRIES_CHECKED)
    for row in range(len(units)):
        own = values[offsets[row] : offsets[row + 1]]
        lowest = np.inf
        for value in own:
            lowest = min(lowest, value if value > 0 else np.inf)
        if lowest == np.inf or lowest * log_scale > _LARGEST_LOG:
            units[row], n_checked[row] = np.nan, 0
            continue
        smallest = math.expm1(lowest * log_scale) if log_scale else lowest
        ceiling = smallest * (_LARGEST_RATIO + 0.5)
        ceiling = math.log1p(ceiling) / log_scale if log_scale else ceiling
        n_ratios, n_ties = 0, 0
        for value in own:
            n_ties += value == lowest
            if lowest < value < ceiling and n_ratios < _ENTRIES_CHECKED:
                ratios[n_ratios] = (math.expm1(value * log_scale) if log_scale else value) / smallest
                n_ratios += 1
        units[row], n_checked[row] = smallest, -1
        for smallest_count in range(1, _LARGEST_SMALLEST_COUNT + 1):
            worst = 0.0
            for ratio in ratios[:n_ratios]:
                worst = max(worst, abs(ratio * smallest_count - np.rint(ratio * smallest_count)))
            if worst < _TOLERANCE:
                units[row], n_checked[row] = smallest / smallest_count, n_ratios + n_ties
                break
