"""A network against another, or against a reference."""

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.files.networks import read_edges
from sccd._bridge.files.rows import PathLike
from sccd._bridge.genes import gene_names, mismatch, require_unique
from sccd._bridge.network import SYMMETRIC_EDGES, read_network
from sccd._runtime import Seed, inform, listing, resolve_seed
from sccd.metrics._matches import Matcher
from sccd.metrics._structure import Structure, agreement, intervention_distance, ranking

_ENDS = ["source", "target"]


def compare(
    data: AnnData | pd.DataFrame,
    key: str | pd.DataFrame | None = None,
    reference: PathLike | pd.DataFrame | None = None,
    *,
    nodes: Iterable[str] | None = None,
    gene_symbols: str | None = None,
    directed: bool = True,
    equivalence: bool = False,
    max_path: int = 2,
    n_permutations: int = 1000,
    per_edge: bool = False,
    rng: Seed = 0,
) -> pd.Series | pd.DataFrame:
    """Score a network against another, a simulation's truth, or a database such as TRRUST or STRING.

    Only the network's nodes are compared, and self-loops are ignored. A pair counts once, even if it is
    linked both ways. A database lacks most true edges, so judge by ``enrichment`` there, not by precision.

    Parameters
    ----------
    data
        The AnnData that holds the network; or a table of edges, as in ``compare(edges, reference)``.
    key
        The stored network.
    reference
        The key of another network, or a table or file with the columns ``source`` and ``target`` and
        optionally ``edge``. The column names of common databases are understood.
        By default, ``uns["true_network"]``.
    nodes
        The nodes to compare. By default the network's own; of two stored networks, those that both have;
        of two tables, all that either names.
    gene_symbols
        The ``var`` column by which the reference names the genes, if the network does not.
    directed
        Whether the reference's rows have a direction. STRING's and BioGRID's files never do.
    equivalence
        Whether to reduce each DAG to its equivalence class first, so that a search is not blamed for the
        arrows that observations cannot decide.
    max_path
        The most steps in a path match. A path may pass through any gene of the reference.
    n_permutations
        The number of random networks behind the enrichment; 0 leaves it out.
    per_edge
        Whether to return the edges, with the kind of each one's ``match``, in place of the scores.
    rng
        The seed.

    Returns
    -------
    A Series of scores. The precision or recall of nothing is 0, or 1 if both graphs have nothing.

    - ``n_edges``, ``n_reference``: the adjacent pairs in each graph.
    - ``adjacency_precision``, ``adjacency_recall``, ``adjacency_f1``; and the same for ``arrowhead``.
    - ``oriented``: of the reference's arrows that were found, the share that have an arrowhead;
      ``orientation_accuracy``: the share of those arrowheads that are right.
    - ``shd``: the structural Hamming distance, the number of pairs that differ in any way.
    - ``sid``: the structural intervention distance, the number of ordered pairs whose effect the network
      would misjudge or, for its undirected edges, leave open. NaN if a graph has a cycle or is a PAG.
    - ``aupr``: the average precision of pairs ranked by ``strength``; ``aupr_chance``, that of guessing.
    - ``n_direct``, ``n_reversed``, ``n_path``: the edges that the reference has, has the other way round,
      or explains by a path. An undirected edge matches either direction.
    - ``enrichment``, ``enrichment_pval``: the direct matches over their mean in random networks in which
      every node keeps its degrees; ``path_enrichment``, ``path_enrichment_pval``: the same for all matches.

    References
    ----------
    Peters and Bühlmann (2015), Structural intervention distance for evaluating causal graphs.
    Henckel, Würtzen and Weichwald (2024), Adjustment identification distance: a gadjid for causal structure
    learning.

    Examples
    --------
    >>> import pandas as pd, sccd
    >>> found = pd.DataFrame({"source": ["A", "C"], "target": ["B", "B"]})
    >>> known = pd.DataFrame({"source": ["A", "B"], "target": ["B", "C"]})
    >>> sccd.metrics.compare(found, known)[["adjacency_f1", "arrowhead_f1", "shd"]].tolist()
    [1.0, 0.5, 1.0]
    """
    for option, value, least in (("max_path", max_path, 1), ("n_permutations", n_permutations, 0)):
        if not isinstance(value, Integral) or value < least:
            raise ValueError(f"`{option}` must be an integer of at least {least}, not {value!r}.")
    if isinstance(data, pd.DataFrame):
        edges, known, names = _read_tables(data, key if reference is None else reference)
    elif isinstance(data, AnnData) and isinstance(key, str):
        edges, known, names = _read_stored(data, key, reference, gene_symbols)
    else:
        raise TypeError("Call `compare(adata, key, reference)`, or `compare(edges, reference)` with a table.")
    if nodes is not None:
        wanted = pd.Index(list(dict.fromkeys(map(str, nodes))))
        names = wanted if isinstance(data, pd.DataFrame) else names.intersection(wanted)
    if len(names) < 2:
        raise ValueError(f"A comparison needs two nodes, but has {listing(names)}.")
    names = names.sort_values()
    known = known if directed else known.assign(edge="---")
    edges = edges[_among(edges, names)].reset_index(drop=True)
    if per_edge:
        return edges.assign(match=Matcher(edges, known, max_path).labels())

    edges = _distinct(edges)
    found_edges, known_edges = _by_position(edges, names), _by_position(known, names)
    found, truth = Structure.of(found_edges, len(names)), Structure.of(known_edges, len(names))
    sid = intervention_distance(found, truth)
    if equivalence:
        found, truth = found.equivalence_class(), truth.equivalence_class()
    matches = Matcher(edges, known, max_path).summary(n_permutations, resolve_seed(rng))
    return pd.Series(
        {**agreement(found, truth), "sid": sid, **ranking(found_edges, truth), **matches}, dtype=float
    )


