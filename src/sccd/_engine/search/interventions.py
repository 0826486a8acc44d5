"""Perturbed rows in the searches that test independence.

A perturbation shifts all that lies downstream of its target, so pooled rows would link genes that merely
shift together. The search therefore runs within the conditions, and the shifts are evidence of their own:
each perturbation is compared with the unperturbed rows, as a variable without causes (Mooij et al. 2020).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import networkx as nx
import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import ARROW, CONFLICT, FOUND, RECONNECTED, TAIL, Graph, directed
from sccd._engine.independence.choose import make_test, name_of_test, resolve_level
from sccd._engine.search.perturbation import FEWEST_ROWS, Claim, Effects, effects_of
from sccd._engine.search.skeleton import find_skeleton
from sccd._engine.table import NONE, Table
from sccd._runtime import progress

Search = Callable[..., Graph]


def with_interventions(search: Search) -> Search:
    """Let a search use ``table.targets``. It must take the settings of PC's skeleton, and ``initial``."""

    @wraps(search)
    def searching(table: Table, constraints: Constraints, **settings: Any) -> Graph:
        if (table.targets == NONE).all():
            return search(table, constraints, **settings)
        return _search_experiment(search, table, constraints, **settings)

    return searching


def _search_experiment(
    search: Search, table: Table, constraints: Constraints, initial: np.ndarray | None = None, **settings: Any
) -> Graph:
    targets, measured = _targets_and_measured(table)
    block = np.ix_(measured, measured)
    observed = _within_conditions(table, targets, measured, settings["seed"])
    seed, ci, max_cond, fdr = (settings[name] for name in ("seed", "ci", "max_cond", "fdr"))
    level = resolve_level(settings["alpha"], observed.n_rows, fdr)
    skeleton = find_skeleton(
        make_test(observed, ci, seed, level),
        constraints.take(measured),
        alpha=level,
        max_cond=max_cond,
        fdr=fdr,
        initial=None if initial is None else initial[block],
    )
    adjacent = skeleton.adjacent | skeleton.reconnected

    # The test that suits the measured variables suits them beside an indicator too.
    ci = ci if callable(ci) else name_of_test(observed, ci)
    options = {"seed": seed, "ci": ci, "alpha": settings["alpha"], "max_cond": max_cond, "fdr": fdr}
    effects = [
        effects_of(table, target, measured, adjacent, n_targets=len(targets), **options)
        for target in progress("perturbations", targets.tolist())
    ]
    claims, contested = _consistent([claim for found in effects for claim in found.claims], constraints)
    forbidden = constraints.forbidden.copy()
    for claim in claims:
        forbidden[claim.later, claim.earlier] = True

    graph = search(
        observed, Constraints(forbidden, constraints.required).take(measured), initial=adjacent, **settings
    )
    graph.separations = skeleton.separations | graph.separations
    graph = graph.among(measured, table.n_variables).with_edges(constraints.required)
    for claim in claims:
        if claim.is_cause and graph.marks[claim.earlier, claim.later] == ARROW:
            graph.marks[claim.later, claim.earlier] = TAIL
    graph.origin = np.zeros_like(graph.marks) + (FOUND if graph.origin is None else graph.origin)
    _add_effects(graph, effects, forbidden, measured)
    graph.origin[contested] = CONFLICT
    return graph


