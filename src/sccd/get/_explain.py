"""Why a pair is linked, or is not."""

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.knowledge import constraints_of, knowledge_from
from sccd._bridge.network import Network, read_network
from sccd._docs import documented
from sccd._runtime import listing

_MEANINGS = {
    "-->": "The data point from {source} to {target}.",
    "---": "The direction is undecided.",
    "<->": "Neither causes the other; they share a hidden cause.",
    "o->": "{target} does not cause {source}; {source} acts on {target}, or they share a hidden cause.",
    "o-o": "Either may act on the other, or they share a hidden cause.",
}
_ORIGINS = {
    "required": "The prior knowledge requires this edge.",
    "reconnected": "Other nodes seemed to explain it, but without it dependent nodes would have no path.",
    "conflict": "The evidence for its direction is contradictory.",
}


@documented
def explain(adata: AnnData, key: str, source: str, target: str) -> str:
    """Say why two nodes of a stored network are linked, or why they are not.

    Parameters
    ----------
    {adata}
    {key}
    source
        One node.
    target
        The other node. Their order does not matter.

    Returns
    -------
    A few sentences: the edge and its evidence, or the set of nodes that separated the pair and its p-value.

    Examples
    --------
    >>> import anndata, numpy as np, pandas as pd, sccd
    >>> chain = np.random.default_rng(0).normal(size=(500, 3)).cumsum(axis=1)
    >>> adata = anndata.AnnData(chain, var=pd.DataFrame(index=["A", "B", "C"]))
    >>> sccd.tl.pc(adata, ci="gauss")
    >>> sccd.get.explain(adata, "pc", "A", "C")  # doctest: +ELLIPSIS
    'A and C are not linked: they are dependent, but independent given B (p = ...).'
    """
    network = read_network(adata, key)
    names = pd.Index(network.nodes["name"])
    if absent := [name for name in (source, target) if name not in names]:
        raise KeyError(f"{listing(absent)} is not a node of {key!r}; its nodes are {listing(names)}.")
    if source == target:
        raise ValueError(f"Name two different nodes, not {source!r} twice.")
    found = _between(network.edges, source, target)
    if len(found):
        return " ".join(_linked(edge) for _, edge in found.iterrows())
    return (
        f"{source} and {target} are not linked: {_not_linked(network, names.get_indexer([source, target]))}."
    )


def _between(table: pd.DataFrame, a: str, b: str) -> pd.DataFrame:
    return table[table["source"].isin([a, b]) & table["target"].isin([a, b])]


def _linked(edge: pd.Series) -> str:
    evidence = [f"weight {edge['weight']:+.2f}"]
    if not np.isnan(edge["pval"]):
        evidence.append(f"largest p = {edge['pval']:.2g}")
    if "frequency" in edge:
        evidence.append(f"in {edge['frequency']:.0%} of resamples")
    heading = f"{edge['source']} {edge['edge']} {edge['target']} ({', '.join(evidence)})."
    meaning = _MEANINGS[edge["edge"]].format(source=edge["source"], target=edge["target"])
    return f"{heading} {meaning} {_ORIGINS.get(edge['origin'], '')}".strip()


def _not_linked(network: Network, pair: np.ndarray) -> str:
    params, names = network.tables["params"], network.nodes["name"].iloc[pair]
    knowledge = knowledge_from(params.get("knowledge"))
    if constraints_of(knowledge, network.nodes.iloc[pair]).excluded[0, 1]:
        return "the prior knowledge forbids both directions"
    separations = network.tables.get("separations")
    if separations is not None and len(found := _between(separations, *names)):
        given = ", ".join(found.filter(like="given_").iloc[0].dropna()) or "no other node"
        return f"they are dependent, but independent given {given} (p = {found['pval'].iloc[0]:.2g})"
    if network.kind == "ensemble":
        return "too few of the networks link them"
    if network.tables["method"] not in ("pc", "fci"):
        return f"`{network.tables['method']}` found no gain in linking them"
    screen = "" if params["fdr"] is None else f" at a false discovery rate of {params['fdr']}"
    start = "" if params["initial"] is None else f", or {params['initial']['key']!r} does not link them"
    return f"there is no evidence that they are dependent{screen}{start}"
