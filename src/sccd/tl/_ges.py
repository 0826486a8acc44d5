"""Greedy equivalence search."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._runtime import Seed


@documented
def ges(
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
    key_added: str = "ges",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network by greedy equivalence search (GES).

    Edges are added while the BIC improves, and then removed while it does. An edge gets an arrow only if
    every DAG of the same score agrees. With ``interventions`` this is GIES: a gene is scored on the cells in
    which it is not perturbed, and its edges are directed. :func:`~sccd.tl.xges` and :func:`~sccd.tl.boss`
    use the same score and usually find a better graph.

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
    {run}

    Returns
    -------
    {stored_network}

    References
    ----------
    Chickering (2002), Optimal structure identification with greedy search, JMLR 3.
    Hauser and Bühlmann (2012), Characterization and greedy learning of interventional Markov equivalence
    classes of directed acyclic graphs, JMLR 13.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(1000, 5, rng=1)
    >>> sccd.tl.ges(adata)
    >>> len(sccd.get.edges(adata, "ges")) == len(adata.uns["true_network"])
    True
    """
    run_search("ges", **locals())
