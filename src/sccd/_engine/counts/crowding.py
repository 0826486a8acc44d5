"""Where the correction for sampling noise cannot be trusted.

When many genes follow one hidden state, such as cell type, their activities are near copies of each other.
Without its noise, any of them then "explains" every other pair, and which edges are left is chance.
"""

import numpy as np

_N_PARTNERS = 10
_PARTNER_Z = 3.5
_LEAST_OWN_SHARE = 0.51
_LARGEST_CROWD = 2.8
_CONTAGIOUS_SHARE = 1 / 3
_SPREADING_STEPS = 4


def find_crowded(correlation: np.ndarray, noise: np.ndarray, n_rows: int) -> np.ndarray:
    """Which genes are among many near copies, given their correlations and each one's share of noise.

    It takes both: the targets of a hub are many but vary on their own, and a tight pathway is short.
    """
    signal = 1 - noise
    shared = correlation**2 * (np.abs(correlation) > _PARTNER_Z / np.sqrt(n_rows)) / np.outer(signal, signal)
    np.fill_diagonal(shared, 0)
    np.minimum(shared, 1, out=shared)
    crowd = shared.sum(axis=1)
    own_share = (_unexplained(correlation, shared, n_rows) - noise) / signal
    # Averaged over the partners' partners, so that a neighbourhood is judged as a whole.
    around = shared / np.maximum(crowd, 1e-12)[:, None]
    own_share, crowd = (around @ (around @ values) for values in (own_share, crowd))
    crowded = (own_share < _LEAST_OWN_SHARE) & (crowd > _LARGEST_CROWD)
    # A corrected gene among uncorrected partners would explain their edges away, so it follows them.
    for _ in range(_SPREADING_STEPS):
        crowded |= around @ crowded > _CONTAGIOUS_SHARE
    return crowded


def _unexplained(correlation: np.ndarray, shared: np.ndarray, n_rows: int) -> np.ndarray:
    """Each variable's residual variance, given its strongest partners."""
    partners = np.argsort(-shared, axis=1, kind="stable")[:, : min(_N_PARTNERS, n_rows // 4)]
    present = np.take_along_axis(shared, partners, axis=1) > 0
    with_each = np.take_along_axis(correlation, partners, axis=1) * present
    among = (
        correlation[partners[:, :, None], partners[:, None, :]] * present[:, :, None] * present[:, None, :]
    )
    slopes = np.linalg.solve(among + 1e-6 * np.eye(partners.shape[1]), with_each[:, :, None])[:, :, 0]
    return (1 - (slopes * with_each).sum(axis=1)) * n_rows / (n_rows - present.sum(axis=1))
