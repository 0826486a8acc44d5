"""The analysis whose table has two columns for each gene: its level and its change."""

from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.cells import complete_cells, covariate_columns, covariate_matrix, masked_cells, subsample
from sccd._bridge.genes import choose_genes, gene_names, require_unique
from sccd._bridge.knowledge import constraints_of
from sccd._bridge.network import Network
from sccd._bridge.variables import Source, Variables, node_table, require_size
from sccd._bridge.velocity import open_velocity
from sccd._engine.graph.marks import FOUND, ORIGINS, REQUIRED, Graph
from sccd._engine.lagged import published
from sccd._engine.lagged.snapshot import Snapshot
from sccd._engine.search.lagged import LaggedGraph, lagged
from sccd._engine.table import Table
from sccd._runtime import inform, listing, warn
from sccd._runtime.messages import notify
from sccd._runtime.threads import in_worker

MOST_GENES = 20_000
MOST_ENTRIES = 300_000_000
_GENES_FOR_STATE = 1000
_ENTRIES_FOR_STATE = 100_000_000


@dataclass(frozen=True)
class LaggedVariables(Variables):
    """The table is a `Snapshot`'s, so the nodes name only its first columns."""

    unspliced: bool

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.table, len(self.nodes), self.unspliced)

    def joined(self, table: Table, nodes: pd.DataFrame) -> Self:
        if table.counted.any() != self.snapshot.counted:
            raise ValueError("Only one of the two data sets holds spliced and unspliced counts.")
        own, added = self.snapshot.n_genes, table.n_variables // 2
        first, second = np.arange(own), 2 * own + np.arange(added)
        levels = np.r_[
            first[: len(self.nodes)], second[: len(nodes)], first[len(self.nodes) :], second[len(nodes) :]
        ]
        both = super().joined(table, nodes)
        return replace(
            both, table=both.table.take_variables(np.r_[levels, levels + np.where(levels < own, own, added)])
        )

    def sorted(self) -> Self:
        order, n_genes = self.names.argsort(), self.snapshot.n_genes
        levels = np.r_[order, len(order) : n_genes]
        table = self.table.take_variables(np.r_[levels, levels + n_genes])
        return replace(self, table=table, nodes=self.nodes.iloc[order].reset_index(drop=True))


