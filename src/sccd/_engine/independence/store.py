"""A bounded store of what tests derive from a residual, which depends on (x, S) alone."""

from collections.abc import Callable
from itertools import count, filterfalse
from math import prod

import numpy as np

from sccd._runtime import run_ranges

Arrays = tuple[np.ndarray, ...]
Layout = list[tuple[type, tuple[int, ...]]]
"""The type and shape of each part of an entry."""

_BYTES = 2**28
_FEWEST_ENTRIES, _MOST_ENTRIES = 8, 4096
_BYTES_IN_CACHE = 2**21


class Store:
    """Arrays with a row for each known key. When they are full, all keys are forgotten."""

    def __init__(self, layout: Layout) -> None:
        entry = sum(np.dtype(dtype).itemsize * prod(shape) for dtype, shape in layout)
        self.capacity = min(max(_BYTES // entry, _FEWEST_ENTRIES), _MOST_ENTRIES)
        self.block = max(_BYTES_IN_CACHE // entry, 1)
        """How many entries to work on at once, so that they stay in the processor's cache."""
        self.arrays: tuple[np.ndarray, ...] = tuple(
            np.empty((self.capacity, *shape), dtype) for dtype, shape in layout
        )
        self._slots: dict[bytes, int] = {}

    def slots(self, keys: np.ndarray, derive: Callable[[np.ndarray, Arrays], None]) -> np.ndarray:
        """The rows of `arrays` that hold at most `capacity` keys, until the next call.

        ``derive(keys, rows)`` fills in the rows of keys that are new.
        """
        known, names = self._slots, keys.view(f"V{keys.shape[1] * keys.itemsize}").ravel().tolist()
        distinct = dict.fromkeys(names)
        new = list(filterfalse(known.__contains__, distinct))
        if len(known) + len(new) > self.capacity:
            known.clear()
            new = list(distinct)
        first = len(known)
        known.update(zip(new, count(first)))
        fresh = np.frombuffer(b"".join(new), keys.dtype).reshape(-1, keys.shape[1])

        def fill(start: int, stop: int) -> None:
            derive(fresh[start:stop], tuple(array[first + start : first + stop] for array in self.arrays))

        run_ranges(fill, len(fresh), smallest=self.block // 4, largest=self.block)
        return np.fromiter(map(known.__getitem__, names), np.int64, len(names))
