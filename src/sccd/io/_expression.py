"""An expression table, before and after it is known on which side its genes are."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from anndata import AnnData
from pandas.api.types import is_numeric_dtype

from sccd._bridge.files.gene_names import GENE_COLUMN, check_gene_names
from sccd._bridge.files.geo import is_series_matrix
from sccd._bridge.files.matrices import read_matrix, with_row_names
from sccd._bridge.files.rows import PathLike
from sccd._bridge.files.tables import open_table, plain_name
from sccd._runtime import inform, listing, warn
from sccd.io._samples import names_of

Axis = Literal["rows", "columns"]
_SAMPLE_COLUMN = re.compile(r"(sample|patient|case|subject)s?(id|name|barcode)?")
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


@dataclass(frozen=True)
class ExpressionTable:
    """As it was written or, once `oriented`, with samples in rows."""

    values: np.ndarray
    rows: pd.DataFrame
    """Indexed by the rows' names, with the text columns that stood beside them."""
    columns: pd.DataFrame
    origin: str

    @classmethod
    def read(cls, source: PathLike | pd.DataFrame, decimal: str | None) -> Self:
        if isinstance(source, pd.DataFrame):
            frame, origin = source.infer_objects(), "`expression`"
            if (
                isinstance(frame.index, pd.RangeIndex)
                and frame.size
                and not is_numeric_dtype(frame.iloc[:, 0])
            ):
                frame = with_row_names(frame)
        elif is_series_matrix(source) and next(open_table(source).rows, None) is None:
            raise ValueError(
                f"{Path(source).name} holds no expression, as is usual for sequencing studies. "
                "Pass the series' supplementary table as `expression`, and this file as `clinical`."
            )
        else:
            frame, origin = read_matrix(source, decimal), Path(source).name
        numeric = np.array([is_numeric_dtype(dtype) for dtype in frame.dtypes], bool)
        if not numeric.any():
            raise ValueError(f"{origin} has no columns of numbers.")
        values = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
        rows = frame.loc[:, ~numeric].set_axis(names_of(frame.index).rename(frame.index.name))
        table = cls(values, rows, pd.DataFrame(index=names_of(frame.columns[numeric])), origin)
        return table._without_margins()._transposed()._without_margins()._transposed()

    @property
    def samples(self) -> pd.Index:
        return self.rows.index

    def samples_if(self, genes_in: str) -> pd.Index:
        return self.columns.index if genes_in == "rows" else self.rows.index

    def evident_axis(self) -> Axis:
        corner = plain_name(self.rows.index.name or "")
        if GENE_COLUMN.fullmatch(corner):
            return "rows"
        if _SAMPLE_COLUMN.fullmatch(corner):
            return "columns"
        raise ValueError(
            f"Are the genes of {self.origin} its rows ({listing(self.rows.index, 3)}) or its columns "
            f"({listing(self.columns.index, 3)})? Pass `genes_in='rows'` or `genes_in='columns'`."
        )

    def oriented(self, genes_in: Axis) -> Self:
        return self._transposed() if genes_in == "rows" else self

    def with_samples(self, kept: np.ndarray) -> Self:
        return self if kept.all() else replace(self, values=self.values[kept], rows=self.rows[kept])

    def to_anndata(self, duplicate_genes: str | None) -> AnnData:
        check_gene_names(self.columns.index, self.origin)
        if self.samples.has_duplicates:
            repeated = self.samples[self.samples.duplicated()].unique()
            raise ValueError(
                f"{self.origin} has several samples named {listing(repeated)}. Keep one of each."
            )
        values, genes = self._distinct_genes(duplicate_genes)
        if (gaps := ~np.isfinite(values).all(axis=0)).any():
            warn(f"{self.origin} has missing or infinite values for {listing(genes.index[gaps])}.")
        obs, var = (
            storable_columns(side).rename_axis(None).astype("category") for side in (self.rows, genes)
        )
        return AnnData(np.array(values, order="C"), obs=obs, var=var)

    def _distinct_genes(self, how: str | None) -> tuple[np.ndarray, pd.DataFrame]:
        genes, repeated = self.columns, self.columns.index.duplicated()
        if not repeated.any():
            return self.values, genes
        if how is None:
            raise ValueError(
                f"{self.origin} has several genes named {listing(genes.index[repeated].unique())}. "
                "Pass `duplicate_genes='sum'` for counts, or `duplicate_genes='mean'`."
            )
        groups = pd.DataFrame(self.values.T, genes.index).groupby(level=0, sort=False)
        return (groups.mean() if how == "mean" else groups.sum(min_count=1)).to_numpy().T, genes[~repeated]

    def _transposed(self) -> Self:
        return replace(self, values=self.values.T, rows=self.columns, columns=self.rows)

    def _without_margins(self) -> Self:
        """Without the rows that are notes or totals, or have no name."""
        names, blank = self.rows.index, np.isnan(self.values).all(axis=1)
        unusable = ~blank & ((names == "") | names.str.lower().isin(_TOTALS))
        if len(noted := names[blank & (names != "")]):
            inform(f"left out {listing(noted)} of {self.origin}, for which there are no values")
        if unusable.any():
            warn(f"Left out of {self.origin}, as unnamed or as totals: {listing(names[unusable])}.")
        if (blank | unusable).all():
            raise ValueError(f"{self.origin} holds no named values.")
        return self.with_samples(~blank & ~unusable)


def storable_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Name each column by text that h5ad and zarr can use as a key."""
    names = [re.sub(r"[/\\]", "_", " ".join(name.split())) for name in names_of(table.columns)]
    blank = [
        name.strip(".") == "" and not table.iloc[:, at].astype(bool).any() for at, name in enumerate(names)
    ]
    names = [name if name.strip(".") else f"column_{at + 1}" for at, name in enumerate(names)]
    table = table.set_axis(names, axis=1).loc[:, ~np.array(blank, bool)]
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()]
        raise ValueError(f"Several columns are named {listing(repeated)}. Rename or remove one of each.")
    return table
