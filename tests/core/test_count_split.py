"""The default analysis of counts, against planted truth."""

import numpy as np
import pytest
import scanpy as sc

import sccd
from sccd._engine.counts.activity import read_activity
from sccd._engine.counts.signal import measure_signal
from sccd._engine.table import Table


def sequenced(activity, mean, depth, rng):
    return rng.poisson(mean * depth * np.exp(0.7 * activity - 0.245)).astype(float)


def pairs(adata):
    return set(map(frozenset, sccd.get.edges(adata, "pc")[["source", "target"]].to_numpy()))


@pytest.mark.parametrize("mean", [0.7, 3, 200])
def test_the_noise_share_is_what_the_true_activity_leaves(mean):
    rng = np.random.default_rng(0)
    activity, depth = rng.normal(size=20_000), rng.lognormal(0, 0.5, 20_000)
    features, noise = read_activity(sequenced(activity, mean, depth, rng), depth)
    truth = np.column_stack([np.ones(20_000), activity, np.sqrt(activity**2 + 0.5)])
    unexplained = np.linalg.lstsq(truth, features[:, 0])[1][0] / 20_000
    assert noise[0, 0] == pytest.approx(unexplained, abs=0.02 * features[:, 0].var())


@pytest.mark.parametrize("mean", [0.7, 3, 20])
def test_a_noisy_parent_separates_its_children_but_not_a_linked_pair(mean):
    rng = np.random.default_rng(1)
    rejected = []
    for _ in range(40):
        (parent, x, y), depth = rng.normal(size=(3, 3000)), rng.lognormal(0, 0.5, 3000)
        activities = [(x + parent) / 2**0.5, (y + parent) / 2**0.5, (y + x * 1.5 + parent) / 2, parent]
        x, y, linked, z = (sequenced(activity, mean, depth, rng) for activity in activities)
        rejected.append(
            [sccd.ci_test(x, other, z, ci="count_split", size_factors=depth) < 0.05 for other in (y, linked)]
        )
    level, power = np.mean(rejected, axis=0)
    assert level <= 0.1
    assert power >= 0.8


@pytest.mark.parametrize("options", [{}, {"amplification": 30}, {"mean_counts": (0.02, 0.5)}])
def test_independent_genes_get_no_edges(options):
    n_edges = []
    for seed in range(3):
        adata = sccd.datasets.simulate_counts(1500, 50, degree=0, rng=seed, **options)
        sccd.tl.pc(adata)
        n_edges.append(len(pairs(adata)))
    assert np.mean(n_edges) <= 1


def test_a_planted_network_is_found():
    scores = []
    for seed in range(6):
        adata = sccd.datasets.simulate_counts(3000, rng=seed)
        sc.pp.normalize_total(adata)
        sc.pp.log1p(adata)
        sccd.tl.pc(adata)
        scores.append(sccd.metrics.compare(adata, "pc", n_permutations=0))
    assert np.mean([score["adjacency_f1"] for score in scores]) >= 0.9
    assert np.mean([score["orientation_accuracy"] for score in scores]) >= 0.8


def test_near_copies_are_crowded_and_the_targets_of_a_hub_are_not():
    rng = np.random.default_rng(0)
    depth, (state, hub) = rng.lognormal(0, 0.5, (3000, 1)), rng.normal(size=(2, 3000, 1))
    copies, targets = state + 0.2 * rng.normal(size=(3000, 10)), 0.6 * hub + 0.8 * rng.normal(size=(3000, 15))
    counts = sequenced(np.hstack([copies, hub, targets]), 3, depth, rng)
    assert measure_signal(Table.of(counts, depth=depth[:, 0])).crowded.tolist() == list(range(10))


def test_two_halves_of_real_cells_agree(data_dir):
    adata = sccd.datasets.kang()
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    variance = np.asarray(adata.X.power(2).mean(axis=0) - np.square(adata.X.mean(axis=0))).ravel()
    genes, half = adata.var_names[np.argsort(-variance)[40:80]], np.random.default_rng(0).random(2800) < 0.5
    found = []
    for cells in (half, ~half):
        sccd.tl.pc(adata, genes=genes, mask_obs=cells)
        found.append(pairs(adata))
    assert min(map(len, found)) >= 40
    assert 2 * len(found[0] & found[1]) / sum(map(len, found)) >= 0.7
