"""The analysis whose result has a network for each sample."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.network import Network
from sccd._bridge.variables import Source, Variables, read_variables
from sccd._engine.graph.marks import Graph
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._engine.search.igfci import CohortGraph
from sccd._runtime import listing

_FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class _NamedRows(Variables):
    obs_names: pd.Index


class IndividualAnalysis(Analysis):
    """Adds the tables ``sample_edges`` and ``edge_variation``."""

    @classmethod
    def read(cls, adata: AnnData, source: Source, settings: dict[str, Any], seed: int) -> Variables:
        variables = read_variables(adata, source, seed)
        if (samples := adata.obs_names[variables.rows]).has_duplicates:
            raise ValueError(
                f"Each sample's network is stored under its name, but several are named "
                f"{listing(samples[samples.duplicated()].unique())}. Call `adata.obs_names_make_unique()`."
            )
        return _NamedRows(
            variables.table, variables.nodes, variables.rows, variables.description, adata.obs_names
        )

    def network(self, graph: Graph) -> Network:
        network, cohort = super().network(graph), cast(CohortGraph, graph)
        # A required edge at a constant node was not searched: it gets a spare last row, of all samples.
        row_of = np.full(graph.marks.shape, len(cohort.pairs))
        row_of[tuple(cohort.pairs.T)] = row_of.T[tuple(cohort.pairs.T)] = np.arange(len(cohort.pairs))
        rows = row_of[network.ends()]
        frequency = np.vstack([cohort.frequency, np.ones(cohort.frequency.shape[1])])[rows]
        pvalues = np.append(cohort.variation_pval, 1)[rows]
        qvalues = benjamini_hochberg(pvalues)
        contexts = np.append(self.variables.names.to_numpy(object), "")[np.append(cohort.context, -1)[rows]]
        variation = network.edges[["source", "target"]].assign(
            share=(frequency > 0).mean(axis=1),
            context=contexts,
            statistic=np.append(cohort.statistic, 0)[rows],
            pval=pvalues,
            qval=qvalues,
            varies=qvalues <= _FALSE_DISCOVERY_RATE,
        )
        tables = {
            "sample_edges": self._sample_edges(network.edges, frequency),
            "edge_variation": variation.sort_values("pval", kind="stable", ignore_index=True),
        }
        support = np.vstack([cohort.support, (1, 1)])[rows]
        edges = network.edges.assign(frequency=support[:, 0], direction_frequency=support[:, 1])
        return replace(network, edges=edges, tables=tables)

    def _sample_edges(self, edges: pd.DataFrame, frequency: np.ndarray) -> pd.DataFrame:
        """One row a sample and edge, with text as categories, since there can be millions."""
        names = cast(_NamedRows, self.variables).obs_names[self.variables.rows]
        sample, edge = np.nonzero(frequency.T)
        nodes = pd.CategoricalDtype(self.variables.names)
        table = edges.astype({"source": nodes, "target": nodes, "edge": "category", "origin": "category"})
        table = table.iloc[edge].reset_index(drop=True).assign(frequency=frequency[edge, sample])
        codes, distinct = pd.factorize(names)
        table.insert(0, "sample", pd.Categorical.from_codes(codes[sample], distinct))
        return table
