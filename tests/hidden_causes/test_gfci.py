import json

import numpy as np
import pandas as pd
import pytest
from edge_strings import as_adata, canonical, edges_of, pairs_of
from sklearn.metrics import roc_auc_score

import sccd
from sccd._engine.independence.bayesian import BayesianTest
from sccd._engine.quantiles import binned
from sccd._engine.scores.base import score_family
from sccd._engine.scores.bdeu import BDeu, log_likelihood
from sccd._engine.scores.instance import best_insertions, instance_scores
from sccd._engine.table import Table


@pytest.fixture(scope="module")
def discrete(reference):
    return pd.read_csv(reference / "cohort/discrete.csv")


@pytest.fixture(scope="module")
def tetrad(reference):
    return json.loads((reference / "cohort/tetrad.json").read_text())


def indices(values):
    return np.array(values, np.int64)


def test_bdeu_agrees_with_tetrad_and_its_gains_with_its_scores(discrete, tetrad):
    for case in tetrad["bdeu"]:
        score, node, parents = BDeu.of(discrete[:200].to_numpy(), case["ess"]), case["node"], case["parents"]
        others, gains = np.delete(np.arange(10), node), np.empty(9)
        assert log_likelihood(score, node, indices(parents)) == pytest.approx(case["loglik"], abs=1e-9)
        assert score_family(score, node, indices(parents), others, gains) == pytest.approx(
            case["score"], abs=1e-9
        )
        toggled = [
            score_family(score, node, np.setxor1d(indices(parents), [o]), others[:0], gains) for o in others
        ]
        assert case["score"] + gains == pytest.approx(toggled, abs=1e-9)


def test_the_instance_score_agrees_with_tetrad(discrete, tetrad):
    for case in tetrad["is_bdeu"]:
        score = BDeu.of(discrete[:200].to_numpy(), case["ess"])
        family = case["node"], tuple(case["parents"]), tuple(case["pop_parents"])
        scores, _ = instance_scores(score, 200, *family, case["kappa"])
        assert scores[case["row"]] == pytest.approx(case["score"], abs=1e-9)


def test_the_bayesian_test_agrees_with_tetrad_and_the_normalised_formula(discrete, tetrad):
    test = BayesianTest(BDeu.of(discrete[:200].to_numpy(), mass=1.0), 200)
    for case in tetrad["bsc"]:
        question = indices([case["x"], case["y"], *case["z"]])
        assert np.log(test.pvalues(question[None])) == pytest.approx(np.log(case["p_population"]), abs=1e-9)
        log_odds = test.log_odds(question)[0][case["row"]]
        assert -np.logaddexp(0, -log_odds) == pytest.approx(np.log(case["p_instance_normalised"]), abs=1e-9)


@pytest.mark.parametrize("parents", [(), (5,), (5, 6), (0, 6), (1, 5, 6)])
def test_holding_a_row_out_equals_leaving_it_out(discrete, parents):
    score, question = BDeu.of(discrete[:60].to_numpy()), indices([7, 8, *parents])
    counted, left_out = (instance_scores(score, n_rows, 7, parents, (5, 6), 0.5) for n_rows in (60, 59))
    assert np.subtract(*counted)[-1] == pytest.approx(left_out[0][-1])
    counted, left_out = (BayesianTest(score, n_rows).log_odds(question) for n_rows in (60, 59))
    assert np.subtract(*counted)[-1] == pytest.approx(left_out[0][-1])


def test_an_empty_stratum_keeps_the_edge(discrete):
    values = discrete[:100].to_numpy(copy=True)
    values[-1, 2] = 3
    assert BayesianTest(BDeu.of(values), 99).log_odds(indices([0, 9, 2]))[0][-1] == -np.inf


def test_the_shared_sweep_finds_the_best_samples_gain(discrete):
    score = BDeu.of(discrete[:200].to_numpy())
    before, after = (instance_scores(score, 200, 7, parents, (5,), 1)[0] for parents in [(5,), (5, 6)])
    assert best_insertions(score, 7, indices([5]), indices([6])) == pytest.approx((after - before).max())


