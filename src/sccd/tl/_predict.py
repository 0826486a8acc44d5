"""Predict a node from its Markov blanket."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from sklearn.exceptions import ConvergenceWarning

from sccd import tl
from sccd._bridge.analysis import Analysis
from sccd._bridge.cells import as_names, obs_column
from sccd._bridge.features import Features, broad_features, on_cells
from sccd._bridge.genes import FEATURE_COLUMN, gene_names
from sccd._bridge.network import read_network
from sccd._bridge.prediction import MODELS, Trial, blanket_table, performance_table
from sccd._bridge.replay import replay
from sccd._bridge.store import read_result, require_writable, write_result
from sccd._bridge.undo import checkpoint
from sccd._bridge.variables import Source, Variables
from sccd._docs import documented
from sccd._engine.graph.blanket import markov_blanket
from sccd._runtime import Seed, listing, map_jobs, resolve_seed, use_threads

_SELECTION_OPTIONS = (
    "targets",
    "n_genes",
    "method",
    "include",
    "exclude",
    "gene_symbols",
    "covariates",
    "rng",
)


@documented
def predict(
    adata: AnnData,
    key: str = "factor_network",
    *,
    target: str,
    n_folds: int = 5,
    sample_key: str | None = None,
    validation: AnnData | None = None,
    ci: Callable[..., float] | None = None,
    key_added: str = "predict",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Measure how well a node is predicted from its Markov blanket, beside an elastic net.

    In each fold the network is learned again, its blanket read off and a linear or logistic regression
    fitted, all without the held-out rows. Genes that :func:`~sccd.tl.select_features` chose for this target
    are chosen again too. Factors, which never saw the target, and the stored level and penalties are kept.

    The elastic net uses the other ``obs`` nodes and up to 4,000 of the most variable genes; for a module
    score, it uses the other nodes. Good prediction does not show that the arrows are right.

    Parameters
    ----------
    {adata}
    key
        The key of a stored network. For a bootstrapped ensemble, each fold runs the search behind it once.
    target
        The node to predict.
    n_folds
        The number of folds.
    sample_key
        An ``obs`` column, such as the donor, whose groups are never split between folds.
    validation
        A second cohort with nodes of the same names, on which the stored network's blanket is also tried.
        Each cohort is standardised on its own, and nodes that the second lacks are left out. For a result of
        :func:`~sccd.tl.gem_icn` it is bulk expression, in which the modules are scored.
    ci
        Your own test, if the network used one.
    {run}

    Returns
    -------
    Writes three tables to ``uns[key_added]``.

    ``performance``
        For each ``cohort`` and ``model``, the ``score`` of all held-out predictions and its ``sd`` over
        folds. The ``metric`` is the AUC (a mean over levels), or R² for a numeric target.
    ``predictions``
        Each ``sample``'s ``fold``, ``observed`` value and two predictions: a row for each ``level``, or one
        in standard deviations.
    ``blankets``
        The ``frequency`` with which each ``node`` was in a fold's blanket, and whether it is in the
        ``stored`` network's.

    References
    ----------
    Jia et al. (2022), Causal discovery in high-dimensional, multicollinear datasets, Frontiers in
    Epidemiology 2.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_mixed(300, 6, 1)
    >>> sccd.tl.pc(adata, obs="y0")
    >>> sccd.tl.predict(adata, "pc", target="y0")
    >>> sccd.get.table(adata, "predict", "performance")[["model", "metric"]].to_numpy().tolist()
    [['blanket', 'auc'], ['elastic_net', 'auc']]
    """
    require_writable(adata, key_added)
    if read_result(adata, key)["method"] == "gem_icn":
        from sccd.tl._gem_icn_prediction import as_cohort, scored_alike

        if sample_key is not None:
            raise ValueError("`sample_key` does not apply to a result of `gem_icn`, whose rows are tumours.")
        cohort, second = (
            as_cohort(adata, key),
            None if validation is None else scored_alike(adata, key, validation),
        )
        predict(cohort, key, target=target, n_folds=n_folds, validation=second, n_jobs=n_jobs, rng=rng)
        adata.uns[key_added] = cohort.uns["predict"]
        return
    network, seed = read_network(adata, key), resolve_seed(rng)
    names = pd.Index(network.nodes["name"])
    if target not in names:
        raise KeyError(f"`target` must be a node of {key!r} ({listing(names)}), but is {target!r}.")
    stored = list(names[markov_blanket(network.marks(), names.get_loc(target))])
    with use_threads(n_jobs), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        analysis, source = _stored_search(adata, key, ci)
        nodes = Features.of(adata, source, analysis.variables)
        trial = _trial(adata, source, analysis.variables, nodes, target, sample_key, seed)
        masks, selection = trial.folds(n_folds), _selection_for(adata, source, target)
        jobs = [
            (analysis, nodes, mask)
            if selection is None
            else _selected_again(adata, source, analysis, selection, mask)
            for mask in masks
        ]
        blankets, by_fold = zip(*map_jobs(Trial.run_fold, trial, jobs, "folds"), strict=True)
        tables = [_labelled(table, adata, "cross-validation", fold) for fold, table in enumerate(by_fold, 1)]
        if validation is not None:
            tables.append(
                _labelled(trial.validate(validation, source, nodes.take(stored)), validation, "validation", 0)
            )
    predictions = pd.concat(tables, ignore_index=True)
    contents = {
        "performance": performance_table(predictions),
        "predictions": predictions,
        "blankets": blanket_table(list(blankets), stored),
    }
    params = {"key": key, "target": target, "n_folds": n_folds, "sample_key": sample_key, "rng": seed}
    write_result(adata, key_added, "predict", params, contents)


