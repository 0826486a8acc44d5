"""A network for each group of cells, and the edges that differ."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.cells import Names, as_names
from sccd._bridge.comparison import (
    MOST_COLUMNS,
    equal_groups,
    extremes,
    group_weights,
    pairs_to_report,
    replicates,
)
from sccd._bridge.ends import Ends
from sccd._bridge.ensemble import EDGE_COLUMNS, combined
from sccd._bridge.network import Network, read_network, write_network
from sccd._bridge.replay import replay
from sccd._bridge.resampling import edges_of, sample_codes, stacked
from sccd._bridge.settings import require_share
from sccd._bridge.store import require_writable
from sccd._docs import documented
from sccd._engine.resampling.differences import Comparison
from sccd._runtime import Seed, inform, map_jobs, resolve_seed, use_threads
from sccd._runtime.threads import single_blas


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
    Writes the union of the groups' networks to ``uns[key_added]``, and :func:`sccd.get.edges` with
    ``sample=`` gives one group's. The table ``differences`` lists those edges, and any other pair that
    clearly differs: the ``strongest`` and ``weakest`` group, the ``difference`` of their weights, the
    ``statistic``, ``pval``, ``pval_adj`` (adjusted for all pairs of nodes) and ``differs``. The table
    ``weights`` has each pair's ``weight`` in each ``group``, and whether the search ``found`` it there.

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
    with use_threads(n_jobs), single_blas():
        analysis, stored = replay(adata, key, ci), read_network(adata, key)
        ends = Ends.of(analysis.variables)
        if ends.table.n_variables > MOST_COLUMNS:
            most = MOST_COLUMNS * len(ends.names) // ends.table.n_variables
            raise ValueError(f"Groups can be compared on up to {most} nodes. Run {key!r} on fewer `genes`.")
        labels, rows = equal_groups(adata, analysis, groupby, as_names(groups), seed)
        units = replicates(sample_codes(adata, analysis, sample_key), rows, labels, alpha, seed)
        found = map_jobs(_fit_group, analysis, list(rows), "groups")
        runs = stacked([edges[EDGE_COLUMNS].assign(run=run) for run, edges in enumerate(found)])
        union = combined(runs, len(labels), 1 / len(labels), {stored.kind})[EDGE_COLUMNS]
        comparison = Comparison(ends.table, rows, units)
        pairs, tests = pairs_to_report(analysis, ends, comparison, union, stored.edges, alpha)
        weights = group_weights(ends, rows, pairs)

    named = ends.named(pairs)
    differences = named.assign(**extremes(weights, labels)).join(tests)
    by_group = [
        named.assign(group=label, weight=weight, found=ends.adjacency(ends.columns(edges))[tuple(pairs.T)])
        for label, weight, edges in zip(labels, weights, found, strict=True)
    ]
    tables = {
        "differences": differences.sort_values(
            ["pval_adj", "statistic"], ascending=[True, False], ignore_index=True
        ),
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
    inform(f"{differences['differs'].sum()} of {len(pairs)} edges differ, on {rows.shape[1]} cells a group")
    network = Network("ensemble", stored.nodes, union.join(tests["differs"]), tables)
    write_network(adata, key_added, "compare_groups", params, network)


def _fit_group(analysis: Analysis, rows: np.ndarray) -> pd.DataFrame:
    return edges_of(analysis.on_rows(rows))
