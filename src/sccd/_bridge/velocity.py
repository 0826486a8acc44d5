"""Levels and changes of genes, from spliced and unspliced counts or from a layer of velocities."""

from dataclasses import dataclass

import numpy as np
from anndata import AnnData

from sccd._bridge.expression import Expression, open_expression
from sccd._bridge.matrix import dense, get_matrix, layer_names, row_chunks
from sccd._bridge.scan import counted_cells
from sccd._engine.numerics.entries import entries, moment_sums, moments, with_entries
from sccd._engine.table import NONE, Table
from sccd._runtime import listing

_UNSPLICED_LAYERS = ("unspliced", "Mu")
# In order of preference: unsmoothed values hold more evidence than anything made from them.
_PAIRS = (("spliced", "unspliced"), ("Ms", "velocity"), ("Ms", "Mu"), (None, "velocity"))
_ENOUGH_CELLS = 20
_LARGEST_VALUE = 1e18


@dataclass(frozen=True)
class VelocitySource:
    """Two matrices of the chosen cells. Nothing is read until genes are asked for."""

    levels: Expression
    changes: Expression
    unspliced: bool
    reliable: np.ndarray
    """Per gene, false where scVelo has marked its velocity as unreliable."""

    @property
    def description(self) -> str:
        return f"{self.levels.description}, against {self.changes.description}"

    @property
    def fewest_cells(self) -> int:
        """In how many cells a gene must be detected to be tested."""
        return min(_ENOUGH_CELLS, len(self.levels.rows) // 4)

    def variability(self) -> np.ndarray:
        """The variance of each gene's log level; 0 if it is detected in too few cells."""
        scan = counted_cells(self.levels)

        def sums(block: np.ndarray, place: slice) -> np.ndarray:
            block = scan.logged(block, place)
            return moment_sums(
                block if self.levels.depth is not None else with_entries(block, np.arcsinh(entries(block)))
            )

        share, _, variance = moments(scan.total(np.arange(len(self.reliable)), sums), len(scan.cells))
        return np.where(np.rint(share * len(scan.cells)) >= self.fewest_cells, variance, 0)

    def read(self, genes: np.ndarray, covariates: np.ndarray) -> Table:
        """The genes' levels, then their changes, which are zeros where they are missing or unreliable."""
        values = np.empty((len(covariates), 2 * len(genes)), np.float32, order="F")
        levels, changes = values[:, : len(genes)], values[:, len(genes) :]
        counted = self.levels.depth is not None
        blocks = (
            self.changes.chunks(genes)
            if counted
            else row_chunks(self.changes.slot.matrix, self.changes.rows, genes)
        )
        with np.errstate(over="ignore"):  # what is too large for float32 is refused below
            for part, pieces in ((levels, self.levels.chunks(genes)), (changes, blocks)):
                for place, block in pieces:
                    part[place] = dense(block)
        changes[:, ~self.reliable[genes] | np.isnan(np.fmax.reduce(changes, axis=0))] = 0
        for part, expression in ((levels, self.levels), (changes, self.changes)):
            _require_usable(part, expression, genes)
        changes[:, np.count_nonzero(changes, axis=0) < self.fewest_cells] = 0
        return Table(
            values,
            levels=np.zeros(2 * len(genes), np.int64),
            depths=np.array([self.levels.depth, self.changes.depth]).T if counted else covariates[:, :0],
            depth_of=np.repeat([0, 1] if counted else [NONE, NONE], len(genes)),
            covariates=covariates,
            targets=np.full(len(values), NONE),
        )


def _require_usable(values: np.ndarray, expression: Expression, genes: np.ndarray) -> None:
    lowest = -_LARGEST_VALUE if expression.depth is None else 0
    wrong = ~((values.min(axis=0) >= lowest) & (values.max(axis=0) <= _LARGEST_VALUE))
    if wrong.any():
        raise ValueError(
            f"{expression.slot.label} holds NaN, or values outside {lowest:g} to {_LARGEST_VALUE:g}, for "
            f"{listing(expression.names[genes[wrong]])}. Replace them, or leave out the genes or the cells."
        )


def choose_layers(adata: AnnData, layer: str | None, velocity_layer: str | None) -> tuple[str | None, str]:
    """The layers of levels (`None` for ``X``) and of changes."""
    present = layer_names(adata)
    for option, name in (("layer", layer), ("velocity_layer", velocity_layer)):
        if name is not None:
            get_matrix(adata, name, option)
    if layer is not None and layer == velocity_layer:
        raise ValueError(
            f"`layer` and `velocity_layer` are both {layer!r}, but must be a level and its change."
        )
    for levels, changes in _PAIRS:
        fits = layer in (None, levels) and velocity_layer in (None, changes)
        if fits and changes in present and (levels is None or levels in present):
            return levels, changes
    if velocity_layer is not None:
        return layer, velocity_layer
    if "velocity" in present:
        return layer, "velocity"
    raise ValueError(
        f"CITL needs the layers 'spliced' and 'unspliced', but the layers are {listing(present)}. "
        "Count introns with velocyto, STARsolo, kb-python or alevin-fry, and add them with "
        "`scvelo.utils.merge`. Or name levels and their rates of change with `layer` and `velocity_layer`."
    )


def open_velocity(
    adata: AnnData,
    rows: np.ndarray,
    *,
    layer: str | None,
    velocity_layer: str | None,
    counts: str | None = "auto",
    size_factors: str | None = None,
) -> VelocitySource:
    """Only spliced and unspliced values are taken for counts, and only if both are."""
    if counts not in ("auto", None):
        raise ValueError(
            f"`counts` must be 'auto' or None, not {counts!r}; `layer` names the spliced counts."
        )
    layer, velocity_layer = choose_layers(adata, layer, velocity_layer)
    unspliced = velocity_layer in _UNSPLICED_LAYERS
    for mode in ("auto", None) if counts and velocity_layer == "unspliced" else (None,):
        levels = open_expression(adata, rows, layer=layer, counts=mode, size_factors=size_factors)
        changes = open_expression(adata, rows, layer=velocity_layer, counts=mode)
        if levels.depth is not None and changes.depth is not None:
            break
    marks = "velocity_genes" if unspliced else f"{velocity_layer}_genes"
    reliable = adata.var[marks].astype(str) != "False" if marks in adata.var else np.ones(adata.n_vars, bool)
    return VelocitySource(levels, changes, unspliced, np.asarray(reliable, bool))
