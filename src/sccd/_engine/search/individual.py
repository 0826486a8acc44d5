"""The network of every sample, from one resample of the cohort.

Each count table is built once and answers for all samples, so the search moves groups of samples, not one.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.independence.bayesian import EVEN_ODDS, BayesianTest
from sccd._engine.scores.base import SMALLEST_GAIN
from sccd._engine.scores.bdeu import BDeu
from sccd._engine.scores.instance import instance_scores
from sccd._engine.search.fci import orient_pag
from sccd._engine.search.ges import greedy_equivalence_search
from sccd._engine.search.gfci import guided_triples
from sccd._engine.search.insertions import insert_for_contexts
from sccd._engine.search.skeleton import SHORT_LIST, find_skeleton
from sccd._runtime.threads import stop_if_cancelled

Parents = tuple[int, ...]


@dataclass(frozen=True)
class Cohort:
    """What every resample shares."""

    score: BDeu
    constraints: Constraints
    screened: Constraints
    """The constraints of the population's search. A rare context's edge need not pass the screen."""
    kappa: float
    max_cond: int | None


@dataclass(frozen=True)
class Networks:
    """A PAG that holds the edges of all samples, and which samples have which."""

    pairs: np.ndarray
    """The edges (a, b), a < b."""
    marks: np.ndarray
    """Per edge, the marks at a and at b."""
    held: np.ndarray
    """Edges × samples."""


def individual_networks(cohort: Cohort, rows: np.ndarray) -> Networks:
    """Learn from these rows alone. One that is among them is held out of its own scores and tests."""
    codes, constraints = cohort.score.codes, cohort.constraints
    order = np.concatenate([rows, np.setdiff1d(np.arange(codes.shape[1]), rows)])
    everyone = cohort.score._replace(codes=np.ascontiguousarray(codes[:, order]))
    counted = cohort.score._replace(codes=np.ascontiguousarray(codes[:, rows]))
    population = greedy_equivalence_search(counted, cohort.screened)
    insert_for_contexts(counted, population, constraints)
    dag = population.dag

    held = {}
    for child in np.flatnonzero(dag.any(axis=0)).tolist():
        stop_if_cancelled()
        parents = tuple(np.flatnonzero(dag[:, child]).tolist())
        optional = [parent for parent in parents if not constraints.required[parent, child]]
        kept = _kept_parents(everyone, len(rows), child, parents, optional, cohort.kappa)
        held.update({_pair(parent, child): keepers for parent, keepers in kept.items()})

    # A hidden cause shows in the score's graph as a triangle, so only the edges of triangles are tested.
    test, adjacent = BayesianTest(everyone, len(rows)), dag | dag.T
    settled = replace(constraints, required=constraints.required | (dag & ~_in_triangle(adjacent)))
    skeleton = find_skeleton(
        BayesianTest(counted, len(rows)),
        settled,
        alpha=EVEN_ODDS,
        max_cond=cohort.max_cond,
        fdr=None,
        initial=adjacent,
    )
    triples = guided_triples(skeleton, constraints, population.marks())
    marks = orient_pag(test, skeleton, constraints, triples).marks

    graph = nx.Graph()
    graph.add_edges_from((*pair, {"held": keepers}) for pair, keepers in held.items() if marks[pair])
    for a, b in np.argwhere(np.triu(_in_triangle(skeleton.adjacent) & ~constraints.kept)).tolist():
        stop_if_cancelled()
        held[a, b] = held[a, b] & ~_separated(test, graph, a, b, skeleton.max_cond)
    pairs = np.argwhere(np.triu(marks))
    by_edge = np.array([held[a, b] for a, b in pairs.tolist()], bool).reshape(-1, len(order))
    return Networks(
        pairs, np.column_stack([marks.T[tuple(pairs.T)], marks[tuple(pairs.T)]]), by_edge[:, order.argsort()]
    )


def _pair(a: int, b: int) -> tuple[int, int]:
    return min(a, b), max(a, b)


def _in_triangle(adjacent: np.ndarray) -> np.ndarray:
    a, b = np.nonzero(adjacent)
    closed = np.zeros_like(adjacent)
    closed[a, b] = (adjacent[a] & adjacent[b]).any(axis=1)
    return closed


def _kept_parents(
    score: BDeu, n_counted: int, child: int, population: Parents, optional: list[int], kappa: float
) -> dict[int, np.ndarray]:
    """For each parent, the samples that keep it when each deletes its best edge until no deletion gains."""

    @cache
    def scores(parents: Parents) -> np.ndarray:
        return np.subtract(*instance_scores(score, n_counted, child, parents, population, kappa))

    n_samples = score.codes.shape[1]
    kept = {parent: np.ones(n_samples, bool) for parent in population}
    groups = {population: np.ones(n_samples, bool)}
    for _ in range(min(len(optional), len(population) - 1)):
        moved: dict[Parents, np.ndarray] = {}
        for parents, members in groups.items():
            options = {gone: tuple(p for p in parents if p != gone) for gone in optional if gone in parents}
            best = np.argmax([scores(parents) + SMALLEST_GAIN, *map(scores, options.values())], axis=0)
            for place, (gone, left) in enumerate(options.items(), start=1):
                if (deleting := members & (best == place)).any():
                    kept[gone] &= ~deleting
                    moved[left] = moved.get(left, False) | deleting
        groups = moved
    return kept


def _separated(test: BayesianTest, graph: nx.Graph, a: int, b: int, max_cond: int) -> np.ndarray:
    """The samples in which the edge is in a triangle, and some of an end's neighbours separate it."""
    corners = sorted(nx.common_neighbors(graph, a, b))
    doubted = np.any([graph[a][c]["held"] & graph[b][c]["held"] for c in corners], axis=0)
    eligible: dict[Parents, np.ndarray] = {}
    for end in (a, b):
        around = [*corners, *sorted(graph[end].keys() - {a, b, *corners})][:SHORT_LIST]
        for size in range(1, min(max_cond, len(around)) + 1):
            for given in combinations(sorted(around), size):
                has_all = np.all([graph[end][member]["held"] for member in given], axis=0)
                eligible[given] = eligible.get(given, False) | (doubted & has_all)
    separated = np.zeros_like(doubted)
    for given, samples in eligible.items():
        if (samples & ~separated).any():
            separated |= samples & (np.subtract(*test.log_odds(np.array([a, b, *given]))) >= 0)
    return separated