class LaggedAnalysis(Analysis):
    """Adds the edge columns ``cur_cur``, ``cur_cha`` and ``cur_sub``."""

    variables: LaggedVariables

    @classmethod
    def read(cls, adata: AnnData, source: Source, settings: dict[str, Any], seed: int) -> Variables:
        rows = complete_cells(
            adata, masked_cells(adata, source.mask_obs), covariate_columns(adata, source.covariates)
        )
        rows = subsample(rows, source.n_cells, seed)
        require_size(len(rows), 1)
        names = gene_names(adata, source.gene_symbols)
        tested = None if source.genes is None else choose_genes(adata, source.genes, source.gene_symbols)
        layers = {"layer": source.layer, "velocity_layer": settings["velocity_layer"]}
        matrices = open_velocity(
            adata, rows, **layers, counts=source.counts, size_factors=source.size_factors
        )
        variability = matrices.variability()
        if tested is None:
            tested = np.flatnonzero(variability > 0)
            require_unique(names, tested)
        _require_feasible(len(rows), len(tested), settings["method"])
        genes = _with_background(tested, variability, names, len(rows))
        table = matrices.read(genes, covariate_matrix(adata, source.covariates, rows))
        nodes = node_table(names[genes[: len(tested)]], "gene")
        variables = LaggedVariables(table, nodes, rows, matrices.description, matrices.unspliced)
        empty = matrices.levels.empty
        if empty is None or not empty.any():
            return variables
        inform(f"left out {empty.sum()} cells without counts")
        require_size((~empty).sum(), 1)
        return variables.take_rows(np.flatnonzero(~empty))

    def fit(self, initial: np.ndarray | None = None, *, quiet: bool = True) -> Graph:
        if not quiet and not in_worker():
            self._report_roles()
        settings = {name: value for name, value in self.settings.items() if name != "velocity_layer"}
        graph = lagged(
            self.variables.snapshot, constraints_of(self.knowledge, self.variables.nodes), **settings
        )
        n_effective, n_rows = cast(float, graph.resolved["n_effective"]), len(self.variables.rows)
        inform(
            f"adjusted for {graph.resolved['n_factors']} factors of cell state; "
            f"the {n_rows} cells hold the evidence of {n_effective:.0f}"
        )
        if not (quiet or graph.edges) and self.settings["n_factors"] is None and graph.resolved["n_factors"]:
            notify(
                f"No edge is left after adjusting for {graph.resolved['n_factors']} factors of cell state. "
                "A lower `n_factors` finds more, at the risk of linking genes that only share a trajectory."
            )
        return graph

    def network(self, graph: Graph) -> Network:
        names = self.variables.names.to_numpy(object)
        sources, targets, weights, pvalues = np.array(cast(LaggedGraph, graph).edges).reshape(-1, 4).T
        sources, targets = sources.astype(int), targets.astype(int)
        required = constraints_of(self.knowledge, self.variables.nodes).required[sources, targets]
        correlations = self.variables.snapshot.correlations(sources, targets)
        columns = {
            "source": names[sources],
            "target": names[targets],
            "edge": np.full(len(sources), "-->", object),
            "weight": weights,
            "strength": np.abs(weights),
            "pval": pvalues,
            "origin": np.array(ORIGINS, object)[np.where(required, REQUIRED, FOUND)],
            **dict(zip(("cur_cur", "cur_cha", "cur_sub"), correlations.T, strict=True)),
        }
        edges = pd.DataFrame(columns).sort_values(
            "strength", ascending=False, kind="stable", ignore_index=True
        )
        return Network(graph.kind, self.variables.nodes, edges)

    def columns_of(self, edges: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The table's columns of each source's level and each target's change."""
        names, n_genes = self.variables.names, self.variables.snapshot.n_genes
        return names.get_indexer(edges["source"]), n_genes + names.get_indexer(edges["target"])

    def _report_roles(self) -> None:
        values, names = self.variables.table.values, self.variables.names
        has_level, has_change = (values.max(axis=0) > values.min(axis=0)).reshape(2, -1)[:, : len(names)]
        if not has_change.any():
            raise ValueError(
                f"None of the {len(names)} genes has a usable velocity: each is missing, constant, "
                "too rare, or false in var['velocity_genes']. Choose other `genes`, or remove that column."
            )
        if not has_level.all():
            warn(f"{listing(names[~has_level])} is constant in these cells, so regulates nothing.")
        if not has_change.all():
            inform(
                f"{np.count_nonzero(~has_change)} of the {len(names)} genes are regulators only, "
                "since their velocities are missing or unreliable"
            )


def _require_feasible(n_rows: int, n_genes: int, method: str) -> None:
    most = MOST_GENES if method == "regression" else published.MOST_GENES
    if n_genes < 2:
        raise ValueError(f"A network needs two genes that vary and have enough counts, but has {n_genes}.")
    if n_genes > most:
        raise ValueError(
            f"There are {n_genes} genes, and method={method!r} takes at most {most}. Pass fewer `genes`."
        )
    if n_rows * n_genes > MOST_ENTRIES:
        raise ValueError(
            f"{n_rows} cells × {n_genes} genes are over the limit of {MOST_ENTRIES:,} values. "
            f"Pass n_cells={MOST_ENTRIES // n_genes}, or fewer `genes`."
        )


def _with_background(tested: np.ndarray, variability: np.ndarray, names: pd.Index, n_rows: int) -> np.ndarray:
    """The tested genes and then the most variable others, each in the order of their names."""
    rank = names.argsort().argsort()
    others = np.setdiff1d(np.flatnonzero(variability > 0), tested)
    room = max(min(_GENES_FOR_STATE, _ENTRIES_FOR_STATE // n_rows) - len(tested), 0)
    others = others[np.lexsort((rank[others], -variability[others].astype(np.float32)))[:room]]
    return np.concatenate([genes[rank[genes].argsort()] for genes in (tested, others)])
