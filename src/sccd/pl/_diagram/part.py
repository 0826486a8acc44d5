"""The part of a stored network that a picture shows, and the values that colour it."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import TypeAlias

import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Names, as_names
from sccd._bridge.genes import gene_names
from sccd._bridge.network import Network, read_network
from sccd._runtime import listing
from sccd.get._edges import edges as read_edges
from sccd.pl._diagram.fills import Fills, default_fills, fills_of
from sccd.pl._diagram.layout import Layout

Color: TypeAlias = str | pd.Series | Mapping[str, object]

_MOST_UNLINKED = 40


@dataclass(frozen=True)
class Part:
    nodes: pd.DataFrame
    edges: pd.DataFrame
    fills: Fills
    focus: list[str]
    note: str
    """What was left out."""


def choose_part(
    adata: AnnData,
    key: str,
    *,
    focus: Names | None,
    depth: int,
    min_frequency: float | None,
    n_edges: int | None,
    unlinked: bool | None,
    sample: str | None,
    color: Color | None,
    layout: Layout | None,
) -> Part:
    network, centre = read_network(adata, key), as_names(focus)
    nodes, edges = network.nodes, read_edges(adata, key, sample=sample)
    notes = []
    if min_frequency is not None:
        edges = _frequent(edges, min_frequency, key)
        notes.append(f"frequency ≥ {min_frequency:g}")
    if centre:
        nodes, edges = _neighbourhood(nodes, edges, centre, depth)
    if n_edges is not None and _count("n_edges", n_edges) < len(edges):
        notes.append(f"strongest {n_edges:,} of {len(edges):,} edges")
        edges = edges.sort_values("strength", ascending=False, kind="stable").head(n_edges)
    alone = ~nodes["name"].isin([*edges["source"], *edges["target"], *centre])
    if unlinked is None:
        unlinked = layout is not None or alone.sum() <= _MOST_UNLINKED
    # A network without any edge keeps some of its nodes, rather than leave a blank page.
    hidden = alone.cumsum() > _MOST_UNLINKED if alone.all() else alone
    if not unlinked and hidden.any():
        notes.append(f"{hidden.sum():,} unlinked not shown")
        nodes = nodes[~hidden]
    nodes = nodes.sort_values("name", ignore_index=True)
    fills = default_fills(nodes) if color is None else fills_of(_values(adata, network, nodes, color))
    return Part(nodes, edges.reset_index(drop=True), fills, centre, "; ".join(notes))


def _count(option: str, value: int) -> int:
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"`{option}` must be a positive integer, not {value!r}.")
    return value


def _frequent(edges: pd.DataFrame, min_frequency: float, key: str) -> pd.DataFrame:
    if not 0 <= min_frequency <= 1:
        raise ValueError(f"`min_frequency` must be between 0 and 1, not {min_frequency!r}.")
    if "frequency" not in edges:
        raise ValueError(f"The edges have no frequencies yet. Run `sccd.tl.bootstrap(adata, {key!r})` first.")
    return edges[edges["frequency"] >= min_frequency]


def _neighbourhood(
    nodes: pd.DataFrame, edges: pd.DataFrame, centre: list[str], depth: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    near = set(centre)
    if unknown := sorted(near - set(nodes["name"])):
        raise KeyError(
            f"`focus` names {listing(unknown)}, but the network's nodes are {listing(nodes['name'])}."
        )
    ends = edges[["source", "target"]]
    for _ in range(min(_count("depth", depth), len(nodes))):
        near.update(ends[ends.isin(near).any(axis=1)].to_numpy().ravel())
    return nodes[nodes["name"].isin(near)], edges[ends.isin(near).all(axis=1)]


def _values(adata: AnnData, network: Network, nodes: pd.DataFrame, color: Color) -> pd.Series:
    """What `color` says of each node."""
    if not isinstance(color, str):
        values = pd.Series(color)
    elif color in adata.var and nodes["type"].eq("gene").any():
        symbols = network.tables["params"].get("gene_symbols")
        values = adata.var[color].set_axis(gene_names(adata, symbols if symbols in adata.var else None))
    elif color in nodes:
        return nodes[color]
    else:
        choices = ["group", "type", *(adata.var if nodes["type"].eq("gene").any() else ())]
        raise KeyError(
            f"`color` names {color!r}, but this network can be coloured by {listing(choices, 20)}."
        )
    if not nodes["name"].isin(values.index).any():
        raise ValueError(
            f"`color` has values for {listing(values.index, 3)}, but none for {listing(nodes['name'], 3)}."
        )
    # Padding a Boolean column with NaN would turn it into objects.
    values = values.astype("boolean") if values.dtype == bool else values
    return values[~values.index.duplicated()].reindex(nodes["name"])
