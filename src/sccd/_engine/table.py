"""The table of variables that every search reads."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

NONE = -1


@dataclass(frozen=True)
class Table:
    """Finite values of n rows and p variables. Build one with `Table.of`."""

    values: np.ndarray
    """n × p, float64, column-major: raw counts, continuous values, or a categorical's codes 0, 1, …"""
    levels: np.ndarray
    """Per variable, the number of categories; 0 if it is numeric."""
    depths: np.ndarray
    """n × d sequencing depths, each column of mean 1. Genes joined from another data set have their own."""
    depth_of: np.ndarray
    """Per variable, its column of ``depths``; `NONE` if it is not a count."""
    covariates: np.ndarray
    """n × k numeric columns, categorical ones as indicators, that are always adjusted for."""
    targets: np.ndarray
    """Per row, the variable that was perturbed; `NONE` for an unperturbed row."""

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        *,
        levels: np.ndarray | None = None,
        depth: np.ndarray | None = None,
        covariates: np.ndarray | None = None,
    ) -> Self:
        """A table of continuous values or, given a ``depth``, of counts."""
        n_rows, n_variables = values.shape
        return cls(
            values=np.asfortranarray(values, dtype=np.float64),
            levels=np.zeros(n_variables, np.int64) if levels is None else np.asarray(levels, np.int64),
            depths=np.empty((n_rows, 0)) if depth is None else (depth / depth.mean())[:, None],
            depth_of=np.full(n_variables, NONE if depth is None else 0),
            covariates=np.empty((n_rows, 0)) if covariates is None else covariates,
            targets=np.full(n_rows, NONE),
        )

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_variables(self) -> int:
        return self.values.shape[1]

    @property
    def counted(self) -> np.ndarray:
        """Which variables are counts."""
        return self.depth_of != NONE

    def take_rows(self, rows: np.ndarray) -> Self:
        depths = self.depths[rows]
        return replace(
            self,
            values=np.asfortranarray(self.values[rows]),
            depths=depths / depths.mean(axis=0),
            covariates=self.covariates[rows],
            targets=self.targets[rows],
        )

    def take_variables(self, variables: np.ndarray) -> Self:
        position = np.full(self.n_variables + 1, NONE)  # the spare last entry maps NONE to itself
        position[variables] = np.arange(len(variables))
        return replace(
            self,
            values=np.asfortranarray(self.values[:, variables]),
            levels=self.levels[variables],
            depth_of=self.depth_of[variables],
            targets=position[self.targets],
        )
