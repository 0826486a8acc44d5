"""DAGMA."""

from typing import Literal

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._runtime import Seed


@documented
def dagma(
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
    model: Literal["mlp", "linear"] = "mlp",
    sparsity: float = 0.02,
    threshold: float | None = None,
    fdr: float | None = 0.05,
    key_added: str = "dagma",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Learn a causal network by continuous optimisation (DAGMA).

    All nodes are regressed on each other at once, under a growing penalty on cycles. Values are standardised,
    so units do not matter, and the result is always acyclic. Every edge gets an arrow, even where the data
    fit both directions equally well: check directions with :func:`~sccd.tl.bootstrap`.

    DAGMA assumes additive noise, no feedback and no hidden common cause. Counts are log-normalised and freed
    of depth. Nodes must be numeric or binary, and at most 300 (``"mlp"``) or 1,000 (``"linear"``).

    Parameters
    ----------
    {adata}
    {nodes}
    {values}
    {cells}
    {knowledge}
    {interventions}
    model
        How a node depends on its parents: through a network of 10 sigmoid units, or linearly.
    sparsity
        The weight of the L1 penalty, λ₁ in the paper.
    threshold
        The smallest weight, between standardised values, that makes an edge. By default 0.3, as in the paper,
        and 0.1 for counts.
    fdr
        An edge must also pass a test given its child's other parents, by Benjamini-Hochberg at this rate
        over all pairs. The test is additive, so it misses a pure interaction. ``None`` turns it off.
    {run}

    Returns
    -------
    {stored_network}

    References
    ----------
    Bello, Aragam and Ravikumar (2022), DAGMA: learning DAGs via M-matrices and a log-determinant acyclicity
    characterization, NeurIPS.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(1000, 5, rng=1)
    >>> sccd.tl.dagma(adata, model="linear")
    >>> set(sccd.get.edges(adata, "dagma")["edge"])
    {'-->'}
    """
    run_search("dagma", **locals())
