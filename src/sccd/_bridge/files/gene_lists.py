"""Lists of genes."""

from itertools import dropwhile
from pathlib import Path

from sccd._bridge.files.gene_names import GENE_COLUMN, check_gene_names, unescaped
from sccd._bridge.files.numbers import is_missing, is_number
from sccd._bridge.files.rows import PathLike, read_rows
from sccd._bridge.files.tables import plain_name

# R calls a vector's column "x" or "V1".
_OTHER_HEADERS = {"x", "v1", "name", "names", "id", "tf", "tfs", "regulator", "regulators"}
_TITLE_ROWS = 10


def read_gene_list(path: PathLike) -> list[str]:
    """The distinct names in a file: one on each line, all on one line, or in a table's column of genes."""
    file = Path(path).name
    rows = [
        row.cells for row in read_rows(path, spaces_separate=False)[1] if not row.cells[0].startswith("#")
    ]
    names = _named_column(rows)
    if names is None:
        names = _bare_names(rows, file)
    names = [unescaped(name) for name in names if any(map(str.isalnum, name)) and not is_missing(name)]
    if not names:
        raise ValueError(f"{file} lists no genes. Write one name on each line.")
    check_gene_names(names, file)
    return list(dict.fromkeys(names))


def _named_column(rows: list[list[str]]) -> list[str] | None:
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        names = [plain_name(cell) for cell in row]
        columns = [column for column, name in enumerate(names) if GENE_COLUMN.fullmatch(name)]
        columns = columns or [column for column, name in enumerate(names) if name in _OTHER_HEADERS]
        # TF is also transferrin, so it is a header only on top of a column.
        if columns and (position == 0 or names[columns[0]] != "tf") and (len(rows) > 1 or len(row) == 1):
            column = min(columns, key=lambda column: "id" in names[column])
            column += len(rows[-1]) == len(row) + 1  # R's row names have no header
            return [cells[column] for cells in rows[position + 1 :] if len(cells) > column and cells != row]
    return None


def _bare_names(rows: list[list[str]], file: str) -> list[str]:
    if len(rows) == 1:
        return " ".join(rows[0]).split()
    rows = list(dropwhile(lambda row: " " in row[0], rows))  # titles
    if len(rows) == 1:
        return rows[0]
    if any(len(row) > 1 for row in rows):
        rows = [[cell for cell in row if cell and not is_number(cell)] for row in rows]
    if any(len(row) > 1 for row in rows):
        raise ValueError(f"{file} has several columns of text. Name the one that holds the genes 'gene'.")
    return [row[0] for row in rows if row]
