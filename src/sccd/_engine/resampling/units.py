"""The replicates of a comparison between groups, and the permutations of their labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

N_PERMUTATIONS = 2000
FEWEST_CELLS = 10
_MOST_BLOCKS = 30
_CELLS_PER_BLOCK = 4
_PRIOR_DEGREES = 40


@dataclass(frozen=True)
class Units:
    """Sets of cells, each within one group, that are exchangeable if the groups do not differ."""

    cells: list[np.ndarray]
    group: np.ndarray
    stratum: np.ndarray
    """Labels are permuted only within a stratum."""
    are_samples: bool
    seed: int

    @classmethod
    def of_blocks(cls, n_groups: int, n_cells: int, seed: int) -> Self:
        """Random blocks of the cells, which are ordered by group, ``n_cells`` to each."""
        n_blocks = min(_MOST_BLOCKS, n_cells // _CELLS_PER_BLOCK)
        blocks = np.array_split(np.random.default_rng(seed).permutation(n_cells), n_blocks)
        cells = [block + group * n_cells for group in range(n_groups) for block in blocks]
        return cls(cells, np.repeat(np.arange(n_groups), n_blocks), np.zeros(len(cells), int), False, seed)

    @classmethod
    def of_samples(cls, samples: np.ndarray, seed: int) -> Self:
        """Each sample's cells in each group, from g × m codes. One in several is its own control."""
        n_groups = len(samples)
        codes = (samples * n_groups + np.arange(n_groups)[:, None]).ravel()
        present = np.flatnonzero(np.bincount(codes) >= FEWEST_CELLS)
        sample, group = np.divmod(present, n_groups)
        paired = np.bincount(sample)[sample] > 1
        stratum = np.unique(np.where(paired, sample, -1), return_inverse=True)[1]
        return cls([np.flatnonzero(codes == code) for code in present], group, stratum, True, seed)

    @cached_property
    def _contrasts(self) -> np.ndarray:
        """Groups × labellings × units: indicators of norm 1, for the true labels and then permuted ones."""
        noise = np.random.default_rng(self.seed).random((N_PERMUTATIONS, len(self.group)))
        labels = np.tile(self.group, (N_PERMUTATIONS + 1, 1))
        labels[1:, self.stratum.argsort()] = self.group[(self.stratum + noise).argsort(axis=1)]
        indicators = labels == np.unique(self.group)[:, None, None]
        return (indicators / np.sqrt(indicators.sum(axis=2, keepdims=True))).astype(np.float32)

    def statistics(self, estimates: np.ndarray) -> np.ndarray:
        """For units × k correlations, the labellings × k ratios of variance between groups to that within.

        The latter is shrunk to what sampling alone gives, as a few units can agree by chance.
        """
        members = self.stratum == np.arange(self.stratum.max() + 1)[:, None]
        centred = estimates - (members @ estimates / members.sum(axis=1)[:, None])[self.stratum]
        centred = centred.astype(np.float32)
        between = sum(np.square(contrast @ centred) for contrast in self._contrasts)
        prior = _PRIOR_DEGREES * np.mean([1 / len(cells) for cells in self.cells])
        within = np.square(centred).sum(axis=0) + np.float32(prior) - between
        n_contrasts = len(self._contrasts) - 1
        degrees = max(len(self.cells) - len(members) - n_contrasts, 0) + _PRIOR_DEGREES
        return between / within * (degrees / n_contrasts)

    def smallest_pvalue(self) -> float:
        """The share of labellings that group the units as the true one does."""
        perfect = self.statistics(np.sqrt(self.group + 1.0)[:, None])
        return float(tail_shares(perfect, perfect[0])[0])


def tail_shares(null: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Permutation p-values. ``null`` includes the true labelling, and ties count in spite of rounding."""
    return (null >= observed * (1 - 1e-4)).mean(axis=0)
