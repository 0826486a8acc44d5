import json

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose

import sccd
from sccd._bridge.events import parse_events
from sccd._bridge.survival import added_value, follow_up
from sccd._engine.cohort.survival_curves import best_cut, kaplan_meier, logrank_scores


@pytest.fixture
def cohort(reference):
    frame = pd.read_csv(reference / "cohort/survival.csv").rename(index=str)
    return AnnData(frame[["x1", "x3"]].add_prefix("gene_").astype("float32").astype(float), obs=frame)


@pytest.fixture
def expected(reference):
    files = (reference / f"cohort/{name}.json" for name in ("survival", "maxstat"))
    return {key: value for file in files for key, value in json.loads(file.read_text()).items()}


def run(adata, table, **options):
    sccd.tl.survival(adata, time="time", event="event", **options)
    return sccd.get.table(adata, "survival", table)


def test_curves_match_r(cohort, expected):
    curves = dict(iter(run(cohort, "curves", groupby="group").groupby("group")))
    curves["all"] = kaplan_meier(cohort.obs["time"].to_numpy(), cohort.obs["event"].to_numpy())._asdict()
    names = {"time": "time", "at_risk": "n_risk", "events": "n_event", "survival": "surv"}
    for group, theirs in (expected["km_log_by_group"] | {"all": expected["km_log"]}).items():
        for ours, name in (names | {"lower": "lower", "upper": "upper"}).items():
            assert_allclose(curves[group][ours], np.array(theirs[name], float), rtol=1e-9)


def test_logrank_matches_r(cohort, expected):
    tests = run(cohort, "logrank", groupby="group", obs="x2").set_index("variable")
    for name in ("group", "x2"):
        theirs = [expected[f"logrank_{name}"][field] for field in ("chisq", "df", "p")]
        assert_allclose(tests.loc[name, ["statistic", "df", "pval"]].astype(float), theirs)


def test_cox_matches_r(cohort, expected):
    for table, name in (("joint_cox", "cox_efron"), ("cox", "cox_efron_x1")):
        theirs = expected[name]
        ours = run(cohort, table, obs=["x1", "x2", "x3"])[: len(theirs["terms"])]
        assert_allclose(
            ours[["coef", "se", "pval"]].T, [theirs["coef"], theirs["se"], theirs["p"]], rtol=1e-4
        )
        assert_allclose(ours[["lower", "upper"]], theirs["hr_ci"], rtol=1e-5)
    adjusted = run(cohort, "cox", obs="x1", covariates=["x2", "x3"])
    assert_allclose(adjusted["coef"], expected["cox_efron"]["coef"][:1])
    outcome = follow_up(cohort.obs, "time", "event")
    gain = expected["cox_efron"]["loglik"][1] - expected["cox_efron_x1"]["loglik"][1]
    assert_allclose(added_value(cohort.obs[["x2", "x3"]], cohort.obs[["x1"]], outcome)[:2], (2 * gain, 2))


def test_best_cuts_match_r(cohort, expected):
    assert_allclose(logrank_scores(*cohort.obs[["time", "event"]].to_numpy().T), expected["logrank_scores"])
    tests = run(cohort, "logrank", obs=["x1", "x3"]).set_index("variable")
    for name in ("x1", "x3"):
        theirs = [expected[name][field] for field in ("cut", "M", "p_Lau92")]
        assert_allclose(tests.loc[name, ["cut", "statistic", "pval"]].astype(float), theirs)


def test_best_cut_of_noise_is_rarely_significant(cohort):
    rng, outcome = np.random.default_rng(0), cohort.obs[["time", "event"]].to_numpy().T
    assert np.mean([best_cut(rng.normal(size=150), *outcome)[2] < 0.05 for _ in range(1000)]) <= 0.08


def test_stepwise_keeps_the_prognostic_score(cohort):
    cohort.obsm["noise"] = np.random.default_rng(0).normal(size=(150, 60))
    chosen = run(cohort, "joint_cox", obs=["x1", "x3"], obsm="noise", stepwise=True)
    assert chosen["variable"].tolist() == ["x1"]
    assert chosen["padj"][0] == pytest.approx(62 * chosen["pval"][0])


def test_combination_does_not_reuse_its_cuts(cohort):
    tests = run(cohort, "logrank", obs=["x1", "x3"], combine=["x1", "x3"]).set_index("variable")
    assert tests.loc["x1 & x3", "pval"] == pytest.approx(2 * tests.loc["x1", "pval"])
    curves = sccd.get.table(cohort, "survival", "curves").query("variable == 'x1 & x3'")
    sizes = curves.groupby("group")["at_risk"].max()
    low = cohort.obs[["x1", "x3"]] <= tests["cut"][:2]
    assert sizes["x1 low, x3 high"] == (low["x1"] & ~low["x3"]).sum()
    assert sizes.sum() == 150


