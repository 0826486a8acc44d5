import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from sccd._engine.numerics.splines import nuisance_basis, remove_basis, spline_basis

rng = np.random.default_rng(0)
COLUMNS = {
    "normal": (rng.normal(size=400), 5),
    "mostly zeros": (rng.lognormal(size=400) * (rng.random(400) < 0.1), 5),
    "huge": (rng.normal(size=400) * 1e200, 5),
    "offset": (rng.normal(size=400) + 1e9, 5),
    "three values": (rng.integers(3, size=400) * 0.1, 2),
    "two values": (rng.integers(2, size=400) * 1.0, 1),
    "constant": (np.full(400, 0.1), 0),
}


@pytest.mark.parametrize(("column", "width"), COLUMNS.values(), ids=COLUMNS)
def test_basis_is_orthonormal_and_centred(column, width):
    basis = spline_basis(column, 5)
    np.testing.assert_allclose(basis.T @ basis, np.eye(width), atol=1e-6)
    np.testing.assert_allclose(basis.sum(axis=0), 0, atol=1e-6)


def test_basis_spans_scipys_natural_spline():
    column = np.linspace(-2, 3, 101)
    curve = CubicSpline(np.linspace(-2, 3, 6), [1, -2, 0, 4, 1, 3], bc_type="natural")(column)
    np.testing.assert_allclose(remove_basis(curve - curve.mean(), spline_basis(column, 5)), 0, atol=1e-7)


def test_nuisance_basis_drops_redundant_indicators():
    depth, donors = rng.lognormal(size=(300, 1)), np.eye(3)[np.arange(300) % 3]
    basis = nuisance_basis(depth, np.column_stack([donors, np.ones(300)]))
    assert basis.shape[1] == 1 + 4 + 2
    np.testing.assert_allclose(remove_basis(np.hstack([np.log(depth), donors]), basis), 0, atol=1e-7)
