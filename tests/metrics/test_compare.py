import numpy as np
import pandas as pd
import pytest

import sccd


def network(text):
    return pd.DataFrame([edge.split() for edge in text.split(",")], columns=["source", "edge", "target"])


def compare(found, true, **options):
    return sccd.metrics.compare(network(found), network(true), **options)


def test_scores_counted_by_hand():
    scores = compare("A --> B, C --> B, A --> D", "A --> B, B --> C, C --> D, D --> E", nodes=list("ABCDE"))
    expected = {"adjacency_precision": 2 / 3, "adjacency_recall": 1 / 2, "arrowhead_precision": 1 / 3}
    expected |= {"arrowhead_recall": 1 / 4, "shd": 4, "n_direct": 1, "n_reversed": 1, "n_path": 0}
    assert scores[list(expected)].to_dict() == pytest.approx(expected)


def test_an_undirected_edge_counts_once_and_matches_its_class():
    scores = compare("A --- B", "A --> B")
    assert scores[["n_edges", "adjacency_f1", "shd"]].tolist() == [1, 1, 1]
    assert compare("A --- B", "A --> B", equivalence=True)["shd"] == 0


def test_sid_counts_the_effects_that_would_be_misjudged():
    assert compare("A --> B, B --> C, A --> C", "A --> B, B --> C")["sid"] == 0
    assert compare("B --> A", "A --> B")["sid"] == 2


def test_a_path_explains_an_edge():
    assert compare("A --> C", "A --> B, B --> C")["n_path"] == 1


def test_aupr_is_the_average_precision_of_the_strengths():
    found = network("A --> B, A --> C, B --> C").assign(strength=[3, 2, 1])
    scores = sccd.metrics.compare(found, network("A --> B, B --> C"))
    assert scores["aupr"] == pytest.approx((1 + 2 / 3) / 2)


def test_enrichment_tells_a_true_network_from_chance():
    adata = sccd.datasets.simulate_sem(1000, 40)
    sccd.tl.ges(adata)
    assert sccd.metrics.compare(adata, "ges")["enrichment_pval"] < 0.01
    others = [sccd.datasets.simulate_sem(10, 40, rng=seed).uns["true_network"] for seed in range(1, 21)]
    pvalues = [
        sccd.metrics.compare(adata, "ges", other, n_permutations=200)["enrichment_pval"] for other in others
    ]
    assert np.mean(np.array(pvalues) < 0.05) <= 0.15
