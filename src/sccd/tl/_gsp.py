"""The greedy sparsest permutation search."""

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._engine.independence.choose import Level, TestChoice
from sccd._runtime import Seed


@documented
def gsp(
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
    max_cond: int | None = 10,
    fdr: float | None = 0.05,
    depth: int = 4,
    n_runs: int = 5,
    key_added: str = "gsp",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network with the greedy sparsest permutation search.

    Each order of the nodes gives a DAG, in which a node's parents are the earlier nodes that it depends on
    given the others. GSP looks for the order with the fewest edges, and returns that DAG's equivalence class.

    It assumes no feedback and no hidden common cause. Unlike PC's, its orientations cannot contradict each
    other, but its conditioning sets are larger.

    Parameters
    ----------
    {adata}
    {nodes}
    {values}
    {cells}
    {knowledge}
    {interventions}
    {ci}
    alpha
        The level of each test. ``"auto"`` is 0.05 with ``fdr=None``, and otherwise at most twice ``fdr``
        over the number of nodes.
    {max_cond}
    fdr
        A pair can be linked only if its marginal test passes Benjamini-Hochberg at this rate; ``None`` turns
        off that screen.
    depth
        How many edges may be reversed in a row before one must be dropped.
    n_runs
        The number of starting orders. The sparsest result is kept.
    {run}

    Returns
    -------
    {stored_network}

    References
    ----------
    Solus, Wang and Uhler (2021), Consistency guarantees for greedy permutation-based causal inference
    algorithms, Biometrika 108.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 8)
    >>> sccd.tl.gsp(adata, ci="gauss")
    >>> adata.uns["gsp"]["kind"]
    'cpdag'
    """
    run_search("gsp", **locals())
