"""Fast causal inference (Spirtes, Glymour and Scheines), with Zhang's (2008) rules."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import ARROW, CIRCLE, CONFLICT, TAIL, Graph
from sccd._engine.graph.zhang import AncestralGraph
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.batches import ask
from sccd._engine.independence.choose import Level, TestChoice, make_test, name_of_test, resolve_level
from sccd._engine.search.colliders import ColliderRule, Triples, classify_triples
from sccd._engine.search.interventions import with_interventions
from sccd._engine.search.possible_dsep import thin_by_possible_dsep
from sccd._engine.search.skeleton import SHORT_LIST, Skeleton, find_skeleton, thin
from sccd._engine.table import Table


@with_interventions
def fci(
    table: Table,
    constraints: Constraints,
    *,
    seed: int,
    ci: TestChoice,
    alpha: Level,
    max_cond: int | None,
    fdr: float | None,
    collider_rule: ColliderRule,
    initial: np.ndarray | None = None,
) -> Graph:
    level = resolve_level(alpha, table.n_rows, fdr)
    test = make_test(table, ci, seed, level)
    skeleton = find_skeleton(test, constraints, alpha=level, max_cond=max_cond, fdr=fdr, initial=initial)
    graph = skeleton_to_pag(test, skeleton, constraints, collider_rule)
    graph.resolved = {"ci": name_of_test(table, ci), "alpha": level}
    return graph


def skeleton_to_pag(
    test: IndependenceTest, skeleton: Skeleton, constraints: Constraints, collider_rule: ColliderRule
) -> Graph:
    """All that FCI does after PC's adjacency search."""
    thin_by_possible_dsep(test, skeleton, constraints, partial(is_outside_separation, skeleton))
    triples = classify_triples(test, skeleton, collider_rule, trust_skeleton=True)
    return orient_pag(test, skeleton, constraints, triples)


def is_outside_separation(skeleton: Skeleton, a: int, middle: int, c: int) -> bool:
    """Whether the middle was not among the nodes that separated a from c."""
    separation = skeleton.separations.get((a, c) if a < c else (c, a))
    return separation is None or middle not in separation[0]


def orient_pag(
    test: IndependenceTest, skeleton: Skeleton, constraints: Constraints, triples: Triples
) -> Graph:
    """Orient by knowledge, then by colliders, then by Zhang's rules."""
    required = constraints.required
    known = np.full(required.shape, CIRCLE, np.int8)
    known[required | constraints.forbidden.T] = ARROW
    known[required.T] = TAIL
    refuted = {(a, b, c) for a, b, c in triples.colliders if required[b, a] or required[b, c]}
    separating_set = cache(partial(_separating_set, test, skeleton))
    graph = AncestralGraph(known * skeleton.adjacent, triples.doubtful | refuted, separating_set)
    for a, b, c in sorted(triples.colliders - refuted):
        graph.point(a, b)
        graph.point(c, b)
    graph.close()
    return Graph(
        "pag",
        graph.marks + known * skeleton.reconnected,
        pval=skeleton.pval,
        strength=skeleton.association,
        origin=np.where(graph.conflicts, CONFLICT, skeleton.origin),
        separations=skeleton.separations,
    )


def _separating_set(test: IndependenceTest, skeleton: Skeleton, a: int, b: int) -> tuple[int, ...] | None:
    """The skeleton's set. A pair that knowledge or a starting graph kept apart has none, so one is sought."""
    pair = min(a, b), max(a, b)
    if pair in skeleton.separations:
        return skeleton.separations[pair][0]
    if ask(test, np.array([pair]))[0] >= skeleton.alpha:
        return ()
    trial = replace(skeleton, separations={}, pval=skeleton.pval.copy(), short_list=SHORT_LIST)
    for size in range(1, min(skeleton.max_cond, SHORT_LIST) + 1):
        thin(test, trial, np.array([pair]), skeleton.adjacent, size)
        if trial.separations:
            return trial.separations[pair][0]
    return None
