"""Choosing a search's level by the stability of its edges."""

from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.ensemble import PAIR, with_pairs
from sccd._bridge.network import Network, write_network
from sccd._bridge.replay import replay
from sccd._bridge.resampling import fit_resamples, sample_codes
from sccd._bridge.settings import check_settings, require_at_least, require_share
from sccd._bridge.store import read_result, require_writable
from sccd._docs import documented
from sccd._engine.resampling.draws import Scheme
from sccd._engine.resampling.stability import instability_of, last_stable, subsample_fraction
from sccd._runtime import Seed, inform, resolve_seed, use_threads, warn

# Each from sparse graphs to dense ones.
_GRIDS = {
    "alpha": (0.001, 0.005, 0.01, 0.05, 0.1, 0.15, 0.2),
    "penalty": (8, 6, 4, 3, 2, 1.5, 1),
    "lambda1": (0.3, 0.2, 0.1, 0.05, 0.03, 0.02, 0.01),
}


@documented
def stars(
    adata: AnnData,
    key: str = "pc",
    *,
    grid: Sequence[float] | None = None,
    instability: float = 0.01,
    n_resamples: int = 20,
    sample_key: str | None = None,
    ci: Callable[..., float] | None = None,
    key_added: str = "stars",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Choose the ``alpha`` of a stored search by StARS, and run the search again with it.

    The search is repeated on subsamples of 10√n rows, at most three quarters of all. From sparse graphs to
    dense ones, the last value is taken before the subsamples disagree too often. A search without tests has
    its penalty chosen. The value is tuned on few rows and applied to all, so it tends to give more edges than
    it was tuned to.

    Parameters
    ----------
    {adata}
    {key}
    grid
        The values to try; for ``alpha`` by default 0.001, 0.005, 0.01, 0.05, 0.1, 0.15 and 0.2.
    instability
        The limit on the chance that two subsamples disagree about a pair of nodes, averaged over all pairs.
    n_resamples
        The number of subsamples.
    sample_key
        The ``obs`` column of the donor or sample. Each subsample then comes from a share of the samples.
    ci
        Your own test, if the search used one.
    {run}

    Returns
    -------
    {stored_network}
    The chosen value is in its ``params``. Its table ``stars`` has, for each value, the mean ``n_edges``, the
    ``instability``, and whether it was ``chosen``.

    References
    ----------
    Liu, Roeder and Wasserman (2010), Stability approach to regularization selection, NeurIPS 23.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(1000, 8)
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.stars(adata, "pc", grid=[0.001, 0.01, 0.1], instability=0.1, n_resamples=5)
    >>> list(sccd.get.table(adata, "stars", "stars").columns)
    ['alpha', 'n_edges', 'instability', 'chosen']
    """
    require_writable(adata, key_added)
    require_at_least(2, n_resamples=n_resamples)
    require_share("instability", instability)
    seed = resolve_seed(rng)
    with use_threads(n_jobs):
        analysis, params = replay(adata, key, ci), read_result(adata, key)["params"]
        option, values = _path(analysis, grid)
        scheme = _scheme(analysis, sample_codes(adata, analysis, sample_key))
        found = fit_resamples(analysis, [scheme], n_resamples, seed, [{option: value} for value in values])
        path = _instabilities(found, len(values), n_resamples, len(analysis.variables.nodes))
        step = last_stable(path["instability"].to_numpy(), instability)
        inform(f"chose {option}={values[step]:g}, at an instability of {path['instability'][step]:.3g}")
        cells = np.searchsorted(analysis.variables.rows, params["cells"])
        analysis = analysis.on_rows(cells).with_settings(**{option: values[step]})
        graph = analysis.fit()
        network = analysis.network(graph)
    if path["instability"][step] >= instability:
        warn(
            f"Even {option}={values[0]:g} has an instability of {path['instability'][0]:.3g}, over the "
            f"limit of {instability:g}, and is used all the same. Extend `grid`, or raise `instability`."
        )
    path.insert(0, option, values)
    tables = {
        **network.tables,
        "stars": path.assign(chosen=path.index == step),
        "tuning": {
            "instability": instability,
            "n_resamples": n_resamples,
            "sample_key": sample_key,
            "rng": seed,
        },
    }
    params = {**params, **analysis.settings, **graph.resolved, "given": analysis.settings}
    network = Network(network.kind, network.nodes, network.edges, tables)
    write_network(adata, key_added, analysis.method, params, network)


def _path(analysis: Analysis, grid: Sequence[float] | None) -> tuple[str, list[float]]:
    """The option that sets this search's sparsity, and its values from sparse to dense."""
    option = next((name for name in _GRIDS if name in analysis.settings), None)
    if option is None or (analysis.method == "mgm" and grid is None):
        raise ValueError(
            f"`{analysis.method}` has no `alpha` to choose. `mgm` tunes its own penalty, by StEPS."
        )
    values = _GRIDS[option] if grid is None else np.ravel(grid).tolist()
    if len(values) < 2 or not all(isinstance(value, Real) and 0 < float(value) < np.inf for value in values):
        raise ValueError(f"`grid` must be two or more positive values of `{option}`, not {grid!r}.")
    for value in values:
        check_settings({option: value})
    return option, sorted(set(map(float, values)), reverse=option != "alpha")


def _scheme(analysis: Analysis, samples: np.ndarray | None) -> Scheme:
    n_rows = len(analysis.variables.rows)
    n_used = min(analysis.n_cells or n_rows, n_rows)
    size = int(subsample_fraction(n_used) * n_used + 0.5)
    return Scheme(n_rows, samples, fraction=0.5, most=size, fewest=size)


def _instabilities(found: pd.DataFrame, n_values: int, n_resamples: int, n_nodes: int) -> pd.DataFrame:
    rows = []
    for variant in range(n_values):
        frequencies = (
            with_pairs(found[found["variant"] == variant]).groupby(PAIR)["run"].nunique() / n_resamples
        )
        rows.append((frequencies.sum(), instability_of(frequencies.to_numpy(), n_nodes * (n_nodes - 1) // 2)))
    return pd.DataFrame(rows, columns=["n_edges", "instability"], dtype=float)
