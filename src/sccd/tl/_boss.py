"""Best order score search."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._runtime import Seed


@documented
def boss(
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
    penalty: float = 2,
    fdr: float | None = 0.05,
    n_restarts: int = 0,
    key_added: str = "boss",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network by best order score search (BOSS).

    Each node takes its parents from those before it in a causal order, and nodes move to their best place
    until the BIC stops improving. Of the score searches it copes best with hubs and dense networks. An edge
    gets an arrow only if every DAG of the same score agrees.

    The score assumes linear relations, no feedback and no hidden common cause. Counts are corrected for
    depth and sampling noise; a categorical node is scored by its indicators (the degenerate Gaussian score).

    Parameters
    ----------
    {adata}
    {nodes}
    {values}
    {cells}
    {knowledge}
    {interventions}
    {penalty}
    fdr
        Edges stay within groups of nodes that are joined by correlations which pass Benjamini-Hochberg at
        this rate. ``None`` turns off that screen.
    n_restarts
        How often to shake the best order at random and search again. The score can only improve.
    {run}

    Returns
    -------
    {stored_network}

    References
    ----------
    Andrews et al. (2023), Fast scalable and accurate discovery of DAGs using the best order score search and
    grow-shrink trees, NeurIPS.
    Wienöbst et al. (2025), Embracing discrete search: a reasonable approach to causal structure learning.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(1000, 5, rng=1)
    >>> sccd.tl.boss(adata)
    >>> len(sccd.get.edges(adata, "boss")) == len(adata.uns["true_network"])
    True
    """
    run_search("boss", **locals())
