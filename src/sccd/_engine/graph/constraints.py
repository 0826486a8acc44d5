"""Prior knowledge, by variable index."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Constraints:
    """Boolean p × p matrices; ``[a, b]`` speaks of a → b. Required edges are acyclic and never forbidden."""

    forbidden: np.ndarray
    required: np.ndarray

    @classmethod
    def none(cls, n_variables: int) -> Self:
        return cls(*np.zeros((2, n_variables, n_variables), bool))

    @property
    def excluded(self) -> np.ndarray:
        """The pairs that are forbidden in both directions, and so cannot be adjacent."""
        return self.forbidden & self.forbidden.T

    @property
    def kept(self) -> np.ndarray:
        """The pairs that must be adjacent."""
        return self.required | self.required.T

    def take(self, variables: np.ndarray) -> Self:
        block = np.ix_(variables, variables)
        return type(self)(self.forbidden[block], self.required[block])
