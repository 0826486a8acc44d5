"""How each edge looks (colour, width, dashes and end marks), and the key to those looks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from sccd.pl._colors import FAINT, NEGATIVE, NEUTRAL, POSITIVE

Width = Literal["pval", "strength", "weight", "frequency"]

MEANINGS = {
    "-->": "causes",
    "---": "direction unknown",
    "<->": "hidden common cause",
    "o->": "causes, or hidden cause",
    "o-o": "either way, or hidden cause",
}
DASHED, DOTTED = (4.0, 1.8), (1.0, 1.6)
_THINNEST, _USUAL, _THICKEST = 0.6, 1.1, 2.4
_SMALLEST_PVAL = 1e-300


@dataclass(frozen=True)
class Stroke:
    """The look of one edge. An end is ``"arrow"``, ``"bar"``, ``"circle"`` or empty."""

    color: str = NEUTRAL
    width: float = _USUAL
    start: str = ""
    end: str = ""
    dashes: tuple[float, ...] = ()


def strokes_of(
    nodes: pd.DataFrame, edges: pd.DataFrame, width: Width | None
) -> tuple[list[Stroke], dict[str, Stroke]]:
    """A stroke for each edge, and samples by their meaning."""
    widths, width_key = _widths(edges, width)
    signs = _signs(nodes, edges)
    required = (edges["origin"] == "required").to_numpy()
    strokes = [_stroke(*look) for look in zip(edges["edge"], signs, widths, required, strict=True)]

    verbs = (
        ("activates", "represses") if nodes["type"].isin(["gene", "spike"]).all() else ("raises", "lowers")
    )
    present = set(zip(edges["edge"], signs, strict=True))
    key = {
        _meaning(mark, sign, verbs): _stroke(mark, sign)
        for mark in MEANINGS
        for sign in (1, -1, 0)
        if (mark, sign) in present
    }
    if required.any():
        key["required beforehand"] = Stroke(dashes=DOTTED)
    return strokes, key | width_key


def faded(stroke: Stroke) -> Stroke:
    return Stroke(FAINT, min(stroke.width, _USUAL), stroke.start, stroke.end, stroke.dashes)


def _signs(nodes: pd.DataFrame, edges: pd.DataFrame) -> np.ndarray:
    """1 or -1 for each edge; 0 if it has no weight, or a node with more than two levels."""
    unordered = nodes["name"][nodes["n_levels"] > 2]
    unsigned = edges["source"].isin(unordered) | edges["target"].isin(unordered)
    return np.sign(edges["weight"].mask(unsigned, 0).fillna(0).to_numpy(float)).astype(int)


def _stroke(mark: str, sign: int, width: float = _USUAL, required: bool = False) -> Stroke:
    head = "bar" if sign < 0 else "arrow"
    ends = {"-": "", "o": "circle", "<": head, ">": head}
    # Without a head to turn into a bar, dashes keep the sign readable in black and white.
    dashes = DOTTED if required else DASHED if sign < 0 and ">" not in mark else ()
    return Stroke(
        {1: POSITIVE, -1: NEGATIVE, 0: NEUTRAL}[sign], float(width), ends[mark[0]], ends[mark[2]], dashes
    )


def _meaning(mark: str, sign: int, verbs: tuple[str, str]) -> str:
    if sign == 0:
        return MEANINGS[mark]
    if mark in ("-->", "o->"):
        return MEANINGS[mark].replace("causes", verbs[0] if sign > 0 else verbs[1])
    return f"{MEANINGS[mark]} ({'+' if sign > 0 else '−'})"


def _widths(edges: pd.DataFrame, column: Width | None) -> tuple[np.ndarray, dict[str, Stroke]]:
    if column is None:
        column = "pval" if edges["pval"].notna().any() else "strength"
    choices = [name for name in ("pval", "strength", "weight", "frequency") if name in edges]
    if column not in choices:
        raise ValueError(
            f"`width` must be one of {choices}, not {column!r}. `sccd.tl.bootstrap` adds 'frequency'."
        )
    values = np.abs(edges[column].to_numpy(float))
    # Twice the logarithm, or one p-value of 1e-200 would leave every other edge a hairline.
    ranks = np.log(1 - np.log10(np.maximum(values, _SMALLEST_PVAL))) if column == "pval" else values
    known = np.isfinite(ranks)
    if not known.any() or np.ptp(ranks[known]) == 0:
        return np.full(len(edges), _USUAL), {}
    ranks = np.where(known, ranks, np.nan)
    widths = np.interp(ranks, (np.nanmin(ranks), np.nanmax(ranks)), (_THINNEST, _THICKEST))
    key = {
        _describe(column, values[np.nanargmin(ranks)]): Stroke(width=_THINNEST),
        _describe(column, values[np.nanargmax(ranks)]): Stroke(width=_THICKEST),
    }
    return np.where(known, widths, _THINNEST), key


def _describe(column: str, value: float) -> str:
    if column != "pval":
        return f"{'|weight|' if column == 'weight' else column} {value:.2g}"
    return f"p = {value:.1g}" if value > _SMALLEST_PVAL else f"p < {_SMALLEST_PVAL:g}"
