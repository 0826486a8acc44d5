"""A control experiment: genes from unrelated cells must stay apart from one's own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.cells import Names
from sccd._bridge.ensemble import PAIR, count_runs
from sccd._bridge.network import Network, write_network
from sccd._bridge.replay import replay
from sccd._bridge.resampling import edges_of
from sccd._bridge.store import read_result, require_writable
from sccd._bridge.variables import Source, Variables
from sccd._docs import documented
from sccd._runtime import Seed, inform, resolve_seed, use_threads

_MHC_CLASS_II = ["CD74", "HLA-DMA", "HLA-DPA1", "HLA-DPB1", "HLA-DRA", "HLA-DRB1"]
_SUFFIX = "_spike"


@documented
def spike_in(
    adata: AnnData,
    key: str = "pc",
    *,
    spike: AnnData | None = None,
    genes: Names | None = None,
    ci: Callable[..., float] | None = None,
    key_added: str = "spike_in",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Repeat a stored search with genes from an unrelated data set joined to its own.

    The cells of the two are paired at random, so every edge across them is false. The spiked genes keep their
    own sequencing depth. No cell is used twice: the larger data set is cut to the size of the smaller.

    A clean separation shows that the method invents few edges by chance and still finds strong ones. It
    cannot reveal confounding within your own cells.

    Parameters
    ----------
    {adata}
    {key}
    spike
        The unrelated cells; by default scanpy's 700 bundled PBMCs.
    genes
        The genes of ``spike``: by default six of MHC class II for the PBMCs, else its selected genes.
    ci
        Your own test, if the search used one.
    {run}

    Returns
    -------
    Writes the joint network to ``uns[key_added]``. Spiked nodes end in ``_spike``, and the edges' column
    ``part`` is ``"data"``, ``"spike"`` or ``"across"``. The table ``spike_edges`` has the edges found among
    the spiked genes alone, and whether the joint search ``recovered`` each. The one row of ``summary`` has
    ``n_cells``, ``false_edges`` among ``pairs_across``, ``spike_edges`` and ``recovered``.

    References
    ----------
    Wen et al. (2023), Applying causal discovery to single-cell analyses using CausalCell, eLife 12, e81464.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_counts(700, 8, n_background=200)
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.spike_in(adata, "pc")
    >>> int(sccd.get.table(adata, "spike_in", "summary")["pairs_across"].item())
    48
    """
    require_writable(adata, key_added)
    seed = resolve_seed(rng)
    with use_threads(n_jobs):
        analysis = replay(adata, key, ci)
        own, spiked = _paired(analysis, _read_spike(analysis, spike, genes), np.random.default_rng(seed))
        joint = replace(analysis, variables=_joined(own, spiked))
        network = joint.network(joint.fit(quiet=False))
        alone = edges_of(replace(analysis, variables=spiked, knowledge=None))

    n_spiked_ends = network.edges[["source", "target"]].isin(set(spiked.names)).sum(axis=1).to_numpy(int)
    edges = network.edges.assign(part=np.array(["data", "across", "spike"], object)[n_spiked_ends])
    alone["recovered"] = count_runs(alone, edges.assign(run=0), PAIR) > 0
    summary = {
        "n_cells": len(own.rows),
        "false_edges": np.count_nonzero(n_spiked_ends == 1),
        "pairs_across": len(own.nodes) * len(spiked.nodes),
        "spike_edges": len(alone),
        "recovered": int(alone["recovered"].sum()),
    }
    inform(
        "on {n_cells} cells, {false_edges} of {pairs_across} pairs across the data sets are falsely linked, "
        "and {recovered} of the spike's {spike_edges} edges are recovered".format(**summary)
    )
    gene_symbols = read_result(adata, key)["params"]["gene_symbols"]
    params = {"key": key, "read": spiked.description, "gene_symbols": gene_symbols, "rng": seed}
    tables = {**network.tables, "spike_edges": alone, "summary": pd.DataFrame([summary])}
    write_network(adata, key_added, "spike_in", params, Network(network.kind, network.nodes, edges, tables))


def _read_spike(analysis: Analysis, spike: AnnData | None, genes: Names | None) -> Variables:
    """The spike is read as counts only if the data were, so that both meet the same test."""
    if spike is None:
        from scanpy.datasets import pbmc68k_reduced

        spike, genes = pbmc68k_reduced().raw.to_adata(), _MHC_CLASS_II if genes is None else genes
    source = Source(genes=genes, counts="auto" if analysis.variables.table.counted.any() else None)
    try:
        spiked = analysis.read(spike, source, analysis.settings, analysis.seed)
    except (KeyError, ValueError) as error:
        raise type(error)(f"`spike` cannot be read for `{analysis.method}`. {error.args[0]}") from error
    nodes = spiked.nodes.assign(name=spiked.nodes["name"] + _SUFFIX, type="spike", group="spike-in")
    return replace(spiked, nodes=nodes)


def _paired(analysis: Analysis, spiked: Variables, rng: np.random.Generator) -> tuple[Variables, Variables]:
    own = analysis.variables
    n_cells = min(len(own.rows), len(spiked.rows), analysis.n_cells or len(own.rows))
    own_rows, spiked_rows = (rng.permutation(len(part.rows))[:n_cells] for part in (own, spiked))
    return own.take_rows(np.sort(own_rows)), spiked.take_rows(spiked_rows)


def _joined(own: Variables, spiked: Variables) -> Variables:
    groups = own.nodes["group"].mask(own.nodes["group"] == "", "data")
    covariates = np.hstack([own.table.covariates, spiked.table.covariates])
    own = replace(own, nodes=own.nodes.assign(group=groups), table=replace(own.table, covariates=covariates))
    return own.joined(spiked.table, spiked.nodes).sorted()
