"""The search itself, against pcalg and against d-separation in known DAGs."""

import json
from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from oracle import Oracle

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import CONFLICT, directed, marks_from
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.search.conditioning import list_candidates
from sccd._engine.search.pc import orient_skeleton, pc
from sccd._engine.search.skeleton import find_skeleton
from sccd._engine.table import Table

RULES = ["majority", "max_p", "conservative"]


def random_dag(rng, n_nodes, density):
    order = rng.permutation(n_nodes)
    return np.triu(rng.random((n_nodes, n_nodes)) < density, 1)[np.ix_(order, order)]


def is_acyclic(arrows):
    return nx.is_directed_acyclic_graph(nx.DiGraph(arrows))


def colliders(dag):
    return {
        (a, b, c)
        for b in range(len(dag))
        for a, c in combinations(np.flatnonzero(dag[:, b]), 2)
        if not dag[a, c] and not dag[c, a]
    }


def equivalent_dags(dag):
    """By trying every orientation of the skeleton."""
    edges, wanted = np.argwhere(dag), colliders(dag)
    for flips in product([1, -1], repeat=len(edges)):
        other = np.zeros_like(dag)
        for edge, flip in zip(edges, flips, strict=True):
            other[tuple(edge[::flip])] = True
        if colliders(other) == wanted and is_acyclic(other):
            yield other


def with_oracle(dag, rule, constraints):
    oracle = Oracle(dag)
    skeleton = find_skeleton(oracle, constraints, alpha=0.5, max_cond=None, fdr=None)
    return orient_skeleton(oracle, skeleton, constraints, rule).marks


@pytest.mark.parametrize("seed", range(24))
def test_an_oracle_gives_the_true_class(seed):
    rng = np.random.default_rng(seed)
    dag = random_dag(rng, 6, 0.45)
    members = np.array(list(equivalent_dags(dag)))
    constraints = Constraints.none(6)
    assert np.array_equal(with_oracle(dag, RULES[seed % 3], constraints), marks_from(members.any(axis=0)))

    for source, target in rng.permutation(np.argwhere(dag))[:2]:
        constraints.forbidden[target, source] = True
        members = members[members[:, source, target]]
    assert np.array_equal(with_oracle(dag, RULES[seed % 3], constraints), marks_from(members.any(axis=0)))


@pytest.mark.parametrize("case", range(3))
def test_agrees_with_pcalg(reference, case):
    expected = json.loads((reference / "constraint/gaussian.json").read_text())[case]
    values = pd.read_csv(reference / f"constraint/gauss{case + 1}.csv").to_numpy()
    settings = {"ci": "gauss", "alpha": 0.05, "max_cond": None, "fdr": None, "collider_rule": "majority"}
    graph = pc(Table.of(values), Constraints.none(values.shape[1]), seed=0, **settings)
    skeleton, majority = np.array(expected["skeleton"], bool), np.array(expected["cpdag_majority"])
    assert np.array_equal(graph.marks != 0, skeleton)
    assert np.allclose(graph.pval[skeleton], np.array(expected["p_max"])[skeleton], rtol=1e-5)
    assert np.array_equal(graph.marks, marks_from(majority > 0))
    assert np.array_equal(graph.origin == CONFLICT, majority == 2)


@pytest.mark.parametrize("seed", range(12))
def test_contradictory_tests_never_give_a_cycle(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(100, 30)) @ (
        np.eye(30) + rng.normal(size=(30, 30)) * (rng.random((30, 30)) < 0.1)
    )
    settings = {"ci": "gauss", "alpha": 0.2, "max_cond": 2, "fdr": None, "collider_rule": RULES[seed % 3]}
    graph = pc(Table.of(values), Constraints.none(30), seed=0, **settings)
    assert directed(graph.marks).any()
    assert is_acyclic(directed(graph.marks))
    assert not directed(graph.marks)[graph.origin == CONFLICT].any()


def test_every_conditioning_set_is_listed_once():
    rng = np.random.default_rng(0)
    eligible = ~np.eye(12, dtype=bool) & (rng.random((12, 12)) < 0.9)
    (candidates,) = list_candidates(np.array([[0, 1]]), eligible, rng.random((12, 12)), None)
    cuts = np.zeros(2, int), np.array([17, 4]), candidates.n_sets(3)
    waves = [candidates.wave(3, first, stop, repeats=True) for first, stop in pairwise(cuts)]
    ends, _, questions = map(np.concatenate, zip(*waves, strict=True))
    for end in (0, 1):
        listed = sorted(map(tuple, questions[ends == end, 2:]))
        assert listed == list(combinations([s for s in np.flatnonzero(eligible[end]) if s > 1], 3))


class AnyoneExplainsAll(IndependenceTest):
    n_variables = 5

    def pvalues(self, questions):
        return np.full(len(questions), 1e-9 if questions.shape[1] == 2 else 0.9)

    def association(self):
        return 0.9 ** np.abs(np.subtract.outer(np.arange(5), np.arange(5)))


def test_dependent_variables_are_reconnected_by_their_strongest_pairs():
    skeleton = find_skeleton(AnyoneExplainsAll(), Constraints.none(5), alpha=0.05, max_cond=3, fdr=0.05)
    assert not skeleton.adjacent.any()
    assert np.argwhere(np.triu(skeleton.reconnected)).tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]


def test_a_hopeless_search_is_refused():
    class NeverIndependent(IndependenceTest):
        n_variables, seconds_per_question = 150, 0.1

        def pvalues(self, questions):
            return np.zeros(len(questions))

    with pytest.raises(ValueError, match="max_cond"):
        find_skeleton(NeverIndependent(), Constraints.none(150), alpha=0.05, max_cond=None, fdr=None)
