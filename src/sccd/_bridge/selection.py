"""From an AnnData to the small dense problem that a selector can solve."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from anndata import AnnData

from sccd._bridge.cells import (
    complete_cells,
    covariate_columns,
    covariate_matrix,
    encoded,
    masked_cells,
    subsample,
)
from sccd._bridge.expression import given_depth, open_expression
from sccd._bridge.genes import gene_names
from sccd._bridge.scan import Scan, counted_cells
from sccd._bridge.variables import Source, require_size
from sccd._engine.selection.problem import Choice, Problem, Response
from sccd._engine.selection.screen import RelevanceScreen, VariationScreen
from sccd._engine.selection.selectors import Selector
from sccd._runtime import listing

CANDIDATE_COLUMN = "sccd_candidate"
MOST_CELLS_UNASKED = 200_000


@dataclass
class Selection:
    """The choice of ``count`` genes among the candidates."""

    scan: Scan
    response: Response
    candidates: np.ndarray
    """Positions of genes, ascending."""
    name_ranks: np.ndarray
    """Each candidate's place in the alphabet. It breaks all ties, so the genes' order cannot matter."""
    count: int
    seed: int
    _problems: dict[tuple[int, int], tuple[Problem, np.ndarray]] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        adata: AnnData,
        source: Source,
        *,
        target_genes: np.ndarray,
        target_columns: list[str],
        candidates: np.ndarray,
        count: int,
        seed: int,
    ) -> Self:
        needed = target_columns + covariate_columns(adata, source.covariates)
        rows = complete_cells(adata, masked_cells(adata, source.mask_obs), needed)
        rows = subsample(rows, MOST_CELLS_UNASKED if source.n_cells is None else source.n_cells, seed)
        require_size(len(rows), 0)
        expression = open_expression(
            adata, rows, layer=source.layer, counts=source.counts, size_factors=source.size_factors
        )
        scan = counted_cells(expression)
        require_size(len(scan.cells), 0)
        names = gene_names(adata, source.gene_symbols)
        response = _response(adata, source, scan, target_genes, target_columns)
        labels = [*names[target_genes], *target_columns]
        if flat := [label for label, block in zip(labels, response.blocks, strict=True) if not block.any()]:
            raise ValueError(
                f"The target {listing(flat)} does not vary in the chosen cells, once depth and `covariates` "
                "are allowed for. Choose another target, or other cells."
            )
        return cls(scan, response, candidates, names[candidates].argsort().argsort(), count, seed)

    def choose(self, selector: Selector) -> Choice:
        """The selector's genes, by their positions in the AnnData."""
        capacity = selector.capacity(len(self.scan.cells), self.count)
        if capacity not in self._problems:
            self._problems[capacity] = self._problem(*capacity)
        problem, genes = self._problems[capacity]
        if not len(genes):
            raise ValueError("None of the candidate genes varies in the chosen cells.")
        choice = selector.choose(problem, self.count)
        return Choice(genes[choice.genes], choice.scores)

    @property
    def _has_targets(self) -> bool:
        return self.response.values.shape[1] > 0

    @cached_property
    def _promising(self) -> np.ndarray:
        """Positions among the candidates, best first, by a screen of every cell."""
        n_cells = len(self.scan.cells)
        screen = RelevanceScreen(self.response) if self._has_targets else VariationScreen(n_cells, self.count)
        sums = self.scan.total(
            self.candidates, lambda block, place: screen.sums(self.scan.logged(block, place), place)
        )
        scores = screen.scores(sums)
        return np.lexsort((self.name_ranks, -scores.astype(np.float32)))[: np.count_nonzero(scores > 0)]

    def _problem(self, n_cells: int, n_genes: int) -> tuple[Problem, np.ndarray]:
        all_fit = self._has_targets and len(self.candidates) <= n_genes
        kept = np.arange(len(self.candidates)) if all_fit else self._promising[:n_genes]
        genes = self.candidates[kept[self.name_ranks[kept].argsort()]]
        rows = self.response.informative_rows(n_cells, np.random.default_rng(self.seed))
        values = Scan(self.scan.expression, self.scan.cells[rows]).read_logged(genes)
        problem, varying = Problem.of(values, self.response.take(rows), self.seed)
        return problem, genes[varying]


def _response(adata: AnnData, source: Source, scan: Scan, genes: np.ndarray, columns: list[str]) -> Response:
    expression, rows = scan.expression, scan.expression.rows[scan.cells]
    encodings = [encoded(adata.obs[name].iloc[rows]) for name in columns]
    values = np.column_stack([scan.read_logged(genes), *(codes for codes, _ in encodings)])
    categorical = np.array([False] * len(genes) + [n_levels > 0 for _, n_levels in encodings], bool)
    if expression.depth is not None:
        depths = expression.depth[scan.cells, None]
    elif source.size_factors is not None:
        depths = given_depth(adata, source.size_factors, rows)[:, None]
    else:
        depths = np.empty((len(rows), 0))
    covariates = [covariate_matrix(adata, source.covariates, rows), expression.removed()[scan.cells]]
    return Response(values, categorical, depths, np.hstack(covariates))
