import json

import numpy as np
import pandas as pd
import pytest
from edge_strings import as_adata, canonical, edges_of, pairs_of
from scipy import stats
from statsmodels.api import OLS, MNLogit

import sccd
from sccd._engine.independence.base import as_questions
from sccd._engine.independence.chi2 import Chi2Test
from sccd._engine.independence.mixed import MixedTest
from sccd._engine.table import Table


@pytest.fixture(scope="module")
def mixed(reference):
    frame = pd.read_csv(reference / "latent/mixed_data.csv")
    return frame, json.loads((reference / "latent/mixed_reference.json").read_text())


def table_of(frame, covariates=None):
    levels = [frame[name].nunique() * name.startswith("Y") for name in frame]
    codes = frame.apply(
        lambda column: pd.factorize(column, sort=True)[0] if column.name[0] == "Y" else column
    )
    return Table.of(codes.to_numpy(float), levels=levels, covariates=covariates)


def test_mixed_agrees_with_the_reference_and_fits_the_true_multinomial(mixed):
    frame, expected = mixed
    place, cases = frame.columns.get_loc, expected["ci_tests"]
    questions = as_questions((place(case["x"]), place(case["y"]), map(place, case["z"])) for case in cases)
    for case, pvalue in zip(cases, MixedTest(table_of(frame)).pvalues(questions), strict=True):
        if "p_exact_multinomial" in case:
            assert pvalue == pytest.approx(case["p_exact_multinomial"], rel=1e-4, abs=0)
        else:
            assert pvalue == pytest.approx(case["p"], rel=1e-6, abs=1e-14)


def test_mixed_adjusts_both_kinds_of_test_for_covariates(mixed):
    frame, _ = mixed
    batch = (frame["X7"] > 0).to_numpy(float)[:, None]
    test = MixedTest(table_of(frame[["X2", "X4", "Y1", "Y2"]], batch))
    null = np.column_stack([np.ones(500), batch, frame["X4"]])
    full = np.column_stack([null, pd.get_dummies(frame["Y2"], drop_first=True, dtype=float)])
    f_test = OLS(frame["X2"], full).fit().compare_f_test(OLS(frame["X2"], null).fit())[1]
    fits = [MNLogit(pd.factorize(frame["Y1"])[0], design).fit(disp=0).llf for design in (null, full)]
    expected = [f_test, stats.chi2.sf(2 * (fits[1] - fits[0]), 4)]
    assert test.pvalues(np.array([[0, 3, 1], [2, 3, 1]])) == pytest.approx(expected, rel=1e-4)


def test_an_answer_does_not_depend_on_the_rest_of_its_batch(mixed):
    test = MixedTest(table_of(mixed[0]))
    questions = as_questions([(8, 9, [0]), (8, 10, [0]), (8, 11, []), (8, 9, [0, 1]), (0, 8, [9])])
    assert test.pvalues(questions).tolist() == [test.pvalues(row[None]).item() for row in questions]


def test_mixed_survives_separation_and_redundant_conditioning():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    values = np.column_stack([x, x > 0, np.digitize(x, [-1, 0]), rng.integers(3, size=200), np.zeros(200)])
    test = MixedTest(Table.of(values, levels=[0, 2, 3, 3, 1]))
    nested, explained, redundant, constant, with_constant = test.pvalues(
        as_questions([(1, 2, []), (1, 3, [0]), (0, 1, [2]), (3, 4, []), (0, 4, [])])
    )
    assert nested < 1e-40
    assert explained > 0.9
    assert redundant == constant == with_constant == 1


def test_pc_max_and_fci_max_find_the_reference_graphs(mixed):
    frame, expected = mixed
    adata = as_adata(frame)
    options = {"obs": list(adata.obs), "ci": "mixed", "alpha": 0.01, "fdr": None, "collider_rule": "max_p"}
    for method in ("pc", "fci"):
        getattr(sccd.tl, method)(adata, **options)
        assert edges_of(adata, method) == canonical(expected[f"{method}_max_0.01"]["edges"])
        for node, blanket in expected[f"{method}_max_0.01"]["markov_blankets"].items():
            assert sccd.get.markov_blanket(adata, method, node) == blanket


def test_factors_with_too_many_levels_are_refused():
    values = np.random.default_rng(0).integers(30, size=(1000, 2))
    with pytest.raises(ValueError, match="Merge rare levels"):
        MixedTest(Table.of(values, levels=[30, 30]))


def test_chi2_sums_scipys_test_over_strata_without_empty_rows():
    values = np.random.default_rng(0).integers([3, 4, 2, 3], size=(150, 4))
    values[(values[:, 2] == 0) & (values[:, 0] == 2), 0] = 1
    strata = pd.DataFrame(values).groupby([2, 3])
    results = [stats.chi2_contingency(pd.crosstab(rows[0], rows[1]), correction=False) for _, rows in strata]
    expected = stats.chi2.sf(sum(r.statistic for r in results), sum(r.dof for r in results))
    assert Chi2Test(Table.of(values)).pvalues(np.array([[0, 1, 2, 3, -1]])) == pytest.approx(expected)
    adjusted = Table.of(values[:, :3], covariates=values[:, 3:].astype(float))
    assert Chi2Test(adjusted).pvalues(np.array([[0, 1, 2]])) == pytest.approx(expected)


def test_pc_with_chi2_reads_whole_numbers_as_categories(reference):
    adata = as_adata(pd.read_csv(reference / "cohort/discrete.csv"))
    sccd.tl.pc(adata, ci="chi2", alpha=0.01)
    truth = json.loads((reference / "cohort/tetrad.json").read_text())["gfci_pag"]
    assert pairs_of(edges_of(adata, "pc")) == pairs_of(truth)


def test_chi2_refuses_continuous_values():
    with pytest.raises(ValueError, match="ci='mixed'"):
        sccd.tl.pc(sccd.datasets.simulate_sem(100, 3), ci="chi2")
