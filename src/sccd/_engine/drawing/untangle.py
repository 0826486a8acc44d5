"""A local search that moves one node at a time, to undo crossings and keep edges off labels."""

import numpy as np

from sccd._engine.drawing.boxes import distance_outside

_SWEEPS = 20
_N_TRIALS = 40
# A sweep costs about links × (links + nodes); larger graphs get fewer sweeps, or none.
_BUDGET = 8e5
_WIDEST_STEP, _FINEST_STEP = 110.0, 4.0
_HEAT = 4.0
_CLEARANCE = 3.0

# What a picture pays, in crossings.
_COST_OF_COVERING = 12.0
_COST_OF_TOUCHING = 12.0
_PERSONAL_SPACE = 7.0
_LENGTH_OF_UNIT_COST = 85.0


def untangle(centres: np.ndarray, halves: np.ndarray, links: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Better centres for the boxes of a connected graph, on a canvas of `size`."""
    centres = centres.copy()
    rng = np.random.default_rng(0)
    n_sweeps = min(_SWEEPS, int(_BUDGET / (len(links) * (len(links) + len(centres)))))
    steps = np.geomspace(_FINEST_STEP, _WIDEST_STEP, _N_TRIALS)
    steps[0] = 0
    # Some trials start from a neighbour, so that a node can get to its other side.
    from_neighbour = (steps > 4 * _FINEST_STEP) & (np.arange(_N_TRIALS) % 2 == 1)
    for heat in np.linspace(0, _HEAT * n_sweeps / _SWEEPS, n_sweeps)[::-1]:
        for node in range(len(centres)):
            origins = np.where(from_neighbour, rng.choice(_neighbours(node, links), _N_TRIALS), node)
            trials = centres[origins] + steps[:, None] * rng.normal(size=(_N_TRIALS, 2))
            trials = np.clip(trials, halves[node], size - halves[node])
            # Early on, noise lets a node take a worse place, from which a better picture may be reached.
            noise = heat * rng.gumbel(size=_N_TRIALS)
            centres[node] = trials[(_costs(node, trials, centres, halves, links) - noise).argmin()]
    return centres


def _neighbours(node: int, links: np.ndarray) -> np.ndarray:
    return links[(links == node).any(axis=1)].sum(axis=1) - node


def _costs(
    node: int, trials: np.ndarray, centres: np.ndarray, halves: np.ndarray, links: np.ndarray
) -> np.ndarray:
    """What the picture would pay for having `node` at each of the `trials`."""
    own = (links == node).any(axis=1)
    neighbours = _neighbours(node, links)
    others = np.flatnonzero(np.arange(len(centres)) != node)
    starts, ends = centres[links[~own, 0]], centres[links[~own, 1]]
    # Axes: trial, neighbour, and the other edge or box.
    here, there = trials[:, None, None], centres[neighbours][None, :, None]

    crossings = _cross(here, there, starts, ends).sum(axis=(1, 2))
    covered = _passes_through(here, there, centres[others], halves[others]) & (neighbours[:, None] != others)
    covering = _passes_through(starts, ends, trials[:, None], halves[node])
    gaps = distance_outside(trials[:, None] - centres[others], halves[others] + halves[node])
    # Linked boxes need more space between them, for the end marks.
    gaps[:, neighbours - (neighbours > node)] -= _PERSONAL_SPACE
    return (
        crossings
        + _COST_OF_COVERING * (covered.sum(axis=(1, 2)) + covering.sum(axis=1))
        + _COST_OF_TOUCHING * np.exp(-gaps / _PERSONAL_SPACE).sum(axis=1)
        + ((here - there) ** 2).sum(axis=(1, 2, 3)) / _LENGTH_OF_UNIT_COST**2
    )


def _turn(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _cross(start: np.ndarray, end: np.ndarray, other_start: np.ndarray, other_end: np.ndarray) -> np.ndarray:
    """Whether two segments cross; meeting at an end does not count."""
    along, other_along = end - start, other_end - other_start
    straddled = _turn(along, other_start - end) * _turn(along, other_end - end) < 0
    return straddled & (_turn(other_along, start - other_start) * _turn(other_along, end - other_start) < 0)


def _passes_through(
    start: np.ndarray, end: np.ndarray, centres: np.ndarray, halves: np.ndarray
) -> np.ndarray:
    """Whether a segment meets a box: no axis of either separates them."""
    along, middle, halves = (end - start) / 2, (start + end) / 2 - centres, halves + _CLEARANCE
    extent = np.abs(along)
    near = np.abs(middle) < halves + extent
    reach = halves[..., 0] * extent[..., 1] + halves[..., 1] * extent[..., 0]
    return near[..., 0] & near[..., 1] & (np.abs(_turn(middle, along)) < reach)
