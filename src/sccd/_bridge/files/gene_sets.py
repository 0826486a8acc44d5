"""Gene sets in any of their forms, as one decoupler network."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from sccd._bridge.files.gene_names import GENE_COLUMN, check_gene_names, unescaped
from sccd._bridge.files.numbers import is_missing, is_number
from sccd._bridge.files.rows import PathLike, read_rows
from sccd._bridge.files.tables import plain_name, read_table
from sccd._runtime import listing

GeneSets: TypeAlias = Mapping[str, Iterable[str]] | pd.DataFrame | PathLike
_SET_COLUMN = re.compile(r"source|gsname|(geneset|set|term|pathway|module|signature|celltype)s?(name)?")


def read_gene_sets(gene_sets: GeneSets) -> pd.DataFrame:
    """Distinct rows of ``source`` (the set) and ``target`` (the gene), in the order given.

    A file is GMT, or a table with either a row for each set and gene or a column for each set.
    """
    if isinstance(gene_sets, Mapping):
        pairs = _pairs_of_mapping(gene_sets)
    elif isinstance(gene_sets, pd.DataFrame):
        pairs = _pairs_of_table(gene_sets, "the table of gene sets")
    elif isinstance(gene_sets, str | os.PathLike):
        pairs = _pairs_of_file(Path(gene_sets))
    else:
        raise TypeError(f"Gene sets must be a dict, a DataFrame or a file, not a {type(gene_sets).__name__}.")
    network = pd.DataFrame(pairs, columns=["source", "target"]).dropna().astype(str)
    if network.empty:
        raise ValueError("The gene sets hold no genes.")
    return network.drop_duplicates(ignore_index=True)


def _pairs_of_mapping(gene_sets: Mapping[str, Iterable[str]]) -> list[tuple]:
    if text := [name for name, genes in gene_sets.items() if isinstance(genes, str)]:
        raise TypeError(f"A gene set must be a list of names, but these are strings: {listing(text)}.")
    return [(name, gene) for name, genes in gene_sets.items() for gene in genes]


def _pairs_of_file(path: Path) -> list[tuple]:
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if ".gmt" in suffixes:
        pairs = _pairs_of_gmt(path)
    else:
        table = read_table(path)
        pairs = _pairs_of_table(table.iloc[1:] if ".gmx" in suffixes else table, path.name)
    pairs = [(unescaped(name), unescaped(gene)) for name, gene in pairs if not is_missing(gene)]
    if unnamed := [gene for name, gene in pairs if not name]:
        raise ValueError(f"In {path.name}, no set is named for {listing(unnamed)}. Fill in every set's name.")
    check_gene_names((gene for _, gene in pairs), path.name)
    return pairs


def _pairs_of_gmt(path: Path) -> list[tuple]:
    rows = [
        row.cells for row in read_rows(path)[1] if len(row.cells) > 2 and not row.cells[0].startswith("#")
    ]
    pairs = [(name, gene) for name, _, *genes in rows for gene in genes]
    genes = {gene for _, gene in pairs if not is_missing(gene)}
    if sum(row[1] in genes and row[1] != row[0] for row in rows) > len(rows) / 2:
        raise ValueError(f"In {path.name}, the second field holds genes, but GMT has a description there.")
    return pairs


def _pairs_of_table(table: pd.DataFrame, file: str) -> list[tuple]:
    names = [plain_name(column) for column in table.columns]
    sets = [column for column, name in enumerate(names) if _SET_COLUMN.fullmatch(name)]
    genes = [column for column, name in enumerate(names) if name == "target" or GENE_COLUMN.fullmatch(name)]
    if sets and genes:
        members = table.iloc[:, [sets[0], genes[0]]].dropna().astype(str).to_numpy()
        return [(name, gene.strip()) for name, cell in members for gene in re.split("[,;]", cell)]
    columns = [[str(cell) for cell in column.dropna() if cell != ""] for _, column in table.items()]
    if genes or any(len(set(cells)) < 0.8 * len(cells) or _are_scores(cells) for cells in columns):
        raise ValueError(
            f"It is unclear which of the columns of {file} ({listing(table.columns)}) hold sets and genes. "
            "Name them 'source' and 'target', give each set a column of its own, or use a .gmt file."
        )
    return [(str(name), gene) for name, cells in zip(table.columns, columns, strict=True) for gene in cells]


def _are_scores(cells: list[str]) -> bool:
    return any(is_number(cell) and not cell.isdigit() for cell in cells)
