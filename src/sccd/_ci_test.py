"""One conditional independence test on arrays."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sccd._bridge.arrays import read_arrays
from sccd._engine.independence.choose import TestChoice, make_test, name_of_test
from sccd._runtime import Seed, resolve_seed


def ci_test(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike | None = None,
    *,
    ci: TestChoice = "auto",
    counts: Literal["auto"] | None = "auto",
    size_factors: ArrayLike | None = None,
    covariates: ArrayLike | None = None,
    rng: Seed = 0,
) -> float:
    """Test whether ``x`` is independent of ``y`` given ``z``.

    Rows are matched by position, and must be independent samples. Text, Boolean and categorical columns are
    categories. A constant ``x`` or ``y`` is independent of everything.

    Parameters
    ----------
    x, y
        One value for each cell. Pass genes as raw counts, with ``size_factors``: normalised values of
        unrelated genes still depend on each other through the depth.
    z
        The variables to condition on, one in each column.
    ci
        The name of a test, as in :func:`~sccd.tl.pc`. ``"auto"`` is ``"count_split"`` for counts with
        ``size_factors``, ``"mixed"`` if there are categories, and ``"gcm_curves"`` otherwise.
    counts
        With ``"auto"``, columns of non-negative whole numbers are counts; without ``size_factors``, only if
        they vary as counts do. ``None`` takes all values as they are, which gives the published test.
    size_factors
        Each cell's sequencing depth, such as its total count over all genes. By default all are equal.
    covariates
        Columns to adjust for, such as the donor. Unlike ``z``, they can be categories for any test.
    rng
        The seed for permutations, random features and the breaking of ties between counts.

    Returns
    -------
    The p-value. Permutation tests stop early once it is certain to be above 0.05, so large ones are coarse.

    Examples
    --------
    >>> import numpy as np, sccd
    >>> rng = np.random.default_rng(0)
    >>> z = rng.normal(size=500)
    >>> x, y = z**2 + rng.normal(size=500), np.abs(z) + rng.normal(size=500)
    >>> sccd.ci_test(x, y, ci="dcc_gamma") < 1e-6
    True
    >>> sccd.ci_test(x, y, z, ci="dcc_gamma") > 0.05
    True
    """
    if counts not in ("auto", None):
        raise ValueError(f"`counts` must be 'auto' or None, not {counts!r}.")
    table = read_arrays(x, y, z, size_factors, covariates, find_counts=counts is not None)
    if ci == "auto" and size_factors is None:  # the whole numbers may be ages, whose noise is not Poisson
        ci = "mixed" if table.levels.any() else "gcm_curves"
    name_of_test(table, ci)  # refuses a misspelt name even where no test is needed
    seed, varies = resolve_seed(rng), np.ptp(table.values, axis=0) > 0
    if not varies[:2].all():
        return 1.0
    if not varies.all():
        table = table.take_variables(np.flatnonzero(varies))
    pvalue = make_test(table, ci, seed).pvalues(np.arange(table.n_variables)[None])[0]
    return 1.0 if np.isnan(pvalue) else float(pvalue)
