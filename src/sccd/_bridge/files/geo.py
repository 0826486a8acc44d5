"""The samples' annotations in a series matrix of the Gene Expression Omnibus."""

from itertools import islice, takewhile

import pandas as pd

from sccd._bridge.files.rows import PathLike, read_rows

_NAMING_FIELDS = ("geo_accession", "title", "source_name_ch1", "description")


def is_series_matrix(path: PathLike) -> bool:
    return any(row.cells[0].startswith(("!Series_", "!Sample_")) for row in islice(read_rows(path)[1], 5))


def read_geo_samples(path: PathLike) -> pd.DataFrame:
    """A row of text for each sample: its names, and its characteristics."""
    fields: dict[str, dict[int, str]] = {}
    for _, (label, *cells) in takewhile(lambda row: row.cells[0] != "ID_REF", read_rows(path)[1]):
        field = label.removeprefix("!Sample_")
        if field in _NAMING_FIELDS:
            fields.setdefault(field, dict(enumerate(cells)))
        elif field.startswith("characteristics"):
            # Where a sample lacks a characteristic its later ones move up, so only the key tells them apart.
            for sample, cell in enumerate(cells):
                key, colon, value = cell.partition(":")
                if cell:
                    _record(fields, sample, key.strip() if colon else field, value.strip() if colon else cell)
    return pd.DataFrame(fields, dtype=object).sort_index().fillna("")


def _record(fields: dict[str, dict[int, str]], sample: int, key: str, value: str) -> None:
    name, number = key, 1
    while sample in fields.setdefault(name, {}):
        number += 1
        name = f"{key} {number}"
    fields[name][sample] = value
