"""The greedy sparsest permutation search (Solus, Wang and Uhler 2021).

An order of the variables gives a DAG, in which a node's parents are the predecessors that it depends on given
the others. The search looks for the order whose DAG has the fewest edges.
"""

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import cpdag_marks
from sccd._engine.graph.marks import Graph, Separations
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.batches import ask, require_feasible
from sccd._engine.independence.choose import Level, TestChoice, make_test, name_of_test, resolve_level
from sccd._engine.search.boundaries import markov_boundaries, questions_given
from sccd._engine.search.ges import known_directions
from sccd._engine.search.interventions import with_interventions
from sccd._engine.search.reversals import Walk
from sccd._engine.search.skeleton import find_skeleton
from sccd._engine.table import Table
from sccd._runtime import progress

_ORDERS_PER_RUN = 2
_SWEEPS_PER_PAIR = 10


@with_interventions
def gsp(
    table: Table,
    constraints: Constraints,
    *,
    seed: int,
    ci: TestChoice,
    alpha: Level,
    max_cond: int | None,
    fdr: float | None,
    depth: int,
    n_runs: int,
    initial: np.ndarray | None = None,
) -> Graph:
    level = marginal_level = resolve_level(alpha, table.n_rows, fdr)
    if alpha == "auto" and fdr is not None:
        # A pair gets one test, where PC gives it many. This is the screen's level at one edge a node.
        level = min(level, 2 * fdr / table.n_variables)
    test = make_test(table, ci, seed, level)
    require_feasible(test, _SWEEPS_PER_PAIR * table.n_variables**2, "Choose fewer `genes` or a faster `ci`.")
    screen = find_skeleton(test, constraints, alpha=marginal_level, max_cond=0, fdr=fdr, initial=initial)
    dag = sparsest_dag(test, constraints, screen.association, level, max_cond, depth, n_runs, seed)
    if fdr is not None or initial is not None:
        dag &= screen.adjacent

    survived, separations = _final_tests(test, dag, screen.adjacent, level, max_cond)
    return Graph(
        "cpdag",
        cpdag_marks(dag, known_directions(constraints, None)),
        pval=np.fmax(screen.pval, survived),
        strength=screen.association,
        separations=separations,
        resolved={"ci": name_of_test(table, ci), "alpha": level},
    )


def sparsest_dag(
    test: IndependenceTest,
    constraints: Constraints,
    association: np.ndarray,
    alpha: float,
    max_cond: int | None,
    depth: int,
    n_runs: int,
    seed: int,
) -> np.ndarray:
    """The best of some runs, which start from the sparsest of twice as many orders."""
    size, rng = test.n_variables, np.random.default_rng(seed)
    max_cond = size if max_cond is None else max_cond
    blankets = markov_boundaries(test, ~np.eye(size, dtype=bool), association, alpha, max_cond)
    starts = []
    for _ in progress("orders", range(_ORDERS_PER_RUN * n_runs)):
        candidates = _eliminate(blankets | blankets.T | constraints.kept, constraints, rng)
        starts.append(
            markov_boundaries(test, candidates, association, alpha, max_cond).T | constraints.required
        )
    walk = Walk(test, constraints, alpha, max_cond)
    found = [walk.descend(start, depth) for start in progress("GSP", sorted(starts, key=np.sum)[:n_runs])]
    # A forbidden edge counts until the end, or an order could look sparse by needing many of them.
    return min(found, key=np.sum) & ~constraints.forbidden


def _eliminate(linked: np.ndarray, constraints: Constraints, rng: np.random.Generator) -> np.ndarray:
    """A minimum-degree order, from its last node on: ``[node, other]`` says that other may be its parent."""
    linked, candidates = linked.copy(), np.zeros_like(linked)
    required = constraints.required
    precedes = linked & constraints.forbidden.T & ~constraints.forbidden
    # A node goes once all that must follow it has gone. Bans can contradict each other, and then must yield.
    waiting = len(linked) * (precedes + len(linked) * required.astype(float))
    cost = linked.sum(axis=1) + waiting.sum(axis=1) + rng.random(len(linked))
    for _ in linked:
        node = cost.argmin()
        around = np.flatnonzero(linked[node])
        candidates[node, around] = True
        cost[around] -= linked[around].sum(axis=1)
        linked[np.ix_(around, around)] = True
        linked[around, around] = linked[around, node] = False
        cost[around] += linked[around].sum(axis=1)
        cost -= waiting[:, node]
        cost[node] = np.inf
    return candidates


def _final_tests(
    test: IndependenceTest, dag: np.ndarray, dependent: np.ndarray, alpha: float, max_cond: int | None
) -> tuple[np.ndarray, Separations]:
    """Each edge's p-value given the other parents, and the parents that separate other dependent pairs."""
    parents = dag.T
    testable = (parents.sum(axis=1, keepdims=True) - parents) <= (len(dag) if max_cond is None else max_cond)
    pairs = np.argwhere((parents | (dependent & ~dag & parents.any(axis=1, keepdims=True))) & testable)
    questions = questions_given(pairs, parents)
    pvalues = np.full(dag.shape, np.nan)
    pvalues[tuple(pairs.T)] = found = ask(test, questions)
    separations: Separations = {}
    separated = np.flatnonzero((found >= alpha) & ~parents[tuple(pairs.T)])
    separated = separated[np.argsort(found[separated], kind="stable")]
    for (a, b, *given), pvalue in zip(questions[separated].tolist(), found[separated].tolist(), strict=True):
        separations[a, b] = tuple(member for member in given if member >= 0), pvalue
    return np.fmax(pvalues, pvalues.T), separations
