"""Where the fit starts: the singular vectors that stand above the noise, rotated to be sparse in genes."""

import numpy as np

from sccd._engine.factors.observations import Matrix

_FIRST_RANK = 64
_SPARE_VECTORS = 8
_MAX_ROUNDS = 12
_SMALLEST_NOISE_SHARE = 0.05
_MAX_ROTATIONS = 100


def rotated_start(
    matrix: Matrix, max_factors: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Scores and loadings. The rank and each gene's noise are estimated from one another, in turns."""
    n_rows, n_genes = matrix.shape
    most = min(max_factors, min(matrix.shape) // 2)
    noise = np.maximum(matrix.squares / n_rows, matrix.noise_floor)
    floor = np.maximum(_SMALLEST_NOISE_SHARE * noise, matrix.noise_floor)
    width, rank = _FIRST_RANK, -1
    loadings = np.empty((0, n_genes))
    for _ in range(_MAX_ROUNDS):
        width = min(width, most + _SPARE_VECTORS, *matrix.shape)
        fresh = rng.normal(size=(width - len(loadings), n_genes)) * np.sqrt(noise)
        scores, loadings, sizes = singular_vectors(matrix, noise, np.vstack([loadings, fresh]), 2)
        # Pure noise has no singular value beyond this edge (Marchenko and Pastur).
        previous, rank = rank, min(int(np.sum(sizes > np.sqrt(n_rows) + np.sqrt(n_genes))), most)
        if rank > width - _SPARE_VECTORS and rank < most:
            width *= 2
        elif 0 <= rank - previous <= rank // 50:
            break
        freedom = (n_rows - rank) * (1 - rank / n_genes)
        noise = np.maximum((matrix.squares - np.sum(loadings[:rank] ** 2, axis=0)) / freedom, floor)
    whitened = loadings[:rank] / np.sqrt(noise)
    rotation, inverse = _varimax(whitened)
    return inverse.T @ scores[:rank], rotation @ loadings[:rank]


def singular_vectors(
    matrix: Matrix, noise: np.ndarray, loadings: np.ndarray, n_iterations: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Subspace iteration on the matrix scaled to unit noise: unit scores, loadings, singular values."""
    for _ in range(n_iterations):
        scores = np.linalg.qr(matrix.over_genes(loadings / noise).T)[0].T
        loadings = matrix.over_samples(scores)
    squares, axes = np.linalg.eigh((loadings / noise) @ loadings.T)
    axes = axes.T[::-1]
    return axes @ scores, axes @ loadings, np.sqrt(np.abs(squares[::-1]))


def _varimax(loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The map to orthonormal rows whose squares vary most, and its inverse."""
    squares, axes = np.linalg.eigh(loadings @ loadings.T)
    whitening = (axes / np.sqrt(squares)).T
    basis = (whitening @ loadings).astype(np.float32)
    rotation, reached = np.eye(len(basis), dtype=np.float32), 0.0
    for _ in range(_MAX_ROTATIONS):
        rotated = rotation @ basis
        left, values, right = np.linalg.svd((rotated * (rotated**2 - 1 / basis.shape[1])) @ basis.T)
        rotation = left @ right
        if values.sum() <= reached * (1 + 1e-5):
            break
        reached = values.sum()
    forward = rotation @ whitening
    return forward, np.linalg.inv(forward)
