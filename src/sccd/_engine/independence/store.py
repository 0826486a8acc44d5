"""A bounded store of what tests derive from a residual, which depends on (x, S) alone."""

from collections.abc import Callable

import numpy as np

from sccd._runtime import run_ranges

Arrays = tuple[np.ndarray, ...]

_BYTES = 2**28
_FEWEST_ENTRIES, _MOST_ENTRIES = 8, 4096
_BYTES_IN_CACHE = 2**20


class Store:
    """Holds ``derive(keys)``, a tuple of arrays with a row for each key, and starts afresh when full."""

    def __init__(self, derive: Callable[[np.ndarray], Arrays], example: np.ndarray) -> None:
        self._derive = derive
        parts = derive(example[None])
        entry = sum(part.nbytes for part in parts)
        self.capacity = min(max(_BYTES // entry, _FEWEST_ENTRIES), _MOST_ENTRIES)
        self.block = max(_BYTES_IN_CACHE // entry, 1)
        """How many entries to work on at once, so that they stay in the processor's cache."""
        self.arrays = tuple(np.empty((self.capacity, *part.shape[1:]), part.dtype) for part in parts)
        self._slots: dict[bytes, int] = {}

    def slots(self, keys: np.ndarray) -> np.ndarray:
        """The rows of `arrays` that hold at most `capacity` keys, until the next call."""
        known, names = self._slots, keys.view(f"V{keys.shape[1] * keys.itemsize}").ravel().tolist()
        if len(known) + len(set(names).difference(known)) > self.capacity:
            known.clear()
        first = len(known)
        slots = np.array([known.setdefault(name, len(known)) for name in names])
        fresh = np.empty((len(known) - first, keys.shape[1]), keys.dtype)
        fresh[slots[slots >= first] - first] = keys[slots >= first]

        def fill(start: int, stop: int) -> None:
            for array, part in zip(self.arrays, self._derive(fresh[start:stop]), strict=True):
                array[first + start : first + stop] = part

        run_ranges(fill, len(fresh), smallest=self.block // 4, largest=self.block)
        return slots
