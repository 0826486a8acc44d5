"""Extremely greedy equivalence search."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._runtime import Seed


@documented
def xges(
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
    extended: bool = False,
    key_added: str = "xges",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network by extremely greedy equivalence search (XGES).

    It has the moves and the score of :func:`~sccd.tl.ges`, but removes or turns an edge whenever that helps,
    before it adds another. So it ends in fewer poor optima. It suits thousands of genes.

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
    extended
        Whether to go on from XGES-0: force out each edge in turn, search again, and keep any improvement.
        It is 10 to 100 times slower, and far more so where many genes follow one hidden cause.
    {run}

    Returns
    -------
    {stored_network}

    References
    ----------
    Nazaret and Blei (2024), Extremely greedy equivalence search, UAI.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(1000, 5, rng=1)
    >>> sccd.tl.xges(adata)
    >>> len(sccd.get.edges(adata, "xges")) == len(adata.uns["true_network"])
    True
    """
    run_search("xges", **locals())
