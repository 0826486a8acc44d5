"""Where the nodes go: each connected part fills a rectangle, and the rectangles are set in rows."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from sccd._engine.drawing.boxes import MIN_GAP, overlap, separate, stretch
from sccd._engine.drawing.untangle import untangle

_ASPECT = 1.3
# The space that a linked box gets for its edges: more in a dense graph, less on a small page.
_LEAST_ROOM, _USUAL_ROOM, _MOST_ROOM = 19.0, 30.0, 44.0
_ROOM_PER_DEGREE = 8.0
_FLAT_ASPECT_BY_NODES = 12
_LISTED_GAP = 1.2 * MIN_GAP
_MARGIN = 14.0
_N_PIVOTS = 50
_STRESS_STEPS = 80
_STRESS_BUDGET = 3e7
_SPREAD_STEPS = 6
_SAMPLES_PER_NODE = 30


def place(halves: np.ndarray, links: np.ndarray, page: np.ndarray | None = None) -> np.ndarray:
    """The centre of every box, with unlinked ones listed at the bottom. A small `page` packs them closer."""
    n_nodes = len(halves)
    adjacency = csr_matrix((np.ones(len(links)), links.T), shape=(n_nodes, n_nodes))
    adjacency = ((adjacency + adjacency.T) > 0).astype(float)
    n_parts, part_of = connected_components(adjacency, directed=False)
    parts = sorted((np.flatnonzero(part_of == part) for part in range(n_parts)), key=len, reverse=True)
    wanted = np.clip(_ROOM_PER_DEGREE * adjacency.nnz / n_nodes, _USUAL_ROOM, _MOST_ROOM)
    for room in np.linspace(wanted, _LEAST_ROOM, 6):
        area = sum(_area(halves[part], room) for part in parts)
        if page is None or area <= page.prod():
            break
    aspect = _ASPECT if page is None else page[0] / page[1]
    width = max(np.sqrt(aspect * area), 2 * halves[:, 0].max())

    centres = np.zeros((n_nodes, 2))
    sizes = np.zeros((n_parts, 2))
    for index, part in enumerate(parts):
        size = _rectangle(halves[part], room, aspect, width)
        centres[part], sizes[index] = _place_part(halves[part], adjacency[part][:, part], size)
    n_linked = sum(len(part) > 1 for part in parts)
    corners, bottom = _set_in_rows(sizes[:n_linked], width, _MARGIN, top=0)
    listed, _ = _set_in_rows(sizes[n_linked:], width, _LISTED_GAP, top=bottom)
    for part, corner in zip(parts, [*corners, *listed], strict=True):
        centres[part] += corner
    return centres


def follow(points: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Centres in the pattern of `points`, whatever their unit. Those that already suit the boxes stay."""
    area = (2 * halves + _USUAL_ROOM).prod(axis=1).sum()
    diagonal = np.linalg.norm(np.ptp(points, axis=0))
    growth = np.sqrt(2 * area) / diagonal if diagonal else 1.0
    if growth > 0.5 and not overlap(points, halves):
        return points
    centres = (points - points.min(axis=0)) * growth + halves.max(axis=0)
    return separate(centres, halves, centres.max(axis=0) + halves.max(axis=0))[0]


def _area(halves: np.ndarray, room: float) -> float:
    return float((2 * halves + (room if len(halves) > 1 else _LISTED_GAP)).prod(axis=1).sum())


def _rectangle(halves: np.ndarray, room: float, aspect: float, page_width: float) -> np.ndarray:
    """The width and height that a part gets."""
    if len(halves) == 1:
        return 2 * halves[0]
    if len(halves) == 2:
        return np.array([2 * halves[:, 0].sum() + room, 2 * halves[:, 1].max()])
    area = _area(halves, room)
    # Small parts lie flat, so that their row is low.
    width = np.sqrt(area * max(aspect, _FLAT_ASPECT_BY_NODES / len(halves)))
    width = page_width if width > 0.7 * page_width else width
    return np.maximum(np.array([width, area / width]) - _MARGIN / 2, 2 * halves.max(axis=0))


def _set_in_rows(sizes: np.ndarray, width: float, gap: float, top: float) -> tuple[np.ndarray, float]:
    """Lower left corners of rectangles set in centred rows from `top` down, and the top of the next row."""
    corners = np.zeros_like(sizes)
    start = 0
    while start < len(sizes):
        ends = np.cumsum(sizes[start:, 0] + gap) - gap
        count = max(1, int(np.searchsorted(ends, width, side="right")))
        row = slice(start, start + count)
        height = sizes[row, 1].max()
        corners[row, 0] = ends[:count] - sizes[row, 0] + (width - ends[count - 1]) / 2
        corners[row, 1] = top - (height + sizes[row, 1]) / 2
        start, top = start + count, top - height - gap
    return corners, top


def _place_part(halves: np.ndarray, adjacency: csr_matrix, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres within a rectangle of `size`, and that size, enlarged if the boxes need it."""
    if len(halves) <= 2:
        return np.array([halves[0], size - halves[-1]])[: len(halves)], size
    centres = stretch(_minimise_stress(shortest_path(adjacency, unweighted=True)), halves, size)
    centres = np.clip(_spread(centres, size), halves, size - halves)
    links = np.argwhere(np.triu(adjacency.toarray(), 1))
    return separate(untangle(centres, halves, links, size), halves, size)


def _minimise_stress(hops: np.ndarray) -> np.ndarray:
    """Points whose distances follow the graph's, by majorisation from a classical scaling on pivots."""
    n_nodes = len(hops)
    squares = hops[:, :: max(1, n_nodes // _N_PIVOTS)] ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    vectors, values, _ = np.linalg.svd(centred, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(values[:2] / values[0])
    # Twins, such as two leaves of one hub, would otherwise start and stay on one spot.
    points *= hops.max() / np.ptp(points[:, 0])
    points += np.random.default_rng(0).normal(scale=0.2, size=points.shape)

    inverse = np.divide(1, hops, out=np.zeros_like(hops), where=hops > 0)
    weights = inverse**2
    totals = weights.sum(axis=1, keepdims=True)
    for _ in range(int(np.clip(_STRESS_BUDGET / n_nodes**2, 3, _STRESS_STEPS))):
        pulls = inverse / np.maximum(cdist(points, points), 1e-9)
        points = (weights @ points + pulls.sum(axis=1, keepdims=True) * points - pulls @ points) / totals
    return points


def _spread(centres: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Even out crowded and empty regions by a few steps of Lloyd's algorithm."""
    n_nodes = len(centres)
    steps = (np.arange(side := int(np.sqrt(_SAMPLES_PER_NODE * n_nodes))) + 0.5) / side
    samples = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * size
    for _ in range(_SPREAD_STEPS):
        nearest = KDTree(centres).query(samples)[1]
        sums = centres.copy()
        np.add.at(sums, nearest, samples)
        centres = sums / (1 + np.bincount(nearest, minlength=n_nodes))[:, None]
    return centres
