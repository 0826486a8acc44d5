"""Empirical Bayes matrix factorisation."""

from numbers import Integral
from typing import Literal

import numpy as np
from anndata import AnnData

from sccd._bridge.cells import Mask, Names, masked_cells
from sccd._bridge.factors import GeneModel, Values, read_factors, write_factors
from sccd._bridge.genes import choose_genes, mismatch, require_unique
from sccd._bridge.matrix import dense
from sccd._bridge.store import read_result, require_writable
from sccd._bridge.variables import require_size
from sccd._docs import documented
from sccd._engine.factors import ebmf as engine
from sccd._engine.factors.normal_means import FAMILIES
from sccd._engine.factors.observations import Observations
from sccd._runtime import Seed, inform, listing, resolve_seed, use_threads, warn

_LARGEST_VALUE = 1e50


@documented
def ebmf(
    adata: AnnData,
    *,
    genes: Names | None = None,
    layer: str | None = None,
    counts: str | None = "auto",
    mask_obs: Mask | None = None,
    prior: Literal["point_normal", "point_laplace"] = "point_normal",
    max_factors: int | None = None,
    init: Literal["svd", "greedy"] = "svd",
    center: bool = True,
    reference: AnnData | None = None,
    key_added: str = "ebmf",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Compress genes to sparse factors that may be correlated, and so can be nodes of a network.

    Expression is modelled as scores times loadings, plus Gaussian noise with a variance for each gene. How
    sparse each factor is, and how many there are, is learned from the data. Values should be on a log scale.
    Sparse data stay sparse.

    Parameters
    ----------
    {adata}
    genes
        Gene names, or a Boolean ``var`` column such as ``"highly_variable"``. By default all genes.
    layer
        The values to read, in place of ``X``.
    counts
        ``"auto"`` normalises and logs the values if they are raw counts, and otherwise takes them as they
        are, as ``None`` always does. A layer's name reads the raw counts there instead.
    mask_obs
        The cells to fit: a Boolean array or ``obs`` column. The others are projected on their factors.
    prior
        The distribution of scores and loadings: zero, or else normal or Laplace.
    max_factors
        The most factors; by default there is no limit.
    init
        ``"svd"`` starts from a varimax-rotated SVD, then adds factors greedily. ``"greedy"`` starts from
        nothing, as flashier does; it is slower and mixes correlated factors more.
    center
        Whether to subtract each gene's mean.
    reference
        An AnnData with a fit under ``key_added``. Nothing is then fitted: the samples are projected on its
        factors, by the genes that both have. Both must be measured and normalised alike.
    {run}

    Returns
    -------
    With the default key, writes

    ``obsm["X_ebmf"]``
        The scores, of mean square 1. As nodes they are named ``ebmf_1``, ``ebmf_2``, …, the largest first.
    ``varm["ebmf"]``, ``varm["ebmf_sd"]``
        The loadings and their posterior standard deviations; 0 for constant and unused genes.
    ``var["ebmf_center"]``, ``var["ebmf_noise_sd"]``
        What was subtracted from each gene, and its noise.
    ``uns["ebmf"]``
        ``elbo``, the evidence bound after each step, and the table ``factors``: ``variance_share``,
        ``n_genes`` loaded by over two standard deviations, and the scores' prior.

    References
    ----------
    Wang and Stephens (2021), Empirical Bayes matrix factorization, JMLR 22.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(300, 400, n_factors=4, density=0.1)
    >>> old, new = adata[:250].copy(), adata[250:].copy()
    >>> sccd.tl.ebmf(old)
    >>> sccd.tl.ebmf(new, reference=old)
    >>> new.obsm["X_ebmf"].shape
    (50, 4)
    """
    require_writable(adata, key_added)
    _require_valid(prior, init, max_factors)
    chosen = choose_genes(adata, np.ones(adata.n_vars, bool) if genes is None else genes, None)
    rows, seed = masked_cells(adata, mask_obs), resolve_seed(rng)
    params: dict[str, object] = {"layer": layer, "counts": counts, "rng": seed}
    elbo: list[float] = []
    with use_threads(n_jobs):
        if reference is not None:
            fitted, settings = (
                _shared_model(adata, chosen, reference, key_added),
                read_result(reference, key_added)["params"],
            )
            params = {**settings, **params, "projected": True}
            scores, rows = np.empty((len(fitted.model.loadings), adata.n_obs)), rows[:0]
        else:
            require_size(len(rows), 1)
            values = Values(adata, rows, layer, counts)
            matrix, chosen, centre = _varying(values, chosen[adata.var_names[chosen].argsort()], center)
            found, model, elbo = engine.ebmf(
                matrix, prior=prior, init=init, max_factors=max_factors, seed=seed
            )
            fitted, scores = GeneModel(model, chosen, centre), np.empty((len(found), adata.n_obs))
            scores[:, rows] = found
            params |= {"prior": prior, "init": init, "max_factors": max_factors, "center": center}
            params |= {"normalized_to": values.total, "projected": False}
        if len(others := np.setdiff1d(np.arange(adata.n_obs), rows)):
            scores[:, others] = _projected(adata, others, fitted, params)
    if not len(scores):
        warn("No factor stands above the noise.")
    inform(f"stored {len(scores)} factors of {len(fitted.genes)} genes in obsm['X_{key_added}']")
    write_factors(adata, key_added, params, scores, fitted, elbo)


def _require_valid(prior: str, init: str, max_factors: int | None) -> None:
    if prior not in FAMILIES:
        raise ValueError(f"`prior` must be one of {listing(FAMILIES)}, not {prior!r}.")
    if init not in ("svd", "greedy"):
        raise ValueError(f"`init` must be 'svd' or 'greedy', not {init!r}.")
    if max_factors is not None and (not isinstance(max_factors, Integral) or max_factors < 1):
        raise ValueError(f"`max_factors` must be a positive integer or None, not {max_factors!r}.")


def _varying(values: Values, genes: np.ndarray, center: bool) -> tuple[Observations, np.ndarray, np.ndarray]:
    """The matrix of the genes that are not constant, those genes, and what is subtracted from them."""
    matrix = values.read(genes)
    highest, lowest = (dense(bound).ravel() for bound in (matrix.max(axis=0), matrix.min(axis=0)))
    if np.abs([highest, lowest]).max(initial=0) > _LARGEST_VALUE:
        raise ValueError(f"Some values are beyond {_LARGEST_VALUE:g}. Put them on a log scale.")
    varies = highest - lowest > np.maximum(1e-12 * np.abs(highest), 1 / _LARGEST_VALUE)
    if varies.sum() < 2:
        raise ValueError(f"Factors need two genes that vary, but there are {varies.sum()}.")
    matrix = matrix if varies.all() else matrix[:, varies]
    centre = matrix.sum(axis=0) / matrix.shape[0] if center else np.zeros(matrix.shape[1])
    return Observations(matrix, centre), genes[varies], centre


def _shared_model(adata: AnnData, chosen: np.ndarray, reference: AnnData, key: str) -> GeneModel:
    """The reference's model on the genes that both have."""
    fitted = read_factors(reference, key)
    require_unique(reference.var_names, fitted.genes)
    names = reference.var_names[fitted.genes]
    found = adata.var_names[chosen].get_indexer(names)
    shared = found >= 0
    if shared.mean() < 0.5:
        raise KeyError(mismatch(adata, names[~shared], len(names), adata.var_names, "reference"))
    if not shared.all():
        warn(
            f"{np.sum(~shared)} of the reference's {len(names)} genes are missing: {listing(names[~shared])}."
        )
    return fitted.take(shared, chosen[found[shared]])


def _projected(adata: AnnData, rows: np.ndarray, fitted: GeneModel, params: dict) -> np.ndarray:
    total = params["normalized_to"]
    values = Values(adata, rows, params["layer"], params["counts"], total)
    if (values.total is None) != (total is None):
        raise ValueError(
            "Of the fitted and the projected samples, only one set holds raw counts. Normalise both alike."
        )
    return engine.project(
        Observations(values.read(fitted.genes), fitted.centre), fitted.model, params["prior"]
    )
