"""How far two graphs on the same nodes agree: precision, recall, distances and ranking."""

from dataclasses import dataclass
from typing import Self

import gadjid
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sccd._engine.graph.equivalence import cpdag_marks
from sccd._engine.graph.marks import ARROW

Pair = tuple[int, int]
_GADJID_UNDIRECTED = 2


@dataclass(frozen=True)
class Structure:
    """A graph as sets, which stay small however many nodes it has."""

    n_nodes: int
    pairs: set[Pair]
    """The adjacent pairs, the smaller position first."""
    heads: set[Pair]
    """(a, b) where the edge between them has an arrowhead at b."""
    circles: set[Pair]

    @classmethod
    def of(cls, edges: pd.DataFrame, n_nodes: int) -> Self:
        """``edges`` has positions in ``source`` and ``target``."""
        pairs, heads, circles = (set[tuple[int, int]]() for _ in range(3))
        for source, target, edge in zip(
            *(edges[c].tolist() for c in ("source", "target", "edge")), strict=True
        ):
            pairs.add((min(source, target), max(source, target)))
            for mark, end in ((edge[0], (target, source)), (edge[-1], (source, target))):
                if mark != "-":
                    (circles if mark == "o" else heads).add(end)
        return cls(n_nodes, pairs, heads, circles)

    @property
    def undirected(self) -> set[Pair]:
        return self.pairs - _unordered(self.heads)

    @property
    def is_acyclic(self) -> bool:
        """Whether it has only arrows and plain lines, and the arrows form no cycle."""
        n_components = connected_components(self.matrix(self.heads), connection="strong")[0]
        return not self.circles and n_components == self.n_nodes

    def matrix(self, entries: set[Pair]) -> sparse.csr_matrix:
        ends = tuple(np.array(sorted(entries), np.int32).reshape(-1, 2).T)
        return sparse.csr_matrix((np.ones(len(entries), np.int8), ends), (self.n_nodes,) * 2)

    def equivalence_class(self) -> Self:
        """A DAG without the arrows that observations cannot decide. Other acyclic graphs stay as they are."""
        if not self.is_acyclic:
            raise ValueError("`equivalence=True` needs graphs without cycles, '<->' edges or circle marks.")
        if self.undirected:
            return self
        arrows = np.argwhere(cpdag_marks(self.matrix(self.heads).toarray() > 0) == ARROW)
        return type(self)(self.n_nodes, self.pairs, {(a, b) for a, b in arrows.tolist()}, set())


def agreement(found: Structure, known: Structure) -> dict[str, float]:
    shared = found.pairs & known.pairs
    differing = found.heads ^ known.heads
    if known.circles:  # otherwise a circle is just the absence of an arrowhead
        differing |= found.circles ^ known.circles
    decidable = shared - known.undirected
    arrows = {(a, b) for a, b in found.heads if (min(a, b), max(a, b)) in decidable}
    return {
        "n_edges": len(found.pairs),
        "n_reference": len(known.pairs),
        **_rates("adjacency", found.pairs, known.pairs),
        **_rates("arrowhead", found.heads, known.heads),
        "oriented": _share(len(_unordered(arrows)), len(decidable)),
        "orientation_accuracy": _share(len(arrows & known.heads), len(arrows)),
        "shd": len(found.pairs ^ known.pairs) + len(shared & _unordered(differing)),
    }


def intervention_distance(found: Structure, known: Structure) -> float:
    """The structural intervention distance, which gadjid extends to equivalence classes."""
    if found == known:
        return 0
    if not (found.is_acyclic and known.is_acyclic):
        return np.nan
    truth, guess = (g.matrix(g.heads) + _GADJID_UNDIRECTED * g.matrix(g.undirected) for g in (known, found))
    # Conflicting orientations can leave a reference that is no equivalence class, and disagrees with itself.
    if known.undirected and gadjid.parent_aid(truth, truth, edge_direction="from row to column")[1]:
        return np.nan
    return gadjid.parent_aid(truth, guess, edge_direction="from row to column")[1]


def ranking(edges: pd.DataFrame, known: Structure) -> dict[str, float]:
    """Average precision over all pairs, of which those without an edge tie for the last place."""
    n_pairs = known.n_nodes * (known.n_nodes - 1) / 2
    ends = np.sort(edges[["source", "target"]].to_numpy(), axis=1)
    strength = edges["strength"].fillna(0).groupby([ends[:, 0], ends[:, 1]]).max()
    hits = pd.Series([pair in known.pairs for pair in strength.index], dtype=float)
    levels = hits.groupby(-strength.to_numpy()).agg(["sum", "size"])
    precision = levels["sum"].cumsum() / levels["size"].cumsum()
    chance = len(known.pairs) / n_pairs
    area = (precision * levels["sum"]).sum() + chance * (len(known.pairs) - hits.sum())
    return {"aupr": _share(area, len(known.pairs)), "aupr_chance": chance}


def _rates(name: str, found: set[Pair], known: set[Pair]) -> dict[str, float]:
    n_right = len(found & known)
    nothing_to_find = float(not found and not known)
    return {
        f"{name}_precision": _share(n_right, len(found), nothing_to_find),
        f"{name}_recall": _share(n_right, len(known), nothing_to_find),
        f"{name}_f1": _share(2 * n_right, len(found) + len(known), nothing_to_find),
    }


def _share(part: float, whole: int, undefined: float = np.nan) -> float:
    return part / whole if whole else undefined


def _unordered(ends: set[Pair]) -> set[Pair]:
    return {(min(a, b), max(a, b)) for a, b in ends}
