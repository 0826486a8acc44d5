"""Ensembles of regression trees, ranked by the variance that each gene's splits remove."""

from typing import Any

import numpy as np

from sccd._engine.selection.problem import Choice, Problem
from sccd._runtime import map_threads, thread_count

_TREES = 200
# Small leaves are mostly noise, and cost most of the time.
_LEAF_SHARE = 0.005


def random_forest(problem: Problem, count: int) -> Choice:
    from sklearn.tree import DecisionTreeRegressor

    return _forest(DecisionTreeRegressor, problem, count, resample=True)


def extra_trees(problem: Problem, count: int) -> Choice:
    from sklearn.tree import ExtraTreeRegressor

    return _forest(ExtraTreeRegressor, problem, count, resample=False)


def xgboost(problem: Problem, count: int) -> Choice:
    try:
        import xgboost as xgb
    except ImportError as error:
        raise ImportError("The method 'xgboost' needs an extra: pip install 'sccd[xgboost]'.") from error

    settings = {"max_depth": 3, "eta": 0.1, "max_bin": 32, "colsample_bytree": 0.3, "seed": problem.seed}
    cells = xgb.QuantileDMatrix(problem.genes.T, problem.response.columns, max_bin=32, nthread=1)
    booster = xgb.train(settings | {"nthread": thread_count()}, cells, _TREES)
    gains = booster.get_score(importance_type="total_gain")
    scores = np.array([gains.get(f"f{gene}", 0.0) for gene in range(len(problem.genes))])
    return Choice.positive(scores / (scores.sum() or 1), count)


def _forest(tree_type: Any, problem: Problem, count: int, *, resample: bool) -> Choice:
    """Trees are grown one by one, and not kept, so that memory stays small and an interrupt is heard."""
    targets = problem.response.columns
    n_cells = len(targets)

    def importances(seed: int) -> np.ndarray:
        draws = np.bincount(np.random.default_rng(seed).integers(n_cells, size=n_cells), minlength=n_cells)
        tree = tree_type(max_features="sqrt", min_samples_leaf=_LEAF_SHARE, random_state=seed)
        return tree.fit(problem.genes.T, targets, draws if resample else None, False).feature_importances_

    seeds = np.random.default_rng(problem.seed).integers(2**31, size=_TREES)
    return Choice.positive(np.mean(map_threads(importances, seeds), axis=0), count)
