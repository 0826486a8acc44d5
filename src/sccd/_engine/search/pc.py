"""The PC algorithm (Spirtes, Glymour and Scheines), in its stable form (Colombo and Maathuis 2014)."""

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import CONFLICT, Graph, marks_from
from sccd._engine.graph.meek import Pattern
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.choose import Level, TestChoice, make_test, name_of_test, resolve_level
from sccd._engine.search.colliders import ColliderRule, classify_triples
from sccd._engine.search.interventions import with_interventions
from sccd._engine.search.skeleton import Skeleton, find_skeleton
from sccd._engine.table import Table


@with_interventions
def pc(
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
    graph = orient_skeleton(test, skeleton, constraints, collider_rule)
    graph.resolved = {"ci": name_of_test(table, ci), "alpha": level}
    return graph


def orient_skeleton(
    test: IndependenceTest,
    skeleton: Skeleton,
    constraints: Constraints,
    collider_rule: ColliderRule,
) -> Graph:
    """Orient by knowledge, then by colliders and Meek's rules."""
    triples = classify_triples(test, skeleton, collider_rule)
    pattern = Pattern(skeleton.adjacent, triples.doubtful)
    known = constraints.required | constraints.forbidden.T
    for arrows in (constraints.required, known & skeleton.adjacent):
        pattern.orient((a, b) for a, b in np.argwhere(arrows).tolist())
    refuted = {(a, b, c) for a, b, c in triples.colliders if pattern.points(b, a) or pattern.points(b, c)}
    triples.doubtful |= refuted
    pattern.orient((end, b) for a, b, c in triples.colliders - refuted for end in (a, c))
    pattern.close()
    return Graph(
        "cpdag",
        pattern.marks + marks_from(skeleton.reconnected & ~constraints.forbidden),
        pval=skeleton.pval,
        strength=skeleton.association,
        origin=np.where(pattern.conflicts, CONFLICT, skeleton.origin),
        separations=skeleton.separations,
    )
