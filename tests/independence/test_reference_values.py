"""The statistics against R's output and against their definitions on full matrices."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import sccd
from sccd._engine.independence import hsic
from sccd._engine.independence.choose import make_test
from sccd._engine.independence.cmi_knn import mutual_information
from sccd._engine.independence.residuals import Residuals
from sccd._engine.numerics.chi2_mixture import mixture_tail
from sccd._engine.numerics.sorting import sort_order
from sccd._engine.table import Table


@pytest.fixture(scope="module")
def cases(reference):
    """Each record, its columns (x, y, S…), and the pair that R tested: with an S, mgcv's residuals."""
    data, residuals = (pd.read_csv(reference / "ci" / f"{name}.csv") for name in ("input", "residuals"))
    found = []
    for record in json.loads((reference / "ci" / "tests.json").read_text()):
        if "error" not in record:
            columns = data[[record["x"], record["y"], *record["S"]]].to_numpy().T
            pair = residuals.filter(like=record["id"]).to_numpy().T if record["S"] else columns
            found.append((record, columns, pair))
    return found


def centred(matrix):
    return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()


def features_of(pair):
    features = np.empty((*pair.shape, len(hsic._CENTRES)), np.float32)
    hsic._write_features((pair - (pair.max(axis=1) + pair.min(axis=1))[:, None] / 2).astype("f4"), features)
    return features


def criterion(features):
    n_rows = features.shape[1]
    return hsic._criteria(np.array([0]), np.array([1]), np.arange(n_rows)[None], features).item() / n_rows


def test_dcc_gamma_matches_the_dense_values_far_into_the_tail(cases):
    found = [sccd.ci_test(*pair, ci="dcc_gamma", counts=None) for _, _, pair in cases]
    np.testing.assert_allclose(found, [record["dcc_gamma_dense"]["p"] for record, _, _ in cases], rtol=1e-5)


def test_gcm_matches_r(cases):
    found, expected = zip(
        *((sccd.ci_test(*pair, ci="gcm"), record["gcm"]["p"]) for record, _, pair in cases if record["S"]),
        strict=True,
    )
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_residuals_are_close_to_mgcvs(cases):
    for record, columns, pair in cases:
        residuals, given = Residuals(Table.of(columns.T), 0), np.arange(2, len(columns))
        residuals.prepare(given)
        ours = residuals.of(np.array([[0, *given], [1, *given]]))
        assert stats.pearsonr(ours, pair, axis=1).statistic.min() > 0.9, record["id"]


def test_hsic_features_give_the_dense_statistic(cases):
    narrow = [(record, pair) for record, _, pair in cases if np.ptp(pair, axis=1).max() < 9]
    assert len(narrow) > 20
    found = [criterion(features_of(pair)) for _, pair in narrow]
    np.testing.assert_allclose(
        found, [record["hsic_gamma_dense"]["statistic"] for record, _ in narrow], rtol=1e-3
    )


def test_hsic_clust_statistic_matches_the_dense_one(cases):
    narrow = [case for case in cases if "hsic_clust" in case[0] and np.ptp(case[1][:2], axis=1).max() < 9]
    assert len(narrow) > 4
    for record, columns, _ in narrow:
        features, given = features_of(columns[:2]), columns[2:].T
        centres = hsic._clusters(given, np.random.default_rng(0))[1]
        features[0] = hsic._ridge_residuals(features[0], given, centres)
        assert criterion(features) == pytest.approx(record["hsic_clust"]["statistic_dense"], rel=0.02)


def test_hsic_gamma_follows_its_definition_in_any_units(cases):
    x, y = stats.zscore(cases[4][2], axis=1)
    n = len(x)
    k, m = (np.exp(-(np.subtract.outer(column, column) ** 2)) for column in (x, y))
    mean = np.prod([1 - (kernel.sum() - n) / n / (n - 1) for kernel in (k, m)]) / n
    factor = 2 * (n - 4) * (n - 5) / (n * (n - 1) * (n - 2) * (n - 3))
    variance = factor * np.mean(centred(k) ** 2) * np.mean(centred(m) ** 2)
    expected = stats.gamma.sf(np.mean(centred(k) * centred(m)), mean**2 / variance, scale=variance / mean)
    assert sccd.ci_test(10 * x, y / 1000 + 5, ci="hsic_gamma") == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("n", [10, 16, 17, 129, 1024])
def test_distance_correlation_follows_its_definition_with_ties(n):
    x, y = np.random.default_rng(n).standard_t(2, (2, n)).round().cumsum(axis=0)
    a, b = (centred(np.abs(np.subtract.outer(column, column))) for column in (x, y))
    test = make_test(Table.of(np.column_stack([x, y])), "dcc_gamma", 0)
    test.pvalues(np.array([[0, 1]]))
    expected = np.sqrt(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))
    assert test.association()[1, 0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("n_given", [0, 2])
def test_mutual_information_follows_its_definition(n_given):
    ranks = np.random.default_rng(0).normal(size=(2 + n_given, 150)).cumsum(axis=0).argsort().argsort()
    distances, k = np.abs(ranks[:, :, None] - ranks[:, None]), 30
    radius = np.sort(distances.max(axis=0))[:, k, None]
    in_xs, in_ys, in_s = (
        special.digamma(
            (distances[[*own, *range(2, len(ranks))]].max(axis=0, initial=0) < radius).sum(axis=1)
        )
        for own in ([0], [1], [])
    )
    ranks = ranks.astype(np.int16)
    expected = special.digamma(k) - np.mean(in_xs + in_ys - in_s)
    assert mutual_information(ranks[0], ranks[1:2], ranks[2:])[0] == pytest.approx(expected)


def test_mixture_tail_matches_momentchi2_and_the_exact_tail(reference):
    for record in json.loads((reference / "ci" / "weighted_chi2.json").read_text()):
        weights = np.sort(np.array(record["weights"], float))[::-1].copy()
        found = [mixture_tail(float(q), weights, np.ones(len(weights))) for q in record["q"]]
        np.testing.assert_allclose(found, record["upper_lpb4"], rtol=0.1)
    for statistic in (0.1, 3.0, 30.0, 300.0):
        found = mixture_tail(statistic, np.ones(3), np.ones(3))
        assert found == pytest.approx(stats.chi2.sf(statistic, 3), rel=0.05, abs=0)


@pytest.mark.parametrize("ci", ["dcc_gamma", "hsic_gamma"])
def test_the_screen_keeps_its_level_far_in_the_tail(ci):
    test = make_test(Table.of(np.random.default_rng(0).normal(size=(200, 320))), ci, 0)
    pvalues = test.screening_pvalues(np.array(list(combinations(range(320), 2))))
    assert 0.5 < (pvalues < 1e-3).mean() / 1e-3 < 1.6


def test_sort_order_sorts_signed_values_with_ties():
    values = np.random.default_rng(0).normal(size=(3, 500)).round(1).astype(np.float32)
    order = sort_order(values)
    np.testing.assert_array_equal(np.take_along_axis(values, order, 1), np.sort(values))
    np.testing.assert_array_equal(np.sort(order), np.tile(np.arange(500), (3, 1)))
