import json

import numpy as np
import pandas as pd
import pytest
from edge_strings import pairs
from factor_checks import mixed_table, precision_and_recall

import sccd
from sccd._engine.factors.pseudolikelihood import MixedModel


def fitted(adata, **options):
    sccd.tl.mgm(adata, obs=list(adata.obs), **options)
    return sccd.get.edges(adata, "mgm")


@pytest.mark.parametrize("case", range(2))
def test_edges_and_objective_match_rcausalmgm(reference, case):
    adata = mixed_table(pd.read_csv(reference / "latent/mixed_data.csv"))
    theirs = json.loads((reference / "latent/mixed_reference.json").read_text())["mgm"][case]
    edges = fitted(adata, penalty=theirs["lambda"], counts=None, fdr=None)
    assert pairs(edges) == {frozenset(edge.split(" --- ")) for edge in theirs["edges"]}

    codes = adata.obs.apply(lambda column: column.cat.codes).to_numpy()
    model, is_categorical = (
        MixedModel(adata.X, codes, np.full((500, 1), 500**-0.5)),
        np.repeat([0, 1], [8, 4]),
    )
    penalties = np.array(theirs["lambda"])[np.add.outer(is_categorical, is_categorical)]
    parameters = model.solve(penalties, model.empty(), 1e-4)
    objective = model.loss(parameters)[0] + np.sum(penalties * model.interactions(parameters)) / 2
    assert objective == pytest.approx(theirs["smooth"] + theirs["penalty"], abs=1e-5)


def test_steps_starts_a_search_that_recovers_the_graph(survives_files):
    adata = sccd.datasets.simulate_mixed(1000, 20, 10)
    start = fitted(adata)
    assert precision_and_recall(start, adata.uns["true_network"])[1] >= 0.9
    adata = survives_files(adata, "mgm")
    sccd.tl.pc(adata, obs=list(adata.obs), initial="mgm", collider_rule="max_p")
    assert pairs(sccd.get.edges(adata, "pc")) <= pairs(start)
    assert min(precision_and_recall(sccd.get.edges(adata, "pc"), adata.uns["true_network"])) >= 0.9


def test_independent_variables_stay_apart():
    assert len(fitted(sccd.datasets.simulate_mixed(120, 25, 5, degree=0))) <= 1


def test_order_and_threads_change_nothing():
    adata = sccd.datasets.simulate_mixed(300, 8, 3)
    pd.testing.assert_frame_equal(fitted(adata[:, ::-1].copy(), n_jobs=2), fitted(adata, n_jobs=1))


def test_every_kind_of_matrix(stored_as):
    adata = sccd.datasets.simulate_mixed(200, 6, 2)
    adata.X = adata.X.astype("float32").astype(float)
    pd.testing.assert_frame_equal(fitted(stored_as(adata), penalty=0.2), fitted(adata, penalty=0.2))


def test_a_covariate_explains_edges_of_every_type():
    rng = np.random.default_rng(0)
    batch = rng.random(600) < 0.5
    columns = {name: 2.0 * batch + rng.normal(size=600) for name in "ab"}
    adata = mixed_table(pd.DataFrame(columns | {name: batch ^ (rng.random(600) < 0.15) for name in "cd"}))
    assert len(fitted(adata, penalty=0.25, fdr=None)) == 6
    adata.obs["batch"] = batch
    sccd.tl.mgm(adata, obs=["c", "d"], covariates="batch", penalty=0.25, fdr=None)
    assert sccd.get.edges(adata, "mgm").empty


def test_knowledge_holds():
    adata = sccd.datasets.simulate_mixed(300, 8, 2)
    before = fitted(adata, penalty=0.2)
    strongest = tuple(before.loc[0, ["source", "target"]])
    absent = next(
        ("x0", name) for name in adata.var_names[1:] if frozenset(("x0", name)) not in pairs(before)
    )
    knowledge = sccd.Knowledge(forbidden=[strongest, strongest[::-1]], required=[absent])
    after = pairs(fitted(adata, penalty=0.2, knowledge=knowledge))
    assert frozenset(absent) in after
    assert frozenset(strongest) not in after


@pytest.mark.filterwarnings("ignore:Some nodes")
@pytest.mark.parametrize("seed", range(4))
def test_rare_levels_and_few_rows(seed):
    adata = sccd.datasets.simulate_mixed(12, 3, 2 * (seed % 2), rng=seed)
    adata.obs = adata.obs.assign(rare=np.arange(12) == 3, single="a", spike=np.eye(12)[5] * 1e30)
    assert np.isfinite(fitted(adata, fdr=None)[["weight", "strength"]].to_numpy(float)).all()


@pytest.mark.parametrize("penalty", [0, "auto", (0.1, 0.2), np.nan])
def test_bad_penalties_are_refused(penalty):
    with pytest.raises(ValueError, match="`penalty` must"):
        fitted(sccd.datasets.simulate_mixed(50, 3, 1), penalty=penalty)


@pytest.mark.parametrize("model", ["lee_hastie", "conditional_gaussian"])
def test_simulated_dependence_follows_the_graph(model):
    adata = sccd.datasets.simulate_mixed(5000, 14, 6, model=model)
    sccd.tl.pc(adata, obs=list(adata.obs), alpha=0.001)
    assert min(precision_and_recall(sccd.get.edges(adata, "pc"), adata.uns["true_network"])) >= 0.7
