"""The edges that several networks share."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import as_names
from sccd._bridge.ensemble import EDGE_COLUMNS, PAIR, STATE, combined, count_runs, with_pairs
from sccd._bridge.network import Network, read_network, write_network
from sccd._bridge.resampling import stacked
from sccd._bridge.settings import require_at_least
from sccd._bridge.store import require_writable
from sccd._docs import documented
from sccd._runtime import listing, warn

_SIGMA = 5


@documented
def consensus(
    adata: AnnData, keys: Sequence[str], *, min_support: int | None = None, key_added: str = "consensus"
) -> None:
    """Combine stored networks, such as those of several tests or methods, and measure how alike they are.

    An edge keeps the marks that over half of the networks that have it agree on, and is otherwise undecided.
    Methods that share an assumption share its errors, so support is no proof. Only nodes that all of the
    networks have are compared.

    Parameters
    ----------
    {adata}
    keys
        Two or more stored networks.
    min_support
        The number of networks that must link a pair; by default, over half of them.
    {key_added}

    Returns
    -------
    {stored_network}
    The edges have ``support``, the number of networks that link the pair, and ``frequency`` and
    ``direction_frequency`` as shares of all. The table ``similarity`` has, for each ``first`` and ``second``
    network, the ``shd`` (the number of pairs whose edge differs, in its marks or by its absence) and the
    ``similarity`` exp(−SHD / 2σ²), with σ = 5.

    References
    ----------
    Wen et al. (2023), Applying causal discovery to single-cell analyses using CausalCell, eLife 12, e81464.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata, alpha=0.01, key_added="strict")
    >>> sccd.tl.pc(adata, alpha=0.1, key_added="lenient")
    >>> sccd.tl.consensus(adata, ["strict", "lenient"])
    >>> int(sccd.get.edges(adata, "consensus")["support"].min())
    2
    """
    require_writable(adata, key_added)
    keys = as_names(keys)
    if len(keys) < 2:
        raise ValueError(f"`keys` must name two or more networks, but names {listing(keys)}.")
    min_support = len(keys) // 2 + 1 if min_support is None else min_support
    require_at_least(1, min_support=min_support)
    if min_support > len(keys):
        raise ValueError(f"`min_support` is {min_support}, but there are only {len(keys)} networks.")
    networks = [read_network(adata, key) for key in keys]
    nodes = _shared_nodes(networks, keys)
    tables = [
        edges.loc[edges["source"].isin(nodes["name"]) & edges["target"].isin(nodes["name"]), EDGE_COLUMNS]
        for edges in (network.edges for network in networks)
    ]
    runs = stacked([table.assign(run=run) for run, table in enumerate(tables)])
    edges = combined(runs, len(keys), min_support / len(keys), {network.kind for network in networks})
    edges["support"] = count_runs(edges, runs, PAIR)
    gene_symbols = networks[0].tables["params"].get("gene_symbols")
    params = {"keys": keys, "min_support": min_support, "gene_symbols": gene_symbols}
    network = Network("ensemble", nodes, edges, {"similarity": _similarities(tables, keys)})
    write_network(adata, key_added, "consensus", params, network)


def _shared_nodes(networks: list[Network], keys: list[str]) -> pd.DataFrame:
    counts = pd.concat([network.nodes["name"] for network in networks]).value_counts(sort=False)
    shared, others = counts.index[counts == len(keys)], counts.index[counts < len(keys)]
    if len(shared) < 2:
        raise ValueError(f"{listing(keys)} have {len(shared)} nodes in common. Run them on the same genes.")
    if len(others):
        warn(f"{listing(others)} is not in all of the networks, and is left out.")
    return networks[0].nodes[networks[0].nodes["name"].isin(shared)].reset_index(drop=True)


def _similarities(tables: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    states = [set(with_pairs(table)[PAIR + STATE].itertuples(index=False, name=None)) for table in tables]
    distances = np.array([len({state[:2] for state in a ^ b}) for a, b in product(states, states)])
    pairs = pd.DataFrame(product(keys, keys), columns=["first", "second"])
    return pairs.assign(shd=distances, similarity=np.exp(-distances / (2 * _SIGMA**2)))
