import json
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from edge_strings import as_adata, edges_of, pairs_of
from oracle import Oracle

import sccd
from sccd._bridge.network import read_network
from sccd._engine.graph.blanket import markov_blanket
from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import ARROW, TAIL, directed
from sccd._engine.search.fci import skeleton_to_pag
from sccd._engine.search.skeleton import find_skeleton


def oracle_pag(dag, n_observed, rule="majority", fdr=None, initial=None):
    test, constraints = Oracle(dag, n_observed), Constraints.none(n_observed)
    skeleton = find_skeleton(test, constraints, alpha=0.5, max_cond=None, fdr=fdr, initial=initial)
    return skeleton_to_pag(test, skeleton, constraints, rule).marks


def oracle_case(reference, number):
    case = json.loads((reference / "constraint/oracle_pags.json").read_text())[number]
    dag = np.zeros((case["n_observed"] + case["n_latent"],) * 2, bool)
    dag[tuple(np.transpose(case["dag_edges"]))] = True
    return dag, case["n_observed"], np.array(case["pag"])


def random_hidden_dag(seed, n_observed=7, n_hidden=3):
    rng = np.random.default_rng(seed)
    dag = np.zeros((n_observed + n_hidden,) * 2, bool)
    order = rng.permutation(n_observed)
    dag[np.ix_(order, order)] = np.triu(rng.random((n_observed, n_observed)) < 0.25, 1)
    for hidden in range(n_observed, len(dag)):
        dag[hidden, rng.choice(n_observed, 2, replace=False)] = True
    return dag


@pytest.mark.parametrize("number", range(16))
def test_an_oracle_gives_pcalgs_pag(reference, number):
    dag, n_observed, expected = oracle_case(reference, number)
    rule = ("majority", "max_p", "conservative")[number % 3]
    np.testing.assert_array_equal(oracle_pag(dag, n_observed, rule), expected)


@pytest.mark.parametrize("number", [1, 10])
def test_discriminating_paths_find_the_sets_that_a_starting_graph_skipped(reference, number):
    dag, n_observed, expected = oracle_case(reference, number)
    np.testing.assert_array_equal(oracle_pag(dag, n_observed, initial=expected != 0), expected)


def test_the_screen_keeps_possible_dsep(reference):
    dag, n_observed, expected = oracle_case(reference, 13)
    np.testing.assert_array_equal(oracle_pag(dag, n_observed, fdr=0.05), expected)


@pytest.mark.parametrize("seed", range(10))
def test_marks_state_true_ancestry_and_blankets_are_minimal(seed):
    dag = random_hidden_dag(seed)
    marks, graph = oracle_pag(dag, 7), nx.DiGraph(dag)
    for a, b in np.argwhere(np.isin(marks, [ARROW, TAIL])).tolist():
        assert nx.has_path(graph, b, a) == (marks[a, b] == TAIL)
    for a, b in combinations(range(7), 2):
        linked = not nx.is_d_separator(graph, a, b, set(range(7)) - {a, b})
        assert markov_blanket(marks, a)[b] == markov_blanket(marks, b)[a] == linked


@pytest.mark.parametrize("number", range(3))
def test_gaussian_data_give_pcalgs_pag(reference, number):
    case = json.loads((reference / "constraint/gaussian.json").read_text())[number]
    frame = pd.read_csv(reference / "constraint" / case["input"])
    adata = as_adata(frame)
    sccd.tl.fci(adata, ci="gauss", alpha=0.05, max_cond=None, fdr=None, counts=None)
    network = read_network(adata, "fci")
    order = pd.Index(network.nodes["name"]).get_indexer(frame.columns)
    np.testing.assert_array_equal(network.marks()[np.ix_(order, order)], case["pag_majority"])


def test_a_hidden_cause_becomes_a_bidirected_edge():
    a, b, c, d, hidden = np.random.default_rng(0).normal(size=(5, 2000))
    adata = as_adata({"A": a, "B": a + hidden + b, "C": d + hidden + c, "D": d})
    sccd.tl.fci(adata)
    assert edges_of(adata, "fci") == {"A o-> B", "B <-> C", "D o-> C"}
    assert sccd.get.markov_blanket(adata, "fci", "A") == ["B", "C", "D"]
    with pytest.raises(KeyError, match="'E' is not a node"):
        sccd.get.markov_blanket(adata, "fci", "E")


@pytest.mark.parametrize("seed", range(5))
def test_noisy_tests_never_give_a_cycle_or_an_almost_cycle(seed):
    adata = sccd.datasets.simulate_sem(100, 30, degree=5, rng=seed)
    sccd.tl.fci(adata, ci="gauss", alpha=0.3, fdr=None, collider_rule="max_p")
    marks = read_network(adata, "fci").marks()
    causes = nx.DiGraph(directed(marks))
    assert not any(nx.has_path(causes, b, a) for a, b in np.argwhere(marks == ARROW).tolist())


def test_a_hub_takes_a_bounded_number_of_tests():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(3000, 25))
    hub = causes.sum(axis=1, keepdims=True) / 5
    values = np.hstack([causes, hub + rng.normal(size=(3000, 1)) / 5, hub + rng.normal(size=(3000, 25))])
    adata, calls = as_adata(pd.DataFrame(values).add_prefix("g")), []

    def always_dependent(x, y, z):
        calls.append(z.shape[1])
        return 0.0

    sccd.tl.fci(adata, genes=adata.var_names[:16], ci=always_dependent, max_cond=None, n_cells=20)
    assert max(calls) <= 6
    sccd.tl.fci(adata, ci="gauss", max_cond=None)
    assert {frozenset(("g25", child)) for child in adata.var_names[26:]} <= pairs_of(edges_of(adata, "fci"))
