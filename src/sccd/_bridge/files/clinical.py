"""Clinical tables: from cells of text to numbers, Booleans and categories."""

from pathlib import Path

import pandas as pd

from sccd._bridge.files.gene_names import unescaped
from sccd._bridge.files.geo import is_series_matrix, read_geo_samples
from sccd._bridge.files.numbers import as_numbers, decimal_mark, is_missing, is_number
from sccd._bridge.files.rows import PathLike
from sccd._bridge.files.tables import open_table
from sccd._runtime import listing, warn

_TRUTH = {"true": True, "false": False}


class ClinicalFile:
    """The text of a table, to be typed once it is known which rows are samples."""

    def __init__(self, path: PathLike) -> None:
        self._file = Path(path).name
        if is_series_matrix(path):
            self._separator, cells = "\t", read_geo_samples(path)
        else:
            table = open_table(path)
            self._separator, cells = table.separator, table.frame()
        self.cells = cells.map(unescaped).rename(columns=unescaped).reset_index(drop=True)

    def typed(self, cells: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
        numeric = [name for name, column in cells.items() if _is_mostly_numbers(column)]
        mark = decimal or decimal_mark(
            cells[numeric].to_numpy().ravel().tolist(), self._separator, self._file
        )
        columns = {
            name: self._numbers(column, mark) if name in numeric else _categories(column)
            for name, column in cells.items()
        }
        return pd.DataFrame(columns, cells.index)

    def _numbers(self, column: pd.Series, mark: str | None) -> pd.Series:
        values, is_text = as_numbers(column.tolist(), mark)
        if is_text.any():
            warn(
                f"Column {column.name!r} of {self._file} is kept as categories, because among its numbers it "
                f"has {listing(column[is_text].unique(), 3)}. Correct those cells to make it numeric."
            )
            return _categories(column)
        numbers = pd.Series(values, column.index)
        return numbers.astype(int) if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all() else numbers


def _is_mostly_numbers(column: pd.Series) -> bool:
    filled = [cell for cell in column if not is_missing(cell, among_numbers=True)]
    return 2 * sum(map(is_number, filled)) > len(filled)


def _categories(column: pd.Series) -> pd.Series:
    labels = column.map(lambda cell: None if is_missing(cell) else " ".join(cell.split()))
    if labels.isna().all():
        return pd.Series(float("nan"), column.index)
    if labels.dropna().str.lower().isin(_TRUTH).all():
        return labels.str.lower().map(_TRUTH).astype("boolean" if labels.hasnans else bool)
    spellings = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    usual: dict[str, str] = {}
    # In a genotype such as Aa, case is meaning.
    merged = {
        s: s if len(s) == 2 and s[0].lower() == s[1].lower() else usual.setdefault(s.casefold(), s)
        for s in spellings
    }
    if changed := [f"{spelling!r} as {label!r}" for spelling, label in merged.items() if spelling != label]:
        warn(f"Column {column.name!r} has labels that differ only in case; read {', '.join(changed[:5])}.")
    return labels.map(merged).astype("category")
