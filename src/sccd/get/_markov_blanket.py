"""A node's Markov blanket."""

import pandas as pd
from anndata import AnnData

from sccd._bridge.network import read_network
from sccd._docs import documented
from sccd._engine.graph import blanket
from sccd._runtime import listing


@documented
def markov_blanket(adata: AnnData, key: str, node: str) -> list[str]:
    """The nodes that make one node independent of all the others, if the network is right.

    In a CPDAG or DAG these are its neighbours and its children's other parents. In a PAG they are its
    neighbours and every node at the end of a path of colliders, such as node → a ↔ b ← c. In an undirected
    network they are its neighbours.

    Parameters
    ----------
    {adata}
    {key}
    node
        The name of a gene or other node.

    Returns
    -------
    The names, in the order of the network's nodes.

    Examples
    --------
    >>> import anndata, numpy as np, pandas as pd, sccd
    >>> a, b, noise, d = np.random.default_rng(0).normal(size=(4, 500))
    >>> values = np.column_stack([a, b, a + b + noise, d])
    >>> adata = anndata.AnnData(values, var=pd.DataFrame(index=["A", "B", "C", "D"]))
    >>> sccd.tl.fci(adata, ci="gauss")
    >>> sccd.get.markov_blanket(adata, "fci", "A")
    ['B', 'C']
    """
    network = read_network(adata, key)
    names = pd.Index(network.nodes["name"])
    if node not in names:
        raise KeyError(f"{node!r} is not a node of {key!r}; its nodes are {listing(names)}.")
    return names[blanket.markov_blanket(network.marks(), names.get_loc(node))].tolist()
