"""The one way in: an AnnData and the shared options become a small, checked table of variables."""

import zlib
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import (
    Mask,
    Names,
    as_names,
    complete_cells,
    covariate_columns,
    covariate_matrix,
    encoded,
    masked_cells,
    obs_column,
    obsm_frame,
    subsample,
)
from sccd._bridge.expression import given_depth, open_expression
from sccd._bridge.genes import choose_genes, gene_names
from sccd._engine.table import NONE, Table
from sccd._runtime import inform, listing

MOST_NODES = 5000
MOST_ENTRIES = 500_000_000
FEWEST_ROWS = 10


@dataclass(frozen=True)
class Source:
    """The options that say what to read."""

    genes: Names | np.ndarray | None = None
    gene_symbols: str | None = None
    obsm: str | None = None
    obs: Names | None = None
    layer: str | None = None
    counts: str | None = "auto"
    size_factors: str | None = None
    mask_obs: Mask | None = None
    n_cells: int | None = None
    covariates: Names | None = None
    interventions: str | None = None
    control: str | None = None

    @classmethod
    def split(cls, options: dict[str, Any]) -> tuple[Self, dict[str, Any]]:
        """These options, and the others."""
        own = {field.name for field in fields(cls)}
        others = {name: value for name, value in options.items() if name not in own}
        return cls(**{name: options[name] for name in own & options.keys()}), others


@dataclass(frozen=True)
class Variables:
    """A table, with the names of its columns and the origin of its rows."""

    table: Table
    nodes: pd.DataFrame
    """Per column: ``name``; ``type`` (gene, score, continuous, categorical, intervention); ``group``;
    ``n_levels``."""
    rows: np.ndarray
    """Positions in the AnnData."""
    description: str

    @cached_property
    def names(self) -> pd.Index:
        return pd.Index(self.nodes["name"].to_numpy(), object)

    def take_rows(self, rows: np.ndarray) -> Self:
        return replace(self, table=self.table.take_rows(rows), rows=self.rows[rows])

    def joined(self, table: Table, nodes: pd.DataFrame) -> Self:
        """With further variables on the same rows, which may bring their own depths."""
        own = self.table
        depth_of = np.where(table.counted, table.depth_of + own.depths.shape[1], NONE)
        table = replace(
            own,
            values=np.vstack([own.values.T, table.values.T]).T if own.n_variables else table.values,
            levels=np.concatenate([own.levels, table.levels]),
            depths=np.hstack([own.depths, table.depths]),
            depth_of=np.concatenate([own.depth_of, depth_of]),
        )
        return replace(self, table=table, nodes=pd.concat([self.nodes, nodes], ignore_index=True))

    def sorted(self) -> Self:
        """In the order of the names, so that no result can depend on the order of the genes."""
        if self.names.has_duplicates:
            shared = self.names[self.names.duplicated()]
            raise ValueError(f"Several nodes are named {listing(shared)}. Rename one of each.")
        if self.names.is_monotonic_increasing:
            return self
        order = self.names.argsort()
        return replace(
            self, table=self.table.take_variables(order), nodes=self.nodes.iloc[order].reset_index(drop=True)
        )

    def fingerprint(self) -> np.ndarray:
        """Numbers that stay close only while the data stay the same."""
        table = self.table
        checksum = zlib.crc32(
            table.targets.astype(np.int64).data, zlib.crc32(np.ascontiguousarray(table.values.T).data)
        )
        # Depths and fitted covariates can differ by rounding, and the latter in sign, so they are not hashed.
        pattern = 1 + np.cos(np.arange(table.n_rows))
        adjustments = (np.abs(columns).T @ pattern for columns in (np.log(table.depths), table.covariates))
        return np.array([*divmod(checksum, 2**11), *(total.sum() for total in adjustments)], float)


def node_table(names: Any, type: Any, group: Any = "", n_levels: Any = 0) -> pd.DataFrame:
    names = np.array(names, object)
    return pd.DataFrame({"name": names, "type": type, "group": group, "n_levels": n_levels})


