"""Consensus clustering of samples or cells."""

from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.spatial.distance import cdist

from sccd._bridge.cells import Mask, masked_cells, obsm_frame, subsample
from sccd._bridge.cohort.detection import Detection
from sccd._bridge.cohort.sample_networks import edge_presence
from sccd._bridge.matrix import get_matrix, read_block
from sccd._bridge.settings import require_at_least
from sccd._bridge.store import read_table, require_writable, write_result
from sccd._docs import documented
from sccd._engine.cohort.consensus import (
    Linkage,
    Metric,
    clearest,
    consensus_by_k,
    delta_areas,
    distances_between,
    draw_subsamples,
)
from sccd._engine.cohort.populations import detection_rates
from sccd._engine.numerics.splines import unit_columns
from sccd._runtime import Seed, inform, listing, resolve_seed, use_threads

_FEWEST_ROWS, _MOST_ROWS, _MOST_CLUSTERS = 5, 5000, 20
_MOST_VALUES = 200_000_000
_SIGNATURE_GENES, _SMALLEST_MARGIN = 50, 0.1


@documented
def consensus_cluster(
    adata: AnnData,
    *,
    obsm: str | None = None,
    edges: str | None = None,
    n_clusters: int | None = None,
    max_clusters: int = 6,
    n_resamples: int = 250,
    metric: Literal["auto", "correlation", "euclidean", "jaccard"] = "auto",
    linkage: Literal["auto", "average", "ward"] = "auto",
    mask_obs: Mask | None = None,
    n_cells: int = 1500,
    key_added: str = "consensus_cluster",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Cluster samples or cells by how often they fall together in subsamples.

    Each subsample holds 80% of the rows and is clustered hierarchically. The final clusters are those of the
    consensus matrix. Data without any clusters are divided too: a proportion of ambiguous pairs (PAC) above
    about 0.2 says that the division is unstable.

    Parameters
    ----------
    {adata}
    obsm
        The ``obsm`` key of the scores to cluster, such as ``"gsva"`` or ``"X_nhdp"``. By default ``X``.
    edges
        Instead, the key of an :func:`~sccd.tl.igfci` result: samples are clustered by the edges that they
        have.
    n_clusters
        The number of clusters. By default, of those that add a tenth to the area under the consensus
        distribution, the one of lowest PAC; among equals (within 0.02), the largest.
    max_clusters
        The largest number that is tried, up to 20.
    n_resamples
        The number of subsamples.
    metric
        The distance between rows. ``"auto"`` is ``"jaccard"`` for 0/1 values, ``"euclidean"`` for fewer than
        three columns, and else ``"correlation"``.
    linkage
        ``"average"``, or ``"ward"``, which is less inclined to make clusters of single outliers. ``"auto"``
        is ``"average"``, but ``"ward"`` for the cells' scores of :func:`~sccd.tl.nhdp` or
        :func:`~sccd.tl.gem_icn`. Those scores are also standardised, lest broad modules drown rare ones.
    {mask_obs}
    n_cells
        The most rows that are clustered, up to 5,000. The others join the cluster with the nearest mean.
    {run}

    Returns
    -------
    Writes the clusters, numbered from the largest, to ``obs[key_added]``, and to ``uns[key_added]``

    - ``criteria``: ``area``, ``delta_area`` and ``pac`` for each ``k``, and which was ``chosen``;
    - ``clusters``: the clustered rows, with their ``cluster`` and that for every other number (``k2``, …);
    - ``consensus``: the matrix, in the order of that table;
    - for cells that are clustered by ``obsm``, each cluster's signature, for :func:`sccd.get.modules`: up to
      50 genes that it expresses more often than any other cluster.

    References
    ----------
    Monti et al. (2003), Consensus clustering, Machine Learning 52.
    Șenbabaoğlu et al. (2014), Critical limitations of consensus clustering, Scientific Reports 4, 6207.

    Examples
    --------
    >>> import scanpy as sc, sccd
    >>> adata = sc.datasets.blobs(n_centers=3, n_observations=90)
    >>> sccd.tl.consensus_cluster(adata, n_resamples=30)
    >>> adata.obs["consensus_cluster"].value_counts().tolist()
    [30, 30, 30]
    """
    require_writable(adata, key_added)
    require_at_least(2, max_clusters=max_clusters, n_clusters=2 if n_clusters is None else n_clusters)
    require_at_least(_FEWEST_ROWS, n_resamples=n_resamples, n_cells=n_cells)
    for option, value, known in (
        ("metric", metric, ("auto", *get_args(Metric))),
        ("linkage", linkage, ("auto", *get_args(Linkage))),
    ):
        if value not in known:
            raise ValueError(f"`{option}` must be one of {listing(known)}, not {value!r}.")
    seed = resolve_seed(rng)
    rows, features = _read_features(adata, masked_cells(adata, mask_obs), obsm, edges)
    stored = adata.uns.get(str(obsm).removeprefix("X_"))
    of_cells = isinstance(stored, Mapping) and "tree" in stored
    features = unit_columns(features) if of_cells else features
    method: Linkage = linkage if linkage != "auto" else "ward" if of_cells else "average"
    sampled = subsample(np.arange(len(rows)), n_cells, seed)
    ks = _cluster_numbers(features[sampled], n_clusters, max_clusters)
    distance = _metric_for(features) if metric == "auto" else metric
    with use_threads(n_jobs):
        draws = draw_subsamples(len(sampled), n_resamples, np.random.default_rng(seed))
        results = consensus_by_k(distances_between(features[sampled], distance), draws, ks, method)
    best = clearest(results) if n_clusters is None else results[ks.index(n_clusters)]

    names = np.arange(1, best.k + 1).astype(str).astype(object)
    codes = np.full(adata.n_obs, -1)
    codes[rows] = _with_the_rest(features, sampled, best.labels, distance)
    criteria = {"k": ks, "area": [result.area for result in results], "delta_area": delta_areas(results)}
    criteria |= {"pac": [result.pac for result in results], "chosen": np.equal(ks, best.k)}
    clusters = {"sample": adata.obs_names[rows[sampled]], "cluster": names[best.labels]}
    clusters |= {f"k{result.k}": result.labels + 1 for result in results}
    contents = {
        "criteria": pd.DataFrame(criteria),
        "clusters": pd.DataFrame(clusters).iloc[best.order].reset_index(drop=True),
        "consensus": best.matrix[np.ix_(best.order, best.order)].astype(np.float32),
    }
    if (
        obsm is not None
        and adata.var_names.is_unique
        and (detection := Detection.find(adata, rows, None, None))
    ):
        contents["modules"] = _signatures(detection, rows[sampled], best.labels, f"{key_added}_" + names)

    params = {"obsm": obsm, "edges": edges, "metric": distance, "linkage": method, "n_clusters": best.k}
    params |= {"n_resamples": n_resamples, "n_cells": n_cells, "rng": seed}
    write_result(adata, key_added, "consensus_cluster", params, contents)
    adata.obs[key_added] = pd.Categorical.from_codes(codes, names)
    inform(f"found {best.k} clusters, with a PAC of {best.pac:.2f}")


def _read_features(
    adata: AnnData, rows: np.ndarray, obsm: str | None, edges: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have features, and those features."""
    if obsm is not None and edges is not None:
        raise ValueError("Pass either `obsm` or `edges`, not both.")
    if edges is not None:
        presence = edge_presence(read_table(adata, edges, "sample_edges"))
        rows = rows[adata.obs_names[rows].isin(presence.index)]
        return rows, presence.loc[adata.obs_names[rows], presence.nunique() > 1].to_numpy(float)
    if obsm is not None:
        features = obsm_frame(adata, obsm, rows).to_numpy(float)
    elif len(rows) * adata.n_vars > _MOST_VALUES:
        raise ValueError(f"`X` has over {_MOST_VALUES:,} values. Pass `obsm`, such as 'X_nhdp' or 'X_pca'.")
    else:
        features = read_block(get_matrix(adata, None), rows)
    if not np.isfinite(features).all():
        label = "X" if obsm is None else f"obsm[{obsm!r}]"
        raise ValueError(f"{label} holds NaN or infinity. Leave those rows out with `mask_obs`.")
    return rows, features


def _cluster_numbers(features: np.ndarray, n_clusters: int | None, max_clusters: int) -> list[int]:
    if not _FEWEST_ROWS <= len(features) <= _MOST_ROWS:
        raise ValueError(
            f"From {_FEWEST_ROWS} to {_MOST_ROWS} rows can be clustered, not {len(features)}. "
            "`n_cells` sets the size of the subsample."
        )
    if max(max_clusters, n_clusters or 0) > _MOST_CLUSTERS:
        raise ValueError(f"`n_clusters` and `max_clusters` can be {_MOST_CLUSTERS} at most.")
    possible = min(len({row.tobytes() for row in features}), len(features) // 2)
    if possible < (n_clusters or 2):
        raise ValueError(
            f"There are too few different rows for {n_clusters or 2} clusters; the most is {possible}."
        )
    return list(range(2, min(max(max_clusters, n_clusters or 0), possible) + 1))


def _metric_for(features: np.ndarray) -> Metric:
    if ((features == 0) | (features == 1)).all():
        return "jaccard"
    return "euclidean" if features.shape[1] < 3 else "correlation"


def _with_the_rest(
    features: np.ndarray, sampled: np.ndarray, labels: np.ndarray, metric: Metric
) -> np.ndarray:
    """Labels for all rows: those outside the subsample take that of the nearest mean."""
    if len(sampled) == len(features):
        return labels
    means = np.array([features[sampled[labels == label]].mean(axis=0) for label in np.unique(labels)])
    distances = cdist(features, means, "correlation" if metric == "correlation" else "euclidean")
    nearest = np.nan_to_num(distances, nan=1).argmin(axis=1)
    nearest[sampled] = labels
    return nearest


def _signatures(
    detection: Detection, rows: np.ndarray, labels: np.ndarray, names: np.ndarray
) -> pd.DataFrame:
    """For each cluster, the genes whose detection rate exceeds that in any other by most."""
    member = labels[:, None] == np.arange(len(names))
    sizes = member.sum(axis=0)[:, None]
    # Shrinking towards 0 keeps a cluster of a few cells from claiming, or spoiling, genes by chance.
    rates = detection_rates(detection.read(rows), member) * sizes / (sizes + 10)
    second, first = np.sort(rates, axis=0)[-2:]
    table = pd.DataFrame(
        {"source": rates.argmax(axis=0), "target": detection.genes, "weight": first - second}
    )
    table = table[table["weight"] >= _SMALLEST_MARGIN].sort_values(
        ["source", "weight"], ascending=[True, False]
    )
    table = table.groupby("source").head(_SIGNATURE_GENES).reset_index(drop=True)
    return table.assign(source=names[table["source"]])
