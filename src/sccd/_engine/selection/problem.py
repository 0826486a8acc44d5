"""What every selector is given: genes and targets, with depth and covariates removed from both."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from sccd._engine.numerics.splines import nuisance_basis, remove_basis, unit_columns
from sccd._engine.selection.gaussian_factors import gaussian_factors

_EXPLAINED_AWAY = 1e-5
_GENES_AT_ONCE = 128


class Choice(NamedTuple):
    """Positions of the chosen genes, best first, and their scores."""

    genes: np.ndarray
    scores: np.ndarray

    @classmethod
    def best(cls, scores: np.ndarray, count: int, among: np.ndarray | None = None) -> Self:
        """The highest scores; ``among`` gives the positions that they belong to."""
        order = np.argsort(-scores, kind="stable")[:count]
        return cls(order if among is None else among[order], scores[order].astype(float))

    @classmethod
    def positive(cls, scores: np.ndarray, count: int) -> Self:
        """The highest scores, never padded with genes that the method left out."""
        return cls.best(scores, min(count, int((scores > 0).sum())))


def adjust(values: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    """Residuals of variance 1. A column that is constant, or that the nuisance explains, becomes 0."""
    residuals = remove_basis(unit_columns(values), nuisance)
    norms = np.linalg.norm(residuals, axis=0)
    return residuals * (np.sqrt(len(values)) / np.where(norms > _EXPLAINED_AWAY, norms, np.inf))


@dataclass(frozen=True)
class Response:
    """The targets of n cells, and what must not make a gene look relevant to them."""

    values: np.ndarray
    """n × t: numbers, or a categorical's codes."""
    categorical: np.ndarray
    depths: np.ndarray
    """n × 1, or n × 0 without counts."""
    covariates: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.categorical, self.depths[rows], self.covariates[rows])

    @cached_property
    def nuisance(self) -> np.ndarray:
        return nuisance_basis(self.depths, self.covariates)

    @cached_property
    def blocks(self) -> list[np.ndarray]:
        """Per target, its residual or those of its indicators, with a total variance of 1."""
        blocks = []
        for column, categorical in zip(self.values.T, self.categorical, strict=True):
            columns = column[:, None] == np.unique(column)[1:] if categorical else column[:, None]
            if categorical and columns.shape[1] > 1:
                columns = np.column_stack([~columns.any(axis=1), columns])
            blocks.append(adjust(columns.astype(float), self.nuisance) / np.sqrt(max(columns.shape[1], 1)))
        return blocks

    @cached_property
    def columns(self) -> np.ndarray:
        return np.hstack(self.blocks)

    @cached_property
    def features(self) -> np.ndarray:
        """F such that F·Fᵀ, of unit norm, is the sum of the targets' centred kernels.

        The nuisance is removed from every feature, not just from the target. Otherwise a kernel would see
        that the spread of two unrelated genes follows depth alike.
        """
        features = []
        for block, categorical in zip(self.blocks, self.categorical, strict=True):
            factor = block if categorical else remove_basis(gaussian_factors(block.T)[0].T, self.nuisance)
            features.append(_unit_kernel(factor))
        return _unit_kernel(np.hstack(features))

    def leading_features(self, share: float = 0.99) -> np.ndarray:
        """The few principal components of `features` that hold most of their variance."""
        variances, directions = np.linalg.eigh(self.features.T @ self.features)
        return self.features @ directions[:, np.cumsum(variances) > (1 - share) * variances.sum()]

    def informative_rows(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """A sample that favours cells with unusual targets, so that a rare cell type is not lost."""
        n_rows = len(self.values)
        if count >= n_rows:
            return np.arange(n_rows)
        weights = 1 + sum((np.square(block).sum(axis=1) for block in self.blocks), np.zeros(n_rows))
        return np.sort(rng.choice(n_rows, count, replace=False, p=weights / weights.sum()))


def _unit_kernel(factor: np.ndarray) -> np.ndarray:
    return factor / (np.sqrt(np.linalg.norm(factor.T @ factor)) or 1)


@dataclass(frozen=True)
class Problem:
    """Candidates to choose from. Build one with `Problem.of`."""

    genes: np.ndarray
    """p × n, float32, each row of mean 0 and variance 1."""
    response: Response
    seed: int

    @classmethod
    def of(cls, values: np.ndarray, response: Response, seed: int) -> tuple[Self, np.ndarray]:
        """The problem for n × p ``values``, and which of their columns vary and so take part in it."""
        genes = np.empty(values.shape[::-1], np.float32)
        for start in range(0, len(genes), _GENES_AT_ONCE):
            some = slice(start, start + _GENES_AT_ONCE)
            genes[some] = adjust(values[:, some].astype(float, order="F"), response.nuisance).T
        varying = np.flatnonzero(genes.any(axis=1))
        return cls(genes if len(varying) == len(genes) else genes[varying], response, seed), varying

    def remove_nuisance(self, rows: np.ndarray) -> None:
        """Remove depth and covariates, in place, from functions of the genes: one function to a row."""
        basis = self.response.nuisance.astype(np.float32)
        rows -= (rows @ basis) @ basis.T
