import json

import numpy as np
import pytest
from anndata import AnnData
from factor_checks import matching, recovery
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import sccd
from sccd._engine.factors.normal_means import FAMILIES, fit_normal_means
from sccd._engine.factors.observations import Observations


def small(n_samples=200):
    return sccd.datasets.simulate_factors(n_samples, 300, n_factors=4, n_categorical=2, density=0.1)


def sparse_counts():
    rng = np.random.default_rng(0)
    active, programs = rng.random((300, 3)) < 0.2, np.arange(150) // 20 == np.arange(3)[:, None]
    adata = AnnData(
        rng.poisson(rng.lognormal(0, 0.3, (300, 1)) * (0.15 + 2 * (active @ programs))).astype(float)
    )
    adata.obsm["true_factors"] = active.astype(float)
    return adata


@pytest.mark.parametrize("prior", FAMILIES)
def test_normal_means_match_ebnm(reference, prior):
    data = json.loads((reference / "latent/ebnm.json").read_text())
    x, s, theirs = np.array(data["x"]), np.array(data["s"]), data[prior]
    ours = fit_normal_means(x, s**-2, FAMILIES[prior], np.array([0.5, 1]), 1e-12)
    assert_allclose([1 - ours.share, ours.scale], [theirs["pi0"], theirs["scale"]], rtol=1e-4)
    assert_allclose(ours.log_ratio + stats.norm.logpdf(x, 0, s).sum(), theirs["log_likelihood"], atol=1e-6)
    assert_allclose(ours.moments(), [theirs["mean"], theirs["second_moment"]], atol=1e-4)


@pytest.mark.parametrize("prior", FAMILIES)
@pytest.mark.parametrize("init", ["svd", "greedy"])
def test_fit_matches_flashier(reference, prior, init):
    adata = AnnData(np.loadtxt(reference / "latent/ebmf_Y.csv", delimiter=","))
    theirs = json.loads((reference / "latent/ebmf.json").read_text())[prior]
    sccd.tl.ebmf(adata, prior=prior, init=init, center=False)
    assert adata.obsm["X_ebmf"].shape[1] == theirs["K"]
    assert adata.uns["ebmf"]["elbo"][-1] == pytest.approx(theirs["elbo"], abs=0.05)
    assert_allclose(adata.var["ebmf_noise_sd"], theirs["residual_sd"], rtol=2e-3)
    fitted = np.loadtxt(reference / f"latent/ebmf_fitted_{prior}.csv", delimiter=",")
    assert_allclose(adata.obsm["X_ebmf"] @ adata.varm["ebmf"].T, fitted, atol=0.05)


def test_the_papers_simulation():
    adata = sccd.datasets.simulate_factors(rng=1)
    sccd.tl.ebmf(adata)
    assert 48 <= adata.obsm["X_ebmf"].shape[1] <= 52
    assert recovery(adata) >= 0.98


def test_the_number_of_factors_has_no_low_cap():
    adata = sccd.datasets.simulate_factors(400, 1500, n_factors=80, n_categorical=0, degree=0.5)
    sccd.tl.ebmf(adata)
    assert adata.obsm["X_ebmf"].shape[1] == 80
    sccd.tl.ebmf(adata, max_factors=3)
    assert adata.obsm["X_ebmf"].shape[1] == 3


def test_noise_has_no_factors(survives_files):
    rng = np.random.default_rng(0)
    adata = AnnData(rng.normal(size=(200, 300)) * rng.lognormal(size=300))
    with pytest.warns(UserWarning, match="No factor"):
        sccd.tl.ebmf(adata)
    assert survives_files(adata, "ebmf").obsm["X_ebmf"].shape == (200, 0)
    assert sccd.get.modules(adata, "ebmf").empty


