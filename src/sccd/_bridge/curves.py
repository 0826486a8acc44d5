"""The tables behind Kaplan-Meier plots: groups or cut scores, their curves and their tests."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sccd._bridge.cells import is_categorical
from sccd._bridge.terms import as_groups, as_numbers
from sccd._engine.cohort.survival_curves import best_cut, kaplan_meier, logrank
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._runtime import listing

_MAX_COMBINED = 4


def curve_tables(
    variables: pd.DataFrame, outcome: pd.DataFrame, combine: Sequence[str] = ()
) -> dict[str, pd.DataFrame]:
    """``logrank`` and ``curves``, with each score cut in two, and the combination of some variables."""
    groups, tests = {}, {}
    for name, column in variables.items():
        groups[name], tests[name] = _split_and_test(column.dropna(), outcome)
    if combine:
        name = " & ".join(combine)
        groups[name], tests[name] = _combination(combine, groups, tests, outcome)
    table = pd.DataFrame([{"variable": str(name), "n": len(groups[name])} | tests[name] for name in tests])
    table["padj"] = benjamini_hochberg(table["pval"].to_numpy())
    curves = [
        pd.DataFrame(
            {"variable": str(name), "group": str(level)} | kaplan_meier(*rows.to_numpy().T)._asdict()
        )
        for name, labels in groups.items()
        for level, rows in outcome.loc[labels.index].groupby(labels, observed=True)
    ]
    return {"logrank": table, "curves": pd.concat(curves, ignore_index=True)}


def _split_and_test(column: pd.Series, outcome: pd.DataFrame) -> tuple[pd.Series, dict[str, object]]:
    if is_categorical(column) or column.nunique() == 2:
        groups = as_groups(column)
        return groups, _logrank(groups, outcome)
    values = as_numbers(column)
    found = best_cut(values, *outcome.loc[column.index].to_numpy().T)
    cut = found[0] if found else _most_even_cut(values)
    groups = pd.Series(pd.Categorical.from_codes((values > cut).astype(int), ["low", "high"]), column.index)
    if found is None:
        return groups, _logrank(groups, outcome) | {"cut": cut}
    return groups, {"test": "best cut", "cut": cut, "statistic": found[1], "df": 1, "pval": found[2]}


def _most_even_cut(values: np.ndarray) -> float:
    """For a score with too many ties to search."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.abs(counts.cumsum()[:-1] - len(values) / 2).argmin()]


def _logrank(groups: pd.Series, outcome: pd.DataFrame) -> dict[str, object]:
    time, event = outcome.loc[groups.index].to_numpy().T
    result = logrank(time, event, groups.cat.codes.to_numpy(int))
    return {"test": "log-rank", "cut": np.nan} | dict(zip(("statistic", "df", "pval"), result, strict=True))


def _combination(
    names: Sequence[str], groups: dict, tests: dict, outcome: pd.DataFrame
) -> tuple[pd.Series, dict[str, object]]:
    if not 2 <= len(set(names)) == len(names) <= _MAX_COMBINED or not set(names) <= set(groups):
        raise ValueError(f"`combine` takes 2 to {_MAX_COMBINED} of {listing(groups)}; not {listing(names)}.")
    parts = pd.concat([groups[name] for name in names], axis=1, join="inner")
    if parts.empty:
        raise ValueError(f"No sample has all of {listing(names)}, so they cannot be combined.")
    labels = [
        ", ".join(f"{name} {level}" for name, level in zip(names, row, strict=True))
        for row in parts.to_numpy()
    ]
    combined = as_groups(pd.Series(labels, parts.index, name=" & ".join(names)))
    test = _logrank(combined, outcome)
    if any(tests[name]["test"] == "best cut" for name in names):
        # The cuts were chosen to separate these very curves, which voids the log-rank test's p-value.
        test |= {"test": "best cuts", "pval": min(len(names) * min(tests[name]["pval"] for name in names), 1)}
    return combined, test
