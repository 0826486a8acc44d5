"""A network for each group of cells, and the edges that differ."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.cells import Names, as_names, obs_column
from sccd._bridge.ensemble import EDGE_COLUMNS, PAIR, combined, count_runs
from sccd._bridge.network import Network, read_network, write_network
from sccd._bridge.replay import replay
from sccd._bridge.resampling import edges_of, require_share, sample_codes, stacked
from sccd._bridge.store import require_writable
from sccd._docs import documented
from sccd._engine.resampling.differences import compare_edges
from sccd._engine.resampling.units import FEWEST_CELLS, Units
from sccd._engine.weights import edge_weights
from sccd._runtime import Seed, inform, listing, map_jobs, resolve_seed, use_threads, warn
from sccd._runtime.threads import single_blas

_SMALLEST_GROUP = 20
_MOST_GROUPS = 50


@documented
def compare_groups(
    adata: AnnData,
    key: str = "pc",
    *,
    groupby: str,
    groups: Names | None = None,
    sample_key: str | None = None,
    alpha: float = 0.05,
    ci: Callable[..., float] | None = None,
    key_added: str = "compare_groups",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Repeat a stored search in each group of cells, and test which edges differ between the groups.

    Every group is cut to the size of the smallest. That an edge is found in one group only is no evidence, so
    each edge of any group gets a permutation test of its dependence, monotone or U-shaped, both alone and
    given its neighbours. Directions are not tested. For the test, counts are thinned until all groups have
    the same depths and means: a change of expression alone is no difference, and nothing can be said of a
    gene that a group lacks.

    Parameters
    ----------
    {adata}
    {key}
    groupby
        The ``obs`` column of the groups.
    groups
        The groups to compare, by default all.
    sample_key
        The ``obs`` column of the donor or sample. Give it whenever there are several: without it, cells count
        as replicates, and differences between donors pass for differences between groups. Labels are then
        permuted among whole samples, or within a sample that has cells in several groups.
    alpha
        The chance of reporting any difference when there is none.
    ci
        Your own test, if the search used one.
    {run}

    Returns
    -------
    Writes the union of the groups' networks to ``uns[key_added]``; ``get.edges(adata, key_added,
    sample=group)`` gives one group's. The table ``differences`` has for each edge the ``strongest`` and
    ``weakest`` group, the ``difference`` of their weights, the ``statistic``, ``pval``, ``pval_adj``
    (adjusted for all pairs of nodes) and ``differs``. The table ``weights`` has each edge's ``weight`` in
    each ``group``, and whether it was ``found``.

    References
    ----------
    Westfall and Young (1993), Resampling-based multiple testing, Wiley.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_counts(1000, 8, n_background=200, n_donors=2)
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.compare_groups(adata, "pc", groupby="donor")
    >>> int(sccd.get.table(adata, "compare_groups", "differences")["differs"].sum())
    0
    """
    require_writable(adata, key_added)
    require_share("alpha", alpha)
    seed = resolve_seed(rng)
    with use_threads(n_jobs):
        analysis, stored = replay(adata, key, ci), read_network(adata, key)
        labels, rows = _equal_groups(adata, analysis, groupby, as_names(groups), seed)
        units = _units(sample_codes(adata, analysis, sample_key), rows, labels, alpha, seed)
        found = map_jobs(_fit_group, analysis, list(rows), "groups")
        runs = stacked([edges[EDGE_COLUMNS].assign(run=run) for run, edges in enumerate(found)])
        union = combined(runs, len(labels), 1 / len(labels), {stored.kind})[EDGE_COLUMNS]
        pairs = np.column_stack(Network(stored.kind, stored.nodes, union).ends())
        with single_blas():
            weights = _weights(analysis, rows, pairs)
            tests = compare_edges(
                analysis.variables.table, rows, units, pairs, within_units=sample_key is not None, seed=seed
            )

    ends = union[["source", "target"]]
    differences = ends.assign(
        **_extremes(weights, labels), **vars(tests), differs=tests.pval_adj <= alpha
    ).sort_values(["pval_adj", "statistic"], ascending=[True, False], ignore_index=True)
    by_group = [
        ends.assign(group=label, weight=weight, found=count_runs(union, edges.assign(run=0), PAIR) > 0)
        for label, weight, edges in zip(labels, weights, found, strict=True)
    ]
    tables = {
        "differences": differences,
        "weights": stacked(by_group),
        "sample_edges": runs.drop(columns="run").assign(
            sample=pd.Categorical.from_codes(runs["run"], labels)
        ),
    }
    params = {
        "key": key,
        "groupby": groupby,
        "groups": labels,
        "n_cells": rows.shape[1],
        "sample_key": sample_key,
        "alpha": alpha,
        "gene_symbols": stored.tables["params"]["gene_symbols"],
        "rng": seed,
    }
    inform(f"{differences['differs'].sum()} of {len(union)} edges differ, on {rows.shape[1]} cells a group")
    network = Network("ensemble", stored.nodes, union.assign(differs=tests.pval_adj <= alpha), tables)
    write_network(adata, key_added, "compare_groups", params, network)


def _equal_groups(
    adata: AnnData, analysis: Analysis, groupby: str, wanted: list[str], seed: int
) -> tuple[list[str], np.ndarray]:
    """The groups' labels, and equally many rows of the analysis for each."""
    codes, levels = pd.factorize(
        obs_column(adata, groupby, "groupby").iloc[analysis.variables.rows], sort=True
    )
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
    size = min(*map(len, members), analysis.n_cells or len(codes))
    rng = np.random.default_rng(seed)
    return labels, np.array([np.sort(rng.choice(rows, size, replace=False)) for rows in members])


def _units(samples: np.ndarray | None, rows: np.ndarray, labels: list[str], alpha: float, seed: int) -> Units:
    if samples is None:
        return Units.of_blocks(*rows.shape, seed)
    units = Units.of_samples(samples[rows], seed)
    if bare := [label for group, label in enumerate(labels) if group not in units.group]:
        raise ValueError(
            f"No sample has {FEWEST_CELLS} of the cells drawn from {listing(bare)}; check `sample_key`."
        )
    if (smallest := units.smallest_pvalue()) > alpha:
        warn(
            f"With so few samples no p-value can be under {smallest:.2g}, so no edge can be found to differ. "
            "It takes four samples in each of two groups, or six that are in both."
        )
    return units


def _fit_group(analysis: Analysis, rows: np.ndarray) -> pd.DataFrame:
    return edges_of(analysis.on_rows(rows))


def _weights(analysis: Analysis, rows: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Groups × edges, whether or not the group has the edge."""
    table, ends = analysis.variables.table, tuple(pairs.T)
    adjacent = np.zeros((table.n_variables,) * 2, bool)
    adjacent[ends] = True
    return np.array([edge_weights(table.take_rows(of_group), adjacent)[ends] for of_group in rows])


def _extremes(weights: np.ndarray, labels: list[str]) -> dict[str, np.ndarray]:
    edges = np.arange(weights.shape[1])
    strongest = np.abs(weights).argmax(axis=0)
    weakest = np.abs(weights - weights[strongest, edges]).argmax(axis=0)
    names = np.array(labels, object)
    return {
        "strongest": names[strongest],
        "weakest": names[weakest],
        "difference": weights[strongest, edges] - weights[weakest, edges],
    }
