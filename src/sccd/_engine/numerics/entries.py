"""Arithmetic on the stored entries of a dense or CSR block of cells, where 0 stays 0."""

from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

Block: TypeAlias = np.ndarray | csr_array


def entries(block: Block) -> np.ndarray:
    """Without the zeros that a sparse block leaves out."""
    return block if isinstance(block, np.ndarray) else block.data


def with_entries(block: Block, values: np.ndarray) -> Block:
    """A block of the same pattern, which holds ``values`` in place of its `entries`."""
    if isinstance(block, np.ndarray):
        return values
    return csr_array((values, block.indices, block.indptr), block.shape)


def column_sums(block: Block, terms: np.ndarray) -> np.ndarray:
    """Per column, the float64 sum of ``terms``, of which there is one for each of the `entries`."""
    return with_entries(block, terms.astype(float, copy=False)).T @ np.ones(block.shape[0])


def divided_rows(block: Block, divisors: np.ndarray) -> np.ndarray:
    """The `entries`, each over its row's divisor."""
    if isinstance(block, np.ndarray):
        return block / divisors[:, None]
    return block.data / np.repeat(divisors, np.diff(block.indptr))


def moment_sums(block: Block) -> np.ndarray:
    """Per column, three sums that add over blocks: of entries that are not 0, of values, and of squares."""
    values = entries(block).astype(float, copy=False)
    return np.array([column_sums(block, terms) for terms in (values != 0, values, values**2)])


def moments(sums: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The share that is not 0, the mean and the variance, from the total of `moment_sums`."""
    share, mean, mean_square = sums / n_rows
    return share, mean, np.maximum(mean_square - mean**2, 0) * n_rows / max(n_rows - 1, 1)
