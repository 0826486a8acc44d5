"""The one question that a search asks of a decomposable score.

A score is a `NamedTuple` of arrays and numbers, with one kernel registered by `scores_families`. The searches
are compiled for each such class, so they call its kernel directly and never hold the GIL.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.extending import overload

SMALLEST_GAIN = 1e-4
"""Anything less is a tie, so that rounding decides nothing."""

# A Python constant would have its own copy of each kernel compiled.
NO_NODE = cast(int, np.int64(-1))

Score = tuple
FamilyKernel = Callable[[Any, int, np.ndarray, np.ndarray, np.ndarray], float]

_kernels: dict[type, FamilyKernel] = {}


def scores_families(score_class: type) -> Callable[[FamilyKernel], FamilyKernel]:
    """Register the decorated kernel as `score_family` for one class of score."""
    return lambda family_kernel: _kernels.setdefault(score_class, family_kernel)


def score_family(
    score: Score, child: int, parents: np.ndarray, candidates: np.ndarray, gains: np.ndarray
) -> float:
    """The child's score given its parents (higher is better), and what each candidate would change.

    ``gains[i]`` receives the change from adding ``candidates[i]`` to the parents or, if it is one of them,
    from removing it; -inf rules the change out. ``parents`` and ``candidates`` are contiguous int64 arrays in
    no particular order, and either may be empty. ``gains`` may be longer than ``candidates``.
    """
    return _kernels[type(score)](score, child, parents, candidates, gains)


@overload(score_family)
def _compiled_score_family(score, child, parents, candidates, gains):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    family_kernel = _kernels[score.instance_class]
    return lambda score, child, parents, candidates, gains: family_kernel(
        score, child, parents, candidates, gains
    )
