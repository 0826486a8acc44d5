"""Features of counts, and the share of them that is sampling noise.

Split a count c into a ~ Binomial(c, ½) and b = c − a. Given the gene's activity, the halves are independent
readings of it, so whatever their features share is signal. The expectations over the split are finite sums,
and no split is ever drawn.
"""

import math

import numpy as np

from sccd._runtime import fast_kernel

# The bend of the second feature, √(z² + bend): a smooth |z|, which sees relations that are not monotone.
_BEND = 0.5
_SDS_SUMMED = 4.5


def curved(standardized: np.ndarray) -> np.ndarray:
    return np.sqrt(standardized * standardized + _BEND)


def split_features(counts: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One gene's two features in each cell (2 × n), and the mean covariance of their noise (2 × 2)."""
    halves = np.log1p(counts / (2 * depth))
    features, noise = np.empty((2, len(counts))), np.empty((2, 2))
    _expect(counts, depth, halves.mean(), halves.std() or 1.0, features, noise)
    return features, noise


@fast_kernel
def _expect(
    counts: np.ndarray,
    depth: np.ndarray,
    centre: float,
    spread: float,
    features: np.ndarray,
    noise: np.ndarray,
) -> None:
    noise[:] = 0
    for cell, count in enumerate(counts):
        # The sum over a large count's splits is as exact in steps of about one standard deviation.
        sd = math.sqrt(count) / 2
        step = max(math.floor(sd), 1)
        total = line = curve = line_line = line_curve = curve_curve = 0.0
        excess, weight = 0.0 if count % 2 == 0 and step == 1 else step / 2, 1.0
        while excess <= min(count / 2, _SDS_SUMMED * sd):
            z_a = (math.log1p((count / 2 + excess) / depth[cell]) - centre) / spread
            z_b = (math.log1p((count / 2 - excess) / depth[cell]) - centre) / spread
            curve_a, curve_b = math.sqrt(z_a * z_a + _BEND), math.sqrt(z_b * z_b + _BEND)
            both = weight if excess else weight / 2
            total += both
            line += both * (z_a + z_b) / 2
            curve += both * (curve_a + curve_b) / 2
            line_line += both * z_a * z_b
            line_curve += both * (z_a * curve_b + z_b * curve_a) / 2
            curve_curve += both * curve_a * curve_b
            if step == 1:
                weight *= (count / 2 - excess) / (count / 2 + excess + 1)
            else:
                weight *= math.exp(-step * (excess + step / 2) / (sd * sd))
            excess += step
        line, curve = line / total, curve / total
        features[0, cell], features[1, cell] = line, curve
        noise[0, 0] += line * line - line_line / total
        noise[0, 1] += line * curve - line_curve / total
        noise[1, 1] += curve * curve - curve_curve / total
    noise[1, 0] = noise[0, 1]
    noise /= len(counts)
