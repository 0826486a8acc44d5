"""Categorical variables: their codes, and the strata that several of them cut the rows into."""

import numpy as np

from sccd._runtime import kernel


def encode(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number each column's distinct values: p × n codes, and the number of levels of each."""
    codes = np.array([np.unique(column, return_inverse=True)[1] for column in values.T], np.int32)
    return codes, codes.max(axis=1).astype(np.int64) + 1


@kernel
def stratify(codes: np.ndarray, levels: np.ndarray, variables: np.ndarray) -> tuple[np.ndarray, int, float]:
    """Each row's configuration of the variables; how many occur, and how many could.

    Only those that occur get a number, so no table is ever longer than the data.
    """
    n_rows = codes.shape[1]
    strata = np.zeros(n_rows, np.int32)
    n_occupied, n_possible = 1, 1.0
    for variable in variables:
        number = np.zeros(n_occupied * levels[variable], np.int32)
        n_occupied = 0
        for row in range(n_rows):
            cell = strata[row] * levels[variable] + codes[variable, row]
            if number[cell] == 0:
                n_occupied += 1
                number[cell] = n_occupied
            strata[row] = number[cell] - 1
        n_possible *= levels[variable]
    return strata, n_occupied, n_possible


@kernel
def cross_tabulate(
    strata: np.ndarray, x: np.ndarray, y: np.ndarray, shape: tuple[int, int, int]
) -> np.ndarray:
    """The counts of strata × levels of x × levels of y."""
    counts = np.zeros(shape, np.int32)
    for row in range(len(strata)):
        # Unsigned indices spare the check for negative ones.
        counts[np.uint32(strata[row]), np.uint32(x[row]), np.uint32(y[row])] += 1
    return counts
