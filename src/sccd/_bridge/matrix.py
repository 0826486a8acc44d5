"""The only code that reads an AnnData's matrices: dense, CSR or CSC; in memory, on disk or in Dask.

``rows`` are ascending positions, ``columns`` positions in any order; ``None`` is all of them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from anndata import AnnData
from scipy import sparse

from sccd._engine.numerics.entries import Block
from sccd._runtime import listing, progress

_ENTRIES_PER_CHUNK = 2**23


def layer_names(adata: AnnData) -> list[str]:
    return [name for name in adata.layers if name is not None]


def matrix_label(layer: str | None) -> str:
    return "X" if layer is None else f"layers[{layer!r}]"


def get_matrix(adata: AnnData, layer: str | None, option: str = "layer") -> Any:
    """``X`` or a layer, still unread if it is on disk."""
    if layer is not None and layer not in layer_names(adata):
        raise KeyError(f"`{option}` names {layer!r}, but the layers are {listing(layer_names(adata))}.")
    matrix = adata.X if layer is None else adata.layers[layer]
    if matrix is None:
        raise ValueError(f"`adata.X` is empty. Name one of the layers, {listing(layer_names(adata))}.")
    return matrix


def row_chunks(
    matrix: Any, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> Iterator[tuple[slice, Block]]:
    """Blocks of bounded size, dense or CSR as the matrix is, each with its place among the ``rows``.

    A block may share memory with the matrix, so it must not be changed.
    """
    rows = np.arange(matrix.shape[0]) if rows is None else rows
    if columns is not None and np.array_equal(columns, np.arange(matrix.shape[1])):
        columns = None
    if columns is not None and (_format(matrix) == "csc" or hasattr(matrix, "compute")):
        matrix, columns = _take_columns(matrix, columns), None
    if _format(matrix) == "csc":
        matrix, rows = _rows_of_csc(matrix, rows), np.arange(len(rows))
    in_memory = isinstance(matrix, np.ndarray) and columns is not None
    step = max(int(_ENTRIES_PER_CHUNK / (len(columns) + 1 if in_memory else _entries_per_row(matrix))), 1)  # type: ignore[arg-type]
    starts = range(0, len(rows), step)
    for start in progress("reading", starts) if len(starts) > 8 else starts:
        chosen = rows[start : start + step]
        yield slice(start, start + len(chosen)), _read_rows(matrix, chosen, columns)


def read_block(matrix: Any, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> np.ndarray:
    """A new dense, column-major float64 array."""
    shape = [
        n if chosen is None else len(chosen) for n, chosen in zip(matrix.shape, (rows, columns), strict=True)
    ]
    values = np.empty(shape, order="F")
    for place, block in row_chunks(matrix, rows, columns):
        values[place] = dense(block)
    return values


def dense(block: Block) -> np.ndarray:
    return block if isinstance(block, np.ndarray) else block.toarray()


def _format(matrix: Any) -> str | None:
    return getattr(matrix, "format", None)


def _entries_per_row(matrix: Any) -> float:
    if _format(matrix) is None:
        return matrix.shape[1] + 1
    n_stored = matrix.nnz if sparse.issparse(matrix) else matrix.group["data"].shape[0]
    return n_stored / matrix.shape[0] + 1


def _take_columns(matrix: Any, columns: np.ndarray) -> Any:
    ascending, back = np.unique(columns, return_inverse=True)
    taken = matrix[:, ascending]
    return taken if np.array_equal(ascending, columns) else taken[:, back]


def _rows_of_csc(matrix: Any, rows: np.ndarray) -> sparse.csr_array:
    """A CSC matrix has no cheap rows, so the wanted ones are gathered once, from a few columns at a time."""
    step = max(int(_ENTRIES_PER_CHUNK / _entries_per_row(matrix) * matrix.shape[1] / matrix.shape[0]), 1)
    pieces = [matrix[:, start : start + step][rows] for start in range(0, max(matrix.shape[1], 1), step)]
    return sparse.csr_array(sparse.hstack(pieces, format="csc"))


def _read_rows(matrix: Any, rows: np.ndarray, columns: np.ndarray | None) -> Block:
    consecutive = rows[-1] - rows[0] + 1 == len(rows)
    if isinstance(matrix, np.ndarray) and columns is not None and not consecutive:
        return np.asarray(matrix)[np.ix_(rows, columns)]
    block = matrix[rows[0] : rows[-1] + 1] if consecutive else matrix[rows]
    block = block.compute() if hasattr(block, "compute") else block
    block = sparse.csr_array(block) if sparse.issparse(block) else np.asarray(block)
    return block if columns is None else block[:, columns]
