"""Level, power and invariances of the tests on residuals."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from sccd._engine.independence import store
from sccd._engine.independence.base import as_questions
from sccd._engine.independence.choose import make_test
from sccd._engine.independence.permutation import sequential_pvalues
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._engine.table import NONE, Table
from sccd._runtime import use_threads

TESTS = "dcc_gamma dcc_perm hsic_gamma hsic_perm hsic_clust rcit rcot cmi_knn gcm gcm_curves".split()  # noqa: SIM905


def all_pairs(n_variables, *given):
    return as_questions((x, y, given) for x, y in combinations(range(n_variables), 2))


def level(table, ci, questions):
    return (make_test(table, ci, 0).pvalues(questions) < 0.05).mean()


def expressed(rng, scale, n_genes, means=(0.7, 3, 20)):
    return rng.poisson(scale * np.resize(means, n_genes) * rng.lognormal(0, 0.5, (len(scale), n_genes)))


@pytest.mark.parametrize("ci", TESTS)
def test_counts_keep_the_level_alone_and_given_a_parent(ci):
    rng = np.random.default_rng(0)
    depth = rng.lognormal(0, 0.6, (300, 1))
    parent = rng.poisson(depth * rng.gamma(1, 4, (300, 1)))
    alone = Table.of(expressed(rng, depth, 21), depth=depth[:, 0])
    children = Table.of(
        np.hstack([expressed(rng, depth * (0.1 + 0.2 * parent), 21), parent]), depth=depth[:, 0]
    )
    assert level(alone, ci, all_pairs(21)) <= 0.1
    assert level(children, ci, all_pairs(21, 21)) <= 0.1


@pytest.mark.parametrize("kind", ["umis", "reads", "donors", "two depths", "with scores"])
def test_many_cells_bring_no_dependence_from_nothing(kind):
    rng, n, p = np.random.default_rng(1), 10_000, 16
    depths, donors = rng.lognormal(0, 0.7, (n, 2)), np.eye(4)[np.arange(n) % 4]
    depth_of = np.arange(p) % 2 if kind == "two depths" else np.zeros(p, np.int64)
    scale = depths[:, depth_of] * np.exp(donors @ rng.normal(0, 0.8 * (kind == "donors"), (4, p)))
    values = expressed(rng, scale, p).astype(float)
    if kind == "reads":
        values = rng.gamma(values, 50).round()
    if kind == "with scores":
        values[:, :4], depth_of[:4] = np.log(depths[:, :1]) + rng.normal(size=(n, 4)), NONE
    table = replace(
        Table.of(values, covariates=donors), depths=depths / depths.mean(axis=0), depth_of=depth_of
    )
    pvalues = make_test(table, "dcc_gamma", 0).screening_pvalues(all_pairs(p))
    assert (pvalues < 0.05).mean() <= 0.12
    assert (benjamini_hochberg(pvalues) < 0.05).sum() <= 1


@pytest.mark.parametrize("ci", TESTS)
def test_a_collider_and_a_link_are_found(ci):
    rng = np.random.default_rng(2)
    a, b, c, d = rng.normal(size=(4, 400))
    values = np.column_stack([a, b, a + b + c / 2, np.tanh(2 * a) + d / 2])
    questions = as_questions([(0, 1, [2]), (0, 3, []), (0, 3, [1, 2])])
    counts = Table.of(rng.poisson(30 * np.exp(values / 2)), depth=np.ones(400))
    for table in (Table.of(values), counts):
        pvalues = make_test(table, ci, 0).pvalues(questions)
        assert ((pvalues > 0) & (pvalues <= 0.005)).all()


@pytest.mark.parametrize(
    "response",
    [lambda z, e: z + e * np.exp(z / 2), lambda z, e: np.tanh(2 * z + e), lambda z, e: (z + e > 0) * 1.0],
    ids=["shared spread", "saturating", "binary"],
)
def test_gcm_curves_allows_noise_that_is_not_additive(response):
    rng = np.random.default_rng(3)
    z = rng.normal(size=(1000, 2))
    values = response(z.mean(axis=1, keepdims=True), rng.normal(size=(1000, 25)))
    assert level(Table.of(np.hstack([values, z])), "gcm_curves", all_pairs(25, 25, 26)) <= 0.1


@pytest.mark.parametrize("ci", ["gcm", "gcm_curves"])
def test_sparse_variables_that_never_meet_are_not_dependent(ci):
    rng = np.random.default_rng(4)
    values = rng.random((600, 25)) * (rng.random((600, 25)) < 0.03)
    assert level(Table.of(values), ci, all_pairs(25)) <= 0.1


@pytest.mark.parametrize("ci", TESTS)
def test_answers_ignore_the_batch_the_threads_and_the_size_of_the_store(ci, monkeypatch):
    rng = np.random.default_rng(5)
    table = Table.of(rng.poisson(3, (150, 6)), depth=rng.lognormal(0, 0.3, 150))
    table = replace(table, depth_of=np.array([0, 0, 0, 0, NONE, NONE]))
    triples = [(*order[:2], order[2 : 2 + size % 4]) for size in range(24) for order in [rng.permutation(6)]]
    with use_threads(2):
        together = make_test(table, ci, 7).pvalues(as_questions(triples))
    monkeypatch.setattr(store, "_BYTES", 1)
    test = make_test(table, ci, 7)
    with use_threads(1):
        np.testing.assert_array_equal(test.pvalues(as_questions(triples)), together)
        apart = [test.pvalues(as_questions([(y, x, given)]))[0] for x, y, given in triples]
    np.testing.assert_array_equal(apart, together)


@pytest.mark.parametrize("ci", TESTS)
@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("n", [10, 60])
def test_degenerate_columns_give_valid_pvalues(ci, counted, n):
    rng = np.random.default_rng(6)
    noise = rng.poisson(5, n)
    columns = [np.full(n, 3), noise, noise, np.eye(n)[0], np.arange(n) % 2, noise[::-1] * 1e150, np.zeros(n)]
    table = Table.of(np.column_stack(columns), depth=rng.lognormal(size=n) if counted else None)
    triples = [(*order[:2], order[2 : 2 + size % 6]) for size in range(40) for order in [rng.permutation(7)]]
    test = make_test(table, ci, 0)
    for questions, ask in ((as_questions(triples), test.pvalues), (all_pairs(7), test.screening_pvalues)):
        pvalues = ask(questions)
        assert ((pvalues >= 0) & (pvalues <= 1)).all()
        assert (pvalues[np.isin(questions[:, :2], [0, 6]).any(axis=1)] == 1).all()
    assert np.isfinite(test.association()).all()


@pytest.mark.parametrize("ci", ["dcc_gamma", "hsic_gamma", "gcm", "gcm_curves"])
def test_nothing_depends_on_a_variable_that_the_set_determines(ci):
    a, b, c = np.random.default_rng(7).normal(size=(3, 500))
    table = Table.of(np.column_stack([a + b, a - b + c, a, b, 2 * a]))
    assert make_test(table, ci, 0).pvalues(as_questions([(0, 1, [2, 3, 4])]))[0] == 1


def test_permutations_stop_early_yet_keep_the_level_and_pass_any_alpha():
    rng, drawn = np.random.default_rng(8), []

    def replicate(rows, count):
        drawn.append(len(rows) * count)
        return rng.chisquare(3, (len(rows), count))

    pvalues = sequential_pvalues(rng.chisquare(3, 20_000), replicate, 0.05)
    assert (pvalues < 0.05).mean() == pytest.approx(0.045, abs=0.006)
    assert sum(drawn) < 20_000 * 60
    assert 0 < sequential_pvalues(np.array([200.0]), replicate, 1e-8)[0] < 1e-8
