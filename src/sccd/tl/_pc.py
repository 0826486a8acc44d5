"""The PC algorithm."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._engine.independence.choose import Level, TestChoice
from sccd._engine.search.colliders import ColliderRule
from sccd._runtime import Seed


@documented
def pc(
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
    key_added: str = "pc",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network with the PC algorithm.

    Two nodes are linked if no set of other nodes makes them independent. An edge gets an arrow only where
    the independences allow one direction alone; where they contradict each other, it stays undirected and its
    ``origin`` is ``"conflict"``. The result has no directed cycle and does not depend on the genes' order.

    PC assumes no feedback and no hidden common cause; :func:`~sccd.tl.fci` allows for the latter.
    The defaults correct for sequencing depth and sampling noise. ``counts=None, fdr=None`` is the published
    method. A constant node, or a linear function of nodes earlier in the alphabet, is left unconnected.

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
    Colombo and Maathuis (2014), Order-independent constraint-based causal structure learning, JMLR 15.
    Wen et al. (2023), Applying causal discovery to single-cell analyses using CausalCell, eLife 12, e81464.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_counts(1000, 8, n_background=200)
    >>> sccd.tl.pc(adata)
    >>> list(sccd.get.edges(adata, "pc").columns)
    ['source', 'target', 'edge', 'weight', 'strength', 'pval', 'origin']
    """
    run_search("pc", **locals())
