"""Groups of cells for a replay, and the tables that compare their edges."""

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.cells import obs_column
from sccd._bridge.ends import Ends
from sccd._bridge.knowledge import constraints_of
from sccd._engine.resampling.differences import Comparison
from sccd._engine.resampling.units import FEWEST_CELLS, Units
from sccd._engine.weights import edge_weights
from sccd._runtime import listing, map_threads, warn

MOST_COLUMNS = 1000
_SMALLEST_GROUP = 20
_MOST_GROUPS = 50


def equal_groups(
    adata: AnnData, analysis: Analysis, groupby: str, wanted: list[str], seed: int
) -> tuple[list[str], np.ndarray]:
    """The groups' labels, and equally many rows of the analysis for each."""
    column = obs_column(adata, groupby, "groupby").iloc[analysis.variables.rows]
    codes, levels = pd.factorize(column, sort=True)
    present = [str(level) for level in levels]
    if unknown := [label for label in wanted if label not in present]:
        raise KeyError(
            f"`groups` names {listing(unknown)}, but the cells' groups are {listing(present, 20)}."
        )
    labels = wanted or present
    if not 2 <= len(labels) <= _MOST_GROUPS:
        raise ValueError(
            f"There must be 2 to {_MOST_GROUPS} groups, but the cells of the search have {listing(labels)}. "
            "Choose `groups` or another `groupby`, or run the search on the cells of all groups."
        )
    members = [np.flatnonzero(codes == present.index(label)) for label in labels]
    if small := [label for label, rows in zip(labels, members, strict=True) if len(rows) < _SMALLEST_GROUP]:
        raise ValueError(f"{listing(small)} has under {_SMALLEST_GROUP} cells. Name the others in `groups`.")
    size = min(*map(len, members), max(analysis.n_cells or len(codes), _SMALLEST_GROUP))
    rng = np.random.default_rng(seed)
    return labels, np.array([np.sort(rng.choice(rows, size, replace=False)) for rows in members])


def replicates(
    samples: np.ndarray | None, rows: np.ndarray, labels: list[str], alpha: float, seed: int
) -> Units:
    if samples is None:
        return Units.of_blocks(len(rows), rows.shape[1], seed)
    units = Units.of_samples(samples[rows], seed)
    if bare := [label for group, label in enumerate(labels) if group not in units.group]:
        raise ValueError(f"No sample has {FEWEST_CELLS} of the cells of {listing(bare)}; check `sample_key`.")
    if (smallest := units.smallest_pvalue()) > alpha:
        warn(
            f"With so few samples no p-value can be under {smallest:.2g}, so no edge can be found to differ. "
            "A level of 0.05 takes four samples in each of two groups, or six that are in both."
        )
    return units


def pairs_to_report(
    analysis: Analysis,
    ends: Ends,
    comparison: Comparison,
    union: pd.DataFrame,
    pooled: pd.DataFrame,
    alpha: float,
) -> tuple[np.ndarray, pd.DataFrame]:
    """The columns of the union's edges and then of any other pair that differs, with their tests."""
    forbidden = constraints_of(analysis.knowledge, analysis.variables.nodes).forbidden
    allowed = np.argwhere(~forbidden & ~np.eye(len(forbidden), dtype=bool)) + np.array([0, ends.first_target])
    edges = ends.columns(union)
    linked = ends.adjacency(edges)
    adjacent = linked | ends.adjacency(ends.columns(pooled))
    adjacent |= ends.adjacency(comparison.missed_differences(adjacent, ends.adjacency(allowed), alpha))
    pairs = np.vstack([edges, np.argwhere(np.triu(adjacent & ~linked))])
    results = map_threads(lambda pair: comparison.test(pair.min(), pair.max(), adjacent), pairs)
    tests = pd.DataFrame(results, columns=["statistic", "pval", "pval_adj"], dtype=float)
    tests["differs"] = tests["pval_adj"] <= alpha
    listed = (tests["differs"] | (tests.index < len(edges))).to_numpy()
    return pairs[listed], tests[listed].reset_index(drop=True)


def group_weights(ends: Ends, rows: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Groups × pairs, whether or not the group has the edge."""
    adjacent = ends.adjacency(pairs)
    return np.array([edge_weights(ends.table.take_rows(own), adjacent)[tuple(pairs.T)] for own in rows])


def extremes(weights: np.ndarray, labels: list[str]) -> dict[str, np.ndarray]:
    """For each pair, the group of the largest absolute weight, and the group furthest from it."""
    pairs = np.arange(weights.shape[1])
    strongest = np.abs(weights).argmax(axis=0)
    weakest = np.abs(weights - weights[strongest, pairs]).argmax(axis=0)
    names = np.array(labels, object)
    return {
        "strongest": names[strongest],
        "weakest": names[weakest],
        "difference": weights[strongest, pairs] - weights[weakest, pairs],
    }
