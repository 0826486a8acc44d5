"""Positions of named nodes: computed, or taken from the user."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from sccd._bridge.network import Network
from sccd._engine.drawing.placement import follow, place
from sccd._runtime.messages import listing
from sccd.pl._diagram.boxes import half_sizes

Layout: TypeAlias = pd.DataFrame | Mapping[str, Sequence[float]]

MAX_NODES = 3000
MAX_EDGES = 20_000
_ROOM_FOR_LABELS_AND_LEGEND = (70, 90)
_SMALLEST_INCHES = (4.8, 2.2)


def links_of(nodes: pd.DataFrame, edges: pd.DataFrame) -> np.ndarray:
    """The rows of `nodes` that each edge joins."""
    return np.column_stack(Network("", nodes, edges).ends())


def layout_of(nodes: pd.DataFrame, edges: pd.DataFrame, page: np.ndarray | None = None) -> pd.DataFrame:
    """Columns x and y by name, whatever the order of the nodes. `page` is the space at hand."""
    if len(nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise ValueError(
            f"{len(nodes):,} nodes and {len(edges):,} edges are too many to draw (the limits are "
            f"{MAX_NODES:,} and {MAX_EDGES:,}). Choose a part with `focus=` or `n_edges=`, or export the "
            "network with `sccd.io.write_network`."
        )
    nodes = nodes.sort_values("name")
    centres = place(half_sizes(nodes["name"]), links_of(nodes, edges), page)
    return pd.DataFrame(centres, index=pd.Index(nodes["name"]), columns=["x", "y"])


def layout_inches(layout: pd.DataFrame) -> tuple[float, float]:
    """The size of axes that hold a layout and its legend."""
    inches = (np.ptp(layout.to_numpy(), axis=0) + _ROOM_FOR_LABELS_AND_LEGEND) / 72
    return tuple(np.maximum(inches, _SMALLEST_INCHES))


def centres_from(layout: Layout, nodes: pd.DataFrame, *, crop: bool) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the nodes, as near to a layout as their labels allow, and the corners of all boxes.

    Unless `crop`, the layout's other nodes keep their space, so that pictures which share it line up.
    """
    if not isinstance(layout, pd.DataFrame | Mapping):
        raise TypeError("`layout` must give x and y by node name, as `sccd.pl.network_layout` does.")
    table = layout if isinstance(layout, pd.DataFrame) else pd.DataFrame(dict(layout)).T
    table = table.rename(index=str).astype(float).sort_index()
    missing = nodes["name"][~nodes["name"].isin(table.index)]
    if len(missing):
        raise ValueError(
            f"`layout` has no position for {listing(missing)}. "
            "`sccd.pl.network_layout(adata, [key, other_key])` covers several networks."
        )
    if table.shape[1] != 2 or not table.index.is_unique or not np.isfinite(table).all(axis=None):
        raise ValueError("`layout` must give each node one position, as two finite numbers.")
    table = table.loc[nodes["name"]] if crop else table
    halves = half_sizes(table.index)
    centres = follow(table.to_numpy(), halves)
    return centres[table.index.get_indexer(nodes["name"])], np.vstack([centres - halves, centres + halves])