def _stored_search(adata: AnnData, key: str, ci: Callable[..., float] | None) -> tuple[Analysis, Source]:
    """The search behind a network, on the very cells that it used."""
    params = read_result(adata, key)["params"]
    if "fingerprint" not in params and "key" in params:
        return _stored_search(adata, params["key"], ci)
    analysis = replay(adata, key, ci)
    used = np.flatnonzero(np.isin(analysis.variables.rows, params["cells"]))
    return analysis.on_rows(used), on_cells(adata, Source.split(dict(params))[0], params["cells"])


def _trial(
    adata: AnnData,
    source: Source,
    variables: Variables,
    nodes: Features,
    target: str,
    sample_key: str | None,
    seed: int,
) -> Trial:
    is_score = variables.nodes["type"][variables.names == target].item() == "score"
    has_genes = adata.n_vars and (source.layer is not None or adata.X is not None)
    broad = broad_features(adata, source, variables) if has_genes and not is_score else nodes
    others = broad.take(broad.names.difference([target])).reindex(variables.rows, fill_value=0.0)
    groups = None
    if sample_key is not None:
        groups = pd.factorize(obs_column(adata, sample_key, "sample_key").iloc[variables.rows])[0]
        if groups.min() < 0:
            raise ValueError(f"`sample_key` names {sample_key!r}, which has missing values. Fill them in.")
    return Trial(target, nodes.take([target]), others, groups, seed)


def _selection_for(adata: AnnData, source: Source, target: str) -> Mapping[str, Any] | None:
    """The options of the stored selection that chose the network's genes with the target in view, if any."""
    genes, names = set(as_names(source.genes)) - {target}, gene_names(adata, source.gene_symbols)
    for key, result in adata.uns.items():
        if key in adata.var and isinstance(result, Mapping) and result.get("method") == "select_features":
            chosen = set(names[adata.var[key].to_numpy(bool)])
            if target in as_names(result["params"]["targets"]) and genes and genes <= chosen:
                return result["params"]
    return None


def _selected_again(
    adata: AnnData, source: Source, analysis: Analysis, selection: Mapping[str, Any], training: np.ndarray
) -> tuple[Analysis, Features, np.ndarray]:
    """A fold's job, with genes that were chosen on its training rows alone."""
    cells = on_cells(adata, source, analysis.variables.rows[training]).mask_obs
    options = {name: selection[name] for name in _SELECTION_OPTIONS}
    options |= {"layer": source.layer, "counts": source.counts, "size_factors": source.size_factors}
    restore = checkpoint(adata)
    try:
        tl.select_features(adata, mask_obs=cells, **options)
        variables = analysis.read(
            adata, replace(source, genes=FEATURE_COLUMN), analysis.settings, analysis.seed
        )
    finally:
        restore()
    return replace(analysis, variables=variables), Features.of(adata, source, variables), training


def _labelled(table: pd.DataFrame, adata: AnnData, cohort: str, fold: int) -> pd.DataFrame:
    labels = {"cohort": cohort, "fold": fold, "sample": adata.obs_names[table["sample"]]}
    return table.assign(**labels)[[*labels, "level", "observed", *MODELS]]
