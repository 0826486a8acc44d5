"""Fast causal inference."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._engine.independence.choose import Level, TestChoice
from sccd._engine.search.colliders import ColliderRule
from sccd._runtime import Seed


@documented
def fci(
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
    interventions: str | None = None,
    control: str | None = None,
    ci: TestChoice = "auto",
    alpha: Level = "auto",
    max_cond: int | None = 3,
    fdr: float | None = 0.05,
    collider_rule: ColliderRule = "majority",
    initial: str | None = None,
    key_added: str = "fci",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network that allows for hidden common causes, with FCI.

    The result is a partial ancestral graph. An arrowhead says that its node is not a cause of the other end,
    a tail that it is, and a circle that the data cannot tell. So ``-->`` is a cause, ``<->`` a hidden common
    cause, ``o->`` one or the other, and ``o-o`` leaves all open. A mark that would close a cycle is not set,
    and the edge's ``origin`` is ``"conflict"``.

    FCI assumes no feedback and no selection of the cells by the nodes' values. After PC's tests it tries sets
    from Possible-D-SEP: the 6 most promising nodes at each end of an edge, or 10 with ``fdr=None``.

    Parameters
    ----------
    {adata}
    {nodes}
    {values}
    {cells}
    {knowledge}
    {interventions}
    {ci}
    {alpha}
    {max_cond}
    {fdr}
    {collider_rule}
    {initial}
    {run}

    Returns
    -------
    {stored_network}

    References
    ----------
    Spirtes, Glymour and Scheines (2000), Causation, Prediction, and Search, MIT Press.
    Zhang (2008), On the completeness of orientation rules for causal discovery in the presence of latent
    confounders and selection bias, Artificial Intelligence 172.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 8)
    >>> sccd.tl.fci(adata, ci="gauss")
    >>> confounded = sccd.get.edges(adata, "fci").query("edge == '<->'")
    """
    run_search("fci", **locals())
