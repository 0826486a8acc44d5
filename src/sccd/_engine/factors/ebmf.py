"""Empirical Bayes matrix factorisation (Wang and Stephens 2021): greedy steps, backfitting, null checks."""

from typing import NamedTuple

import numpy as np

from sccd._engine.factors.factorization import Factorization
from sccd._engine.factors.normal_means import FAMILIES, Family, Posterior
from sccd._engine.factors.observations import Matrix, Residual
from sccd._engine.factors.start import rotated_start, singular_vectors
from sccd._runtime import progress
from sccd._runtime.threads import single_blas, stop_if_cancelled

_GAIN_PER_VALUE = 1e-6
_MAX_SWEEPS = 500
_SWEEPS_PER_NULL_CHECK = 5
_GREEDY_VECTORS = 4
_GREEDY_ITERATIONS = 8


class FactorModel(NamedTuple):
    """What it takes to score samples. Factors are rows, and their scores have a mean square of 1."""

    loadings: np.ndarray
    loading_variances: np.ndarray
    noise: np.ndarray
    """Each gene's noise variance."""
    score_priors: np.ndarray
    """The share and the scale of each factor's slab."""


def ebmf(
    matrix: Matrix, *, prior: str, init: str, max_factors: int | None, seed: int
) -> tuple[np.ndarray, FactorModel, list[float]]:
    """K × n scores, the model, and the ELBO after each step. The largest factor comes first."""
    search = _Search(FAMILIES[prior], _GAIN_PER_VALUE * matrix.shape[0] * matrix.shape[1])
    most = min(max_factors or min(matrix.shape), min(matrix.shape) - 1)
    rng = np.random.default_rng(seed)
    with single_blas():
        fit = Factorization.at(matrix, np.empty((0, matrix.shape[0])), np.empty((0, matrix.shape[1])))
        trace = [fit.elbo]
        if init == "svd":
            start, steps = search.backfit(Factorization.at(matrix, *rotated_start(matrix, most, rng)))
            if start.elbo > fit.elbo:
                fit, trace = start, steps
        n_started = fit.n_factors
        for _ in progress("Adding factors", iter(range(n_started, most))):
            grown = search.grown(fit, rng)
            if grown.elbo <= fit.elbo + search.tolerance:
                break
            fit = grown
            trace.append(fit.elbo)
        if fit.n_factors > n_started:
            fit, steps = search.backfit(fit)
            trace += steps
    return *_standardised(fit), trace


def project(matrix: Matrix, model: FactorModel, prior: str) -> np.ndarray:
    """K × n posterior mean scores of new samples, each of which is scored on its own."""
    weighted = model.loadings / model.noise
    with single_blas():
        products, gram = matrix.over_genes(weighted), weighted @ model.loadings.T
        sizes = np.diag(gram) + model.loading_variances @ (1 / model.noise)
        np.fill_diagonal(gram, 0)
        scores = np.linalg.solve(gram + np.diag(sizes + 1), products)
        for _ in range(_MAX_SWEEPS):
            before = scores.copy()
            for factor, size in enumerate(sizes):
                x = (products[factor] - gram[factor] @ scores) / size
                scores[factor] = Posterior(x, size, FAMILIES[prior], *model.score_priors[factor]).moments()[0]
            if np.abs(scores - before).max(initial=0) < 1e-5:
                break
    return scores


class _Search(NamedTuple):
    family: Family
    tolerance: float

    def backfit(self, fit: Factorization) -> tuple[Factorization, list[float]]:
        """Sweep until the ELBO settles, with momentum as long as it helps."""
        previous, momentum, trace = None, 0.5, []
        for sweep in progress("Refining factors", iter(range(1, _MAX_SWEEPS + 1))):
            stop_if_cancelled()
            swept = fit.swept(self.family, self.tolerance, previous, momentum)
            if previous is not None and swept.elbo < fit.elbo + self.tolerance:
                swept, momentum = fit.swept(self.family, self.tolerance), momentum / 2
            else:
                momentum = min(1.2 * momentum, 1)
            settled = swept.elbo <= fit.elbo + self.tolerance
            if settled or sweep % _SWEEPS_PER_NULL_CHECK == 0:
                swept = swept.without_null_factors()
            same_factors = swept.n_factors == fit.n_factors
            previous, fit = fit if same_factors and sweep > 1 else None, swept
            trace.append(fit.elbo)
            if (settled and same_factors) or not fit.n_factors:
                break
        return fit, trace

    def grown(self, fit: Factorization, rng: np.random.Generator) -> Factorization:
        """With one more factor, fitted to the residual, unless that vanishes."""
        residual = Residual(fit.matrix, fit.scores.means, fit.loadings.means, fit.squares)
        guess = rng.normal(size=(_GREEDY_VECTORS, len(fit.noise))) * np.sqrt(fit.noise)
        scores, loadings, sizes = singular_vectors(residual, fit.noise, guess, _GREEDY_ITERATIONS)
        if sizes[0] < 1:
            return fit
        return fit.join(self.backfit(Factorization.at(residual, scores[:1], loadings[:1]))[0])


def _standardised(fit: Factorization) -> tuple[np.ndarray, FactorModel]:
    """Order, sign and scale are arbitrary: make the large loadings positive and put the scale in them."""
    sizes = np.sqrt(np.mean(fit.scores.means**2, axis=1, keepdims=True))
    loadings = fit.loadings.means * sizes
    signs = np.where(np.sum(loadings**3, axis=1, keepdims=True) < 0, -1, 1)
    order = np.argsort(-np.sum(loadings**2, axis=1))
    priors = fit.scores.priors / np.hstack([np.ones_like(sizes), sizes])
    variances = fit.loadings.variances * sizes**2
    model = FactorModel((loadings * signs)[order], variances[order], fit.noise, priors[order])
    return (fit.scores.means * signs / sizes)[order], model
