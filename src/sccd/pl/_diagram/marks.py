"""Edges as matplotlib collections: the lines, and the polygons at their ends."""

from collections.abc import Sequence

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection

from sccd.pl._diagram.strokes import Stroke

_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
# Outlines of a mark whose tip is at the origin and which points along x, in units of its size.
OUTLINES = {
    "arrow": np.array([[0, 0], [-1, 0.4], [-0.85, 0], [-1, -0.4]]),
    "bar": np.array([[0, 0.55], [-0.2, 0.55], [-0.2, -0.55], [0, -0.55]]),
    "circle": 0.3 * np.column_stack([np.cos(_ANGLES) - 1, np.sin(_ANGLES)]),
}
# How far short of the tip the line stops, in the same units.
SETBACKS = {"arrow": 0.75, "bar": 0.1, "circle": 0.6}
_RIM = 0.8


def mark_size(width: float) -> float:
    return 4.0 + 1.5 * width


def edge_collections(curves: np.ndarray, strokes: Sequence[Stroke]) -> tuple[LineCollection, PolyCollection]:
    """The lines along `curves`, and their end marks."""
    lines, outlines, owners, hollow = [], [], [], []
    for curve, stroke in zip(curves, strokes, strict=True):
        for mark in (stroke.start, stroke.end):
            curve = curve[::-1]
            if mark:
                curve, outline = _mark_end(curve, mark, mark_size(stroke.width))
                outlines.append(outline)
                owners.append(stroke)
                hollow.append(mark == "circle")
        lines.append(curve)
    return (
        LineCollection(
            lines,
            colors=[stroke.color for stroke in strokes],
            linewidths=[stroke.width for stroke in strokes],
            linestyles=[(0, stroke.dashes) if stroke.dashes else "solid" for stroke in strokes] or "solid",
            capstyle="butt",
        ),
        PolyCollection(
            outlines,
            facecolors=[
                "white" if empty else stroke.color for stroke, empty in zip(owners, hollow, strict=True)
            ],
            edgecolors=[stroke.color for stroke in owners],
            linewidths=[_RIM * empty for empty in hollow],
        ),
    )


def _mark_end(curve: np.ndarray, mark: str, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The curve, shortened to make room for a mark at its last point, and the outline of that mark."""
    travelled = np.r_[0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))]
    kept = np.linspace(0, max(travelled[-1] - SETBACKS[mark] * size, 0), len(curve))
    shortened = np.column_stack([np.interp(kept, travelled, axis) for axis in curve.T])
    heading = curve[-1] - shortened[-1]
    along = heading / (np.linalg.norm(heading) or 1)
    return shortened, curve[-1] + size * OUTLINES[mark] @ np.array([along, [-along[1], along[0]]])
