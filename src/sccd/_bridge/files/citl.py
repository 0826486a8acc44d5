"""The three files that CITL's own program reads: expression, its change, and the genes' names."""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.files.gene_lists import read_gene_list
from sccd._bridge.files.numbers import as_numbers, decimal_mark
from sccd._bridge.files.rows import PathLike, read_rows


def read_citl_files(expression: PathLike, change: PathLike, names: PathLike) -> AnnData:
    """Bare matrices of cells by genes, as ``X`` and ``layers["Ms"]``, and ``layers["velocity"]``."""
    genes = read_gene_list(names)
    levels, changes = (_bare_matrix(Path(path), genes) for path in (expression, change))
    if len(levels) != len(changes):
        raise ValueError(
            f"{Path(expression).name} has {len(levels)} cells, but {Path(change).name} has {len(changes)}."
        )
    return AnnData(levels, var=pd.DataFrame(index=genes), layers={"Ms": levels.copy(), "velocity": changes})


def _bare_matrix(path: Path, genes: list[str]) -> np.ndarray:
    separator, lines = read_rows(path)
    rows = [row for row in lines if row.cells != genes]
    for line, cells in rows:
        if len(cells) != len(genes):
            raise ValueError(
                f"Line {line} of {path.name} has {len(cells)} values, but there are {len(genes)} distinct "
                "gene names. Each row must be a cell, with a number for every gene and no label."
            )
    cells = [cell for row in rows for cell in row.cells]
    values, is_text = as_numbers(cells, decimal_mark(cells, separator, path.name))
    for position in np.flatnonzero(is_text)[:1]:
        line = rows[position // len(genes)].line
        raise ValueError(f"Line {line} of {path.name} holds {cells[position]!r}, which is not a number.")
    return values.reshape(-1, len(genes)).astype(np.float32)
