"""The cells of a text file or a spreadsheet, row by row."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from pandas.io.common import get_handle

from sccd._runtime import listing, warn

PathLike = str | os.PathLike[str]
SAMPLED_ROWS = 200
_SEPARATORS = "\t;,|"
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


class Row(NamedTuple):
    """A row that is not blank. Its cells are stripped, and the last one is not empty."""

    line: int
    cells: list[str]


def read_rows(path: PathLike, *, spaces_separate: bool = True) -> tuple[str, Iterator[Row]]:
    """The separator (empty for a spreadsheet) and the rows of a file, which may be compressed."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {str(path)!r}.")
    if path.suffix.lower() in _SPREADSHEETS:
        return "", _sheet_rows(path)
    lines = _lines(path)
    head = list(islice(lines, SAMPLED_ROWS))
    if head and (stated := re.fullmatch(r'"?sep=(.)"?\s*', head[0])):  # Excel's hint
        separator, head[0] = stated[1], ""
    else:
        separator = _separator(head, spaces_separate)
    return separator, _text_rows(path, chain(head, lines), separator)


def _lines(path: Path) -> Iterator[str]:
    try:
        with get_handle(path, "r", encoding="utf-8-sig", compression="infer") as file:
            yield from file.handle
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx; "
            "if it is compressed, end its name in .gz or .zip."
        ) from error
    except EOFError as error:
        raise ValueError(f"{path.name} ends too early; it may not have been copied in full.") from error


def _separator(lines: list[str], spaces_separate: bool) -> str:
    """The character that splits most lines, and splits them most evenly."""
    lines = [line.strip(" \r\n") for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines

    def evenness(separator: str) -> tuple[int, int]:
        widths = Counter(re.sub(r'"[^"]*"', "", line).count(separator) for line in lines)
        del widths[0]
        return widths.total(), max(widths.values(), default=0)

    best = max(_SEPARATORS, key=evenness)
    if evenness(best)[0] <= len(lines) / 2 < evenness(" ")[0] and spaces_separate:
        return " "
    return best


def _text_rows(path: Path, lines: Iterator[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if reader.line_num > start and any(_swallows_rows(cell, separator) for cell in cells):
                raise csv.Error("a quotation mark is never closed")
            if row := _row(start, cells):
                yield row
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"Line {start} of {path.name} cannot be read: {error}.") from error


def _swallows_rows(cell: str, separator: str) -> bool:
    """Whether a cell of several lines looks like rows of the table, and not like a wrapped note."""
    return cell.endswith("\n") or (cell.count("\n") > 1 and separator in cell.split("\n")[1])


def _sheet_rows(path: Path) -> Iterator[Row]:
    sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    filled = [name for name, sheet in sheets.items() if sheet.size]
    if len(filled) > 1:
        warn(
            f"{path.name} has the sheets {listing(filled)}, and the first was read. "
            "For another, pass `pandas.read_excel(path, sheet_name=...)`."
        )
    for line, values in enumerate(sheets[filled[0]].to_numpy() if filled else (), start=1):
        if row := _row(line, ["" if pd.isna(value) else str(value) for value in values]):
            yield row


def _row(line: int, cells: list[str]) -> Row | None:
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return Row(line, cells) if cells else None
