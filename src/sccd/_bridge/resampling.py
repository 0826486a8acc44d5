"""Running a stored analysis on resamples of its cells."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.analysis import Analysis
from sccd._bridge.cells import obs_column
from sccd._bridge.variables import FEWEST_ROWS
from sccd._engine.resampling.draws import Scheme
from sccd._runtime import listing, map_jobs


def sample_codes(adata: AnnData, analysis: Analysis, sample_key: str | None) -> np.ndarray | None:
    """The donor or sample of each row of the analysis, numbered from 0."""
    if sample_key is None:
        return None
    codes, labels = pd.factorize(obs_column(adata, sample_key, "sample_key").iloc[analysis.variables.rows])
    if (codes < 0).any():
        raise ValueError(
            f"obs[{sample_key!r}] is missing for {(codes < 0).sum()} of the cells. Fill it in, or run the "
            "search again with a `mask_obs` that leaves them out."
        )
    if len(labels) < 2:
        raise ValueError(f"The cells are all of one sample, {listing(labels)}. Leave out `sample_key`.")
    return codes


def fit_resamples(
    analysis: Analysis,
    schemes: Sequence[Scheme],
    n_resamples: int,
    seed: int,
    variants: Sequence[Mapping[str, Any]] = ({},),
) -> pd.DataFrame:
    """The edges found in every resample under every variant of the settings.

    The columns ``scheme``, ``run`` and ``variant`` number those from 0.
    """
    draws = [(scheme, run) for scheme in range(len(schemes)) for run in range(n_resamples)]
    found = map_jobs(_fit_resample, (analysis, schemes, variants, seed), draws, "resampling")
    tables = [edges for of_draw in found for edges in of_draw]
    sizes = [len(edges) for edges in tables]
    numbers = np.indices((len(schemes), n_resamples, len(variants))).reshape(3, -1).repeat(sizes, axis=1)
    return stacked(tables).assign(scheme=numbers[0], run=numbers[1], variant=numbers[2])


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Edge tables, one below the other. Empty ones have no say in the columns' types."""
    return pd.concat([edges for edges in tables if len(edges)] or tables[:1], ignore_index=True)


def edges_of(analysis: Analysis, initial: np.ndarray | None = None) -> pd.DataFrame:
    return analysis.network(analysis.fit(initial)).edges


def _fit_resample(
    shared: tuple[Analysis, Sequence[Scheme], Sequence[Mapping[str, Any]], int], draw: tuple[int, int]
) -> list[pd.DataFrame]:
    analysis, schemes, variants, seed = shared
    rows = schemes[draw[0]].draw(np.random.default_rng([seed, *draw]))
    if len(rows) < FEWEST_ROWS:
        raise ValueError(f"A resample has only {len(rows)} cells, and at least {FEWEST_ROWS} are needed.")
    resample = analysis.on_rows(rows)
    initial = resample.starting_graph()
    return [edges_of(resample.with_settings(**changes), initial) for changes in variants]
