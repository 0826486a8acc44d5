"""The one way out: a graph becomes named tables, and those are stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd._bridge.genes import gene_names, positions_among
from sccd._bridge.store import read_result, write_result
from sccd._engine.graph.marks import ARROW, CIRCLE, FOUND, ORIGINS, REQUIRED, TAIL, Graph, Separations
from sccd._engine.table import NONE
from sccd._runtime import inform

EDGE_MARKS = {
    "-->": (TAIL, ARROW),
    "---": (TAIL, TAIL),
    "<->": (ARROW, ARROW),
    "o->": (CIRCLE, ARROW),
    "o-o": (CIRCLE, CIRCLE),
}
"""The marks at an edge's source and target."""
SYMMETRIC_EDGES = ("---", "<->", "o-o")


@dataclass(frozen=True)
class Network:
    """What every search returns."""

    kind: str
    nodes: pd.DataFrame
    edges: pd.DataFrame
    tables: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else is stored with it, such as ``separations``."""

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The positions of each edge's source and target among the nodes."""
        names = self.nodes["name"]
        return positions_among(names, self.edges["source"]), positions_among(names, self.edges["target"])

    def marks(self) -> np.ndarray:
        """The end marks. Reciprocal arrows have an arrowhead at both ends."""
        marks = np.zeros((len(self.nodes),) * 2, np.int8)
        sources, targets = self.ends()
        at_source, at_target = (
            np.array([EDGE_MARKS[edge] for edge in self.edges["edge"]], int).reshape(-1, 2).T
        )
        marks[targets, sources] = at_source
        marks[sources, targets] = at_target
        return marks


def edge_table(
    graph: Graph, names: pd.Index, weights: np.ndarray, required: np.ndarray | None = None
) -> pd.DataFrame:
    """One row an edge, the strongest first. ``weights`` and ``required`` are p × p."""
    near, far = np.nonzero(graph.marks)
    code_of = np.full((4, 4), NONE)
    code_of[tuple(np.array(list(EDGE_MARKS.values())).T)] = np.arange(len(EDGE_MARKS))
    at_near, at_far = graph.marks[far, near], graph.marks[near, far]
    listed = (code_of[at_near, at_far] != NONE) & ((at_near != at_far) | (near < far))
    ends = near[listed], far[listed]
    origin = np.full(len(ends[0]), FOUND) if graph.origin is None else graph.origin[ends]
    if required is not None:
        origin = np.where(required[ends] | required.T[ends], REQUIRED, origin)
    columns = {
        "source": names.to_numpy(object)[ends[0]],
        "target": names.to_numpy(object)[ends[1]],
        "edge": np.array(list(EDGE_MARKS), object)[code_of[at_near, at_far][listed]],
        "weight": weights[ends],
        "strength": np.abs(weights[ends]) if graph.strength is None else graph.strength[ends],
        "pval": np.full(len(origin), np.nan) if graph.pval is None else graph.pval[ends],
        "origin": np.array(ORIGINS, object)[origin],
    }
    order = np.argsort(-columns["strength"], kind="stable")
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


def separation_table(separations: Separations, names: pd.Index) -> pd.DataFrame:
    """One row a pair, with its set in ``given_1``, ``given_2``, …; categorical, as there can be many."""
    sets = [given for given, _ in separations.values()]
    sizes = np.fromiter(map(len, sets), np.int32)
    width = sizes.max(initial=0)
    members = np.full((len(sets), width), NONE, np.int32)
    members[np.arange(width) < sizes[:, None]] = np.fromiter(chain.from_iterable(sets), np.int32)
    codes = [*np.fromiter(chain.from_iterable(separations), np.int32).reshape(-1, 2).T, *members.T]
    nodes = pd.CategoricalDtype(names.astype(str))
    labels = ["source", "target", *(f"given_{place + 1}" for place in range(width))]
    columns = {
        label: pd.Categorical.from_codes(column, dtype=nodes, validate=False)
        for label, column in zip(labels, codes, strict=True)
    }
    return pd.DataFrame({**columns, "pval": np.array([pvalue for _, pvalue in separations.values()], float)})


def write_network(adata: AnnData, key: str, method: str, params: Mapping[str, Any], network: Network) -> None:
    """Store a network in ``uns[key]`` and the weights among its genes in ``varp[key]``."""
    weights = _gene_weights(adata, network, params.get("gene_symbols"))
    contents = {"kind": network.kind, "nodes": network.nodes, "edges": network.edges, **network.tables}
    write_result(adata, key, method, params, contents)
    if weights is not None:
        adata.varp[key] = weights
    inform(f"stored {len(network.edges)} edges among {len(network.nodes)} nodes in uns[{key!r}]")


def read_network(adata: AnnData, key: str) -> Network:
    """A copy of a stored network, without the genes that have since been dropped from the AnnData."""
    result = dict(read_result(adata, key))
    if "edges" not in result or "nodes" not in result:
        raise ValueError(f"{key!r} is a result of `{result['method']}`, not a network. See `sccd.get.table`.")
    network = Network(result.pop("kind"), result.pop("nodes").copy(), result.pop("edges").copy(), result)
    symbols = result["params"].get("gene_symbols")
    is_gene = network.nodes["type"] == "gene"
    genes = gene_names(adata, symbols if symbols in adata.var else None)
    dropped = is_gene & (positions_among(genes, network.nodes["name"]) == NONE)
    # If no gene is left, they were renamed rather than dropped.
    if not dropped.any() or dropped.equals(is_gene):
        return network
    inform(f"{dropped.sum()} genes of {key!r} are no longer in the data, and are left out")
    nodes = network.nodes[~dropped].reset_index(drop=True)
    present = network.edges["source"].isin(nodes["name"]) & network.edges["target"].isin(nodes["name"])
    return replace(network, nodes=nodes, edges=network.edges[present].reset_index(drop=True))


def _gene_weights(adata: AnnData, network: Network, gene_symbols: str | None) -> sparse.csr_matrix | None:
    is_gene = network.nodes["type"].to_numpy() == "gene"
    if not is_gene.any():
        return None
    found = positions_among(gene_names(adata, gene_symbols), network.nodes["name"])
    position = np.where(is_gene, found, NONE)
    sources, targets = (position[ends] for ends in network.ends())
    one_way = (sources != NONE) & (targets != NONE)
    both_ways = one_way & np.isin(network.edges["edge"].to_numpy(), SYMMETRIC_EDGES)
    weights = network.edges["weight"].to_numpy(float)
    entries = (np.r_[sources[one_way], targets[both_ways]], np.r_[targets[one_way], sources[both_ways]])
    return sparse.csr_matrix((np.r_[weights[one_way], weights[both_ways]], entries), (adata.n_vars,) * 2)
