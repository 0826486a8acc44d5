"""A network for networkx."""

import networkx as nx
from anndata import AnnData

from sccd._bridge.network import SYMMETRIC_EDGES, read_network
from sccd._docs import documented
from sccd.get._edges import edges


@documented
def graph(adata: AnnData, key: str = "pc", *, sample: str | None = None) -> nx.DiGraph:
    """A stored network as a networkx graph.

    Parameters
    ----------
    {adata}
    {key}
    sample
        The sample whose own network to return.

    Returns
    -------
    A directed graph of all nodes, in which a symmetric edge (``---``, ``<->``, ``o-o``) runs both ways.
    Edges carry the columns of :func:`~sccd.get.edges`, and nodes their ``type`` and ``group``.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata)
    >>> sccd.get.graph(adata, "pc").number_of_nodes()
    6
    """
    network = read_network(adata, key)
    result = nx.DiGraph(kind=network.kind, method=network.tables["method"])
    result.add_nodes_from(network.nodes.set_index("name").to_dict("index").items())
    for edge in edges(adata, key, sample=sample).to_dict("records"):
        source, target = edge.pop("source"), edge.pop("target")
        result.add_edge(source, target, **edge)
        if edge["edge"] in SYMMETRIC_EDGES:
            result.add_edge(target, source, **edge)
    return result
