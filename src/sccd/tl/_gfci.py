"""Greedy fast causal inference."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._engine.independence.choose import Level, TestChoice
from sccd._runtime import Seed


@documented
def gfci(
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
    levels: int | None = None,
    ci: TestChoice = "auto",
    alpha: Level = 0.01,
    penalty: float = 2,
    max_cond: int | None = 3,
    fdr: float | None = 0.05,
    key_added: str = "gfci",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network that allows for hidden common causes, with GES followed by FCI.

    GES proposes edges and colliders. Tests then remove the edges that a hidden cause made it add, and FCI's
    rules orient the rest. The marks mean what they do in :func:`~sccd.tl.fci`, and the assumptions are the
    same: no feedback, and no selection of the samples by the nodes' values.

    Parameters
    ----------
    {adata}
    {nodes}
    {values}
    {cells}
    {knowledge}
    levels
        Cut each numeric node into this many levels, and use the BDeu score. Three levels are cut at the
        quartiles, any other number into equal shares; data that have no more levels are taken as they are.
        By default the values stay continuous and the score is the Gaussian BIC, which has more power.
    ci
        Any test of :func:`~sccd.tl.pc`. ``"auto"`` is ``"chi2"`` with ``levels``; otherwise it is
        ``"count_split"`` for counts, ``"mixed"`` with categorical nodes, and else ``"gauss"``.
    {alpha}
    penalty
        The multiplier of the BIC's penalty; larger values give fewer edges. BDeu has none.
    {max_cond}
    {fdr}
    {run}

    Returns
    -------
    {stored_network}

    References
    ----------
    Ogarrio, Spirtes and Ramsey (2016), A hybrid causal search algorithm for latent variable models, PMLR 52.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 8)
    >>> sccd.tl.gfci(adata, levels=3)
    >>> adata.uns["gfci"]["kind"], adata.uns["gfci"]["params"]["ci"]
    ('pag', 'chi2')
    """
    run_search("gfci", **locals())
