"""What the user knows in advance."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from sccd._bridge.cells import Names, as_names
from sccd._bridge.files.networks import read_edges
from sccd._engine.graph.constraints import Constraints
from sccd._runtime import inform, listing, warn

Pairs: TypeAlias = Iterable[tuple[str, str]] | pd.DataFrame | PathLike


@dataclass(init=False)
class Knowledge:
    """Prior knowledge that a search must obey.

    Pairs are directed. Forbidding ``(a, b)`` bans only a → b, so an edge between the two becomes b → a;
    to ban the edge, list both directions.

    Parameters
    ----------
    forbidden
        ``(source, target)`` pairs that cannot be edges, or a table or `~pathlib.Path` with these two columns.
    required
        Pairs that must be edges.
    tiers
        Groups of nodes in time order. No node can cause one of an earlier tier.
    regulators
        The only genes or scores that can be causes, such as transcription factors, or their file's path.
        Nodes from ``obs`` are not restricted.

    Examples
    --------
    >>> import sccd
    >>> knowledge = sccd.Knowledge(required=[("CIITA", "CD74")], tiers=[["age"], ["CIITA", "CD74"]])
    >>> sccd.Knowledge(required=[("CD74", "age")], tiers=[["age"], ["CD74"]])
    Traceback (most recent call last):
    ValueError: The edge 'CD74' → 'age' is required, but points to an earlier tier.
    """

    forbidden: list[tuple[str, str]]
    required: list[tuple[str, str]]
    tiers: list[list[str]]
    regulators: list[str] | None

    def __init__(
        self,
        *,
        forbidden: Pairs = (),
        required: Pairs = (),
        tiers: Iterable[Names] = (),
        regulators: Names | None = None,
    ) -> None:
        self.forbidden, self.required = _pairs(forbidden, "forbidden"), _pairs(required, "required")
        self.tiers = [as_names(tier) for tier in tiers]
        self.regulators = None if regulators is None else as_names(regulators)
        _require_consistent(self)


def _pairs(pairs: Pairs, option: str) -> list[tuple[str, str]]:
    table = read_edges(pairs) if isinstance(pairs, PathLike) else pairs
    given = list(table[["source", "target"]].to_numpy() if isinstance(table, pd.DataFrame) else table)
    for pair in given:
        if isinstance(pair, str) or len(pair) != 2:
            raise ValueError(f"`{option}` must be a list of (source, target) pairs, but holds {pair!r}.")
    return list(dict.fromkeys((str(source), str(target)) for source, target in given))


def _tier_numbers(knowledge: Knowledge) -> pd.Series:
    names = [name for tier in knowledge.tiers for name in tier]
    numbers = [number for number, tier in enumerate(knowledge.tiers) for _ in tier]
    return pd.Series(numbers, pd.Index(names, dtype=object), dtype=float)


def _require_consistent(knowledge: Knowledge) -> None:
    tier = _tier_numbers(knowledge)
    if tier.index.has_duplicates:
        raise ValueError(f"{listing(tier.index[tier.index.duplicated()])} is in more than one tier.")
    forbidden, order = set(knowledge.forbidden), TopologicalSorter[str]()
    for source, target in knowledge.required:
        if (source, target) in forbidden:
            raise ValueError(f"The edge {source!r} → {target!r} is both required and forbidden.")
        if tier.get(source, -np.inf) > tier.get(target, np.inf):
            raise ValueError(f"The edge {source!r} → {target!r} is required, but points to an earlier tier.")
        order.add(target, source)
    try:
        order.prepare()
    except CycleError as error:
        raise ValueError(f"The required edges form a cycle: {' → '.join(error.args[1])}.") from None


def constraints_of(knowledge: Knowledge | None, nodes: pd.DataFrame) -> Constraints:
    """The knowledge about these nodes, by position. Nothing can cause an intervention."""
    constraints = Constraints.none(len(nodes))
    forbidden = constraints.forbidden
    forbidden[:, nodes["type"].to_numpy() == "intervention"] = True
    if knowledge is None:
        return constraints
    names = pd.Index(nodes["name"])
    for matrix, pairs in ((forbidden, knowledge.forbidden), (constraints.required, knowledge.required)):
        ends = names.get_indexer(np.array(pairs, object).ravel()).reshape(-1, 2)
        matrix[tuple(ends[(ends >= 0).all(axis=1)].T)] = True
    tier = _tier_numbers(knowledge).reindex(names).to_numpy()
    forbidden |= tier[:, None] > tier
    if knowledge.regulators is not None:
        forbidden[nodes["type"].isin(["gene", "score"]).to_numpy() & ~names.isin(knowledge.regulators)] = True
    for source, target in np.argwhere(forbidden & constraints.required):
        reason = (
            "nothing causes an intervention"
            if nodes["type"].iloc[target] == "intervention"
            else "its source is not among the regulators"
        )
        raise ValueError(f"The edge {names[source]!r} → {names[target]!r} is required, but {reason}.")
    return constraints


def check_names(knowledge: Knowledge | None, nodes: pd.Index, others: Iterable[str]) -> None:
    """Refuse knowledge that would silently have no effect. ``others`` are the data's further names."""
    if knowledge is None:
        return
    if not isinstance(knowledge, Knowledge):
        raise TypeError(f"`knowledge` must be a `sccd.Knowledge`, not a {type(knowledge).__name__}.")
    example = (
        f"The nodes are named like {listing(nodes[:3])}; `gene_symbols` can name them by a `var` column."
    )
    if absent := {name for pair in knowledge.required for name in pair} - set(nodes):
        raise ValueError(f"A required edge names {listing(sorted(absent))}, which is not a node. {example}")
    known = {*nodes, *others}
    for option, groups in (("forbidden", knowledge.forbidden), ("tiers", knowledge.tiers)):
        named = {name for group in groups for name in group}
        if unknown := sorted(named - known):
            message = f"`{option}` names {listing(unknown)}, which the data do not have. {example}"
            if len(unknown) == len(named):
                raise ValueError(message)
            warn(message)
    if knowledge.regulators is not None:
        n_found = nodes.isin(knowledge.regulators).sum()
        if not n_found:
            raise ValueError(
                f"None of the regulators, such as {listing(knowledge.regulators, 3)}, is a node. {example}"
            )
        inform(f"{n_found} of the {len(knowledge.regulators)} regulators are among the nodes")


def knowledge_params(knowledge: Knowledge | None) -> dict[str, Any] | None:
    """Knowledge as arrays that can be stored."""
    if knowledge is None:
        return None
    tier = _tier_numbers(knowledge)
    return {
        "forbidden": np.array(knowledge.forbidden, object).ravel(),
        "required": np.array(knowledge.required, object).ravel(),
        "tier_members": tier.index.to_numpy(object),
        "tier_numbers": tier.to_numpy(int),
        "regulators": knowledge.regulators,
    }


def knowledge_from(params: Mapping[str, Any] | None) -> Knowledge | None:
    if params is None:
        return None
    numbers = params["tier_numbers"]
    return Knowledge(
        forbidden=params["forbidden"].reshape(-1, 2),
        required=params["required"].reshape(-1, 2),
        tiers=[params["tier_members"][numbers == number] for number in np.unique(numbers)],
        regulators=params["regulators"],
    )
