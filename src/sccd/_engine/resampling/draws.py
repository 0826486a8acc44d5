"""The rows of one resample."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scheme:
    """How rows are drawn: singly, or as whole samples such as donors."""

    n_rows: int
    samples: np.ndarray | None
    """Each row's sample, coded 0, 1, …"""
    fraction: float
    replace: bool = False
    most: int | None = None
    """A larger draw is cut down to this many rows."""
    fewest: int = 0
    """Further samples are drawn until there are this many rows."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        rows = self._draw_rows(rng) if self.samples is None else self._draw_samples(self.samples, rng)
        if self.most is not None and len(rows) > self.most:
            rows = rng.choice(rows, self.most, replace=False)
        return np.sort(rows)

    def _draw_rows(self, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(self.n_rows, max(self._share_of(self.n_rows), self.fewest), replace=self.replace)

    def _draw_samples(self, samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        sizes = np.bincount(samples)
        queue = rng.choice(len(sizes), len(sizes), replace=self.replace)
        needed = np.searchsorted(np.cumsum(sizes[queue]), self.fewest) + 1
        copies = np.bincount(queue[: max(self._share_of(len(sizes)), needed)], minlength=len(sizes))
        return np.repeat(np.arange(self.n_rows), copies[samples])

    def _share_of(self, count: int) -> int:
        """A subsample always leaves something out."""
        share = int(np.ceil(round(self.fraction * count, 6)))
        return share if self.replace else min(share, count - 1)
