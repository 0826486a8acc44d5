"""A search with everything that it was given, so that it can be run, stored, and run again."""

from dataclasses import dataclass, fields, replace
from itertools import chain
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import as_names, masked_cells
from sccd._bridge.genes import gene_names
from sccd._bridge.knowledge import Knowledge, check_names, constraints_of, knowledge_params
from sccd._bridge.network import Network, edge_table, read_network, separation_table, write_network
from sccd._bridge.settings import check_settings
from sccd._bridge.store import require_writable
from sccd._bridge.variables import Source, Variables, read_variables
from sccd._engine.degenerate import find_degenerate
from sccd._engine.graph.marks import Graph, directed
from sccd._engine.weights import edge_weights
from sccd._runtime import Seed, inform, listing, resolve_seed, use_threads, warn
from sccd._runtime.threads import in_worker

_MODULES = {"xges": "ges"}
# The methods that read or store more than a table and a graph.
_SUBCLASSES: dict[str, str] = {
    "citl": "sccd._bridge.lagged:LaggedAnalysis",
    "igfci": "sccd._bridge.individual:IndividualAnalysis",
}


@dataclass(frozen=True)
class Analysis:
    """Holds no AnnData, so it can be sent to a worker."""

    method: str
    """A function of `sccd._engine.search`, in the module of that name or the one in `_MODULES`."""
    variables: Variables
    knowledge: Knowledge | None
    settings: dict[str, Any]
    seed: int
    n_cells: int | None = None
    """The size of the subsample that the user asked for."""
    initial: tuple[str, dict[str, Any]] | None = None
    """The method and settings of a starting graph, which is fitted anew for each fit."""

    @classmethod
    def read(cls, adata: AnnData, source: Source, settings: dict[str, Any], seed: int) -> Variables:
        return read_variables(adata, source, seed)

    def on_rows(self, rows: np.ndarray) -> Self:
        """The analysis of some rows of its table, which may repeat."""
        return replace(self, variables=self.variables.take_rows(rows))

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings={**self.settings, **changes})

    def starting_graph(self) -> np.ndarray | None:
        """The adjacencies that the ``initial`` search finds in these rows."""
        if self.initial is None:
            return None
        method, settings = self.initial
        return replace(self, method=method, settings=settings, initial=None).fit().marks != 0

    def fit(self, initial: np.ndarray | None = None, *, quiet: bool = True) -> Graph:
        """Run the search. Constant and redundant variables are left out of it, and stay unconnected."""
        initial = self.starting_graph() if initial is None else initial
        table, constraints = self.variables.table, constraints_of(self.knowledge, self.variables.nodes)
        usable = self._usable(quiet=quiet or in_worker())
        extra = {} if initial is None else {"initial": initial[np.ix_(usable, usable)]}
        search = resolve_name(f"sccd._engine.search.{_MODULES.get(self.method, self.method)}:{self.method}")
        if len(usable) == table.n_variables:
            return search(table, constraints, seed=self.seed, **self.settings, **extra)
        part = search(
            table.take_variables(usable), constraints.take(usable), seed=self.seed, **self.settings, **extra
        )
        return part.among(usable, table.n_variables).with_edges(constraints.required)

    def network(self, graph: Graph) -> Network:
        """A fitted graph with names, signs and strengths."""
        variables = self.variables
        required = constraints_of(self.knowledge, variables.nodes).required
        weights = edge_weights(variables.table, graph.marks != 0, directed(graph.marks))
        edges = edge_table(graph, variables.names, weights, required)
        separations = separation_table(graph.separations, variables.names)
        return Network(graph.kind, variables.nodes, edges, {"separations": separations})

    def _usable(self, *, quiet: bool) -> np.ndarray:
        names = self.variables.names
        constant, redundant = find_degenerate(self.variables.table.values)
        usable = np.setdiff1d(np.arange(len(names)), [*constant, *redundant])
        reasons = [f"{listing(names[constant])} is constant in the chosen cells"] if len(constant) else []
        reasons += [
            f"{names[column]!r} is collinear with {listing(names[basis])}"
            for column, basis in redundant.items()
        ]
        summary = "; ".join(reasons[:8]) + ("; …" if len(reasons) > 8 else "")
        if len(usable) < 2:
            raise ValueError(f"A network needs two nodes that vary, but has {len(usable)}. {summary}".strip())
        if reasons and not quiet:
            warn(f"Some nodes are left unconnected: {summary}.")
        return usable


def analysis_class(method: str) -> type[Analysis]:
    return resolve_name(_SUBCLASSES[method]) if method in _SUBCLASSES else Analysis


def run_search(
    name: str,
    /,
    adata: AnnData,
    *,
    key_added: str,
    n_jobs: int | None,
    rng: Seed,
    knowledge: Knowledge | None = None,
    initial: str | None = None,
    **options: Any,
) -> None:
    """What every search tool does: read, check, search, store."""
    require_writable(adata, key_added)
    source, settings = Source.split(options)
    check_settings(settings)
    seed, kind = resolve_seed(rng), analysis_class(name)
    with use_threads(n_jobs):
        variables = kind.read(adata, source, settings, seed)
        others = chain(gene_names(adata, source.gene_symbols), adata.obs.columns)
        check_names(knowledge, variables.names, others)
        inform(f"running {name} on {len(variables.rows)} cells: {variables.description}")
        analysis = kind(name, variables, knowledge, settings, seed)
        start, start_params = _stored_start(adata, initial, variables.names)
        graph = analysis.fit(start, quiet=False)
        params = {
            **_source_params(adata, source, variables),
            **_search_params(analysis, graph),
            "initial": start_params,
        }
        write_network(adata, key_added, name, params, analysis.network(graph))


def _source_params(adata: AnnData, source: Source, variables: Variables) -> dict[str, Any]:
    params = {field.name: getattr(source, field.name) for field in fields(source)}
    if source.mask_obs is not None and not isinstance(source.mask_obs, str):
        params["mask_obs"] = np.isin(np.arange(adata.n_obs), masked_cells(adata, source.mask_obs))
    return params | {
        "genes": variables.names.to_numpy()[variables.nodes["type"].to_numpy() == "gene"],
        "obs": as_names(source.obs) or None,
        "covariates": as_names(source.covariates) or None,
        "cells": variables.rows,
        "read": variables.description,
        "fingerprint": variables.fingerprint(),
    }


def _search_params(analysis: Analysis, graph: Graph) -> dict[str, Any]:
    """The settings that were in effect and, under ``given``, those that a replay must choose afresh."""
    knowledge = knowledge_params(analysis.knowledge)
    return {
        **analysis.settings,
        **graph.resolved,
        "given": analysis.settings,
        "knowledge": knowledge,
        "rng": analysis.seed,
    }


def _stored_start(
    adata: AnnData, key: str | None, names: pd.Index
) -> tuple[np.ndarray | None, dict[str, Any] | None]:
    if key is None:
        return None, None
    start = read_network(adata, key)
    positions = pd.Index(start.nodes["name"]).get_indexer(names)
    if (positions < 0).any():
        raise ValueError(f"`initial` names {key!r}, which lacks the nodes {listing(names[positions < 0])}.")
    params = {"key": key, "method": start.tables["method"], "given": start.tables["params"].get("given")}
    return (start.marks() != 0)[np.ix_(positions, positions)], params
