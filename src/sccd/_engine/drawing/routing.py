"""The course of each edge: straight, or bent around the boxes in its way, and stopping at its own two."""

import numpy as np

from sccd._engine.drawing.boxes import distance_outside

# Offsets of a quadratic curve's control point, as shares of the edge's length, in order of preference.
_BENDS = np.r_[0, np.outer([0.07, 0.14, 0.21, 0.28, 0.36, 0.45, 0.55, 0.67, 0.8], [1, -1]).ravel()]
_TWIN_OFFSET = 13.0
_CLEARANCE = 2.5
_OVERHANG = 20.0
_STANDOFF = 1.2
_N_PROBES = 40
_N_POINTS = 20
_MAX_LINKS_BY_NODES = 100_000


def bends_of(centres: np.ndarray, halves: np.ndarray, links: np.ndarray) -> np.ndarray:
    """How far to the left of each link its control point lies, as a share of its length."""
    bends = _twin_bends(links, np.linalg.norm(centres[links[:, 1]] - centres[links[:, 0]], axis=1))
    if len(links) * len(centres) <= _MAX_LINKS_BY_NODES:
        bends += _detours(centres, halves, links, bends)
    return bends


def route(centres: np.ndarray, halves: np.ndarray, radii: np.ndarray, links: np.ndarray) -> np.ndarray:
    """A line of points for each link, from rim to rim of two boxes whose corners are rounded by `radii`."""
    starts, ends = centres[links[:, 0]], centres[links[:, 1]]
    controls = _controls(starts, ends, bends_of(centres, halves, links))
    first = _leaving_time(starts, controls, ends, halves[links[:, 0]], radii[links[:, 0]])
    last = 1 - _leaving_time(ends, controls, starts, halves[links[:, 1]], radii[links[:, 1]])
    return _curves(starts, controls, ends, np.linspace(first, last, _N_POINTS, axis=1))


def _twin_bends(links: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Bends that fan out the links of one pair, such as a → b and b → a."""
    twins: dict[frozenset[int], list[int]] = {}
    for index, link in enumerate(links.tolist()):
        twins.setdefault(frozenset(link), []).append(index)
    offsets = np.zeros(len(links))
    for indices in twins.values():
        offsets[indices] = (2 * np.arange(len(indices)) - len(indices) + 1) * _TWIN_OFFSET
    return offsets * np.sign(links[:, 1] - links[:, 0]) / lengths


def _detours(centres: np.ndarray, halves: np.ndarray, links: np.ndarray, bends: np.ndarray) -> np.ndarray:
    """The slightest further bend that takes each link past the most boxes, and not far off the page."""
    low, high = (centres - halves).min(axis=0) - _OVERHANG, (centres + halves).max(axis=0) + _OVERHANG
    detours, least = np.zeros(len(links)), np.full(len(links), np.inf)
    times = np.linspace(0, 1, _N_PROBES)[None]
    for detour in _BENDS:
        blocked = np.flatnonzero(least > 0)
        starts, ends = centres[links[blocked, 0]], centres[links[blocked, 1]]
        # Twins swerve to the same side of the page, so that they stay apart.
        turned = detour * np.sign(links[blocked, 1] - links[blocked, 0])
        probes = _curves(starts, _controls(starts, ends, bends[blocked] + turned), ends, times)
        hits = np.abs(probes[:, :, None, 0] - centres[:, 0]) < halves[:, 0] + _CLEARANCE
        hits &= np.abs(probes[:, :, None, 1] - centres[:, 1]) < halves[:, 1] + _CLEARANCE
        hits = hits.any(axis=1)
        np.put_along_axis(hits, links[blocked], values=False, axis=1)
        costs = np.where(((probes < low) | (probes > high)).any(axis=(1, 2)), np.inf, hits.sum(axis=1))
        better = costs < least[blocked]
        detours[blocked[better]], least[blocked[better]] = turned[better], costs[better]
    return detours


def _controls(starts: np.ndarray, ends: np.ndarray, bends: np.ndarray) -> np.ndarray:
    return (starts + ends) / 2 + bends[:, None] * (ends - starts)[:, ::-1] * [-1, 1]


def _curves(starts: np.ndarray, controls: np.ndarray, ends: np.ndarray, times: np.ndarray) -> np.ndarray:
    after = times[..., None]
    before = 1 - after
    return before**2 * starts[:, None] + 2 * before * after * controls[:, None] + after**2 * ends[:, None]


def _leaving_time(
    starts: np.ndarray, controls: np.ndarray, ends: np.ndarray, halves: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """When each curve leaves the rounded box around its start, by bisection."""
    times = np.full(len(starts), 0.5)
    for step in 0.5 ** np.arange(2, 14):
        offsets = _curves(starts, controls, ends, times[:, None])[:, 0] - starts
        inside = distance_outside(offsets, halves - radii[:, None]) < radii + _STANDOFF
        times += np.where(inside, step, -step)
    return times
