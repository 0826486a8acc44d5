"""UMI counts from a known network."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.settings import require_at_least
from sccd._runtime import Seed
from sccd.datasets._planted import (
    GraphModel,
    numbered,
    random_dag,
    signed_uniform,
    standardized,
    true_network,
)

_CURVES: dict[str, Callable] = {
    "tanh": np.tanh,
    "abs": np.abs,
    "cos": lambda activity: np.cos(1.5 * activity),
}
_OWN_NOISE = 0.8
_LOG_FOLD_PER_SD = 0.7


def simulate_counts(
    n_cells: int = 3000,
    n_genes: int = 30,
    *,
    n_background: int = 1000,
    degree: float = 2,
    graph: GraphModel = "erdos_renyi",
    nonlinear: float = 0.5,
    mean_counts: float | tuple[float, float] = (0.5, 15),
    depth_sd: float = 0.5,
    n_donors: int = 4,
    donor_effect: float = 0,
    gamma_noise: float = 0,
    amplification: float = 0,
    rng: Seed = 0,
) -> AnnData:
    """Simulate UMI counts of genes that regulate each other along a random DAG.

    A gene's activity z is noise of sd 0.8 plus, for each parent, ±U(0.6, 1) times a standardised function of
    the parent's activity; z is then standardised. The count is Poisson(mean · depth · exp(0.7 z − 0.245)).

    Parameters
    ----------
    n_cells
        The number of cells.
    n_genes
        The number of genes in the network.
    n_background
        The number of further, independent genes, which make up most of a cell's total.
    degree
        The mean number of edges at a gene. With 0, all genes are independent.
    graph
        ``"erdos_renyi"``, or ``"scale_free"`` for a network with hubs.
    nonlinear
        The share of edges whose function is tanh z, abs z or cos 1.5z, and not z itself.
    mean_counts
        A gene's mean count, or the range in which it is log-uniform.
    depth_sd
        The standard deviation of the cells' log depth.
    n_donors
        The number of donors.
    donor_effect
        The standard deviation of a gene's log rate among donors.
    gamma_noise
        The variance of further gamma noise on each rate, which makes counts overdispersed.
    amplification
        If not 0, the mean of the geometric number of reads for each molecule, as without UMIs.
    rng
        The seed.

    Returns
    -------
    Raw counts in ``X``, with

    - ``uns["true_network"]``: ``source``, ``target``, ``weight`` and ``function`` of each edge;
    - ``var["sccd_feature"]``, true for the network's genes, and ``var["mean_count"]``;
    - ``obs["depth"]`` and ``obs["donor"]``.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_counts(200, 10, n_background=40)
    >>> adata.shape, int(adata.var["sccd_feature"].sum())
    ((200, 50), 10)
    """
    require_at_least(1, n_cells=n_cells, n_genes=n_genes, n_donors=n_donors)
    require_at_least(0, n_background=n_background)
    if amplification and amplification < 1:
        raise ValueError(f"`amplification` must be 0, or 1 or more reads a molecule, not {amplification!r}.")
    rng = np.random.default_rng(rng)
    names = numbered("gene", n_genes).append(numbered("other", n_background))
    activity, edges = _activities(random_dag(n_genes, degree, rng, graph), n_cells, nonlinear, rng)
    lowest, highest = np.log(np.broadcast_to(mean_counts, 2))
    means = np.exp(rng.uniform(lowest, highest, len(names)))
    depth = rng.lognormal(0, depth_sd, n_cells)
    donor = rng.permutation(n_cells) % n_donors
    donor_shift = rng.normal(0, donor_effect, (len(names), n_donors))

    counts = np.empty((n_cells, len(names)), np.float32, order="F")
    for gene, mean in enumerate(means):
        level = activity[gene] if gene < n_genes else rng.standard_normal(n_cells)
        log_fold = _LOG_FOLD_PER_SD * level - _LOG_FOLD_PER_SD**2 / 2 + donor_shift[gene, donor]
        counts[:, gene] = _sequenced(mean * depth * np.exp(log_fold), gamma_noise, amplification, rng)

    donors = pd.Categorical.from_codes(donor, numbered("donor", n_donors))
    return AnnData(
        np.ascontiguousarray(counts),
        obs=pd.DataFrame({"depth": depth, "donor": donors}, numbered("cell", n_cells)),
        var=pd.DataFrame({"sccd_feature": np.arange(len(names)) < n_genes, "mean_count": means}, names),
        uns={"true_network": true_network(edges, names, "function")},
    )


def _activities(
    parents: dict[int, np.ndarray], n_cells: int, nonlinear: float, rng: np.random.Generator
) -> tuple[np.ndarray, list[tuple]]:
    activity = rng.normal(0, _OWN_NOISE, (len(parents), n_cells))
    edges = []
    for gene, regulators in parents.items():
        for regulator in regulators:
            curve = str(rng.choice(list(_CURVES))) if rng.random() < nonlinear else "linear"
            weight = signed_uniform(0.6, 1, rng)
            activity[gene] += weight * standardized(_CURVES.get(curve, np.positive)(activity[regulator]))
            edges.append((regulator, gene, weight, curve))
        activity[gene] = standardized(activity[gene])
    return activity, edges


def _sequenced(
    rate: np.ndarray, gamma_noise: float, amplification: float, rng: np.random.Generator
) -> np.ndarray:
    if gamma_noise:
        rate = rate * rng.gamma(1 / gamma_noise, gamma_noise, len(rate))
    counts = rng.poisson(rate)
    if amplification:
        seen = counts > 0
        counts[seen] += rng.negative_binomial(counts[seen], 1 / amplification)
    return counts
