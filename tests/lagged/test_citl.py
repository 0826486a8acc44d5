import numpy as np
import pytest
from velocity_steps import run_scvelo, score

import sccd


def after_scvelo(**settings):
    return run_scvelo(sccd.datasets.simulate_splicing(2000, 30, n_background=270, **settings))


@pytest.mark.parametrize("setup", [{}, {"n_traces": 3}, {"latent": 0.3}, {"n_genes": 200}])
def test_the_papers_simulations(setup):
    scores = [score(sccd.datasets.simulate_lagged(**setup, rng=seed))["arrowhead_f1"] for seed in range(4)]
    assert np.mean(scores) >= 0.97


@pytest.mark.parametrize("method", ["pc", "correlation"])
def test_the_papers_methods_find_most_edges(method):
    assert score(sccd.datasets.simulate_lagged(), method=method)["arrowhead_recall"] >= 0.8


def test_edges_are_signed_and_carry_the_three_correlations():
    adata = sccd.datasets.simulate_lagged(1000, 10)
    sccd.tl.citl(adata)
    edges = sccd.get.edges(adata, "citl").merge(adata.uns["true_network"], on=["source", "target"])
    assert (np.sign(edges["weight_x"]) == np.sign(edges["weight_y"])).all()
    levels, change = adata.to_df(), adata.to_df("velocity")
    for edge in edges.itertuples():
        expected = [
            levels[edge.source].corr(other[edge.target]) for other in (levels, change, levels + change)
        ]
        assert [edge.cur_cur, edge.cur_cha, edge.cur_sub] == pytest.approx(expected, abs=1e-4)


def test_two_genes_may_regulate_each_other():
    adata = sccd.datasets.simulate_lagged(1000, 6, degree=0)
    adata.layers["velocity"][:, :2] += adata.X[:, [1, 0]] * [0.6, -0.6]
    sccd.tl.citl(adata)
    assert np.sign(adata.varp["citl"][:2, :2].toarray()).tolist() == [[0, -1], [1, 0]]


@pytest.mark.parametrize("time_effect", [0, 0.7])
def test_scvelos_layers_make_no_edges_from_nothing(time_effect):
    adata = after_scvelo(degree=0, time_effect=time_effect)
    assert score(adata, genes="in_network")["n_edges"] <= 2
    assert score(adata, genes="in_network", layer="Ms", velocity_layer="velocity")["n_edges"] <= 15


def test_planted_regulation_is_found_after_scvelo():
    found = score(after_scvelo(), genes="in_network")
    assert found["arrowhead_recall"] >= 0.8
    assert found["arrowhead_precision"] >= 0.75


def test_genes_without_a_usable_velocity_are_regulators_only():
    adata = sccd.datasets.simulate_lagged(1000, 12, degree=4)
    true = adata.uns["true_network"]
    middle = sorted(set(true["source"]) & set(true["target"]))[:3]
    columns = adata.var_names.get_indexer(middle)
    adata.layers["velocity"][:, columns[:2]] = [np.nan, 0]
    adata.var["velocity_genes"] = adata.var_names != middle[2]
    sccd.tl.citl(adata)
    edges = sccd.get.edges(adata, "citl")
    assert set(middle) <= set(edges["source"]) - set(edges["target"])


def test_regulators_limit_the_sources_and_gene_order_changes_nothing():
    adata = sccd.datasets.simulate_lagged(500, 15)
    backwards, regulators = adata[:, ::-1].copy(), adata.var_names[:7]
    for data in (adata, backwards):
        sccd.tl.citl(data, knowledge=sccd.Knowledge(regulators=regulators))
    edges = sccd.get.edges(adata, "citl")
    assert set() < set(edges["source"]) <= set(regulators)
    assert sccd.get.edges(backwards, "citl").equals(edges)


def test_without_the_layers_the_error_says_how_to_make_them(pbmc):
    with pytest.raises(ValueError, match="velocyto"):
        sccd.tl.citl(pbmc)
