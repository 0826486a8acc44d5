"""``counts="auto"`` at each stage of scanpy's tutorial, and on data that only resemble counts."""

import anndata
import numpy as np
import pytest
import scanpy as sc
from scipy import sparse

import sccd
from sccd._bridge.expression import open_expression

GENES = np.arange(20)


@pytest.fixture
def raw():
    return sccd.datasets.simulate_counts(300, 20, n_background=280, mean_counts=(0.2, 15))


def logged(adata, base=None, **options):
    sc.pp.normalize_total(adata, **options)
    sc.pp.log1p(adata, base=base)
    return adata


def with_layer(adata):
    adata.layers["counts"] = adata.X.copy()
    return logged(adata)


def scaled_with_raw(adata):
    adata.raw = logged(adata, target_sum=1e4).copy()
    adata = adata[:, :60].copy()
    sc.pp.scale(adata, max_value=10)
    return adata


def rounded(adata):
    adata.X = sparse.csr_matrix(logged(adata, target_sum=1e4).X.round(3))
    return adata


def noted_totals(adata):
    adata.obs["total_counts"] = adata.X.sum(axis=1)
    return adata[:, :20].copy()


STAGES = {
    "raw": lambda adata: adata,
    "normalised": lambda adata: sc.pp.normalize_total(adata, copy=True),
    "only logged": lambda adata: sc.pp.log1p(adata, copy=True),
    "logged": logged,
    "base 2": lambda adata: logged(adata, base=2, target_sum=1e6),
    "rounded": rounded,
    "layer": with_layer,
    "subset": lambda adata: logged(adata)[:, :100].copy(),
    "narrow subset with layer": lambda adata: with_layer(adata)[:, :20].copy(),
    "raw subset": noted_totals,
    "scaled": scaled_with_raw,
}


@pytest.mark.parametrize("stage", STAGES)
def test_counts_and_depth_are_recovered(raw, stage):
    expression = open_expression(STAGES[stage](raw.copy()))
    totals = raw.X.sum(axis=1)
    assert np.array_equal(expression.read(GENES), raw.X[:, GENES])
    assert np.allclose(expression.depth, totals / totals.mean(), rtol=2e-3)
    assert expression.removed().shape[1] == 0


def test_the_bundled_pbmcs_invert(pbmc):
    expression = open_expression(pbmc)
    assert np.allclose(expression.depth, pbmc.obs["n_counts"] / pbmc.obs["n_counts"].mean(), rtol=0.01)


def tpm(rng):
    per_length = rng.poisson(20, (200, 300)) / rng.uniform(0.5, 5, 300)
    return 1e6 * per_length / per_length.sum(axis=1, keepdims=True)


NOT_COUNTS = {
    "normal": lambda rng: rng.normal(size=(200, 30)),
    "three positive columns": lambda rng: rng.lognormal(size=(200, 3)),
    "two positive columns": lambda rng: rng.uniform(1, 2, size=(200, 2)),
    "two decimals": lambda rng: rng.lognormal(-2, 2, size=(200, 300)).round(2),
    "one decimal, logged": lambda rng: np.log1p(rng.lognormal(size=(200, 300)).round(1)),
    "tpm": tpm,
    "log tpm": lambda rng: np.log2(1 + tpm(rng)),
    "indicators": lambda rng: rng.integers(0, 2, (200, 30)),
    "ratings": lambda rng: rng.integers(1, 4, (200, 30)),
    "sparse intensities": lambda rng: rng.lognormal(size=(200, 30)) * (rng.random((200, 30)) < 0.08),
}


@pytest.mark.parametrize("kind", NOT_COUNTS)
def test_other_data_are_not_taken_for_counts(kind):
    values = NOT_COUNTS[kind](np.random.default_rng(0)).astype(np.float32)
    assert open_expression(anndata.AnnData(values)).depth is None


def test_a_named_layer_is_exchanged_only_if_it_is_rescaled_counts(raw):
    adata = with_layer(raw)
    adata.layers["logged"] = adata.X.copy()
    adata.layers["smoothed"] = (adata.X + np.roll(adata.X, 1, axis=0)) / 2
    assert open_expression(adata, layer="logged").depth is not None
    assert open_expression(adata, layer="smoothed").depth is None
    assert open_expression(adata, counts=None).depth is None
    with pytest.raises(ValueError, match="whole numbers"):
        open_expression(adata, counts="logged")


@pytest.mark.parametrize("kept_in", ["raw", "layer"])
@pytest.mark.parametrize("correct", [sc.pp.combat, sc.pp.regress_out])
def test_a_batch_correction_is_not_undone(correct, kept_in):
    adata = sccd.datasets.simulate_counts(1000, 20, n_background=150, degree=0, donor_effect=0.5)
    if kept_in == "layer":
        adata = with_layer(adata)
    else:
        adata.raw = logged(adata).copy()
    sccd.tl.pc(adata)
    assert len(adata.uns["pc"]["edges"]) > 10
    sccd.tl.pc(adata, covariates=["donor"])
    assert len(adata.uns["pc"]["edges"]) <= 1
    correct(adata, "donor")
    adata.X = adata.X.copy()  # ComBat's result can be read-only
    sc.pp.scale(adata, max_value=10)
    sccd.tl.pc(adata)
    assert "removed from X" in adata.uns["pc"]["params"]["read"]
    assert len(adata.uns["pc"]["edges"]) <= 1
