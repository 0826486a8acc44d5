"""Choosing the genes of a network."""

from numbers import Integral

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Mask, Names, as_names
from sccd._bridge.genes import FEATURE_COLUMN, choose_genes, find_genes, gene_names, require_unique
from sccd._bridge.selection import CANDIDATE_COLUMN, Selection
from sccd._bridge.store import require_writable, write_result
from sccd._bridge.variables import Source
from sccd._docs import documented
from sccd._engine.selection.problem import Choice
from sccd._engine.selection.selectors import SELECTORS, WITHOUT_TARGETS, Selector, vote
from sccd._runtime import Seed, inform, listing, progress, resolve_seed, use_threads, warn
from sccd._runtime.threads import single_blas


@documented
def select_features(
    adata: AnnData,
    *,
    targets: Names | None = None,
    n_genes: int = 50,
    method: Names = "bahsic",
    candidates: Names | np.ndarray | None = None,
    include: Names | None = None,
    exclude: Names | None = None,
    gene_symbols: str | None = None,
    layer: str | None = None,
    counts: str | None = "auto",
    size_factors: str | None = None,
    mask_obs: Mask | None = None,
    n_cells: int | None = None,
    covariates: Names | None = None,
    key_added: str = FEATURE_COLUMN,
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Choose the genes for a network: those most related to the targets or, without any, to each other.

    Depth and covariates are removed from genes and targets first, so neither makes a gene look relevant.
    Being chosen says that a gene is among the best, not that its dependence is significant.

    Large data are screened in one pass, over at most 200,000 cells unless ``n_cells`` asks for more. The
    method then works on the most promising genes and on a sample of the cells, so memory stays bounded.

    Parameters
    ----------
    {adata}
    targets
        Genes, which stay in the set, or ``obs`` columns, numeric or categorical. Without targets, the choice
        falls on well-detected genes that vary and depend on each other.
    n_genes
        The size of the set, with the target genes and ``include``. A method that finds fewer is not padded.
    method
        One method, or several that vote. ``"bahsic"`` and ``"shs"`` return whole co-expressed modules.
        ``"forward"``, ``"hsic_lasso"``, ``"lasso"`` and ``"elastic_net"`` skip genes that add nothing to the
        others. ``"ridge"``, ``"random_forest"``, ``"extra_trees"`` and ``"xgboost"`` lie between.
    candidates
        The genes to choose from: names, or a Boolean ``var`` column. By default ``var["sccd_candidate"]``,
        from :func:`sccd.pp.filter_candidates`, else every gene.
    include
        Genes that are in the set whatever their score.
    exclude
        Genes that are never in it.
    {gene_symbols}
    {values}
    {cells}
    {run}

    Returns
    -------
    Writes to ``var`` the Boolean ``key_added``, which the searches read by default, with ``{key_added}_rank``
    (from 1, targets and ``include`` first) and ``{key_added}_score`` (the method's own, or the number of
    votes; NaN for a gene that was not chosen by score). The table ``scores`` of ``uns[key_added]`` has each
    method's choice: ``method``, ``gene``, ``rank``, ``score``.

    References
    ----------
    Song et al. (2007), Supervised feature selection via dependence estimation, ICML.
    Wen et al. (2023), Applying causal discovery to single-cell analyses using CausalCell, eLife 12, e81464.

    Examples
    --------
    >>> import scanpy as sc, sccd
    >>> adata = sc.datasets.pbmc68k_reduced()
    >>> sccd.tl.select_features(adata, targets=["CD74"], n_genes=10)
    >>> bool(adata.var.loc["HLA-DRA", "sccd_feature"]), int(adata.var["sccd_feature"].sum())
    (True, 10)
    """
    require_writable(adata, key_added)
    source, seed = Source.split(locals())[0], resolve_seed(rng)
    selectors = _selectors(as_names(method), has_targets=bool(as_names(targets)))
    names = gene_names(adata, gene_symbols)
    target_genes, target_columns = _split_targets(adata, as_names(targets), gene_symbols)
    included = find_genes(adata, as_names(include), gene_symbols=gene_symbols, option="include")
    fixed = pd.unique(np.concatenate([target_genes, included]))
    if not isinstance(n_genes, Integral) or n_genes <= len(fixed):
        raise ValueError(
            f"`n_genes` counts the {len(fixed)} genes of `targets` and `include` too, so it must be an "
            f"integer over {len(fixed)}, not {n_genes!r}."
        )
    pool = _pool(adata, candidates, fixed, as_names(exclude), gene_symbols)
    count = n_genes - len(fixed)
    with use_threads(n_jobs), single_blas():
        selection = Selection.read(
            adata,
            source,
            target_genes=target_genes[names[target_genes].argsort()],
            target_columns=target_columns,
            candidates=pool,
            count=count,
            seed=seed,
        )
        description = selection.scan.expression.description
        inform(f"choosing {count} of {len(pool)} genes on {len(selection.scan.cells)} cells: {description}")
        choices = {name: selection.choose(selectors[name]) for name in progress("selecting", selectors)}
    chosen = vote(list(choices.values()), count, names.argsort().argsort())
    require_unique(names, chosen.genes)
    if len(chosen.genes) < min(count, len(pool)):
        warn(f"Only {len(fixed) + len(chosen.genes)} genes were chosen: no other candidate adds anything.")

    params = {
        "targets": as_names(targets) or None,
        "n_genes": n_genes,
        "method": list(selectors),
        "include": as_names(include) or None,
        "exclude": as_names(exclude) or None,
        "gene_symbols": gene_symbols,
        "covariates": as_names(covariates) or None,
        "n_candidates": len(pool),
        "n_cells": len(selection.scan.cells),
        "read": description,
        "rng": seed,
    }
    write_result(adata, key_added, "select_features", params, {"scores": _score_table(choices, names)})
    _write_columns(adata, key_added, fixed, chosen)


def _selectors(methods: list[str], *, has_targets: bool) -> dict[str, Selector]:
    if not methods or not set(methods) <= SELECTORS.keys():
        raise ValueError(f"`method` must be among {listing(SELECTORS, 10)}, but is {listing(methods)}.")
    if has_targets:
        return {name: SELECTORS[name] for name in methods}
    if methods != ["bahsic"]:
        raise ValueError(f"The method {listing(methods)} needs `targets`. Name some, or leave out `method`.")
    return {"dependence": WITHOUT_TARGETS}


def _split_targets(
    adata: AnnData, targets: list[str], gene_symbols: str | None
) -> tuple[np.ndarray, list[str]]:
    """The positions of the targets that are genes, and the names of those that are ``obs`` columns."""
    columns = [name for name in targets if name in adata.obs]
    if ambiguous := gene_names(adata, gene_symbols).intersection(columns).tolist():
        raise ValueError(f"The target {listing(ambiguous)} is a gene and an `obs` column. Rename the column.")
    try:
        genes = [name for name in targets if name not in columns]
        return find_genes(adata, genes, gene_symbols=gene_symbols, option="targets"), columns
    except KeyError as error:
        raise KeyError(f"{error.args[0]} The `obs` columns are {listing(adata.obs.columns)}.") from None


def _pool(
    adata: AnnData,
    candidates: Names | np.ndarray | None,
    fixed: np.ndarray,
    exclude: list[str],
    gene_symbols: str | None,
) -> np.ndarray:
    """The positions of the genes that compete."""
    names = gene_names(adata, gene_symbols)
    if candidates is None and CANDIDATE_COLUMN not in adata.var:
        pool = np.arange(adata.n_vars)
    else:
        pool = choose_genes(adata, CANDIDATE_COLUMN if candidates is None else candidates, gene_symbols)
    excluded = find_genes(adata, exclude, gene_symbols=gene_symbols, option="exclude", partial=True)
    if len(both := np.intersect1d(fixed, excluded)):
        raise ValueError(f"{listing(names[both])} is in `exclude`, but also in `targets` or `include`.")
    pool = np.setdiff1d(pool, np.concatenate([fixed, excluded]))
    if not len(pool):
        raise ValueError(
            "No candidate gene is left to choose from. Widen `candidates`, or shorten `exclude`."
        )
    return pool


def _score_table(choices: dict[str, Choice], names: pd.Index) -> pd.DataFrame:
    tables = [
        pd.DataFrame(
            {"method": method, "gene": names[genes], "rank": np.arange(len(genes)) + 1, "score": scores}
        )
        for method, (genes, scores) in choices.items()
    ]
    return pd.concat(tables, ignore_index=True)


def _write_columns(adata: AnnData, key: str, fixed: np.ndarray, chosen: Choice) -> None:
    members = np.concatenate([fixed, chosen.genes])
    ranks, scores = np.full((2, adata.n_vars), np.nan)
    ranks[members] = np.arange(len(members)) + 1
    scores[chosen.genes] = chosen.scores
    adata.var[key] = ~np.isnan(ranks)
    adata.var[f"{key}_rank"] = ranks
    adata.var[f"{key}_score"] = scores
