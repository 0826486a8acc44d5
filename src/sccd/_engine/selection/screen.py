"""One pass over all genes, in blocks of cells, that says which deserve a closer look."""

import numpy as np

from sccd._engine.numerics.entries import Block, column_sums, entries, moment_sums, moments, with_entries
from sccd._engine.selection.problem import Response

_CURVATURE_WEIGHT = 0.5
_ROUNDING = 1e-10
_WELL_DETECTED = 0.25
_CANDIDATES_PER_CHOSEN = 2


class VariationScreen:
    """Without targets: the variance of well-detected genes, and −∞ for the others."""

    def __init__(self, n_cells: int, count: int) -> None:
        self.n_cells, self.count = n_cells, count

    def sums(self, block: Block, rows: slice) -> np.ndarray:
        return moment_sums(block)

    def scores(self, sums: np.ndarray) -> np.ndarray:
        detected, _, variance = moments(sums, self.n_cells)
        # In shallow data the bar is lowered until there is a choice.
        enough = np.sort(detected)[-_CANDIDATES_PER_CHOSEN * self.count :][0]
        return np.where(detected >= min(_WELL_DETECTED, enough), variance, -np.inf)


class RelevanceScreen:
    """Each gene's own dependence on the targets: a HSIC in which the gene's features are x and √|x|."""

    def __init__(self, response: Response) -> None:
        self.n_nuisance = response.nuisance.shape[1]
        self.columns = np.hstack([response.nuisance, response.leading_features()])

    def sums(self, block: Block, rows: slice) -> np.ndarray:
        """What `scores` needs of some rows. The sums add over blocks."""
        values = entries(block)
        sizes = np.abs(values)
        roots = np.sqrt(sizes)
        own = [column_sums(block, terms) for terms in (values**2, sizes, values * roots)]
        crossed = [(feature.T @ self.columns[rows]).T for feature in (block, with_entries(block, roots))]
        return np.vstack([own, *crossed])

    def scores(self, sums: np.ndarray) -> np.ndarray:
        line_square, root_square, crossed = sums[:3]
        (line_nuisance, line), (root_nuisance, root) = (
            np.split(half, [self.n_nuisance]) for half in np.split(sums[3:], 2)
        )
        line_variance = _resolved(line_square - np.square(line_nuisance).sum(axis=0), line_square)
        covariance = crossed - (line_nuisance * root_nuisance).sum(axis=0)
        slope = covariance / line_variance
        curve_variance = root_square - np.square(root_nuisance).sum(axis=0) - slope * covariance
        curved = np.square(root - slope * line).sum(axis=0) / _resolved(curve_variance, root_square)
        return np.square(line).sum(axis=0) / line_variance + _CURVATURE_WEIGHT * curved


def _resolved(variance: np.ndarray, raw_square: np.ndarray) -> np.ndarray:
    """A variance that is only rounding becomes infinite, so that its feature scores 0."""
    return np.where(variance > _ROUNDING * raw_square, variance, np.inf)
