import numpy as np
import pytest
from edge_strings import as_adata, edges_of
from oracle import Oracle

import sccd
from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import cpdag_marks
from sccd._engine.search.gsp import sparsest_dag
from sccd._engine.search.reversals import Walk


def random_dag(seed, size):
    rng = np.random.default_rng(seed)
    order = rng.permutation(size)
    return np.triu(rng.random((size, size)) < 0.35, 1)[np.ix_(order, order)]


@pytest.mark.parametrize("seed", range(15))
def test_an_oracle_gives_the_true_class(seed):
    dag = random_dag(seed, 8)
    found = sparsest_dag(Oracle(dag), Constraints.none(8), np.ones((8, 8)), 0.5, None, 4, 5, seed)
    np.testing.assert_array_equal(cpdag_marks(found), cpdag_marks(dag))


def test_reversals_recover_a_collider_from_the_worst_order():
    collider = np.array([[0, 0, 1], [0, 0, 1], [0, 0, 0]], bool)
    walk = Walk(Oracle(collider), Constraints.none(3), 0.5, 3)
    np.testing.assert_array_equal(walk.descend(np.tri(3, k=-1, dtype=bool), 4), collider)


def test_a_nonlinear_test_finds_a_nonlinear_collider():
    a, b, noise, d = np.random.default_rng(0).normal(size=(4, 600))
    c = np.abs(a) + b + noise / 3
    adata = as_adata({"A": a, "B": b, "C": c, "D": c + d})
    sccd.tl.gsp(adata, ci="dcc_gamma")
    assert edges_of(adata, "gsp") == {"A --> C", "B --> C", "C --> D"}
    assert "independent given C" in sccd.get.explain(adata, "gsp", "B", "D")


@pytest.mark.parametrize("max_cond", [0, 1, 2])
def test_no_set_exceeds_max_cond(max_cond):
    sizes = []

    def always_dependent(x, y, z):
        sizes.append(z.shape[1])
        return 0.0

    adata = sccd.datasets.simulate_sem(30, 6)
    sccd.tl.gsp(adata, ci=always_dependent, max_cond=max_cond)
    assert max(sizes) == max_cond
    assert len(sccd.get.edges(adata, "gsp")) == 15
