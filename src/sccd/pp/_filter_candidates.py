"""Narrowing the genes that features are chosen from."""

from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Names, masked_cells
from sccd._bridge.expression import open_expression
from sccd._bridge.files.gene_lists import read_gene_list
from sccd._bridge.gene_stats import describe
from sccd._bridge.genes import choose_genes, find_genes, gene_names
from sccd._bridge.scan import counted_cells
from sccd._bridge.selection import CANDIDATE_COLUMN
from sccd._bridge.store import require_writable
from sccd._docs import documented
from sccd._runtime import inform

_SIGNED = {"both": np.abs, "up": np.positive, "down": np.negative}


@documented
def filter_candidates(
    adata: AnnData,
    *,
    min_mean: float | None = None,
    min_fraction: float | None = None,
    min_variance: float | None = None,
    min_log2fc: float | None = None,
    direction: Literal["both", "up", "down"] = "both",
    genes: Names | Path | None = None,
    gene_symbols: str | None = None,
) -> None:
    """Mark the genes that :func:`sccd.tl.select_features` chooses from: those that meet every condition.

    The conditions speak of the columns that :func:`gene_stats` wrote. If it has not been run, they speak of
    all cells, as they would after a run with its defaults. No gene is removed from ``adata``.

    Parameters
    ----------
    {adata}
    min_mean
        The least mean.
    min_fraction
        The least share of cells that express a gene. The CausalCell paper uses 0.5.
    min_variance
        The least variance.
    min_log2fc
        The least size of the log₂ fold change of the case against the control.
    direction
        Whether that change may go ``"both"`` ways, or only ``"up"`` or ``"down"``.
    genes
        A list that the genes must be on, such as :func:`sccd.datasets.transcription_factors`: names, a file
        of names, or a Boolean ``var`` column. Names that the data lack are ignored.
    {gene_symbols}

    Returns
    -------
    Writes the Boolean ``var["sccd_candidate"]``, in place of any earlier one.

    Examples
    --------
    >>> import scanpy as sc, sccd
    >>> adata = sc.datasets.pbmc68k_reduced()
    >>> sccd.pp.filter_candidates(adata, min_fraction=0.5, genes=["CD74", "CD79A", "FOXP3"])
    >>> list(adata.var_names[adata.var["sccd_candidate"]])
    ['CD74']
    """
    require_writable(adata, CANDIDATE_COLUMN)
    if direction not in _SIGNED:
        raise ValueError(f"`direction` must be 'both', 'up' or 'down', not {direction!r}.")
    if direction != "both" and min_log2fc is None:
        min_log2fc = np.finfo(float).tiny
    given = {"mean": min_mean, "fraction": min_fraction, "variance": min_variance, "log2fc": min_log2fc}
    bounds = {name: bound for name, bound in given.items() if bound is not None}
    for name, bound in bounds.items():
        if not isinstance(bound, Real) or np.isnan(bound) or (name == "fraction" and not 0 <= bound <= 1):
            wanted = "a share between 0 and 1" if name == "fraction" else "a number"
            raise ValueError(f"`min_{name}` must be {wanted}, not {bound!r}.")

    passed = {} if genes is None else {"genes": _listed(adata, genes, gene_symbols)}
    if bounds:
        stats = _statistics(adata, list(bounds))
        for name, bound in bounds.items():
            values = stats[name].to_numpy()
            passed[f"min_{name}"] = (_SIGNED[direction](values) if name == "log2fc" else values) >= bound
    candidates = np.all([np.ones(adata.n_vars, bool), *passed.values()], axis=0)
    counts = ", ".join(f"`{option}` passes {mask.sum()}" for option, mask in passed.items())
    if not candidates.any():
        raise ValueError(f"No gene meets all of the conditions: {counts}. Loosen one of them.")
    inform(f"{candidates.sum()} of {adata.n_vars} genes are candidates: {counts or 'there is no condition'}")
    adata.var[CANDIDATE_COLUMN] = candidates


def _listed(adata: AnnData, genes: Names | Path, gene_symbols: str | None) -> np.ndarray:
    if isinstance(genes, str) and genes in adata.var:
        positions = choose_genes(adata, genes, gene_symbols)
    else:
        is_file = isinstance(genes, PathLike) or (
            isinstance(genes, str) and genes not in gene_names(adata, gene_symbols) and Path(genes).suffix
        )
        names = read_gene_list(genes) if is_file else genes  # type: ignore[arg-type]
        positions = find_genes(adata, names, gene_symbols=gene_symbols, partial=True)  # type: ignore[arg-type]
    return np.isin(np.arange(adata.n_vars), positions)


def _statistics(adata: AnnData, names: list[str]) -> pd.DataFrame:
    columns = {f"sccd_{name}": name for name in names}
    if "log2fc" in names and "sccd_log2fc" not in adata.var:
        raise ValueError("There is no fold change yet. Run `sccd.pp.gene_stats` with `groupby` and `case`.")
    if not columns.keys() <= set(adata.var):
        expression = open_expression(adata, masked_cells(adata, None))
        return describe(expression, counted_cells(expression).cells)
    if "gene_stats" in adata.uns and adata.uns["gene_stats"]["params"]["n_obs"] != adata.n_obs:
        raise ValueError("The cells have changed since `sccd.pp.gene_stats` was run. Run it again.")
    return adata.var[list(columns)].rename(columns=columns)
