"""How often each edge is found again in resamples of the cells."""

from collections.abc import Callable, Sequence
from dataclasses import replace as changed

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.ensemble import PAIR, Rule, check_rule, combined, count_runs, with_frequencies
from sccd._bridge.network import Network, read_network, write_network
from sccd._bridge.replay import replay
from sccd._bridge.resampling import fit_resamples, sample_codes
from sccd._bridge.settings import require_at_least, require_share
from sccd._bridge.store import extend_result, require_writable
from sccd._bridge.variables import FEWEST_ROWS
from sccd._docs import documented
from sccd._engine.resampling.draws import Scheme
from sccd._runtime import Seed, inform, resolve_seed, use_threads

_FRACTION = 0.632


@documented
def bootstrap(
    adata: AnnData,
    key: str = "pc",
    *,
    n_resamples: int = 50,
    fraction: float | None = None,
    replace: bool = False,
    sample_key: str | None = None,
    ensemble: Rule | None = None,
    n_cells: Sequence[int] | None = None,
    ci: Callable[..., float] | None = None,
    key_added: str = "bootstrap",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Repeat a stored search on resamples of its cells, and count how often each edge is found.

    A frequency measures sampling error alone. An edge that comes from a hidden common cause is found every
    time. If the search used a subsample, each resample is a new one, of at most that size.

    Parameters
    ----------
    {adata}
    {key}
    n_resamples
        The number of resamples.
    fraction
        The share of the cells, or of the samples, in each: by default 0.632, or all if ``replace``.
    replace
        Draw with replacement. Repeated cells look like dependence, so this makes false edges more frequent.
    sample_key
        The ``obs`` column of the donor or sample. Whole samples are then drawn, since the cells of one donor
        are not replicates.
    ensemble
        Also store the network that the resamples agree on. ``"majority"`` keeps the pairs linked in over half
        of them, and a number those linked in at least that share; marks need over half of a pair's edges.
        ``"highest"`` gives each pair its commonest state, of which absence is one. The result may have
        cycles.
    n_cells
        Sizes at which to draw ``n_resamples`` further subsamples, for :func:`sccd.pl.saturation`.
    ci
        Your own test, if the search used one.
    key_added
        The key of the ``ensemble`` network.
    {n_jobs}
    {rng}

    Returns
    -------
    The edges of ``uns[key]`` gain ``frequency``, the share of resamples that link the pair, and
    ``direction_frequency``, the share that link it with the same marks. Its table ``resampled`` has every
    pair that some resample linked, and ``saturation`` has, for each subsample of ``n_cells``, ``n_edges`` and
    the share of the stored edges that it ``recovered``. The ensemble goes to ``uns[key_added]`` and
    ``varp[key_added]``.

    References
    ----------
    Meinshausen and Bühlmann (2010), Stability selection, Journal of the Royal Statistical Society B 72.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.bootstrap(adata, "pc", n_resamples=10)
    >>> float(sccd.get.edges(adata, "pc")["frequency"].max())
    1.0
    """
    require_writable(adata, key if ensemble is None else key_added)
    require_at_least(1, n_resamples=n_resamples)
    if fraction is not None and not (replace and fraction == 1):
        require_share("fraction", fraction)
    if ensemble is not None:
        check_rule(ensemble, "ensemble")
    seed, fraction = resolve_seed(rng), fraction or (1 if replace else _FRACTION)
    with use_threads(n_jobs):
        analysis, stored = replay(adata, key, ci), read_network(adata, key)
        samples, n_rows = sample_codes(adata, analysis, sample_key), len(analysis.variables.rows)
        scheme = Scheme(n_rows, samples, fraction, replace, analysis.n_cells)
        sizes = _sizes(n_cells, n_rows)
        smaller = [changed(scheme, replace=False, most=size, fewest=size) for size in sizes]
        inform(f"repeating {key!r} on {n_resamples * (1 + len(sizes))} resamples")
        found = fit_resamples(analysis, [scheme, *smaller], n_resamples, seed)

    runs = found[found["scheme"] == 0]
    params = {
        "n_resamples": n_resamples,
        "fraction": fraction,
        "replace": replace,
        "sample_key": sample_key,
        "rng": seed,
    }
    resampled = combined(runs, n_resamples, 1 / n_resamples, {stored.kind})
    tables = {"edges": with_frequencies(stored.edges, runs, n_resamples), "resampled": resampled}
    if sizes:
        tables["saturation"] = _saturation(found, stored.edges, sizes, n_resamples)
    extend_result(adata, key, {**tables, "resampling": params})
    if ensemble is not None:
        edges = combined(runs, n_resamples, ensemble, {stored.kind})
        params |= {"key": key, "ensemble": ensemble, "gene_symbols": stored.tables["params"]["gene_symbols"]}
        network = Network("ensemble", stored.nodes, edges, {"resampled": resampled.copy()})
        write_network(adata, key_added, "bootstrap", params, network)


def _sizes(n_cells: Sequence[int] | None, n_rows: int) -> list[int]:
    sizes = [] if n_cells is None else np.unique(n_cells).tolist()
    for size in sizes:
        require_at_least(FEWEST_ROWS, n_cells=size)
        if size > n_rows:
            raise ValueError(f"`n_cells` asks for {size} cells, but the analysis has {n_rows}.")
    return sizes


def _saturation(
    found: pd.DataFrame, stored: pd.DataFrame, sizes: list[int], n_resamples: int
) -> pd.DataFrame:
    found = found.assign(known=count_runs(found, stored.assign(run=0), PAIR))
    draws = pd.MultiIndex.from_product([range(1, len(sizes) + 1), range(n_resamples)])
    counts = found.groupby(["scheme", "run"])["known"].agg(["size", "sum"]).reindex(draws, fill_value=0)
    return pd.DataFrame(
        {
            "n_cells": np.repeat(sizes, n_resamples),
            "n_edges": counts["size"].to_numpy(int),
            "recovered": np.minimum(counts["sum"].to_numpy(float) / max(len(stored), 1), 1),
        }
    )
