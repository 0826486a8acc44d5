"""Spliced and unspliced counts from a known network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd._bridge.settings import require_at_least
from sccd._runtime import Seed
from sccd.datasets._planted import (
    GraphModel,
    numbered,
    random_dag,
    signed_uniform,
    true_network,
)

# Time is measured in mean lifetimes of a typical spliced molecule.
_STEP = 0.25
_N_STEPS = 24
_DIFFERENTIATION = 20
_SPLICING_RATE = 3.5
_NOISE_SD = 0.6
_ENTRIES_PER_BLOCK = 2**16


def simulate_splicing(
    n_cells: int = 3000,
    n_genes: int = 50,
    *,
    n_background: int = 450,
    degree: float = 2,
    graph: GraphModel = "erdos_renyi",
    effect: float = 1,
    time_effect: float = 0,
    noise_duration: float = 1,
    mean_counts: float = 6,
    depth_sd: float = 0.3,
    rng: Seed = 0,
) -> AnnData:
    """Simulate transcription, splicing and decay in genes that regulate each other, and count the molecules.

    A gene's log rate of transcription is the sum of its own drifting noise (sd 0.6), a saturating function of
    each regulator's spliced level, and its programme in a shared differentiation. Unspliced RNA is spliced
    3.5 times as fast as a typical gene's spliced RNA decays. Each cell is followed for six lifetimes of that
    RNA; then both kinds are sampled as Poisson counts.

    Parameters
    ----------
    n_cells
        The number of cells.
    n_genes
        The number of genes in the network.
    n_background
        The number of further genes, which have no regulator.
    degree
        The mean number of edges at a gene. With 0, no gene regulates another.
    graph
        ``"erdos_renyi"``, or ``"scale_free"`` for a network with hubs.
    effect
        The typical change in a target's log rate for a unit of a regulator's log level. Signs are random.
    time_effect
        The typical amplitude of a gene's log rate along the differentiation. With 0 the cells share no time.
    noise_duration
        How long a gene's own noise persists, in lifetimes of spliced RNA.
    mean_counts
        The mean spliced count of a typical gene.
    depth_sd
        The standard deviation of the cells' log depth.
    rng
        The seed.

    Returns
    -------
    Spliced counts in ``X``, layers ``spliced`` and ``unspliced``, ``obs["time"]`` between 0 and 1,
    ``var["in_network"]`` and ``uns["true_network"]``.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_splicing(200, 10, n_background=20)
    >>> adata.layers["unspliced"].shape
    (200, 30)
    """
    require_at_least(1, n_cells=n_cells, n_genes=n_genes)
    require_at_least(0, n_background=n_background)
    for name, value in {"noise_duration": noise_duration, "mean_counts": mean_counts}.items():
        if not value > 0:
            raise ValueError(f"`{name}` must be positive, not {value!r}.")
    rng = np.random.default_rng(rng)
    names = numbered("gene", n_genes).append(numbered("other", n_background))
    edges = [
        (regulator, gene, effect * signed_uniform(0.75, 1.25, rng))
        for gene, regulators in random_dag(n_genes, degree, rng, graph).items()
        for regulator in regulators
    ]
    sources, targets, weights = np.array(edges).reshape(-1, 3).T
    kinetics = _Kinetics(
        regulation=sparse.csr_array((weights, (targets.astype(int), sources.astype(int))), (n_genes,) * 2),
        decay=rng.lognormal(0, 0.25, (len(names), 1)),
        amplitude=rng.normal(0, time_effect, (len(names), 1)),
        onset=rng.uniform(0, 1, (len(names), 1)),
        memory=np.exp(-_STEP / noise_duration),
    )
    means = mean_counts * rng.lognormal(-0.125, 0.5, (len(names), 1))
    time, depth = rng.uniform(0, 1, n_cells), rng.lognormal(-(depth_sd**2) / 2, depth_sd, n_cells)
    spliced: list[np.ndarray] = []
    unspliced: list[np.ndarray] = []
    for cells in np.array_split(np.arange(n_cells), -(-n_cells * len(names) // _ENTRIES_PER_BLOCK)):
        mature, nascent = kinetics.levels(time[cells], rng)
        nascent *= kinetics.decay / _SPLICING_RATE
        for layer, levels in ((spliced, mature), (unspliced, nascent)):
            layer.append(sparse.csr_matrix(rng.poisson(levels * means * depth[cells]).T, dtype=np.float32))
    return AnnData(
        sparse.vstack(spliced),
        obs=pd.DataFrame({"time": time}, numbered("cell", n_cells)),
        var=pd.DataFrame({"in_network": np.arange(len(names)) < n_genes}, names),
        layers={"spliced": sparse.vstack(spliced), "unspliced": sparse.vstack(unspliced)},
        uns={"true_network": true_network(edges, names)},
    )


@dataclass(frozen=True)
class _Kinetics:
    """Genes are in rows, and every level is relative to the gene's resting one."""

    regulation: sparse.csr_array
    decay: np.ndarray
    amplitude: np.ndarray
    onset: np.ndarray
    memory: float

    def levels(self, time: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The spliced and unspliced levels of cells that have reached these times."""
        shape, network = (len(self.decay), len(time)), slice(self.regulation.shape[0])
        spliced, unspliced = np.ones((2, *shape), np.float32)
        noise = rng.standard_normal(shape, np.float32)
        decayed, amplitude, onset, time = (
            array.astype(np.float32)
            for array in (-np.expm1(-self.decay * _STEP), self.amplitude, self.onset, time)
        )
        for steps_left in range(_N_STEPS - 1, -1, -1):
            noise *= float(self.memory)
            noise += float(12 * (1 - self.memory**2)) ** 0.5 * (rng.random(shape, np.float32) - 0.5)
            programme = amplitude * np.tanh(6 * (time - steps_left * _STEP / _DIFFERENTIATION - onset))
            log_rate = _NOISE_SD * noise - _NOISE_SD**2 / 2 + programme
            log_rate[network] += self.regulation @ (2 * np.tanh(np.log(spliced[network]) / 2))
            unspliced += float(-np.expm1(-_SPLICING_RATE * _STEP)) * (np.exp(log_rate) - unspliced)
            spliced += decayed * (unspliced - spliced)
        return spliced, unspliced
