"""Survival tables for named scores and groups, which `tl.survival`, `tl.gem_icn` and their plots share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from sccd._bridge.cells import is_categorical
from sccd._bridge.curves import curve_tables
from sccd._bridge.events import EventCoding, parse_events, parse_times
from sccd._bridge.terms import as_groups, term_columns
from sccd._engine.cohort.cox import Cox
from sccd._engine.cohort.survival_curves import Z_95
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._runtime import inform, listing, progress, warn

_EVENTS_PER_TERM = 5
_COX_COLUMNS = {"variable": str, "level": str, "reference": str, "n": int, "n_events": int}
_COX_COLUMNS |= dict.fromkeys(["sd", "coef", "se", "pval"], float)


def follow_up(
    clinical: pd.DataFrame, time: str, event: str, event_coding: EventCoding | None = None
) -> pd.DataFrame:
    """The ``time`` and ``event`` of the rows that have both."""
    for option, name in (("time", time), ("event", event)):
        if name not in clinical:
            raise KeyError(f"`{option}`: there is no column {name!r}, only {listing(clinical.columns, 20)}.")
    if not clinical.index.is_unique:
        repeated = clinical.index[clinical.index.duplicated()].unique()
        raise ValueError(f"The samples {listing(repeated)} occur twice. Keep one row for each patient.")
    outcome = pd.DataFrame(
        {"time": parse_times(clinical[time]), "event": parse_events(clinical[event], event_coding)}
    ).dropna()
    if len(outcome) < len(clinical):
        inform(f"left out {len(clinical) - len(outcome)} samples without {time!r} or {event!r}")
    if not outcome["event"].any():
        raise ValueError(f"There are no events in {event!r} among the {len(outcome)} samples with follow-up.")
    return outcome


def survival_tables(
    variables: pd.DataFrame,
    outcome: pd.DataFrame,
    *,
    covariates: pd.DataFrame | None = None,
    stepwise: bool = False,
    combine: Sequence[str] = (),
) -> dict[str, pd.DataFrame]:
    """``cox``, ``joint_cox``, ``logrank`` and ``curves``. Numeric columns are scores, the others groups."""
    variables = testable(variables, outcome)
    covariates = (
        pd.DataFrame(index=outcome.index) if covariates is None else covariates.reindex(outcome.index)
    )
    separate = [
        term
        for name in progress("Cox models", variables.columns)
        for term in _cox_terms(variables[[name]], covariates, outcome)
    ]
    together = _choose_terms(variables, covariates, outcome, stepwise)
    joint = _cox_terms(variables[together], covariates, outcome) if together else []
    return {
        "cox": _cox_table(separate),
        "joint_cox": _cox_table(joint, variables.shape[1] - len(together)),
    } | curve_tables(variables, outcome, combine)


def added_value(extra: pd.DataFrame, base: pd.DataFrame, outcome: pd.DataFrame) -> tuple[float, int, float]:
    """Chi-square, degrees of freedom and p-value of what ``extra`` adds to a Cox model of ``base``."""
    cox, blocks, base_columns, _ = _design(extra.reindex(outcome.index), base.reindex(outcome.index), outcome)
    without, full = cox.fit(base_columns), cox.fit(np.hstack([base_columns, *blocks]))
    statistic, freedom = (
        max(2 * (full.log_likelihood - without.log_likelihood), 0),
        full.n_terms - without.n_terms,
    )
    return statistic, freedom, float(special.chdtrc(freedom, statistic)) if freedom else 1.0


def testable(variables: pd.DataFrame, outcome: pd.DataFrame) -> pd.DataFrame:
    """The rows of ``outcome``, without the columns that cannot be related to it."""
    variables = variables.reindex(outcome.index)
    if not variables.columns.is_unique:
        raise ValueError(f"{listing(variables.columns[variables.columns.duplicated()])} are named twice.")
    usable = (variables.nunique() > 1) & variables[outcome["event"] == 1].notna().any()
    if not usable.any():
        raise ValueError(f"None of {listing(variables.columns)} varies among samples that include an event.")
    if not usable.all():
        warn(f"Left out {listing(variables.columns[~usable])}: constant, or unknown for every event.")
    return variables.loc[:, usable]


def _design(
    variables: pd.DataFrame, covariates: pd.DataFrame, outcome: pd.DataFrame
) -> tuple[Cox, list[np.ndarray], np.ndarray, np.ndarray]:
    """Risk sets, each variable's columns and the covariates' columns on the complete rows, and those rows."""
    complete = (variables.notna().all(axis=1) & covariates.notna().all(axis=1)).to_numpy()
    if not outcome["event"][complete].any():
        raise ValueError(
            f"No sample with an event has all of {listing([*variables, *covariates])}. Use fewer of them."
        )
    base = np.hstack(
        [np.empty((complete.sum(), 0)), *(term_columns(c) for _, c in covariates[complete].items())]
    )
    blocks = [term_columns(column) for _, column in variables[complete].items()]
    return Cox(*outcome[complete].to_numpy().T), blocks, base, complete


def _choose_terms(
    variables: pd.DataFrame, covariates: pd.DataFrame, outcome: pd.DataFrame, stepwise: bool
) -> list[str]:
    """The variables of the joint model; none if there are too few events for them."""
    events = outcome["event"][variables.notna().all(axis=1) & covariates.notna().all(axis=1)]
    most = int(events.sum()) // _EVENTS_PER_TERM
    if most and (stepwise or variables.shape[1] <= most):
        cox, blocks, base, _ = _design(variables, covariates, outcome)
        if stepwise:
            return list(variables.columns[cox.select(blocks, base, most)])
        if sum(block.shape[1] for block in [base, *blocks]) <= most:
            return list(variables.columns)
    inform(f"no joint Cox model: {int(events.sum())} events in complete samples support only {most} terms")
    return []


def _cox_terms(variables: pd.DataFrame, covariates: pd.DataFrame, outcome: pd.DataFrame) -> list[tuple]:
    cox, blocks, base, complete = _design(variables, covariates, outcome)
    columns = np.hstack([base, *blocks])
    fit = cox.fit(columns)
    pvalues = 2 * special.ndtr(-np.abs(fit.coefficients / fit.errors))
    for term in np.flatnonzero(np.isinf(fit.errors)):  # Wald's test fails just where the effect is largest
        gain = fit.log_likelihood - cox.fit(np.delete(columns, term, axis=1)).log_likelihood
        pvalues[term] = special.chdtrc(1, max(2 * gain, 0))
    sizes = int(complete.sum()), int(outcome["event"][complete].sum())
    labels = []
    for name, column in variables[complete].items():
        if not is_categorical(column):
            labels.append((name, "", "", *sizes, column.std()))
        else:
            reference, *others = as_groups(column).cat.categories
            labels += [(name, level, reference, *sizes, np.nan) for level in others]
    estimates = np.column_stack([fit.coefficients, fit.errors, pvalues])[base.shape[1] :]
    return [(*label, *estimate) for label, estimate in zip(labels, estimates, strict=True)]


def _cox_table(terms: list[tuple], n_passed_over: int = 0) -> pd.DataFrame:
    """Variables that a selection passed over count as tests too."""
    table = pd.DataFrame(terms, columns=list(_COX_COLUMNS), dtype=object).astype(_COX_COLUMNS)
    with np.errstate(over="ignore"):
        for name, errors in (
            ("hazard_ratio", 0),
            ("lower", -Z_95 * table["se"]),
            ("upper", Z_95 * table["se"]),
        ):
            table[name] = np.exp(table["coef"] + errors)
    table["padj"] = benjamini_hochberg(np.r_[table["pval"], np.ones(n_passed_over)])[: len(table)]
    first = ["variable", "level", "reference", "hazard_ratio", "lower", "upper", "pval", "padj"]
    return table[first + [name for name in table if name not in first]]
