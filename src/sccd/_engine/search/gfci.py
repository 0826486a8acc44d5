"""Greedy fast causal inference (Ogarrio, Spirtes and Ramsey 2016): FCI, started from the graph of GES."""

from functools import partial

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import Graph, directed
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.choose import Level, TestChoice, make_test, name_of_test, resolve_level
from sccd._engine.quantiles import binned
from sccd._engine.scores.bdeu import BDeu
from sccd._engine.scores.gaussian import gaussian_score
from sccd._engine.scores.screen import screened
from sccd._engine.search.colliders import Triples, unshielded
from sccd._engine.search.fci import is_outside_separation, orient_pag
from sccd._engine.search.ges import ges, greedy_equivalence_search
from sccd._engine.search.possible_dsep import thin_by_possible_dsep
from sccd._engine.search.skeleton import Skeleton, find_skeleton
from sccd._engine.table import Table


def gfci(
    table: Table,
    constraints: Constraints,
    *,
    seed: int,
    levels: int | None,
    ci: TestChoice,
    alpha: Level,
    penalty: float,
    max_cond: int | None,
    fdr: float | None,
) -> Graph:
    if ci == "auto" and levels is not None:
        ci = "chi2"
    elif ci == "auto" and not (table.counted.any() or table.levels.any()):
        ci = "gauss"
    if levels is None:
        guide = ges(table, constraints, seed=seed, penalty=penalty, fdr=fdr).marks
    else:
        table = binned(table, levels, seed)
        allowed = screened(constraints, gaussian_score(table, penalty), fdr)
        guide = greedy_equivalence_search(BDeu.of(table.values), allowed).marks()
    level = resolve_level(alpha, table.n_rows, fdr)
    test = make_test(table, ci, seed, level)
    skeleton = find_skeleton(test, constraints, alpha=level, max_cond=max_cond, fdr=fdr, initial=guide != 0)
    graph = guide_to_pag(test, skeleton, constraints, guide)
    graph.resolved = {"ci": name_of_test(table, ci), "alpha": level}
    return graph


def guide_to_pag(
    test: IndependenceTest, skeleton: Skeleton, constraints: Constraints, guide: np.ndarray
) -> Graph:
    """All that GFCI does once the neighbours have thinned the score search's CPDAG, the ``guide``."""
    thin_by_possible_dsep(
        test, skeleton, constraints, partial(_is_collider, skeleton, guide, directed(guide))
    )
    return orient_pag(test, skeleton, constraints, guided_triples(skeleton, constraints, guide))


def guided_triples(skeleton: Skeleton, constraints: Constraints, guide: np.ndarray) -> Triples:
    """The colliders. A triple is doubtful if its ends were kept apart whatever the score said."""
    triples, arrows = unshielded(skeleton.adjacent), directed(guide)
    untried = (constraints.excluded | skeleton.reconnected)[triples[:, 0], triples[:, 2]]
    return Triples(
        colliders={
            (a, b, c)
            for a, b, c in triples[~untried].tolist()
            if _is_collider(skeleton, guide, arrows, a, b, c)
        },
        doubtful=set(map(tuple, triples[untried].tolist())),
    )


def _is_collider(skeleton: Skeleton, guide: np.ndarray, arrows: np.ndarray, a: int, b: int, c: int) -> bool:
    return is_outside_separation(skeleton, a, b, c) if guide[a, c] else arrows[a, b] and arrows[c, b]
