"""A table within a file: its header, wherever that stands, and its rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median_high

import pandas as pd

from sccd._bridge.files.numbers import is_number
from sccd._bridge.files.rows import SAMPLED_ROWS, PathLike, Row, read_rows


@dataclass(frozen=True)
class TextTable:
    """Cells as they were written. The rows can be read once, and are as long as the header."""

    file: str
    separator: str
    header: list[str]
    rows: Iterator[Row]

    def frame(self) -> pd.DataFrame:
        """All cells, indexed by line, without the columns that are blank from top to bottom."""
        rows = list(self.rows)
        frame = pd.DataFrame([row.cells for row in rows], [row.line for row in rows], self.header, object)
        return frame.loc[:, (frame != "").any().to_numpy() | (frame.columns != "")]


def open_table(path: PathLike) -> TextTable:
    """Find the table below any titles and comments, or within a GEO series matrix."""
    separator, rows = read_rows(path)
    file = Path(path).name
    rows = (row for row in rows if not re.match(r"!(series|sample)_", row.cells[0], re.IGNORECASE))
    head = list(islice(rows, SAMPLED_ROWS))
    if not head:
        raise ValueError(f"{file} is empty.")
    position, header = _find_header([row.cells for row in head])
    return TextTable(file, separator, header, _body(chain(head[position + 1 :], rows), header, file))


def read_table(path: PathLike) -> pd.DataFrame:
    """The cells of a table as text."""
    return open_table(path).frame()


def plain_name(column: object) -> str:
    """A column's name without the case, spaces and punctuation in which its spellings differ."""
    return re.sub(r"[\W_]+", "", str(column)).casefold()


def _find_header(rows: list[list[str]]) -> tuple[int, list[str]]:
    """The first row that spans the table, unless the one above it is a header in disguise."""
    uncommented = [row for row in rows if not row[0].startswith("#")] or rows
    width = median_high(map(len, uncommented))
    filled = median_high(sum(map(bool, row)) for row in uncommented)
    first = next(row for row in uncommented if len(row) >= width and 2 * sum(map(bool, row)) >= filled)
    position = rows.index(first)
    above = rows[position - 1] if position else [""]
    if above[0].startswith("#"):
        # STRING writes "#node1", whereas cBioPortal has four such rows above its real header.
        alone = sum(len(row) >= width for row in rows[:position]) == 1
        if alone and len(above) >= width and (not above[0].startswith("# ") or is_number(first[-1])):
            return position - 1, [above[0].lstrip("# "), *above[1:]]
    elif all(above) and len(above) == len(first) - 1 and (width > 3 or is_number(first[-1])):
        return position - 1, ["", *above]  # R writes no name for the column of row names
    return position, first


def _body(rows: Iterator[Row], header: list[str], file: str) -> Iterator[Row]:
    for line, cells in rows:
        if cells == header or (cells[0].startswith("#") and len(cells) < len(header)):
            continue
        if len(cells) > len(header):
            raise ValueError(
                f"Line {line} of {file} has {len(cells)} fields, but the header has {len(header)}. "
                "Name every column, and put quotation marks around values that contain the separator."
            )
        yield Row(line, cells + [""] * (len(header) - len(cells)))
