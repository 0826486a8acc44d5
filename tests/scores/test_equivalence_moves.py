"""The incremental bookkeeping, against enumerating every DAG of a class."""

from itertools import permutations

import networkx as nx
import numpy as np
import pytest

import sccd
from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import cpdag_marks
from sccd._engine.graph.marks import marks_from
from sccd._engine.scores.base import score_family
from sccd._engine.scores.gaussian import gaussian_score
from sccd._engine.search.ges import Search
from sccd._engine.search.moves import DELETE, INSERT, REVERSE, STALE, climb
from sccd._engine.table import Table

ALL_KINDS = [DELETE, REVERSE, INSERT]


def colliders(dag):
    apart = ~(dag | dag.T | np.eye(len(dag), dtype=bool))
    return dag[:, None, :] & dag[None, :, :] & apart[:, :, None]


def members(dag, known):
    """Every DAG with the same skeleton, colliders and known directions."""
    places = np.array(list(permutations(range(len(dag)))))
    oriented = np.unique((dag | dag.T) & (places[:, :, None] < places[:, None, :]), axis=0)
    return [d for d in oriented if (d == dag)[known].all() and (colliders(d) == colliders(dag)).all()]


def total(score, dag):
    nothing = np.empty(0, int), np.empty(0)
    return sum(
        score_family(score, child, np.flatnonzero(dag[:, child]), *nothing) for child in range(len(dag))
    )


def is_acyclic(dag):
    return nx.is_directed_acyclic_graph(nx.DiGraph(dag))


def random_score(size, seed, degree=3):
    return gaussian_score(Table.of(sccd.datasets.simulate_sem(200, size, degree=degree, rng=seed).X), 1)


def test_labels_are_what_all_members_agree_on():
    rng = np.random.default_rng(0)
    for _ in range(150):
        order = rng.permutation(6)
        dag = np.triu(rng.random((6, 6)) < rng.uniform(0.3, 0.95), 1)[np.ix_(order, order)]
        known = rng.random((6, 6)) < rng.choice([0, 0.05, 0.15])
        known |= known.T
        assert (cpdag_marks(dag, known) == marks_from(np.any(members(dag, known), axis=0))).all()


@pytest.mark.parametrize("seed", range(12))
def test_no_edit_of_any_member_improves_the_result(seed):
    score = random_score(6, seed)
    search = Search.of(score, Constraints.none(6))
    search.run_phases(ALL_KINDS)
    best, arrows = (
        total(score, search.graph.dag),
        np.all(found := members(search.graph.dag, search.graph.known), axis=0),
    )
    for dag in found:
        for a, b in permutations(range(6), 2):
            edited = dag.copy()
            edited[a, b], edited[b, a] = not dag[a, b], False
            if is_acyclic(edited) and (arrows[b, a] or not dag[b, a]):
                assert total(score, edited) < best + 1e-3


@pytest.mark.parametrize("forbidden_share", [0, 0.05, 0.3])
@pytest.mark.parametrize("seed", range(8))
def test_every_move_keeps_the_class_and_its_gains_true(seed, forbidden_share):
    rng = np.random.default_rng(seed)
    required = np.triu(rng.random((14, 14)) < forbidden_share / 8, 1)
    constraints = Constraints((rng.random((14, 14)) < forbidden_share) & ~required, required)
    score = random_score(14, seed, degree=4)
    search = Search.of(score, constraints)
    before, finished = total(score, required), False
    while not finished:
        gain, finished = climb(score, search.graph, search.moves, np.array(ALL_KINDS), 0)
        dag = search.graph.dag
        assert is_acyclic(dag)
        assert dag[required].all()
        assert not dag[constraints.forbidden].any()
        assert (search.graph.marks() == cpdag_marks(dag, search.graph.known)).all()
        assert total(score, dag) == pytest.approx(before := before + gain, abs=1e-5)
    search.try_deletions()
    assert total(score, search.graph.dag) >= before - 1e-5
    assert (search.graph.marks() == cpdag_marks(search.graph.dag, search.graph.known)).all()


@pytest.mark.parametrize("phases", [[ALL_KINDS], [[INSERT], [DELETE]]])
@pytest.mark.parametrize("seed", range(8))
def test_remembering_gains_changes_no_decision(seed, phases):
    score = random_score(30, seed, degree=4)
    remembering, forgetting = (Search.of(score, Constraints.none(30)) for _ in range(2))
    remembering.run_phases(*phases)
    for kinds in phases:
        while not climb(score, forgetting.graph, forgetting.moves, np.array(kinds), 0)[1]:
            forgetting.moves.gains[:] = STALE
    assert (remembering.graph.marks() == forgetting.graph.marks()).all()
