"""A network as the text of one self-contained HTML file."""

import json
from dataclasses import asdict
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from sccd._engine.drawing.routing import bends_of
from sccd.pl._diagram.boxes import FONT_SIZE, corner_radii, half_sizes
from sccd.pl._diagram.fills import Fills, ink_on
from sccd.pl._diagram.layout import Layout, centres_from, layout_of, links_of
from sccd.pl._diagram.legend import Key, node_key
from sccd.pl._diagram.marks import OUTLINES, SETBACKS, mark_size
from sccd.pl._diagram.part import Part
from sccd.pl._diagram.strokes import Stroke, Width, strokes_of


def build_page(part: Part, *, title: str, layout: Layout | None, width: Width | None) -> str:
    def asset(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    return Template(asset("page.html")).substitute(
        title=escape(title),
        style=asset("page.css"),
        script=asset("shapes.js") + asset("controls.js"),
        # With no "<" left in it, no name can end the script element.
        data=json.dumps(_data(part, layout, width), allow_nan=False).replace("<", r"\u003c"),
    )


def _data(part: Part, layout: Layout | None, width: Width | None) -> dict[str, Any]:
    nodes, edges = part.nodes, part.edges
    halves, links = half_sizes(nodes["name"]), links_of(nodes, edges)
    centres, _ = centres_from(layout_of(nodes, edges) if layout is None else layout, nodes, crop=True)
    strokes, edge_key = strokes_of(nodes, edges, width)
    key: Key = {**edge_key, **node_key(nodes, part.fills), **({part.note: None} if part.note else {})}
    boxes = pd.DataFrame(
        np.column_stack([centres * (1, -1), halves, corner_radii(nodes)]).round(2),
        columns=["x", "y", "halfWidth", "halfHeight", "radius"],
    ).assign(
        name=nodes["name"].to_numpy(),
        color=part.fills.colors,
        ink=[ink_on(color) for color in part.fills.colors],
        focus=nodes["name"].isin(part.focus).to_numpy(),
        facts=_records(_node_facts(nodes, links, part.fills)),
    )
    lines = pd.DataFrame(
        {
            "link": links.tolist(),
            "mark": edges["edge"].to_numpy(),
            "bend": bends_of(centres, halves, links).round(3),
            "stroke": [_stroke_data(stroke) for stroke in strokes],
            "facts": _records(edges.drop(columns=["source", "target", "edge"])),
        }
    )
    return {
        "fontSize": FONT_SIZE,
        "marks": {
            mark: {"outline": OUTLINES[mark].round(3).tolist(), "setback": SETBACKS[mark]}
            for mark in OUTLINES
        },
        "nodes": boxes.to_dict("records"),
        "edges": lines.to_dict("records"),
        "measures": [
            name for name in ("frequency", "pval", "strength") if name in edges and edges[name].notna().any()
        ],
        "key": [_key_entry(meaning, sample) for meaning, sample in key.items()],
        "ramp": _ramp(part.fills),
    }


def _node_facts(nodes: pd.DataFrame, links: np.ndarray, fills: Fills) -> pd.DataFrame:
    facts = pd.DataFrame(
        {"type": nodes["type"].to_numpy(), "edges": np.bincount(links.ravel(), minlength=len(nodes))}
    )
    if fills.values is not None:
        facts[fills.title or "colour"] = fills.values.to_numpy()
    return facts


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows in the types of JSON, which has no NaN or infinity."""

    def simple(value: Any) -> Any:
        if isinstance(value, int | float):
            return value if np.isfinite(value) else None
        return None if pd.isna(value) else str(value)

    return [{column: simple(value) for column, value in row.items()} for row in table.to_dict("records")]


def _stroke_data(stroke: Stroke) -> dict[str, Any]:
    return asdict(stroke) | {"width": round(stroke.width, 2), "markSize": round(mark_size(stroke.width), 2)}


def _key_entry(meaning: str, sample: Any) -> dict[str, Any]:
    if isinstance(sample, Stroke):
        return {"meaning": meaning, "stroke": _stroke_data(sample)}
    return {"meaning": meaning, "swatch": sample and asdict(sample)}


def _ramp(fills: Fills) -> dict[str, Any] | None:
    if fills.scale is None:
        return None
    low, high = map(float, fills.scale.get_clim())
    colors = [to_hex(color) for color in fills.scale.to_rgba(np.linspace(low, high, 9))]
    return {"title": fills.title, "low": low, "high": high, "colors": colors}