def _read_tables(table: pd.DataFrame, reference: object) -> tuple[pd.DataFrame, pd.DataFrame, pd.Index]:
    if not isinstance(reference, pd.DataFrame | str | os.PathLike):
        raise TypeError("A table of edges needs a `reference`: another table, or a file.")
    edges, known = read_edges(table), read_edges(reference)
    own, others = _named(edges), _named(known)
    if len(own) and len(others) and own.intersection(others).empty:
        raise ValueError(
            f"The tables share no name: one has {listing(own, 3)}, the other {listing(others, 3)}."
        )
    return edges, known, own.union(others)


def _read_stored(
    adata: AnnData, key: str, reference: PathLike | pd.DataFrame | None, gene_symbols: str | None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Index]:
    network = read_network(adata, key)
    edges, names = network.edges, pd.Index(network.nodes["name"].to_numpy(object))
    reference = "true_network" if reference is None else reference
    if isinstance(reference, str) and reference in adata.uns:
        if not isinstance(adata.uns[reference], pd.DataFrame):
            other = read_network(adata, reference)
            return edges, other.edges, names.intersection(other.nodes["name"].to_numpy(object))
        reference = adata.uns[reference]
    elif isinstance(reference, str) and not Path(reference).expanduser().is_file():
        raise KeyError(
            f"{reference!r} is neither in `uns` nor a file. Pass a key, table or file as `reference`."
        )
    known = read_edges(reference)
    genes = gene_names(adata, gene_symbols or network.tables["params"].get("gene_symbols"))
    if gene_symbols is not None:
        symbol_of = dict(zip(adata.var_names, genes, strict=True))
        names = pd.Index([symbol_of.get(name, name) for name in names])
        require_unique(names, np.arange(len(names)))
        edges = edges.assign(**{end: [symbol_of.get(name, name) for name in edges[end]] for end in _ENDS})
    _check_overlap(adata, _named(known), names, genes)
    return edges, known, names


def _check_overlap(adata: AnnData, listed: pd.Index, nodes: pd.Index, genes: pd.Index) -> None:
    """Refuse a reference that names genes in another way, since its scores would be near zero."""
    if listed.empty:
        return
    available = nodes.append(genes)
    n_exact, n_any_case = available.isin(listed).sum(), available.str.upper().isin(listed.str.upper()).sum()
    if n_any_case > 2 * n_exact:
        raise ValueError(
            f"The reference writes its genes in another case ({listing(listed, 3)}) than the network "
            f"({listing(nodes, 3)}). Is it for the same organism? If so, convert one of the two."
        )
    if not n_exact:
        raise ValueError(mismatch(adata, listed, len(listed), nodes, "reference"))
    inform(f"{nodes.isin(listed).sum()} of the {len(nodes)} nodes are in the reference")


def _named(edges: pd.DataFrame) -> pd.Index:
    return pd.Index(pd.unique(edges[_ENDS].to_numpy(object).ravel()), dtype=object)


def _among(edges: pd.DataFrame, names: pd.Index) -> np.ndarray:
    sources, targets = edges[_ENDS].to_numpy(object).T
    return (edges["source"].isin(names) & edges["target"].isin(names)).to_numpy() & (sources != targets)


def _distinct(edges: pd.DataFrame) -> pd.DataFrame:
    """Each edge once with its ``strength``, in an order that does not depend on the table's."""
    ends, symmetric = edges[_ENDS].to_numpy(object, copy=True), edges["edge"].isin(SYMMETRIC_EDGES).to_numpy()
    ends[symmetric] = np.sort(ends[symmetric], axis=1)
    strength = edges["strength"] if "strength" in edges else abs(edges.get("weight", 1.0))
    edges = pd.DataFrame(ends, columns=_ENDS).assign(edge=edges["edge"], strength=strength)
    return edges.sort_values([*_ENDS, "strength"]).drop_duplicates(_ENDS, keep="last")


def _by_position(edges: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    edges = edges[_among(edges, names)]
    return edges.assign(**{end: names.get_indexer(edges[end]) for end in _ENDS})
