"""The upper tail of a weighted sum of chi-squared variables."""

import math

import numpy as np

from sccd._runtime import kernel

_NEWTON_STEPS = 100
_NEAR_THE_MEAN = 1e-3


@kernel
def mixture_tail(statistic: float, weights: np.ndarray, degrees: np.ndarray) -> float:
    """P(Σ weightₖ · χ²(degreeₖ) > statistic), by the saddlepoint method (Kuonen 1999, Biometrika).

    Unlike a law that is fitted to moments, it keeps a small relative error however far out the tail is.
    The first weight must be the largest.
    """
    if not (statistic > 0 and weights[0] > 0):
        return 1.0
    # Newton's steps fall monotonically from the root of the first term alone.
    point = (1 / weights[0] - degrees[0] / statistic) / 2
    value = slope = curvature = skew = 0.0
    for _ in range(_NEWTON_STEPS):
        value = slope = curvature = skew = 0.0
        for k in range(len(weights)):
            tilted = weights[k] / (1 - 2 * weights[k] * point)
            value -= degrees[k] * math.log1p(-2 * weights[k] * point) / 2
            slope += degrees[k] * tilted
            curvature += 2 * degrees[k] * tilted * tilted
            skew += 8 * degrees[k] * tilted * tilted * tilted
        if slope - statistic < 1e-9 * statistic:
            break
        point -= (slope / statistic - 1) * slope / curvature
    z = math.copysign(math.sqrt(max(2 * (point * statistic - value), 0.0)), point)
    if abs(z) < _NEAR_THE_MEAN:
        z += skew / (6 * curvature * math.sqrt(curvature))
    else:
        z += math.log(point * math.sqrt(curvature) / z) / z
    return math.erfc(z / math.sqrt(2)) / 2
