"""Time-lagged regulation from RNA velocity."""

from numbers import Integral, Real
from typing import Literal, get_args

from anndata import AnnData

from sccd._bridge.analysis import run_search
from sccd._bridge.cells import Mask, Names
from sccd._bridge.knowledge import Knowledge
from sccd._docs import documented
from sccd._engine.search.lagged import Method
from sccd._runtime import Seed, listing


@documented
def citl(
    adata: AnnData,
    *,
    method: Method = "regression",
    genes: Names | None = None,
    gene_symbols: str | None = None,
    layer: str | None = None,
    velocity_layer: str | None = None,
    counts: Literal["auto"] | None = "auto",
    size_factors: str | None = None,
    mask_obs: Mask | None = None,
    n_cells: int | None = None,
    covariates: Names | None = None,
    knowledge: Knowledge | None = None,
    n_factors: int | None = None,
    alpha: float = 0.05,
    fdr: float | None = 0.05,
    max_cond: int | None = None,
    threshold: float | None = None,
    key_added: str = "citl",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Find the genes whose present level predicts another gene's rate of change (CITL).

    A level precedes the change that it causes, so edges are directed, and two genes may regulate each
    other. It is assumed that a regulator's RNA reflects its activity, and that whatever else drives both
    genes is a covariate or a broad state of the cells. Counts are noisy readings of regulators, so expect
    somewhat more false edges than ``fdr`` says.

    By default it reads the layers ``spliced`` and ``unspliced``, raw or as normalised by scVelo, because
    smoothed layers hold far less evidence. Without them it takes ``Ms`` (else ``X``) and ``velocity``.
    A gene whose velocity is missing, constant or false in ``var["velocity_genes"]`` is only a regulator.

    Parameters
    ----------
    {adata}
    method
        ``"regression"`` selects each target's regulators, given its own level. ``"pc"`` is the paper's
        algorithm, a PC skeleton over levels and changes. ``"correlation"`` is its baseline, Approach 0.
    genes
        Gene names, or a Boolean ``var`` column. By default every gene that is detected in 20 cells.
        Other genes still help to estimate the cells' state.
    {gene_symbols}
    layer
        The levels, to be used as given.
    velocity_layer
        Their rates of change, to be used as given. If the rows prove to be smoothed, the tests allow for it.
    counts
        ``None`` takes spliced and unspliced counts as continuous values, without logarithms or depth.
    size_factors
        An ``obs`` column with each cell's depth. By default what was normalised by, else the totals.
    {cells}
    {knowledge}
    n_factors
        The most factors of cell state to adjust for. By default, those that are too broad to be one
        regulator's doing; the paper's two methods adjust for none if they get unsmoothed velocities.
    alpha
        The level of each test.
    fdr
        The false discovery rate among all pairs; for ``"pc"``, that of a marginal screen. ``None`` leaves
        only ``alpha``, as in the paper.
    max_cond
        For ``"pc"``, the size of the largest conditioning set. By default the root of the number of genes.
    threshold
        For ``"correlation"``, the least absolute correlation of an edge.
    {run}

    Returns
    -------
    {stored_network}
    An edge's ``weight`` is the correlation of the source's level with the target's change, after adjustment
    and, for ``"regression"``, given the target's other regulators. ``cur_cur``, ``cur_cha`` and ``cur_sub``
    are the plain correlations of that level with the target's level, its velocity, and their sum.

    References
    ----------
    Wei, Lu and Zhao (2022), Inferring time-lagged causality using the derivative of single-cell expression.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_lagged(500, 10)
    >>> sccd.tl.citl(adata)
    >>> float(sccd.metrics.compare(adata, "citl")["arrowhead_recall"])
    1.0
    """
    if method not in get_args(Method):
        raise ValueError(f"`method` must be one of {listing(get_args(Method))}, not {method!r}.")
    if not isinstance(alpha, Real):
        raise ValueError(f"`alpha` must be between 0 and 1, not {alpha!r}.")
    if n_factors is not None and not (isinstance(n_factors, Integral) and n_factors >= 0):
        raise ValueError(f"`n_factors` must be a non-negative integer, or None, not {n_factors!r}.")
    if threshold is not None and not (
        method == "correlation" and isinstance(threshold, Real) and 0 <= threshold <= 1
    ):
        raise ValueError("`threshold` is a number between 0 and 1, and needs method='correlation'.")
    if max_cond is not None and method != "pc":
        raise ValueError("`max_cond` needs method='pc'.")
    run_search("citl", **locals())
