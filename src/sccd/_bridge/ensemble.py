"""What several networks say together. They come as one edge table, with a column ``run``."""

from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd

from sccd._bridge.network import SYMMETRIC_EDGES

Rule = Literal["highest", "majority"] | float

PAIR = ["first", "second"]
STATE = ["source", "target", "edge"]
EDGE_COLUMNS = [*STATE, "weight", "strength", "pval", "origin"]


def check_rule(rule: object, option: str) -> None:
    is_threshold = isinstance(rule, Real) and not isinstance(rule, bool) and 0 < float(rule) <= 1
    if not is_threshold and rule not in ("highest", "majority"):
        raise ValueError(f"`{option}` must be 'highest', 'majority' or a share of up to 1, not {rule!r}.")


def with_pairs(edges: pd.DataFrame) -> pd.DataFrame:
    """With the ends in alphabetical order as ``first`` and ``second``; a symmetric edge is turned so."""
    source, target = (edges[end].to_numpy(object) for end in ("source", "target"))
    first, second = np.minimum(source, target), np.maximum(source, target)
    symmetric = edges["edge"].isin(SYMMETRIC_EDGES).to_numpy()
    return edges.assign(
        first=first,
        second=second,
        source=np.where(symmetric, first, source),
        target=np.where(symmetric, second, target),
    )


def count_runs(edges: pd.DataFrame, runs: pd.DataFrame, by: list[str]) -> np.ndarray:
    """For each of ``edges``, how many runs have one that agrees with it: in `PAIR`, or in `STATE`."""
    counts = with_pairs(runs).groupby(by)["run"].nunique()
    return counts.reindex(pd.MultiIndex.from_frame(with_pairs(edges)[by]), fill_value=0).to_numpy(int)


def with_frequencies(edges: pd.DataFrame, runs: pd.DataFrame, n_runs: int) -> pd.DataFrame:
    return edges.assign(
        frequency=count_runs(edges, runs, PAIR) / n_runs,
        direction_frequency=count_runs(edges, runs, STATE) / n_runs,
    )


def combined(runs: pd.DataFrame, n_runs: int, rule: Rule, kinds: set[str]) -> pd.DataFrame:
    """The edges that enough of the runs have, with their frequencies, the most frequent first.

    ``"highest"`` gives a pair its commonest state, of which absence is one. The other rules keep a pair by
    how often it is linked, and give it the marks of over half of those edges. Without a winner it is
    undecided.
    """
    paired = with_pairs(runs)
    # Only in a time-lagged network are a → b and b → a two edges.
    link = ["source", "target"] if kinds == {"lagged"} else PAIR
    summary = paired.groupby(link).agg(
        linked=("run", "nunique"),
        weight=("weight", "mean"),
        strength=("strength", "mean"),
        pval=("pval", "max"),
    )
    edges = _commonest(paired, link, STATE).join(summary, on=link)
    edges["origin"] = _commonest(paired, link, ["origin"])["origin"]
    if rule == "highest":
        kept, decided = edges["count"] >= n_runs - edges["linked"], ~edges["tied"]
    else:
        kept = 2 * edges["linked"] > n_runs if rule == "majority" else edges["linked"] / n_runs >= rule
        decided = 2 * edges["count"] > edges["linked"]
    edges["edge"] = edges["edge"].where(decided | (kinds == {"lagged"}), "o-o" if "pag" in kinds else "---")
    edges = with_frequencies(with_pairs(edges[kept])[EDGE_COLUMNS], runs, n_runs)
    return edges.sort_values(["frequency", "strength"], ascending=False, ignore_index=True)


def _commonest(paired: pd.DataFrame, link: list[str], columns: list[str]) -> pd.DataFrame:
    """One row a link, in order: its commonest values of ``columns``, their ``count``, and any tie."""
    counts = paired.groupby(list(dict.fromkeys(link + columns))).size().rename("count").reset_index()
    best = counts[counts["count"] == counts.groupby(link)["count"].transform("max")]
    return best.assign(tied=best.duplicated(link, keep=False)).drop_duplicates(link, ignore_index=True)