def _targets_and_measured(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The targets with enough rows to show anything, and the variables that are not mere indicators."""
    n_controls = np.count_nonzero(table.targets == NONE)
    if n_controls < FEWEST_ROWS:
        raise ValueError(
            f"Perturbed cells are compared with unperturbed ones, but there are {n_controls} of those and "
            f"{FEWEST_ROWS} are needed. Check `control`, `mask_obs` and `n_cells`."
        )
    targets, sizes = np.unique(table.targets[table.targets != NONE], return_counts=True)
    indicators = [
        t for t in targets if table.levels[t] == 2 and (table.values[:, t] == (table.targets == t)).all()
    ]
    measured = np.setdiff1d(np.arange(table.n_variables), indicators)
    if not len(measured):
        raise ValueError("No node varies but the perturbations. Choose `genes` that vary in these cells.")
    return targets[sizes >= FEWEST_ROWS], measured


def _within_conditions(table: Table, targets: np.ndarray, measured: np.ndarray, seed: int) -> Table:
    """The measured variables, with the condition of each row as a covariate.

    Perturbing a node also cuts it from its causes, which no covariate undoes. If a share s of N rows has one
    target, a test's z-score is biased by about s²√N, so each target gives only the rows that keep this at ¼.
    """
    groups = [np.flatnonzero(table.targets == target) for target in targets]
    controls, cutting = np.flatnonzero(table.targets == NONE), np.isin(targets, measured)
    sizes = np.array([len(group) for group in groups], np.int64)
    while (sizes[cutting] > (most := int((len(controls) + sizes.sum()) ** 0.75 / 2))).any():
        sizes[cutting] = np.minimum(sizes[cutting], most)
    sizes[sizes < FEWEST_ROWS] = 0
    rng = np.random.default_rng(seed)
    chosen = [rng.choice(group, size, replace=False) for group, size in zip(groups, sizes, strict=True)]
    pooled = table.take_rows(np.sort(np.concatenate([controls, *chosen])))
    covariates = np.hstack([pooled.covariates, pooled.targets[:, None] == targets[sizes > 0]])
    return replace(pooled, covariates=covariates, targets=np.full(pooled.n_rows, NONE)).take_variables(
        measured
    )


def _consistent(claims: list[Claim], constraints: Constraints) -> tuple[list[Claim], np.ndarray]:
    """The claims that agree with the knowledge and with all stronger ones; and the pairs of the others.

    Feedback makes claims disagree, and an acyclic graph can show only the stronger effect.
    """
    order = nx.DiGraph(np.argwhere(constraints.required).tolist())
    order.add_nodes_from(range(len(constraints.required)))
    accepted, contested = [], np.zeros_like(constraints.required)
    for claim in sorted(claims, key=lambda claim: (not claim.is_cause, claim.pval, -claim.strength)):
        if constraints.forbidden[claim.earlier, claim.later] or nx.has_path(
            order, claim.later, claim.earlier
        ):
            contested[claim.earlier, claim.later] = True
        else:
            order.add_edge(claim.earlier, claim.later)
            accepted.append(claim)
    return accepted, contested | contested.T


def _add_effects(graph: Graph, effects: list[Effects], forbidden: np.ndarray, measured: np.ndarray) -> None:
    """Link each target to the nodes whose shift nothing else explains, the strongest first.

    A knock-out can act without changing its gene's RNA, so a measured target may need such an edge too,
    unless the graph already leads from it to that node. And nodes that shift together can each seem to
    explain the others; then the one that shifts most is reconnected, since a shift needs a path.
    """
    paths = nx.DiGraph(np.argwhere(directed(graph.marks)).tolist())
    paths.add_nodes_from(range(len(graph.marks)))
    wanted = [(claim, FOUND) for found in effects for claim in found.direct]
    for found in effects:
        wanted += [
            (claim, RECONNECTED) for claim, ways in found.indirect if forbidden[ways, claim.later].all()
        ]
        if found.target not in measured:
            graph.separations.update(found.separations)
    for claim, origin in sorted(wanted, key=lambda entry: -entry[0].strength):
        target, node = claim.earlier, claim.later
        if graph.marks[target, node] or forbidden[target, node] or nx.has_path(paths, node, target):
            continue
        if (target in measured or origin == RECONNECTED) and nx.has_path(paths, target, node):
            continue
        paths.add_edge(target, node)
        pair = [target, node], [node, target]
        graph.marks[pair] = ARROW, TAIL
        for matrix, value in (
            (graph.pval, claim.pval),
            (graph.strength, claim.strength),
            (graph.origin, origin),
        ):
            if matrix is not None:
                matrix[pair] = value
        graph.separations.pop((min(target, node), max(target, node)), None)
