import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sccd
from sccd._engine.independence.choose import TESTS

rng = np.random.default_rng(0)
z = rng.normal(size=300)
x, y = z + rng.normal(size=(2, 300))
depth = rng.lognormal(0, 0.7, 300)
first, second = rng.poisson(depth * 8, (2, 300))


@pytest.mark.parametrize("ci", ["auto", *sorted(set(TESTS) - {"chi2"})])
def test_every_test_sees_a_strong_link_between_counts(ci):
    pair = np.random.default_rng(1).poisson(depth * 10 * np.exp(z), (2, 300))
    assert 0 <= sccd.ci_test(*pair, ci=ci, size_factors=depth) < 0.005


@pytest.mark.parametrize("ci", ["auto", "gauss", "dcc_gamma"])
def test_size_factors_and_covariates_explain_dependence_away(ci):
    assert sccd.ci_test(first, second, ci=ci) < 1e-6
    assert sccd.ci_test(first, second, ci=ci, size_factors=depth) > 0.01
    donor, shift = np.resize(["a", "b", "c"], 300), np.resize([0, 2, -2], 300)
    assert sccd.ci_test(x - z + shift, y - z + shift, ci=ci) < 1e-6
    assert sccd.ci_test(x - z + shift, y - z + shift, ci=ci, covariates=donor) > 0.01


def test_containers_and_constant_conditions_change_nothing():
    expected = sccd.ci_test(x, y, z)
    assert sccd.ci_test(list(x), pd.Series(y), pd.DataFrame({"z": z, "same": 1.5})) == expected
    assert sccd.ci_test(sparse.csr_array(x[:, None]), y[:, None], z[:, None]) == expected
    assert sccd.ci_test(x, y, np.empty((300, 0))) == sccd.ci_test(x, y, []) == sccd.ci_test(x, y)
    assert sccd.ci_test(x, np.zeros(300)) == 1


def test_categories_are_tested_as_such():
    labels = np.where(np.abs(z) < 0.5, "middle", np.where(z > 0, "high", "low"))
    assert sccd.ci_test(labels, x) < 1e-6
    codes = np.random.default_rng(2).integers(10, size=300)
    assert sccd.ci_test(codes, codes // 2, ci="chi2") < 1e-6 < sccd.ci_test(codes, labels, ci="chi2")
    with pytest.raises(ValueError, match="over two categories"):
        sccd.ci_test(labels, x, ci="dcc_gamma")


def test_the_seed_decides_and_the_global_state_does_not():
    assert (
        sccd.ci_test(x, y, z, ci="rcot")
        == sccd.ci_test(x, y, z, ci="rcot")
        != sccd.ci_test(x, y, z, ci="rcot", rng=1)
    )


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ((x, y[:-1]), {}, "`y` has 299 rows"),
        ((x, y, [z, z]), {}, "`z` has 2 rows.*Cells go in rows"),
        ((np.column_stack([x, y]), y), {}, "`x` must be one column"),
        ((x, np.where(z > 2, np.nan, y)), {}, "`y` holds NaN"),
        ((x, y, np.where(z > 2, np.inf, z)), {}, "'z' holds NaN or infinity"),
        ((x[:5], y[:5]), {}, "only 5 usable cells"),
        ((x, y), {"ci": "dcc"}, "dcc_gamma"),
        ((x, y), {"counts": "counts"}, "'auto' or None"),
        ((x, y), {"size_factors": depth}, "raw counts"),
        ((first, second), {"size_factors": 0 * depth}, "must be positive"),
        ((np.resize(x, 6000), np.resize(y, 6000)), {"ci": "cmi_knn"}, "at most 5,000.*n_cells"),
    ],
)
def test_bad_input_is_named(arrays, options, message):
    with pytest.raises(ValueError, match=message):
        sccd.ci_test(*arrays, **options)
