"""Expression and its change, as in the simulations of CITL."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.settings import require_at_least
from sccd._runtime import Seed
from sccd.datasets._planted import numbered, random_dag, true_network

_RETAINED = 0.8
_SCRIPT_RETAINED = 0.7


def simulate_lagged(
    n_cells: int = 3000,
    n_genes: int = 50,
    *,
    degree: float = 2,
    n_traces: int = 1,
    latent: float = 0,
    instant: bool = False,
    asynchronous: float = 0,
    desynchronization: float = 0.5,
    variant: Literal["paper", "script"] = "paper",
    rng: Seed = 0,
) -> AnnData:
    """Simulate two steps in time of genes that regulate each other along a random DAG.

    In each step a gene keeps 0.8 of its level, and gains its parents' levels and standard normal noise. The
    first step, from log-normal levels, gives the expression; the second gives its change. These are the
    set-ups of Wei et al. 2022 (CITL).

    Parameters
    ----------
    n_cells
        The number of cells.
    n_genes
        The number of genes, latent ones included.
    degree
        The mean number of edges at a gene.
    n_traces
        The number of populations. With several (the paper has 3), each starts every gene at its own level.
    latent
        The share of genes that are removed afterwards, with their edges.
    instant
        Whether parents act at once, and not a step later.
    asynchronous
        The share of genes whose change is rescaled by a factor within 1 ± ``desynchronization``.
    desynchronization
        How far that factor can be from 1.
    variant
        ``"script"`` follows the authors' program in place of their equations: both steps have the same noise,
        the second keeps 0.7, and a gene's own term and noise grow with its number of parents.
    rng
        The seed.

    Returns
    -------
    The expression in ``X``, its change in ``layers["velocity"]``, ``obs["trace"]`` and
    ``uns["true_network"]``.

    Examples
    --------
    >>> import sccd
    >>> sccd.datasets.simulate_lagged(300, 10, n_traces=3, latent=0.3).shape
    (300, 7)
    """
    require_at_least(1, n_cells=n_cells, n_genes=n_genes, n_traces=n_traces)
    shares = {"latent": latent, "asynchronous": asynchronous, "desynchronization": desynchronization}
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise ValueError(f"`{name}` must be between 0 and 1, not {share!r}.")
    if variant not in ("paper", "script"):
        raise ValueError(f"`variant` must be 'paper' or 'script', not {variant!r}.")
    rng = np.random.default_rng(rng)
    parents = random_dag(n_genes, degree, rng)
    trace = np.arange(n_cells) * n_traces // n_cells
    log_means = rng.uniform(0, 2, (n_genes, n_traces)) if n_traces > 1 else np.zeros((n_genes, 1))
    previous = rng.lognormal(log_means[:, trace], 0.2)
    noise, next_noise = rng.standard_normal((2, n_genes, n_cells))
    scale, retained = np.ones((n_genes, 1)), _RETAINED
    if variant == "script":
        scale[:, 0] = [max(len(parents[gene]), 1) for gene in range(n_genes)]
        next_noise, retained = noise, _SCRIPT_RETAINED
    current = _step(previous, scale * (_RETAINED * previous + noise), parents, instant=instant)
    change = _step(current, scale * (retained * current + next_noise), parents, instant=instant) - current
    rescaled = rng.permutation(n_genes)[: round(asynchronous * n_genes)]
    change[rescaled] *= 1 + desynchronization * rng.uniform(-1, 1, (len(rescaled), 1))

    names = numbered("gene", n_genes)
    seen = np.sort(rng.permutation(n_genes)[round(latent * n_genes) :])
    edges = [(parent, gene, 1) for gene in seen for parent in parents[gene] if parent in seen]
    traces = pd.Categorical.from_codes(trace, numbered("trace", n_traces))
    return AnnData(
        np.ascontiguousarray(current[seen].T),
        obs=pd.DataFrame({"trace": traces}, numbered("cell", n_cells)),
        var=pd.DataFrame(index=names[seen]),
        layers={"velocity": np.ascontiguousarray(change[seen].T)},
        uns={"true_network": true_network(edges, names)},
    )


def _step(
    before: np.ndarray, own: np.ndarray, parents: dict[int, np.ndarray], *, instant: bool
) -> np.ndarray:
    after = own.copy()
    for gene, regulators in parents.items():
        after[gene] += (after if instant else before)[regulators].sum(axis=0)
    return after