def read_variables(adata: AnnData, source: Source, seed: int) -> Variables:
    """Read only the genes and cells that ``source`` asks for."""
    if not isinstance(adata, AnnData):
        raise TypeError(f"Expected an AnnData, not a {type(adata).__name__}. Try `anndata.AnnData(table)`.")
    obs = as_names(source.obs)
    for name in obs:
        obs_column(adata, name, "obs")
    adjusted_for = covariate_columns(adata, source.covariates)
    if both := set(obs) & set(adjusted_for):
        raise ValueError(f"{listing(both)} is in both `obs` and `covariates`, but can be only one of them.")
    rows = complete_cells(adata, masked_cells(adata, source.mask_obs), obs + adjusted_for)
    variables = _read_genes(adata, source, subsample(rows, source.n_cells, seed))
    if source.obsm is not None:
        variables = _with_columns(variables, obsm_frame(adata, source.obsm, variables.rows), source.obsm)
    if obs:
        variables = _with_columns(variables, adata.obs[obs].iloc[variables.rows], "obs")
    if source.interventions is not None or source.control is not None:
        from sccd._bridge.interventions import add_interventions

        variables = add_interventions(adata, variables, source.interventions, source.control)
    require_size(*variables.table.values.shape)
    return variables.sorted()


def require_size(n_rows: int, n_nodes: int) -> None:
    if n_rows < FEWEST_ROWS:
        raise ValueError(f"There are only {n_rows} usable cells, and at least {FEWEST_ROWS} are needed.")
    if n_nodes > MOST_NODES:
        raise ValueError(
            f"There are {n_nodes} nodes, and the limit is {MOST_NODES}. Choose `genes` with "
            "`sccd.tl.select_features`, or compress them with `sccd.tl.ebmf`."
        )
    if n_rows * n_nodes > MOST_ENTRIES:
        raise ValueError(
            f"{n_rows} cells × {n_nodes} nodes are over the limit of {MOST_ENTRIES:,} values. "
            f"Pass n_cells={MOST_ENTRIES // n_nodes}, or fewer `genes`."
        )


def _read_genes(adata: AnnData, source: Source, rows: np.ndarray) -> Variables:
    without_genes = source.genes is None and (source.obsm is not None or not adata.n_vars)
    genes = choose_genes(adata, [] if without_genes else source.genes, source.gene_symbols)
    names = gene_names(adata, source.gene_symbols)[genes].to_numpy()
    genes, names = genes[names.argsort()], np.sort(names)
    require_size(len(rows), len(genes))
    covariates = covariate_matrix(adata, source.covariates, rows)
    if not len(genes):
        table = Table.of(np.empty((len(rows), 0)), covariates=covariates)
        return Variables(table, node_table([], "gene"), rows, "no genes")
    expression = open_expression(
        adata, rows, layer=source.layer, counts=source.counts, size_factors=source.size_factors
    )
    values, description = expression.read(genes), expression.description
    removed = expression.removed()
    if removed.size:
        description += f", adjusted for {removed.shape[1]} components that were removed from X"
    if expression.depth is None and source.size_factors is not None:
        removed = np.log(given_depth(adata, source.size_factors, rows))[:, None]
    table = Table.of(values, depth=expression.depth, covariates=np.hstack([covariates, removed]))
    variables = Variables(table, node_table(names, "gene"), rows, description)
    if expression.empty is None or not expression.empty.any():
        return variables
    inform(f"left out {expression.empty.sum()} cells without counts")
    return variables.take_rows(np.flatnonzero(~expression.empty))


def _with_columns(variables: Variables, frame: pd.DataFrame, group: str) -> Variables:
    if frame.columns.empty:
        raise ValueError(f"obsm[{group!r}] has no columns.")
    values, levels = map(np.array, zip(*(encoded(column) for _, column in frame.items()), strict=True))
    types = np.where(levels > 0, "categorical", "continuous" if group == "obs" else "score")
    return variables.joined(
        Table.of(values.T, levels=levels), node_table(frame.columns, types, group, levels)
    )
