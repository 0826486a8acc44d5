"""The ``ci`` and ``alpha`` options."""

from collections.abc import Callable
from math import erfc, sqrt
from pkgutil import resolve_name
from typing import Literal

import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._engine.independence.custom import CustomTest
from sccd._engine.table import Table

TestChoice = str | Callable[[np.ndarray, np.ndarray, np.ndarray], float]
Level = float | Literal["auto"]

# Imported on use, so that a run loads only its own kernels.
TESTS = {
    "count_split": "count_split:CountSplitTest",
    "gauss": "gauss:GaussTest",
    "dcc_gamma": "dcc:DccGammaTest",
    "dcc_perm": "dcc:DccPermTest",
    "hsic_gamma": "hsic:HsicGammaTest",
    "hsic_perm": "hsic:HsicPermTest",
    "hsic_clust": "hsic:HsicClustTest",
    "rcit": "fourier:RcitTest",
    "rcot": "fourier:RcotTest",
    "cmi_knn": "cmi_knn:CmiKnnTest",
    "gcm": "gcm:GcmTest",
    "gcm_curves": "gcm:GcmCurvesTest",
    "mixed": "mixed:MixedTest",
    "chi2": "chi2:Chi2Test",
}
_FOR_CONTINUOUS = "gcm_curves"
_FOR_CATEGORIES = ("count_split", "mixed", "chi2")

_USUAL_LEVEL = 0.05
_NEGLIGIBLE_CORRELATION = 0.04
_SMALLEST_LEVEL = 1e-300


def name_of_test(table: Table, ci: TestChoice) -> str:
    """The test that ``ci`` stands for on this table."""
    if callable(ci):
        return "callable"
    if ci == "auto":
        return "count_split" if table.counted.any() else "mixed" if table.levels.any() else _FOR_CONTINUOUS
    if ci not in TESTS:
        raise ValueError(f"`ci` must be a function, 'auto' or one of {', '.join(TESTS)}; not {ci!r}.")
    return ci


def make_test(table: Table, ci: TestChoice, seed: int, alpha: float = _USUAL_LEVEL) -> IndependenceTest:
    """The chosen test. Knowing ``alpha``, a permutation test can stop once the decision is certain."""
    if callable(ci):
        return CustomTest(table, ci)
    name = name_of_test(table, ci)
    if (table.levels > 2).any() and name not in _FOR_CATEGORIES:
        raise ValueError(
            f"ci={name!r} cannot take a node with over two categories. Use ci='auto' or 'mixed'."
        )
    return resolve_name(f"sccd._engine.independence.{TESTS[name]}")(table, seed=seed, alpha=alpha)


def resolve_level(alpha: Level, n_rows: int, fdr: float | None) -> float:
    """The level of the tests.

    No model of real cells is exact, so at a fixed level more cells bring more false edges. The automatic
    level falls with their number until a negligible partial correlation would no longer pass it.
    """
    if alpha != "auto":
        return float(alpha)
    if fdr is None:
        return _USUAL_LEVEL
    return min(_USUAL_LEVEL, max(erfc(_NEGLIGIBLE_CORRELATION * sqrt(n_rows / 2)), _SMALLEST_LEVEL))
