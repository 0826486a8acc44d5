import warnings

import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def _advice_is_expected():
    """Small and odd data draw sccd's own warnings. NumPy's, as of a division by zero, still fail a test."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield
    plt.close("all")
