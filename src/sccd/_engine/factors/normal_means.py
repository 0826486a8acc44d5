"""Empirical Bayes normal means: x ~ N(θ, s²), where θ is zero or comes from a slab fitted to the data."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

_SMALLEST_SHARE = 1e-8
_MAX_STEPS = 30


class Slab(NamedTuple):
    """Per observation, given that θ is not zero."""

    log_ratio: np.ndarray
    """The log likelihood ratio against θ = 0."""
    slope: np.ndarray
    """Its first derivative in the log of the slab's scale."""
    curvature: np.ndarray
    mean: np.ndarray
    second_moment: np.ndarray


Family = Callable[[np.ndarray, np.ndarray, float], Slab]


def _normal_slab(x: np.ndarray, precision: np.ndarray, scale: float) -> Slab:
    noise_share = 1 / (1 + scale**2 * precision)
    shrinkage = 1 - noise_share
    mean = shrinkage * x
    fit = mean * x * precision
    slope = fit * noise_share - shrinkage
    curvature = 2 * noise_share * (slope - fit * shrinkage)
    return Slab((fit + np.log(noise_share)) / 2, slope, curvature, mean, mean**2 + scale**2 * noise_share)


def _laplace_slab(x: np.ndarray, precision: np.ndarray, scale: float) -> Slab:
    """The posterior is two truncated normals: one on the side of x, one opposite."""
    error = precision**-0.5
    rate = np.minimum(error / scale, 1e3)  # a narrower slab is a spike, and its moments cancel to noise
    z = np.abs(x) / error
    near, far = z - rate, -z - rate
    capped = np.minimum(near, 25)  # beyond this erfcx overflows, and the far side has no mass
    near_mass, far_mass = erfcx(capped * -(0.5**0.5)), erfcx(far * -(0.5**0.5))
    mass = near_mass + far_mass
    at_zero = (2 / np.pi) ** 0.5 / mass
    near_part, far_part = near * (near_mass / mass), far * (far_mass / mass)
    size = near_part + far_part + 2 * at_zero
    square = near * near_part + far * far_part + 1 - 2 * rate * at_zero
    return Slab(
        log_ratio=np.log(rate / (2 * at_zero)) + (near**2 - capped**2) / 2,
        slope=rate * size - 1,
        curvature=rate * (rate * (square - size**2) - size),
        mean=np.copysign((near_part - far_part) * error, x),
        second_moment=square / precision,
    )


FAMILIES: dict[str, Family] = {"point_normal": _normal_slab, "point_laplace": _laplace_slab}


class Posterior:
    """The posterior under a prior whose slab has the given share and scale."""

    def __init__(
        self, x: np.ndarray, precision: np.ndarray, family: Family, share: float, scale: float
    ) -> None:
        self.share, self.scale = share, scale
        self._slab = family(x, precision, scale)
        self._spike = np.exp(-np.minimum(self._slab.log_ratio, 200))  # as a multiple of the slab's likelihood
        self._total = share + (1 - share) * self._spike
        self._in_slab = share / self._total
        self.log_ratio = float(self._slab.log_ratio.sum() + np.log(self._total).sum())
        """The log marginal likelihood, less that of θ = 0 throughout."""

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self._in_slab * self._slab.mean, self._in_slab * self._slab.second_moment

    def newton_step(self) -> tuple[float, float, float]:
        """An uphill step in the share and in the log scale, and the gain to expect."""
        by_share = (1 - self._spike) / self._total
        by_scale = self._in_slab * self._slab.slope
        share_slope, scale_slope = float(by_share.sum()), float(by_scale.sum())
        share_bend = float(by_share @ by_share) + 1e-12
        scale_bend = float(by_scale @ (by_scale - self._slab.slope) - self._in_slab @ self._slab.curvature)
        cross = float(by_scale @ by_share) - scale_slope / self.share
        # The likelihood is concave in the share, so solve for the scale with the share profiled out.
        bend = abs(scale_bend - cross**2 / share_bend) + 1e-12
        scale_step = min(max((scale_slope - cross * share_slope / share_bend) / bend, -1), 1)
        share_step = (share_slope - cross * scale_step) / share_bend
        lowest = max(self.share / 10, _SMALLEST_SHARE)
        if not lowest <= self.share + share_step <= 1:
            share_step = min(max(self.share + share_slope / share_bend, lowest), 1) - self.share
            scale_step = min(max(scale_slope / (abs(scale_bend) + 1e-12), -1), 1)
        return share_step, scale_step, (share_step * share_slope + scale_step * scale_slope) / 2


def fit_normal_means(
    x: np.ndarray, precision: np.ndarray, family: Family, start: np.ndarray, tolerance: float
) -> Posterior:
    """Raise the marginal likelihood from the (share, scale) of ``start`` until steps gain too little."""
    best = Posterior(x, precision, family, *start)
    for _ in range(_MAX_STEPS):
        share_step, scale_step, gain = best.newton_step()
        length = 1.0
        while length * gain > tolerance:
            share, scale = best.share + length * share_step, best.scale * np.exp(length * scale_step)
            trial = Posterior(x, precision, family, min(share, 1), scale)
            if trial.log_ratio > best.log_ratio:
                best = trial
                break
            length /= 3
        else:
            break
    return best
