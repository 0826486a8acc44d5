"""The two columns of data behind each edge. In a time-lagged network they are a level and a change."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sccd._bridge.lagged import LaggedVariables
from sccd._bridge.variables import Variables
from sccd._engine.table import Table


@dataclass(frozen=True)
class Ends:
    """A table with a column for each node as a source, and perhaps another for it as a target."""

    table: Table
    names: pd.Index
    first_target: int

    @classmethod
    def of(cls, variables: Variables) -> Self:
        if not isinstance(variables, LaggedVariables):
            return cls(variables.table, variables.names, 0)
        nodes = np.arange(len(variables.names))
        table = variables.table.take_variables(np.r_[nodes, nodes + variables.snapshot.n_genes])
        return cls(table.take_rows(np.arange(table.n_rows)), variables.names, len(nodes))

    def columns(self, edges: pd.DataFrame) -> np.ndarray:
        """Edges × 2."""
        sources, targets = (self.names.get_indexer(edges[end]) for end in ("source", "target"))
        return np.column_stack([sources, targets + self.first_target])

    def named(self, columns: np.ndarray) -> pd.DataFrame:
        """The reverse of `columns`."""
        sources, targets = self.names.to_numpy(object)[columns.T % len(self.names)]
        return pd.DataFrame({"source": sources, "target": targets})

    def adjacency(self, columns: np.ndarray) -> np.ndarray:
        """A symmetric Boolean matrix over the table's columns."""
        adjacent = np.zeros((self.table.n_variables,) * 2, bool)
        adjacent[tuple(columns.T)] = True
        return adjacent | adjacent.T
