"""The mixed graphical model."""

from collections.abc import Sequence

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._runtime import Seed


@documented
def mgm(
    adata: AnnData,
    *,
    genes: Names | None = None,
    gene_symbols: str | None = None,
    obsm: str | None = None,
    obs: Names | None = None,
    layer: str | None = None,
    counts: str | None = "auto",
    size_factors: str | None = None,
    mask_obs: Mask | None = None,
    n_cells: int | None = None,
    covariates: Names | None = None,
    knowledge: Knowledge | None = None,
    penalty: float | Sequence[float] | None = None,
    instability: float = 0.05,
    fdr: float | None = 0.05,
    key_added: str = "mgm",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn an undirected graph of continuous and categorical nodes.

    Each node is regressed on all others, linearly or by a multinomial model, with a penalty that sets whole
    pairs to zero. The graph is not causal: it can also link two causes of one effect. Pass it as ``initial``
    to :func:`~sccd.tl.pc` or :func:`~sccd.tl.fci`, which remove such edges and orient the rest.

    Parameters
    ----------
    {adata}
    {nodes}
    {values}
    {cells}
    knowledge
        Pairs that are forbidden in both directions are left out, and required ones are not penalised.
    penalty
        The lasso's λ: one number, or three for continuous, mixed and categorical pairs. By default StEPS
        chooses the three on 20 subsamples. Replays, such as :func:`~sccd.tl.bootstrap`, keep that choice.
    instability
        For StEPS, how much subsamples may disagree on the mean pair. Larger values give more edges.
    fdr
        An edge is kept only if its marginal test passes Benjamini-Hochberg at this rate, and StEPS's
        penalties are scaled from its subsamples to all rows. ``None`` does neither, as the published method.
    {run}

    Returns
    -------
    {stored_network}
    The three penalties are in ``uns[key_added]["params"]["penalty"]``.

    References
    ----------
    Lee and Hastie (2015), Learning the structure of mixed graphical models, J Comput Graph Stat 24.
    Sedgewick et al. (2016), Learning mixed graphical models with separate sparsity parameters and
    stability-based model selection, BMC Bioinformatics 17.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_mixed(500, 6, 2)
    >>> sccd.tl.mgm(adata, obs=["y0", "y1"])
    >>> sccd.tl.pc(adata, obs=["y0", "y1"], initial="mgm")
    >>> set(sccd.get.edges(adata, "mgm")["edge"])
    {'---'}
    """
    run_search("mgm", **locals())
    params = adata.uns[key_added]["params"]
    params["given"]["penalty"] = params["penalty"]
