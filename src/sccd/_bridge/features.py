"""The variables that `tl.predict` works from, by name, so that they match across folds and cohorts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import as_names, obsm_frame
from sccd._bridge.expression import open_expression
from sccd._bridge.genes import gene_names
from sccd._bridge.variables import Source, Variables, read_variables
from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.numerics.entries import divided_rows, moment_sums, moments, with_entries
from sccd._runtime import listing

_MOST_GENES = 4000
_MOST_VALUES = 10_000_000


@dataclass(frozen=True)
class Features:
    """Standardised and adjusted numbers, and an indicator for each level of a categorical variable."""

    columns: pd.DataFrame
    """Indexed by position in the AnnData; each column by its variable's name and its level, if any."""

    @classmethod
    def of(cls, adata: AnnData, source: Source, variables: Variables) -> "Features":
        numeric = variables.table.levels == 0
        labels = pd.MultiIndex.from_product([variables.names[numeric], [""]])
        blocks = [pd.DataFrame(adjusted_values(variables.table)[:, numeric], variables.rows, labels)]
        for name, group in variables.nodes.loc[~numeric, ["name", "group"]].to_numpy():
            if group in ("obs", source.obsm):
                column = (adata.obs if group == "obs" else obsm_frame(adata, group))[name].iloc[
                    variables.rows
                ]
                levels = pd.Categorical(column).remove_unused_categories()
                labels = pd.MultiIndex.from_product([[name], levels.categories.astype(str)])
                blocks.append(pd.DataFrame(np.eye(len(labels))[levels.codes], variables.rows, labels))
        return cls(pd.concat(blocks, axis=1))

    @property
    def names(self) -> pd.Index:
        return self.columns.columns.unique(0)

    def take(self, names: list[str] | pd.Index) -> pd.DataFrame:
        return self.columns.loc[:, self.columns.columns.isin(names, level=0)]


def on_cells(adata: AnnData, source: Source, rows: np.ndarray) -> Source:
    return replace(source, mask_obs=np.isin(np.arange(adata.n_obs), rows), n_cells=None)


def broad_features(adata: AnnData, source: Source, variables: Variables) -> Features:
    """The nodes and the most variable genes, whatever was selected for the network."""
    expression = open_expression(
        adata, variables.rows, layer=source.layer, counts=source.counts, size_factors=source.size_factors
    )
    sums = np.zeros((3, adata.n_vars))
    for place, block in expression.chunks():
        if expression.depth is not None:
            block = with_entries(block, np.log1p(divided_rows(block, expression.depth[place])))
        sums += moment_sums(block)
    variances = moments(sums, len(variables.rows))[2]
    variances = (variances / (variances.max(initial=0) or 1)).astype(np.float32)  # rounding breaks no ties
    names = gene_names(adata, source.gene_symbols)
    taken = variables.names[variables.nodes["type"] != "gene"]
    ranked = pd.Series(variances, names)[~names.duplicated(keep=False) & ~names.isin(taken)].sort_index()
    genes = ranked.nlargest(min(_MOST_GENES, _MOST_VALUES // len(variables.rows))).index
    broad = on_cells(adata, replace(source, genes=genes, obsm=None), variables.rows)
    return Features.of(adata, broad, read_variables(adata, broad, 0))


def validation_features(validation: AnnData, source: Source, wanted: pd.Index, target: str) -> Features:
    """Those of the wanted variables that a second cohort has, standardised within it."""
    if not isinstance(validation, AnnData):
        raise TypeError(f"`validation` must be an AnnData, not a {type(validation).__name__}.")
    genes = gene_names(validation, source.gene_symbols).intersection(wanted.difference(as_names(source.obs)))
    obs = [name for name in as_names(source.obs) if name in wanted and name in validation.obs]
    source = replace(
        source, genes=genes, obs=obs, mask_obs=None, n_cells=None, interventions=None, control=None
    )
    try:
        features = Features.of(validation, source, read_variables(validation, source, 0))
    except KeyError as error:
        raise KeyError(f"In `validation`: {error.args[0]}") from None
    if target not in features.names:
        raise KeyError(f"`validation` lacks the target {target!r}; it has {listing(features.names)}.")
    return features
