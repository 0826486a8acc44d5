"""The variational posterior of a factor model, and the updates that raise its evidence bound (ELBO)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sccd._engine.factors.normal_means import Family, fit_normal_means
from sccd._engine.factors.observations import Matrix

_BLOCK = 16


@dataclass(frozen=True)
class Side:
    """The scores or the loadings, with a row for each factor."""

    means: np.ndarray
    variances: np.ndarray
    priors: np.ndarray
    """The share and the scale of each slab."""
    divergences: np.ndarray
    """From the prior to the posterior."""

    @classmethod
    def at(cls, means: np.ndarray) -> Self:
        """A point to start from; it has no ELBO until it has been updated."""
        priors = np.column_stack([np.full(len(means), 0.5), np.sqrt(2 * np.mean(means**2, axis=1))])
        return cls(means, np.zeros_like(means), priors, np.full(len(means), np.inf))

    def take(self, factors: np.ndarray) -> Self:
        return type(self)(*(array[factors] for array in vars(self).values()))

    def join(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def updated(
        self,
        products: np.ndarray,
        gram: np.ndarray,
        uncertainty: np.ndarray,
        precision: np.ndarray,
        family: Family,
        tolerance: float,
    ) -> Self:
        """Refit each factor in turn. One that is better off at zero gets a NaN divergence.

        The other side is given by its ``products`` with the data, the ``gram`` matrix of its means, and the
        sums of its variances.
        """
        means, variances = self.means.copy(), np.empty_like(self.means)
        priors, divergences = self.priors.copy(), np.full(len(means), np.nan)
        for first in range(0, len(means), _BLOCK):  # one matrix product serves a block of factors
            block = slice(first, first + _BLOCK)
            unexplained = products[block] - gram[block] @ means
            changes = np.empty_like(unexplained)
            for done, factor in enumerate(range(len(means))[block]):
                size = gram[factor, factor] + uncertainty[factor]
                rest = unexplained[done] - gram[factor, first:factor] @ changes[:done]
                x = (rest + gram[factor, factor] * means[factor]) / size
                weights = precision * size
                posterior = fit_normal_means(x, weights, family, priors[factor], tolerance)
                mean, second_moment = posterior.moments()
                if posterior.log_ratio > 0:
                    divergences[factor] = (
                        np.sum(weights * (x * mean - second_moment / 2)) - posterior.log_ratio
                    )
                else:
                    mean = np.zeros_like(mean)
                changes[done] = mean - means[factor]
                means[factor], variances[factor] = mean, np.maximum(second_moment - mean**2, 0)
                priors[factor] = posterior.share, posterior.scale
        return type(self)(means, variances, priors, divergences)


@dataclass(frozen=True)
class Factorization:
    """Scores and loadings of a matrix. Each gene's noise is always the best for them."""

    matrix: Matrix
    scores: Side
    loadings: Side
    products: np.ndarray
    """``matrix.over_samples(scores.means)``."""

    @classmethod
    def at(cls, matrix: Matrix, scores: np.ndarray, loadings: np.ndarray) -> Self:
        return cls(matrix, Side.at(scores), Side.at(loadings), matrix.over_samples(scores))

    @property
    def n_factors(self) -> int:
        return len(self.products)

    @cached_property
    def squares(self) -> np.ndarray:
        """Each gene's expected residual sum of squares."""
        fitted, doubt = self._terms()
        return self.matrix.squares + np.sum(
            self.loadings.means * (fitted - 2 * self.products) + doubt, axis=0
        )

    @property
    def noise(self) -> np.ndarray:
        """Each gene's noise variance."""
        return np.maximum(self.squares / self.matrix.shape[0], self.matrix.noise_floor)

    @cached_property
    def elbo(self) -> float:
        return float(self._log_likelihood(self.squares) - self._divergences.sum())

    def take(self, factors: np.ndarray) -> Self:
        scores, loadings = self.scores.take(factors), self.loadings.take(factors)
        return type(self)(self.matrix, scores, loadings, self.products[factors])

    def join(self, other: Self) -> Self:
        scores, loadings = self.scores.join(other.scores), self.loadings.join(other.loadings)
        products = np.concatenate([self.products, self.matrix.over_samples(other.scores.means)])
        return type(self)(self.matrix, scores, loadings, products)

    def swept(
        self, family: Family, tolerance: float, previous: Self | None = None, momentum: float = 0
    ) -> Self:
        """Update all scores, then all loadings, starting further along the move from ``previous``."""
        scores, loadings, precision = self.scores, self.loadings, 1 / self.noise
        if previous is not None:
            scores = replace(scores, means=scores.means + momentum * (scores.means - previous.scores.means))
            moved = loadings.means + momentum * (loadings.means - previous.loadings.means)
            loadings = replace(loadings, means=moved)
        tolerance /= 10 * max(self.n_factors, 1)
        weighted = loadings.means * precision
        other = self.matrix.over_genes(weighted), weighted @ loadings.means.T, loadings.variances @ precision
        scores, loadings = _alive(scores.updated(*other, np.ones(1), family, tolerance), loadings)
        products = self.matrix.over_samples(scores.means)
        other = products, scores.means @ scores.means.T, scores.variances.sum(axis=1)
        loadings = loadings.updated(*other, precision, family, tolerance)
        swept = type(self)(self.matrix, scores, loadings, products)
        dead = np.isnan(loadings.divergences)
        return swept.take(~dead) if dead.any() else swept

    def without_null_factors(self) -> Self:
        """Remove, worst first, the factors whose removal raises the ELBO."""
        fit = self
        while fit.n_factors:
            fitted, doubt = fit._terms()
            loadings, sizes = fit.loadings.means, np.sum(fit.scores.means**2, axis=1, keepdims=True)
            squares = fit.squares + loadings * (2 * (fit.products - fitted) + loadings * sizes) - doubt
            gains = fit._log_likelihood(squares) - fit._log_likelihood(fit.squares) + fit._divergences
            if gains.max() < 0:
                break
            fit = fit.take(np.arange(fit.n_factors) != gains.argmax())
        return fit

    @property
    def _divergences(self) -> np.ndarray:
        return self.scores.divergences + self.loadings.divergences

    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        """K × p: the scores' products with the fitted matrix, and each factor's posterior variance."""
        gram = self.scores.means @ self.scores.means.T
        uncertainty = self.scores.variances.sum(axis=1)[:, None]
        sizes = np.diag(gram)[:, None] + uncertainty
        return (
            gram @ self.loadings.means,
            sizes * self.loadings.variances + uncertainty * self.loadings.means**2,
        )

    def _log_likelihood(self, squares: np.ndarray) -> np.ndarray:
        n_rows = self.matrix.shape[0]
        noise = np.maximum(squares / n_rows, self.matrix.noise_floor)
        return -np.sum(n_rows * np.log(2 * np.pi * noise) + squares / noise, axis=-1) / 2


def _alive(scores: Side, loadings: Side) -> tuple[Side, Side]:
    dead = np.isnan(scores.divergences)
    return (scores.take(~dead), loadings.take(~dead)) if dead.any() else (scores, loadings)
