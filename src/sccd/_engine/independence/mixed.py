"""The regression test for numeric and categorical variables (Sedgewick et al. 2019).

A numeric end is the response of a nested F test. Of two categorical ends, the one with fewer levels is the
response of a multinomial regression, which a likelihood ratio tests.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.independence.base import IndependenceTest
from sccd._engine.numerics.multinomial import fit_multinomial
from sccd._engine.numerics.splines import nuisance_basis, orthonormal, remove_basis, unit_columns
from sccd._engine.numerics.strata import encode
from sccd._engine.numerics.triangular import factorize, solve_forward
from sccd._engine.table import NONE, Table
from sccd._runtime import kernel, run_ranges

_EXPLAINED = 1e-10
_MOST_INTERACTIONS = 400


class _Design(NamedTuple):
    """A numeric variable is one term; a categorical one has an indicator for each level after its first."""

    terms: np.ndarray
    """Terms × n: the constant and the covariates, then those of the variables, free of the former."""
    gram: np.ndarray
    starts: np.ndarray
    """Variable v has the terms from ``starts[v]`` to ``starts[v + 1]``."""
    codes: np.ndarray
    """p × n levels; 0 for a numeric variable."""


class MixedTest(IndependenceTest):
    def __init__(self, table: Table, *, seed: int = 0, alpha: float = 0.05) -> None:
        self.n_variables = table.n_variables
        self._categorical = table.levels > 0
        self._design = _design_of(table)
        self._widths = np.diff(self._design.starts)
        smaller, larger = np.sort(np.append(self._widths[self._categorical], [0, 0]))[-2:]
        if smaller * larger > _MOST_INTERACTIONS:
            raise ValueError(
                f"Two categorical nodes have {smaller + 1} and {larger + 1} levels, too many to test "
                f"against each other (the limit is {_MOST_INTERACTIONS} degrees of freedom). "
                "Merge rare levels, or leave one of the columns out."
            )
        n_weights = smaller * (larger + self._design.starts[0] + 2)
        regression = table.n_rows * (5e-8 * smaller + 5e-10 * n_weights**2)
        self.seconds_per_question = 1e-6 + regression * self._categorical.mean() ** 2
        self._ratios_per_second = int(1 / (regression + 1e-6)) + 1

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        size = np.where(self._categorical, self._widths, -1)[questions[:, :2]]
        questions = questions.copy()
        swapped = size[:, 1] < size[:, 0]
        questions[swapped, :2] = questions[swapped, 1::-1]
        numeric = ~self._categorical[questions[:, 0]]
        pvalues = np.empty(len(questions))
        pvalues[numeric] = self._f_test(questions[numeric])
        if not numeric.all():
            pvalues[~numeric] = self._likelihood_ratio(questions[~numeric])
        return pvalues

    def association(self) -> np.ndarray:
        """The correlation; for categories, the root mean square of the canonical correlations."""
        first, starts = self._design.starts[0], self._design.starts[:-1]
        squares = np.pad(self._design.gram[first:, first:] ** 2, (0, 1))
        sums = np.add.reduceat(np.add.reduceat(squares, starts - first, axis=0), starts - first, axis=1)
        narrower = np.minimum.outer(self._widths, self._widths)
        return np.sqrt(sums * (narrower > 0) / np.maximum(narrower, 1))

    def _f_test(self, questions: np.ndarray) -> np.ndarray:
        results = np.zeros((len(questions), 4))
        run_ranges(
            lambda start, stop: _regress(self._design, questions[start:stop], results[start:stop]),
            len(questions),
            smallest=2000,
        )
        explained, left, n_added, n_free = results.T
        valid = (n_added > 0) & (n_free > 0) & (explained + left > _EXPLAINED)
        explained, left, n_added, n_free = results[valid].T
        pvalues = np.ones(len(questions))
        pvalues[valid] = fdtrc(
            n_added, n_free, explained / n_added / (np.maximum(left, _EXPLAINED**2) / n_free)
        )
        return pvalues

    def _likelihood_ratio(self, questions: np.ndarray) -> np.ndarray:
        results = np.zeros((len(questions), 4))
        _regress(self._design, questions, results)
        degrees = results[:, 2] * self._widths[questions[:, 0]]
        testable = (degrees > 0) & (results[:, 3] > 0)
        questions = questions[testable]
        # Questions that share their response and conditioning set share their null model.
        order = np.lexsort(np.delete(questions, 1, axis=1).T)
        questions, gains = questions[order], np.empty(len(questions))
        run_ranges(
            lambda start, stop: _compare_fits(self._design, questions[start:stop], gains[start:stop]),
            len(questions),
            smallest=4,
            largest=self._ratios_per_second,
        )
        pvalues, places = np.ones(len(degrees)), np.flatnonzero(testable)[order]
        pvalues[places] = chdtrc(degrees[places], 2 * np.maximum(gains, 0))
        return pvalues


def _design_of(table: Table) -> _Design:
    categorical = np.flatnonzero(table.levels)
    nuisance = nuisance_basis(table.depths, table.covariates)
    blocks = list(unit_columns(adjusted_values(table)).T[:, None])
    codes = np.zeros((table.n_variables, table.n_rows), np.int32)
    if len(categorical):
        codes[categorical] = encode(table.values[:, categorical])[0]
    for variable in categorical:
        indicators = (codes[variable, :, None] == np.arange(1, codes[variable].max() + 1)).astype(float)
        basis = orthonormal(remove_basis(unit_columns(indicators), nuisance))
        # A level that the covariates explain keeps its place, as a term of zeros.
        blocks[variable] = np.vstack(
            [basis.T, np.zeros((indicators.shape[1] - basis.shape[1], table.n_rows))]
        )
    terms = np.ascontiguousarray(np.vstack([nuisance.T, *blocks]))
    starts = np.cumsum([nuisance.shape[1], *map(len, blocks)])
    return _Design(terms, terms @ terms.T, starts, codes)


@kernel
def _list_terms(starts: np.ndarray, question: np.ndarray, terms: np.ndarray) -> tuple[int, int]:
    """Write the terms of S, then of y; return where each ends."""
    n_given = n_terms = 0
    for position in range(len(question) - 1, 0, -1):
        n_given = n_terms
        if question[position] != NONE:
            for term in range(starts[question[position]], starts[question[position] + 1]):
                terms[n_terms] = term
                n_terms += 1
    return n_given, n_terms


@kernel
def _regress(design: _Design, questions: np.ndarray, results: np.ndarray) -> None:
    """Per question: the variance of x that y adds and that is left, and their degrees of freedom."""
    terms = np.empty(len(design.gram), np.int64)
    block, cross = np.empty((0, 0)), np.empty(len(terms))
    for index in range(len(questions)):
        response = design.starts[questions[index, 0]]
        n_given, n_terms = _list_terms(design.starts, questions[index], terms)
        if response == design.starts[questions[index, 0] + 1]:
            continue
        if n_terms > len(block):
            block = np.empty((n_terms, n_terms))
        for i in range(n_terms):
            cross[i] = design.gram[response, terms[i]]
            for j in range(i + 1):
                block[i, j] = design.gram[terms[i], terms[j]]
        factorize(block, n_terms)
        solve_forward(block, cross, n_terms)
        results[index, 1] = design.gram[response, response]
        results[index, 3] = design.terms.shape[1] - design.starts[0]
        for i in range(n_terms):
            results[index, 0] += cross[i] ** 2 * (i >= n_given)
            results[index, 1] -= cross[i] ** 2
            results[index, 2] += block[i, i] > 0 and i >= n_given
            results[index, 3] -= block[i, i] > 0


@kernel
def _compare_fits(design: _Design, questions: np.ndarray, gains: np.ndarray) -> None:
    """Per question, the log-likelihood that y adds to the regression of x on the covariates and S."""
    n_always, n_rows = design.starts[0], design.terms.shape[1]
    terms = np.arange(len(design.gram))
    null_weights, null_fit = np.zeros((0, 0)), 0.0
    for index in range(len(questions)):
        x = questions[index, 0]
        n_given, n_terms = _list_terms(design.starts, questions[index], terms[n_always:])
        columns = np.empty((n_always + n_terms, n_rows))
        for i in range(len(columns)):
            for row in range(n_rows):
                columns[i, row] = design.terms[terms[i], row]
        changed = index == 0
        for position in range(questions.shape[1]):
            changed |= position != 1 and questions[index, position] != questions[index - 1, position]
        if changed:
            null_weights = np.zeros((design.starts[x + 1] - design.starts[x], n_always + n_given))
            null_fit = fit_multinomial(columns[: n_always + n_given], design.codes[x], null_weights)
        weights = np.zeros((len(null_weights), len(columns)))
        for level in range(len(weights)):
            for i in range(n_always + n_given):
                weights[level, i] = null_weights[level, i]
        gains[index] = fit_multinomial(columns, design.codes[x], weights) - null_fit
