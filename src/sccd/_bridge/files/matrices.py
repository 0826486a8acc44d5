"""A labelled table of numbers, read in batches so that its text is never all in memory."""

import re
from itertools import islice

import numpy as np
import pandas as pd

from sccd._bridge.files.gene_names import unescaped
from sccd._bridge.files.numbers import as_numbers, decimal_mark, is_missing, is_number
from sccd._bridge.files.rows import PathLike, Row
from sccd._bridge.files.tables import TextTable, open_table, plain_name
from sccd._runtime import listing, progress

_CELLS_PER_BATCH = 500_000
_ROWS_FOR_TYPES = 50
_IDENTIFIER = re.compile(r"entrez(gene)?(id)?|(gene|probe|sample|patient)?id|idref|sample|gene")
_COUNTERS = ("", "unnamed0", "index", "no", "nr", "row")


def read_matrix(path: PathLike, decimal: str | None) -> pd.DataFrame:
    """Columns of text first, then columns of numbers; the index is the first column that names the rows."""
    table = open_table(path)
    batches = iter(lambda: list(islice(table.rows, _CELLS_PER_BATCH // len(table.header) + 1)), [])
    is_label, labels, blocks = None, [], []
    for rows in progress(f"reading {table.file}", batches):
        cells = np.array([row.cells for row in rows], object)
        is_label = _label_columns(cells, table) if is_label is None else is_label
        flat = cells[:, ~is_label].ravel().tolist()
        decimal = decimal or decimal_mark(flat, table.separator, table.file)
        values, is_text = as_numbers(flat, decimal)
        _require_numbers(is_text.reshape(len(rows), -1), np.flatnonzero(~is_label), rows, table)
        labels.append(cells[:, is_label])
        blocks.append(values.reshape(len(rows), -1))
    if is_label is None or is_label.all():
        raise ValueError(f"{table.file} has no columns of numbers below its header.")
    header = np.array([unescaped(name) for name in table.header], object)
    text = pd.DataFrame(np.vstack(labels), columns=header[is_label], dtype=object).map(unescaped)
    frame = pd.concat([text, pd.DataFrame(np.vstack(blocks), columns=header[~is_label], copy=False)], axis=1)
    return with_row_names(frame)


def with_row_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Make the first column the index, unless it only counts the rows and names follow it."""
    first = frame.iloc[:, 0].astype(str)
    counts_rows = any(first.tolist() == list(map(str, range(at, at + len(first)))) for at in (0, 1))
    unnamed = plain_name(frame.columns[0]) in _COUNTERS
    column = int(counts_rows and unnamed and frame.shape[1] > 1 and frame.dtypes.iloc[1].kind == "O")
    return frame.iloc[:, column + 1 :].set_axis(pd.Index(frame.iloc[:, column], name=frame.columns[column]))


def _label_columns(cells: np.ndarray, table: TextTable) -> np.ndarray:
    """Identifiers, and the columns that hold more text than numbers; failing those, the first."""
    is_label = np.array([bool(_IDENTIFIER.fullmatch(plain_name(name))) for name in table.header])
    for column, sample in enumerate(cells[:_ROWS_FOR_TYPES].T):
        filled = [cell for cell in sample if not is_missing(cell, among_numbers=True)]
        is_label[column] |= 2 * sum(map(is_number, filled)) < len(filled)
    is_label[0] |= plain_name(table.header[0]) in _COUNTERS
    if not is_label.any() and not all(cell.isdigit() for cell in cells[:, 0] if is_number(cell)):
        raise ValueError(f"{table.file} has no column of names: its first holds {listing(cells[:, 0], 3)}.")
    is_label[0] |= not is_label.any()
    return is_label


def _require_numbers(is_text: np.ndarray, columns: np.ndarray, rows: list[Row], table: TextTable) -> None:
    for row, column in np.argwhere(is_text)[:1]:
        line, cells = rows[row]
        raise ValueError(
            f"Line {line} of {table.file} has {cells[columns[column]]!r} in column "
            f"{table.header[columns[column]]!r}, where a number belongs. Correct or remove it; "
            "if it has a decimal comma, pass `decimal=','`."
        )
