"""Latent factors and clinical variables in one network."""

from typing import Any, Literal

from anndata import AnnData

from sccd import tl
from sccd._bridge.cells import Mask, Names, as_names, covariate_columns, obs_column
from sccd._bridge.factors import key_of_scores
from sccd._bridge.knowledge import Knowledge
from sccd._bridge.settings import check_settings
from sccd._bridge.store import require_writable
from sccd._bridge.undo import checkpoint
from sccd._docs import documented
from sccd._runtime import Seed, inform, resolve_seed


@documented
def factor_network(
    adata: AnnData,
    *,
    obs: Names | None = None,
    factors: str = "ebmf",
    search: Literal["pc", "fci"] = "pc",
    alpha: float | None = None,
    instability: float = 0.01,
    n_resamples: int = 20,
    mask_obs: Mask | None = None,
    covariates: Names | None = None,
    knowledge: Knowledge | None = None,
    key_added: str = "factor_network",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network of latent expression factors and clinical variables.

    :func:`~sccd.tl.ebmf` compresses the genes to factors, :func:`~sccd.tl.mgm` finds the candidate edges, and
    PC-Max or FCI-Max prunes and orients them. Samples must be independent, expression on a log scale or raw
    counts, and effects roughly linear.

    Parameters
    ----------
    {adata}
    obs
        The clinical ``obs`` columns, numeric or categorical. Samples missing one are left out of the network.
    factors
        The key of the factors. They are fitted unless they are already stored, so to choose genes, a layer or
        a prior, run :func:`~sccd.tl.ebmf` first.
    search
        ``"pc"`` assumes no hidden common cause. ``"fci"`` allows for some, and is run on resamples, of which
        each pair keeps its commonest state.
    alpha
        The level of the tests. By default :func:`~sccd.tl.stars` chooses it for PC; for FCI it is 0.05.
    instability
        For StARS, how much subsamples may disagree on the mean pair. Larger values give more edges.
    n_resamples
        The number of resamples, for StARS or FCI.
    {mask_obs}
    covariates
        ``obs`` columns or ``obsm`` keys that the network is adjusted for, such as batch.
    {knowledge}
    {run}

    Returns
    -------
    Writes the network to ``uns[key_added]``, the factors as :func:`~sccd.tl.ebmf` does, and the steps between
    to ``uns[key_added + "_mgm"]`` and, for FCI, ``uns[key_added + "_fci"]``. Go on with
    :func:`sccd.get.markov_blanket`, :func:`~sccd.tl.enrich` and :func:`~sccd.tl.predict`.

    References
    ----------
    Jia et al. (2022), Causal discovery in high-dimensional, multicollinear datasets, Frontiers in
    Epidemiology 2.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(300, 400, n_factors=4, n_categorical=2, density=0.1)
    >>> sccd.tl.factor_network(adata, obs=["y0", "y1"], alpha=0.05)
    >>> sccd.get.table(adata, "factor_network", "nodes")["name"].tolist()
    ['ebmf_1', 'ebmf_2', 'ebmf_3', 'ebmf_4', 'y0', 'y1']
    """
    require_writable(adata, key_added)
    if search not in ("pc", "fci"):
        raise ValueError(f"`search` must be 'pc' or 'fci', not {search!r}.")
    level = 0.05 if alpha is None else alpha
    check_settings({"alpha": level})
    covariate_columns(adata, covariates)
    obs = [obs_column(adata, name, "obs").name for name in as_names(obs)]
    scores, start = key_of_scores(factors), f"{key_added}_mgm"
    run: dict[str, Any] = {"n_jobs": n_jobs, "rng": resolve_seed(rng)}
    shared: dict[str, Any] = run | {"obsm": scores, "obs": obs, "mask_obs": mask_obs}
    shared |= {"covariates": covariates, "knowledge": knowledge}
    pruning: dict[str, Any] = shared | {"alpha": level, "collider_rule": "max_p", "initial": start}
    restore = checkpoint(adata)
    try:
        if scores in adata.obsm:
            inform(f"using the factors in obsm[{scores!r}]")
        else:
            tl.ebmf(adata, mask_obs=mask_obs, key_added=factors, **run)
        if not adata.obsm[scores].shape[1]:
            raise ValueError("The genes have no factor that stands above the noise, so there is no network.")
        tl.mgm(adata, key_added=start, **shared)
        if search == "fci":
            single = f"{key_added}_fci"
            tl.fci(adata, key_added=single, **pruning)
            tl.bootstrap(
                adata, single, n_resamples=n_resamples, ensemble="highest", key_added=key_added, **run
            )
        else:
            tl.pc(adata, key_added=key_added, **pruning)
            if alpha is None:
                tl.stars(
                    adata,
                    key_added,
                    instability=instability,
                    n_resamples=n_resamples,
                    key_added=key_added,
                    **run,
                )
    except BaseException:
        restore()
        raise