def test_group_without_events_is_significant(cohort):
    cohort.obs["spared"] = (cohort.obs["event"] == 0) & (cohort.obs["time"] > 20)
    term = run(cohort, "cox", obs="spared").iloc[0]
    assert (term["lower"], term["upper"]) == (0, np.inf)
    assert term["hazard_ratio"] < 1e-3
    assert term["pval"] < 1e-4
    sccd.pl.hazard_ratios(cohort, show=False).figure.canvas.draw()


def test_each_model_keeps_its_own_complete_rows(cohort):
    cohort.obs["x3"] = cohort.obs["x3"].where(np.arange(150) >= 30)
    cohort.obs["time"] = cohort.obs["time"].where(np.arange(150) < 140)
    assert run(cohort, "cox", obs=["x1", "x3"])["n"].tolist() == [140, 110]
    assert run(cohort, "cox", obs="x1", mask_obs=np.arange(150) >= 50)["n"].tolist() == [90]


@pytest.mark.parametrize(
    "values", [[1, 0], [1.0, 0.0], [True, False], ["1:DECEASED", "0:LIVING"], ["TRUE", " false"], ["1", "0"]]
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_evident_event_codings(values, dtype):
    assert_allclose(parse_events(pd.Series([*values, None], dtype=dtype)), [1, 0, np.nan])


@pytest.mark.parametrize(
    ("name", "values"), [("status", [2, 1]), ("vital", ["Dead", "Alive"]), ("censorship", [0, 1])]
)
def test_other_event_codings_are_asked_for(name, values):
    column = pd.Series(values, name=name)
    with pytest.raises(ValueError, match="event_coding"):
        parse_events(column)
    with pytest.raises(ValueError, match="every value"):
        parse_events(column, {values[0]: 1})
    assert parse_events(column, {values[0]: 1, values[1]: 0}).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"event": 0}, "no events"),
        ({"time": -1}, "non-negative"),
        ({"x1": 3}, "varies"),
        ({"x1": np.r_[np.inf, 1:150]}, "infinite"),
    ],
)
def test_bad_columns_are_refused(cohort, change, message):
    cohort.obs = cohort.obs.assign(**change)
    with pytest.raises(ValueError, match=message):
        run(cohort, "cox", obs="x1")
    assert not cohort.uns


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("seed", range(12))
def test_degenerate_cohorts(seed):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.choice([2, 3, 6, 30]))
    obs = {
        "time": rng.integers(0, rng.choice([1, 3, 50]), n_rows),
        "event": np.r_[1, rng.random(n_rows - 1) < rng.choice([0, 0.5, 1])],
        "huge": rng.normal(size=n_rows) * 1e100,
        "tied": np.r_[1, 2, np.zeros(n_rows - 2)],
        "group": rng.choice(list("abc"), n_rows),
    }
    adata = AnnData(obs=pd.DataFrame(obs).rename(index=str))
    assert run(adata, "logrank", obs=["huge", "tied", "group"], stepwise=True)["pval"].between(0, 1).all()
    assert sccd.get.table(adata, "survival", "curves")["survival"].between(0, 1).all()
    assert sccd.get.table(adata, "survival", "cox")["pval"].dropna().between(0, 1).all()
    assert sccd.pl.kaplan_meier(adata, variable="tied", show=False).lines


def test_every_kind_of_matrix(cohort, stored_as):
    pd.testing.assert_frame_equal(
        run(stored_as(cohort), "cox", genes="gene_x1"), run(cohort, "cox", genes="gene_x1")
    )


def test_plots_of_a_saved_result(cohort, expected, survives_files):
    cohort.obs["$b$"] = cohort.obs["group"].map(lambda group: rf"$\{group}/$")
    run(cohort, "cox", obs=["$b$", "x1"])
    loaded = survives_files(cohort, "survival")
    for options in ({}, {"key": "$b$", "time": "time", "event": "event"}):
        ax = sccd.pl.kaplan_meier(loaded, show=False, **options)
        ax.figure.canvas.draw()
        assert "p = 0.17" in ax.get_title()
        at_start = [int(text.get_text()) for text in ax.texts if text.get_position()[0] == 0]
        assert at_start == [curve["n_risk"][0] for curve in expected["km_log_by_group"].values()]
    ax = sccd.pl.hazard_ratios(loaded, show=False)
    ax.figure.canvas.draw()
    per_sd = np.exp(expected["cox_efron_x1"]["coef"][0] * cohort.obs["x1"].std())
    assert ax.lines[1].get_xdata()[0] == pytest.approx(per_sd)
