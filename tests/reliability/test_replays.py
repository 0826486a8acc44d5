import numpy as np
import pandas as pd
import pytest
from edge_strings import pairs
from planted_networks import stored
from two_groups import PLANTED, differing_pairs, two_groups

import sccd


@pytest.fixture
def searched():
    adata = sccd.datasets.simulate_counts(3000, 20, n_background=200)
    sccd.tl.pc(adata)
    return adata


def test_frequent_edges_are_true_whatever_the_threads(searched):
    sccd.tl.bootstrap(searched, "pc", n_resamples=20, n_jobs=1, ensemble=0.8)
    edges, true = sccd.get.edges(searched, "pc"), pairs(searched.uns["true_network"])
    frequent = pairs(edges.query("frequency >= 0.8"))
    assert len(frequent & true) >= max(0.9 * len(frequent), 0.6 * len(true))
    assert frequent <= pairs(sccd.get.edges(searched, "bootstrap"))
    assert (edges["direction_frequency"] <= edges["frequency"]).all()
    sccd.tl.bootstrap(searched, "pc", n_resamples=20, n_jobs=2)
    pd.testing.assert_frame_equal(sccd.get.edges(searched, "pc"), edges)


def test_an_edge_of_one_donor_is_frequent_by_cell_but_not_by_donor():
    rng = np.random.default_rng(0)
    adata = sccd.datasets.simulate_sem(2000, 4, degree=0)
    adata.obs["donor"] = pd.Categorical(np.arange(2000) % 4)
    adata.X[::4, 1] = adata.X[::4, 0] + rng.normal(0, 0.1, 500)
    sccd.tl.pc(adata, ci="gauss")
    for sample_key, lowest, highest in ((None, 1, 1), ("donor", 0.3, 0.9)):
        sccd.tl.bootstrap(adata, "pc", sample_key=sample_key)
        assert lowest <= sccd.get.edges(adata, "pc")["frequency"][0] <= highest


def test_more_cells_recover_more_edges(searched):
    sccd.tl.bootstrap(searched, "pc", n_resamples=4, n_cells=[100, 500, 2500])
    recovered = sccd.get.table(searched, "pc", "saturation").groupby("n_cells")["recovered"].mean()
    assert recovered.is_monotonic_increasing
    assert recovered[100] < 0.5 < 0.85 < recovered[2500]


def test_a_replay_on_changed_data_is_refused(searched):
    searched.X[0, 0] += 1
    with pytest.raises(ValueError, match="changed"):
        sccd.tl.bootstrap(searched, "pc")


def test_a_spike_stays_apart_and_keeps_its_edges(searched):
    sccd.tl.spike_in(searched, "pc")
    summary = sccd.get.table(searched, "spike_in", "summary").iloc[0]
    assert summary["false_edges"] <= 1
    assert summary["recovered"] >= 0.7 * summary["spike_edges"] > 0


def test_stars_takes_the_densest_stable_level():
    adata = sccd.datasets.simulate_sem(1000, 20)
    sccd.tl.pc(adata, ci="gauss", fdr=None)
    sccd.tl.stars(adata, "pc", instability=0.03)
    path = sccd.get.table(adata, "stars", "stars")
    assert path["alpha"][path["chosen"]].item() == path["alpha"][path["instability"].cummax() < 0.03].max()
    sccd.tl.pc(adata, ci="gauss", fdr=None, alpha=adata.uns["stars"]["params"]["alpha"])
    pd.testing.assert_frame_equal(sccd.get.edges(adata, "stars"), sccd.get.edges(adata, "pc"))


def differences(seed, sample_key, **options):
    adata = two_groups(seed, **options)
    sccd.tl.pc(adata, size_factors="depth")
    sccd.tl.compare_groups(adata, "pc", groupby="group", sample_key=sample_key)
    return differing_pairs(sccd.get.table(adata, "compare_groups", "differences"))


@pytest.mark.parametrize(
    ("options", "sample_key"),
    [({}, None), ({"depth_ratio": 3, "fold": 4}, None), ({"donor_sd": 0.3}, "donor")],
)
def test_groups_differ_only_by_a_planted_edge(options, sample_key):
    assert sum(bool(differences(seed, sample_key, **options)) for seed in range(10)) <= 1
    assert sum(PLANTED in differences(seed, sample_key, planted=0.8, **options) for seed in range(5)) >= 4


def test_the_consensus_counts_support_and_distances():
    adata = stored("ABCD", [("A", "-->", "B", 0.5), ("B", "-->", "C", 0.5), ("C", "---", "D", 0.5)])
    adata.uns["second"] = stored("ABCD", [("A", "-->", "B", 0.5), ("C", "-->", "B", 0.5)]).uns["pc"]
    sccd.tl.consensus(adata, ["pc", "second"])
    edges = sccd.get.edges(adata, "consensus").set_index(["source", "target"])
    assert edges["support"].to_dict() == {("A", "B"): 2, ("B", "C"): 2}
    assert edges["edge"]["A", "B"] == "-->" != edges["edge"]["B", "C"]
    across = sccd.get.table(adata, "consensus", "similarity").query("first != second")
    assert across["shd"].tolist() == [2, 2]
    assert across["similarity"].tolist() == pytest.approx([np.exp(-2 / 50)] * 2)


def test_interferon_changes_the_edges_of_its_genes(data_dir):
    adata = sccd.datasets.kang()
    adata = adata[adata.obs["cell_type"] == "CD14 Mono"].copy()
    sccd.tl.select_features(adata, targets="ISG15", n_genes=30)
    sccd.tl.pc(adata)
    sccd.tl.compare_groups(adata, "pc", groupby="condition")
    differing = differing_pairs(sccd.get.table(adata, "compare_groups", "differences"))
    assert any(gene.startswith(("ISG", "IFIT")) for pair in differing for gene in pair)
