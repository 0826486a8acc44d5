"""The ``rng`` option."""

import numpy as np

Seed = int | np.random.Generator | None


def resolve_seed(rng: Seed) -> int:
    """An integer that can be stored, so that a run can be repeated."""
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**31))
    if not isinstance(rng, int | np.integer) or rng < 0:
        raise ValueError(f"`rng` must be a non-negative integer or a numpy Generator, not {rng!r}.")
    return int(rng)
