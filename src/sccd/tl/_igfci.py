"""A network for each sample."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._runtime import Seed


@documented
def igfci(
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
    levels: int = 3,
    n_bootstraps: int = 20,
    kappa: float = 0.5,
    min_frequency: float = 0.15,
    max_cond: int | None = 2,
    fdr: float | None = 0.05,
    key_added: str = "igfci",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a network for each sample, with instance-specific GFCI.

    An edge may act only in a context, such as the tumours in which a third module is high. A sample loses
    an edge if the samples that match it on the other parents' levels do not show it. The context must be
    a node. Each sample is held out of its own scores and tests.

    Networks differ by chance even if all samples share one model. ``edge_variation`` says which edges differ
    by more; do not interpret the differences in the others.

    Parameters
    ----------
    {adata}
    {nodes}
    {values}
    {cells}
    {knowledge}
    levels
        The number of levels into which each numeric node is cut. Three are cut at the quartiles, any other
        number into equal shares; data that have no more levels are taken as they are.
    n_bootstraps
        The number of resamples, each 90% of the samples, drawn without replacement.
    kappa
        The prior odds, up to 1, of each edge by which a sample differs from the cohort.
    min_frequency
        The share of resamples that must give a sample an edge.
    {max_cond}
    fdr
        The cohort's search links no two groups of nodes unless some correlation between them passes
        Benjamini-Hochberg at this rate. ``None`` turns off that screen.
    {run}

    Returns
    -------
    {stored_network}

    Its edges are those that some sample has, with the marks of :func:`~sccd.tl.fci` that most resamples gave
    them. ``sccd.get.edges(adata, key, sample=name)`` gives one sample's. :func:`sccd.get.table` reads

    - ``sample_edges``: the edges of all samples, with each one's ``frequency`` among the resamples;
    - ``edge_variation``: for each edge, the ``share`` of samples that have it, the ``context`` whose level
      changes its slope most, the ``statistic``, ``pval`` and ``qval`` against one slope for all samples, and
      whether it ``varies`` at a false discovery rate of 0.05.

    References
    ----------
    Jabbari and Cooper (2020), An instance-specific algorithm for learning the structure of causal Bayesian
    networks containing latent variables, SIAM International Conference on Data Mining.
    Chen et al. (2022), PLoS Computational Biology 18, e1010761.

    Examples
    --------
    >>> import sccd
    >>> _, bulk = sccd.datasets.simulate_tumours(2, 500, n_modules=6, n_background=0)
    >>> sccd.tl.igfci(bulk, obsm="true_activity", n_bootstraps=5)
    >>> sccd.get.table(bulk, "igfci", "edge_variation").query("varies")[["source", "target", "context"]]
          source         target        context
    0  immune_m1  fibroblast_m2  epithelial_m0
    >>> one_tumour = sccd.get.edges(bulk, "igfci", sample="tumour007")
    """
    run_search("igfci", **locals())