@pytest.mark.filterwarnings("ignore:No factor")
@pytest.mark.parametrize("seed", range(16))
def test_the_elbo_never_falls_on_awkward_data(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_genes = rng.choice([10, 40]), rng.choice([3, 8, 60])
    values = rng.normal(size=(n_rows, 2)) @ rng.normal(size=(2, n_genes))
    values += rng.choice([0, 1]) * rng.standard_t(2, values.shape)
    values *= (rng.random(values.shape) < rng.choice([0.2, 1])) * rng.choice([1e-20, 1, 1e20])
    values = np.column_stack([values, values[:, 0], np.ones(n_rows), rng.normal(size=n_rows) * values.std()])
    adata = AnnData(values)
    sccd.tl.ebmf(
        adata, prior=list(FAMILIES)[seed % 2], init=["svd", "greedy"][seed // 2 % 2], center=seed < 12
    )
    assert np.diff(adata.uns["ebmf"]["elbo"]).min(initial=0) > -1e-6
    assert np.isfinite(adata.obsm["X_ebmf"]).all()
    assert not adata.varm["ebmf"][-2].any()


def test_sparse_products_equal_dense_ones():
    rng = np.random.default_rng(0)
    values = rng.poisson(0.2, (600, 30)).astype(float)
    centred, by_gene, by_row = values - values.mean(axis=0), rng.random((2, 30)), rng.random((2, 600))
    for matrix in (values.copy(), sparse.csr_array(values)):
        observed = Observations(matrix, values.mean(axis=0))
        assert_allclose(observed.over_genes(by_gene), by_gene @ centred.T)
        assert_allclose(observed.over_samples(by_row), by_row @ centred)
        assert_allclose(observed.squares, np.sum(centred**2, axis=0))


def test_every_kind_of_matrix(stored_as):
    adata = sparse_counts()
    other = stored_as(adata)
    sccd.tl.ebmf(adata)
    sccd.tl.ebmf(other)
    assert recovery(adata) > 0.85
    assert_array_equal(other.obsm["X_ebmf"], adata.obsm["X_ebmf"])


def test_gene_order_and_threads_change_nothing():
    adata = small(600)
    shuffled = adata[:, np.random.default_rng(0).permutation(300)].copy()
    sccd.tl.ebmf(adata, n_jobs=1)
    sccd.tl.ebmf(shuffled, n_jobs=2)
    assert_array_equal(shuffled.obsm["X_ebmf"], adata.obsm["X_ebmf"])
    assert sccd.get.modules(shuffled, "ebmf").equals(sccd.get.modules(adata, "ebmf"))


@pytest.mark.parametrize("make", [small, sparse_counts])
def test_projection_gives_the_fitted_scores(make, survives_files):
    adata = make()
    sccd.tl.ebmf(adata)
    for rows in (slice(None), slice(7, 8)):
        new = make()[rows, ::-1].copy()
        sccd.tl.ebmf(new, reference=survives_files(adata, "ebmf") if rows.start else adata)
        assert np.abs(new.obsm["X_ebmf"] - adata.obsm["X_ebmf"][rows]).mean() < 0.01


def test_projection_of_unseen_samples_and_missing_genes():
    adata = small()
    sccd.tl.ebmf(adata, mask_obs=np.arange(200) < 150)
    assert recovery(adata[150:]) > 0.98
    fewer = small()[150:, 60:].copy()
    with pytest.warns(UserWarning, match="60 of the reference's 300 genes"):
        sccd.tl.ebmf(fewer, reference=adata)
    assert recovery(fewer) > 0.98
    with pytest.raises(KeyError, match="not among the genes"):
        sccd.tl.ebmf(small()[:, :20].copy(), reference=adata)


def test_modules_and_plots_show_the_true_genes():
    adata = small()
    sccd.tl.ebmf(adata)
    modules = sccd.get.modules(adata, "ebmf", n_genes=10)
    for found, true in zip(*matching(adata.obsm["X_ebmf"], adata.obsm["true_factors"])[:2], strict=True):
        genes = modules.loc[modules["source"] == f"ebmf_{found + 1}", "target"]
        assert adata.varm["true_loadings"].loc[genes].iloc[:, true].all()
    ax = sccd.pl.loadings(adata, "ebmf", "ebmf_2", show=False)
    assert_allclose([bar.get_width() for bar in ax.patches], modules["weight"][10:20])

    adata.obs["$high"] = adata.obsm["X_ebmf"][:, 2] + np.random.default_rng(0).normal(0, 2, 200) > 0
    ax = sccd.pl.scores(adata, "ebmf", groupby="$high", show=False)
    ax.figure.canvas.draw()
    assert ax.get_xticklabels()[0].get_text() == "ebmf_3"
    groups = (adata.obsm["X_ebmf"][adata.obs["$high"] == side, 2] for side in (True, False))
    assert float(ax.texts[0].get_text()[4:]) == pytest.approx(4 * stats.mannwhitneyu(*groups).pvalue, rel=0.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": "flat"}, "prior"),
        ({"max_factors": 0}, "max_factors"),
        ({"genes": ["gene001"]}, "two genes"),
        ({"layer": "gaps"}, "gene005"),
    ],
)
def test_bad_input_is_refused(options, message):
    adata = small()
    adata.layers["gaps"] = np.where(np.arange(300) == 5, np.nan, adata.X)
    with pytest.raises(ValueError, match=message):
        sccd.tl.ebmf(adata, **options)
    assert "ebmf" not in adata.uns
