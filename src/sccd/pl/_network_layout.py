"""Positions that several pictures can share."""

import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Names, as_names
from sccd._bridge.network import read_network
from sccd._docs import documented
from sccd.pl._diagram.layout import layout_of


@documented
def network_layout(adata: AnnData, key: Names = "pc") -> pd.DataFrame:
    """Place the nodes of one or more networks, for pictures that are to be compared.

    Parameters
    ----------
    {adata}
    key
        The keys of the stored networks. The layout suits the edges of all of them.

    Returns
    -------
    Columns ``x`` and ``y`` by node name, in points, for the ``layout`` of :func:`~sccd.pl.network` and
    :func:`~sccd.pl.interactive`. Edit a row to move a node.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 8)
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.pc(adata, alpha=0.001, key_added="strict")
    >>> layout = sccd.pl.network_layout(adata, ["pc", "strict"])
    >>> ax = sccd.pl.network(adata, "strict", layout=layout, show=False)
    """
    networks = [read_network(adata, name) for name in as_names(key)]
    nodes = pd.concat([network.nodes[["name"]] for network in networks]).drop_duplicates()
    return layout_of(nodes, pd.concat([network.edges[["source", "target"]] for network in networks]))
