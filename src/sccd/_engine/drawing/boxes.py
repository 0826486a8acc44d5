"""Distances between boxes, and pushing boxes apart."""

import numpy as np
from scipy.spatial import KDTree

MIN_GAP = 5.0
_PUSHES_PER_SIZE = 40
_GROWTH = 1.05


def distance_outside(offsets: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """How far points lie outside boxes, given their offsets from the centres; negative inside."""
    beyond = np.abs(offsets) - halves
    across, up = beyond[..., 0], beyond[..., 1]
    return np.hypot(np.maximum(across, 0), np.maximum(up, 0)) + np.minimum(np.maximum(across, up), 0)


def stretch(points: np.ndarray, halves: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Centres that fill a canvas of `size` with the pattern of `points`, no box reaching over its border."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    flat = span <= 1e-6 * span.max()
    shares = np.where(flat, 0.5, (points - low) / np.where(flat, 1, span))
    # The room that each box leaves, if the pattern is to reach it from either side.
    before = np.where(shares < 0.2, halves, 0).max(axis=0)
    after = np.where(shares > 0.8, halves, 0).max(axis=0)
    return np.clip(before + shares * (size - before - after), halves, size - halves)


def overlap(centres: np.ndarray, halves: np.ndarray) -> bool:
    """Whether any box is within `MIN_GAP` of another."""
    return len(_collisions(centres, halves)[0]) > 0


def separate(centres: np.ndarray, halves: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move boxes until none overlap. Returns them and the canvas, enlarged if need be."""
    rng = np.random.default_rng(0)
    while True:
        for _ in range(_PUSHES_PER_SIZE):
            pairs, depths = _collisions(centres, halves)
            if not len(pairs):
                return centres, size
            # The jitter parts boxes that coincide, and frees rows that are jammed against the border.
            jitter = rng.normal(scale=0.3, size=depths.shape)
            away = np.sign(centres[pairs[:, 0]] - centres[pairs[:, 1]] + jitter)
            moves = np.eye(2)[depths.argmin(axis=1)] * away * (depths / 2 + 0.5) + jitter
            centres = centres.copy()
            np.add.at(centres, pairs, np.stack([moves, -moves], axis=1))
            centres = np.clip(centres, halves, size - halves)
        centres, size = centres * _GROWTH, size * _GROWTH


def _collisions(centres: np.ndarray, halves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of boxes that are too close, and how far they would have to part along each axis."""
    reach = 2 * halves.max(axis=0) + MIN_GAP
    pairs = KDTree(centres / reach).query_pairs(1, p=np.inf, output_type="ndarray")
    depths = halves[pairs].sum(axis=1) + MIN_GAP - np.abs(centres[pairs[:, 0]] - centres[pairs[:, 1]])
    touching = (depths > 0).all(axis=1)
    return pairs[touching], depths[touching]
