"""Multinomial logistic regression by Newton's method."""

import numpy as np

from sccd._engine.numerics.triangular import factorize, solve_backward, solve_forward
from sccd._runtime import fast_kernel

_MOST_STEPS = 40
# The gain that a last step would bring is added, which leaves an error of about this to the power 1.5.
_SMALL_GAIN = 1e-3
_LARGEST_LOGIT = 200.0
_LARGEST_PRODUCT = 1e100


@fast_kernel
def fit_multinomial(design: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> float:
    """The greatest log-likelihood of the codes given the rows of ``design`` (terms × n).

    ``weights`` (levels after the first × terms) holds the start, and receives the fit.
    """
    flat = weights.reshape(-1)
    chances = np.empty((len(weights), len(codes)))
    information, step = np.empty((len(flat), len(flat))), np.zeros(len(flat))
    best = -np.inf
    for _ in range(_MOST_STEPS):
        likelihood = _predict(design, codes, weights, chances)
        if not likelihood >= best:
            for i in range(len(flat)):
                step[i] /= 2
                flat[i] -= step[i]
            continue
        best = likelihood
        _differentiate(design, codes, chances, step, information)
        factorize(information, len(flat))
        solve_forward(information, step, len(flat))
        gain = 0.0
        for i in range(len(flat)):
            gain += step[i] * step[i] / 2
        if gain < _SMALL_GAIN:
            return best + gain
        solve_backward(information, step, len(flat))
        for i in range(len(flat)):
            flat[i] += step[i]
    return best


@fast_kernel
def _predict(design: np.ndarray, codes: np.ndarray, weights: np.ndarray, chances: np.ndarray) -> float:
    """Fill in the probabilities of the levels after the first, and return the log-likelihood."""
    n_rows = len(codes)
    totals = np.ones(n_rows)
    likelihood = 0.0
    for level in range(len(weights)):
        odds = chances[level]
        odds[:] = 0.0
        for term in range(len(design)):
            weight = weights[level, term]
            for row in range(n_rows):
                odds[row] += weight * design[term, row]
        for row in range(n_rows):
            logit = min(odds[row], _LARGEST_LOGIT)
            likelihood += logit * (codes[row] == level + 1)
            odds[row] = np.exp(logit)
            totals[row] += odds[row]
    for level in range(len(weights)):
        for row in range(n_rows):
            chances[level, row] /= totals[row]
    product = 1.0  # one logarithm serves many rows
    for row in range(n_rows):
        product *= totals[row]
        if product > _LARGEST_PRODUCT:
            likelihood -= np.log(product)
            product = 1.0
    return likelihood - np.log(product)


@fast_kernel
def _differentiate(
    design: np.ndarray, codes: np.ndarray, chances: np.ndarray, gradient: np.ndarray, information: np.ndarray
) -> None:
    """The gradient of the log-likelihood, and the lower triangle of minus its Hessian."""
    n_terms, n_rows = design.shape
    weighted = np.empty(n_rows)
    for a in range(len(chances)):
        for i in range(n_terms):
            total = 0.0
            for row in range(n_rows):
                total += ((codes[row] == a + 1) - chances[a, row]) * design[i, row]
            gradient[a * n_terms + i] = total
            for b in range(a + 1):
                for row in range(n_rows):
                    weighted[row] = chances[a, row] * ((a == b) - chances[b, row]) * design[i, row]
                for j in range(i + 1):
                    total = 0.0
                    for row in range(n_rows):
                        total += weighted[row] * design[j, row]
                    information[a * n_terms + i, b * n_terms + j] = total
                    information[a * n_terms + j, b * n_terms + i] = total
