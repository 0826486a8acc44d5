"""Gene set variation analysis (Hänzelmann et al. 2013)."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.stats import rankdata

from sccd._runtime import fast_kernel, kernel, run_ranges

Kernel = Literal["gaussian", "poisson", "ecdf"]

_TAIL = 7.0
"""The number of standard deviations beyond which a normal tail (1e-12) is left out."""


def cohort_quantiles(values: np.ndarray, smoothing: Kernel) -> np.ndarray:
    """Where each sample lies in each gene's smoothed distribution; genes × samples, as are the values."""
    if smoothing == "ecdf":
        return (rankdata(values, "max", axis=1) / values.shape[1]).astype(np.float32)
    values = np.ascontiguousarray(values, np.float64)
    quantiles = np.empty(values.shape, np.float32)
    fill = _gaussian_cdf if smoothing == "gaussian" else _poisson_cdf
    run_ranges(lambda start, stop: fill(values[start:stop], quantiles[start:stop]), len(values), smallest=16)
    return quantiles


@fast_kernel
def _gaussian_cdf(values: np.ndarray, quantiles: np.ndarray) -> None:
    """The mean of Φ((xᵢ − xₖ) / h) over k, in time linear in the samples.

    On a bounded range, Φ(d) is a line plus a short series in sin ωd, and sin ω(xᵢ − xₖ) separates into a
    factor for each sample.
    """
    n_genes, n = values.shape
    work = np.empty((6, n))
    total, sine, cosine, step_sine, step_cosine, phase = work[0], work[1], work[2], work[3], work[4], work[5]
    for gene in range(n_genes):
        x = values[gene]
        mean, squares, lowest, highest = 0.0, 0.0, x[0], x[0]
        for i in range(n):
            mean += x[i] / n
            lowest, highest = min(lowest, x[i]), max(highest, x[i])
        for i in range(n):
            phase[i] = (x[i] - mean) / (highest - lowest)
            squares += phase[i] ** 2
        extent = 4 / math.sqrt(squares / (n - 1))  # the range, in bandwidths
        period = extent + _TAIL
        for i in range(n):
            total[i] = 0.5 + phase[i] * extent / period
            angle = 2 * math.pi * phase[i] * extent / period
            step_sine[i] = sine[i] = math.sin(angle)
            step_cosine[i] = cosine[i] = math.cos(angle)
        for harmonic in range(1, int(_TAIL * period / (2 * math.pi)) + 1):
            size = math.exp(-0.5 * (2 * math.pi * harmonic / period) ** 2) / (math.pi * harmonic * n)
            sines = cosines = 0.0
            for i in range(n):
                sines += sine[i]
                cosines += cosine[i]
            for i in range(n):
                s, c = sine[i], cosine[i]
                total[i] += size * (s * cosines - c * sines)
                sine[i] = s * step_cosine[i] + c * step_sine[i]
                cosine[i] = c * step_cosine[i] - s * step_sine[i]
        for i in range(n):
            quantiles[gene, i] = total[i]


def _poisson_cdf(values: np.ndarray, quantiles: np.ndarray) -> None:
    """The mean of P(Poisson(xₖ + ½) ≤ xᵢ) over k."""
    for counts, result in zip(values, quantiles, strict=True):
        distinct, inverse, repeats = np.unique(counts, return_inverse=True, return_counts=True)
        mass = np.zeros(len(distinct))
        _add_poisson_masses(distinct.astype(np.int64), repeats / len(counts), mass)
        result[:] = np.cumsum(mass)[inverse]


@kernel
def _add_poisson_masses(counts: np.ndarray, shares: np.ndarray, mass: np.ndarray) -> None:
    """Add to ``mass[i]`` the mixture's probability of (counts[i − 1], counts[i]]."""
    first = 0
    for k in range(len(counts)):
        rate = counts[k] + 0.5
        reach = _TAIL * math.sqrt(rate)
        count, last = max(int(rate - reach), 0), int(rate + reach + _TAIL)
        probability = shares[k] * math.exp(count * math.log(rate) - rate - math.lgamma(count + 1))
        while counts[first] < count:
            first += 1
        for i in range(first, len(counts)):
            gathered = 0.0
            while count <= min(counts[i], last):
                gathered += probability
                count += 1
                probability *= rate / count
            mass[i] += gathered
            if count > last:
                break


def gene_positions(quantiles: np.ndarray) -> np.ndarray:
    """Each gene's place, from 0, among a sample's genes by falling quantile; ties keep their order."""
    n_genes, n_samples = quantiles.shape
    positions = np.empty((n_samples, n_genes), np.int32)
    places = np.arange(n_genes)

    def rank(start: int, stop: int) -> None:
        # Positive floats sort as their bits do, and sorting packed keys is far quicker than a stable argsort.
        keys = (
            -np.ascontiguousarray(quantiles[:, start:stop].T).view(np.int32).astype(np.int64) << 32 | places
        )
        keys.sort(axis=1)
        for sample, order in enumerate(keys & 0xFFFFFFFF, start):
            positions[sample, order] = places

    run_ranges(rank, n_samples, largest=32)
    return positions


def walk_extremes(positions: np.ndarray, members: Sequence[int], tau: float) -> tuple[np.ndarray, np.ndarray]:
    """Per sample, the highest and lowest point of the walk down its genes, which rises at a set's members."""
    n_genes = positions.shape[1]
    places = np.sort(positions[:, members], axis=1)
    rises = np.abs(n_genes / 2 - places) ** tau
    rises /= np.maximum(rises.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    after = np.cumsum(rises, axis=1) - (places - np.arange(len(members))) / (n_genes - len(members))
    return after.max(axis=1, initial=0), (after - rises).min(axis=1, initial=0)