def test_three_levels_are_cut_at_the_quartiles_and_ties_keep_a_variable_varying():
    values = np.column_stack([np.arange(100.0), np.arange(100) > 10, np.arange(100) > 90])
    counts = [np.bincount(column.astype(int)).tolist() for column in binned(Table.of(values), 3, 0).values.T]
    assert counts == [[25, 50, 25], [11, 89], [91, 9]]


def test_gfci_finds_tetrads_graph(discrete, tetrad):
    adata = as_adata(discrete)
    sccd.tl.gfci(adata, levels=3)
    assert edges_of(adata, "gfci") == canonical(tetrad["gfci_pag_tetrad_7.6.8_chisq_0.01"])


def test_continuous_gfci_removes_the_edge_that_a_hidden_cause_makes_ges_add():
    a, b, c, d, hidden = np.random.default_rng(0).normal(size=(5, 2000))
    adata = as_adata({"A": a, "B": a + hidden + b, "C": d + hidden + c, "D": d})
    sccd.tl.ges(adata)
    sccd.tl.gfci(adata)
    assert len(edges_of(adata, "ges")) > 3
    assert edges_of(adata, "gfci") == {"A o-> B", "B <-> C", "D o-> C"}


def test_igfci_links_g_and_h_exactly_where_f_is_1(discrete):
    adata = as_adata(discrete)
    sccd.tl.igfci(adata, n_bootstraps=5)
    linked = sccd.get.table(adata, "igfci", "sample_edges").query("source == 'G' and target == 'H'")
    assert set(linked["sample"]) == set(adata.obs_names[discrete["F"] == 1])
    for row in range(8):
        found = pairs_of(edges_of(adata, "igfci", sample=str(row)))
        assert (frozenset("GH") in found) == (discrete["F"][row] == 1)


@pytest.mark.parametrize("seed", range(3))
def test_igfci_finds_a_planted_context_and_flags_it(seed):
    bulk = sccd.datasets.simulate_tumours(2, 500, n_modules=12, n_background=0, rng=seed)[1]
    sccd.tl.igfci(bulk, obsm="true_activity", n_bootstraps=10)
    planted = bulk.uns["true_network"].query("context != ''").iloc[0]

    def of_planted(name):
        table = sccd.get.table(bulk, "igfci", name)
        return table[table[["source", "target"]].isin(planted[["source", "target"]].tolist()).all(axis=1)]

    frequency = (
        of_planted("sample_edges").set_index("sample")["frequency"].reindex(bulk.obs_names, fill_value=0)
    )
    assert roc_auc_score(bulk.obsm["true_context"][planted["target"]], frequency) >= 0.9
    assert of_planted("edge_variation")[["varies", "context"]].to_numpy().tolist() == [
        [True, planted["context"]]
    ]


def test_one_shared_model_flags_few_edges():
    flagged = []
    for seed in range(3):
        adata = sccd.datasets.simulate_sem(500, 25, degree=3, rng=seed)
        sccd.tl.igfci(adata, n_bootstraps=5)
        flagged += sccd.get.table(adata, "igfci", "edge_variation")["varies"].tolist()
    assert np.mean(flagged) <= 0.05


def test_no_sample_gets_a_forbidden_edge_and_all_get_a_required_one(discrete):
    adata = as_adata(discrete[:600])
    knowledge = sccd.Knowledge(forbidden=[("H", "I"), ("I", "H")], required=[("G", "H"), ("J", "A")])
    sccd.tl.igfci(adata, knowledge=knowledge, n_bootstraps=3)
    edges = sccd.get.table(adata, "igfci", "sample_edges")
    counts = edges.groupby(["source", "edge", "target"], observed=True).size()
    assert counts["G", "-->", "H"] == counts["J", "-->", "A"] == 600
    assert frozenset("HI") not in pairs_of(map(" ".join, counts.index))


def test_igfci_refuses_samples_that_share_a_name(discrete):
    adata = as_adata(discrete[:50])
    adata.obs_names = ["same"] * 50
    with pytest.raises(ValueError, match="obs_names_make_unique"):
        sccd.tl.igfci(adata)
    assert "igfci" not in adata.uns
