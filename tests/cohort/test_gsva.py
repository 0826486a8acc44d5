import json

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats

import sccd
from sccd._engine.cohort.gsva import cohort_quantiles


@pytest.fixture(scope="module")
def expected(reference):
    return json.loads((reference / "cohort/gsva.json").read_text())


@pytest.fixture
def bulk(reference):
    return AnnData(pd.read_csv(reference / "cohort/gsva_expr.csv", index_col=0))


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        # R reads the normal distribution from a coarse table, which moves its scores by up to 0.01.
        ("gaussian", {}, 0.01),
        ("gaussian_tau_0.5", {"tau": 0.5}, 0.01),
        ("gaussian_abs_ranking", {"statistic": "range"}, 0.01),
        ("gaussian_mxdiff_false", {"statistic": "extreme"}, 0.01),
        ("ecdf", {"kernel": "ecdf"}, 1e-10),
    ],
)
def test_scores_agree_with_r(bulk, expected, name, options, tolerance):
    sccd.tl.gsva(bulk, expected["sets"], **options)
    np.testing.assert_allclose(bulk.obsm["gsva"][expected["set_order"]], expected[name], atol=tolerance)


def test_counts_get_the_poisson_kernel_and_agree_with_r(reference, expected):
    bulk = AnnData(pd.read_csv(reference / "cohort/gsva_counts.csv", index_col=0))
    sccd.tl.gsva(bulk, expected["sets"])
    np.testing.assert_allclose(bulk.obsm["gsva"][expected["set_order"]], expected["poisson"], atol=1e-10)


@pytest.mark.parametrize("n_samples", [3, 40, 300])
def test_the_fast_kernels_equal_their_definitions(n_samples):
    rng = np.random.default_rng(n_samples)
    values = np.vstack(
        [rng.standard_cauchy((5, n_samples)), 1e9 + rng.random(n_samples), np.eye(1, n_samples)]
    )
    gaps = (values[:, :, None] - values[:, None]) / (values.std(axis=1, ddof=1) / 4)[:, None, None]
    np.testing.assert_allclose(
        cohort_quantiles(values, "gaussian"), stats.norm.cdf(gaps).mean(axis=2), atol=1e-6
    )
    counts = rng.poisson(np.logspace(-1, 6, 6)[:, None] * rng.lognormal(0, 0.3, n_samples))
    exact = stats.poisson.cdf(counts[:, :, None], counts[:, None] + 0.5).mean(axis=2)
    np.testing.assert_allclose(cohort_quantiles(counts, "poisson"), exact, atol=1e-6)


def test_coverage_is_reported_and_small_sets_are_dropped(bulk, expected):
    with pytest.warns(UserWarning, match="'small'"):
        sccd.tl.gsva(bulk, expected["sets"], min_genes=6)
    sets = sccd.get.table(bulk, "gsva", "sets").set_index("name")
    assert sets.loc["with_absent", ["n_genes", "n_measured"]].tolist() == [12, 10]
    assert list(bulk.obsm["gsva"]) == list(sets.index.drop("small"))


def test_a_signature_is_the_top_genes_among_those_measured(bulk):
    genes = [*bulk.var_names[:20], "absent"]
    sccd.tl.gsva(bulk, pd.DataFrame({"source": "a", "target": genes, "weight": range(21)}), n_genes=5)
    sccd.tl.gsva(bulk, {"a": genes[15:20]}, key_added="top")
    pd.testing.assert_frame_equal(bulk.obsm["gsva"], bulk.obsm["top"])


def test_gene_order_threads_and_scale_do_not_matter(bulk, expected):
    other = AnnData(bulk.to_df().iloc[:, ::-1] * 2.0**600)
    sccd.tl.gsva(bulk, expected["sets"], n_jobs=1)
    sccd.tl.gsva(other, expected["sets"], n_jobs=2)
    pd.testing.assert_frame_equal(bulk.obsm["gsva"], other.obsm["gsva"])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda bulk: bulk.T, {}, "transposed"),
        (lambda bulk: bulk[:2].copy(), {}, "at least 3"),
        (lambda bulk: bulk[:, :1].copy(), {}, "No set has"),
        (lambda bulk: AnnData(bulk.to_df() * 0), {}, "No set has"),
        (lambda bulk: AnnData(bulk.to_df().assign(g007=np.nan)), {}, "NaN.*g007"),
        (lambda bulk: bulk, {"kernel": "poisson"}, "whole numbers"),
        (lambda bulk: bulk, {"kernel": "normal"}, "one of"),
    ],
)
def test_bad_input_is_refused(bulk, expected, change, options, message):
    bulk = change(bulk)
    with pytest.raises((ValueError, KeyError), match=message):
        sccd.tl.gsva(bulk, expected["sets"], **options)
    assert not bulk.uns
    assert not bulk.obsm
