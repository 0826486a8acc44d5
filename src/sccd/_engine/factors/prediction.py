"""Two ways to predict an outcome: a regression on a few variables, and an elastic net on many.

An outcome is a matrix: one column of numbers, or an indicator for each of its levels.
"""

import numpy as np
from sklearn.linear_model import ElasticNetCV, LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

from sccd._runtime.threads import stop_if_cancelled

_L1_SHARE = 0.5
_PENALTIES = np.geomspace(1, 0.03, 12)
_INNER_FOLDS = 3


def assign_folds(outcome: np.ndarray, groups: np.ndarray | None, n_folds: int, seed: int) -> np.ndarray:
    """Each row's fold, with groups kept whole and levels spread evenly."""
    levels = outcome.argmax(axis=1)
    splitter = (StratifiedKFold if groups is None else StratifiedGroupKFold)(
        n_folds, shuffle=True, random_state=seed
    )
    folds = np.empty(len(outcome), int)
    for fold, (_, held_out) in enumerate(splitter.split(outcome, levels, groups)):
        folds[held_out] = fold
    return folds


def regression(features: np.ndarray, outcome: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Linear or logistic, with a light ridge that keeps separable classes finite.

    Levels count equally, or a fold's predictions would reveal which levels it took from the training rows.
    """
    n_levels = outcome.shape[1]
    if not features.shape[1]:
        return np.full((len(new), n_levels), outcome.mean() if n_levels == 1 else 1 / n_levels)
    if n_levels == 1:
        return Ridge().fit(features, outcome[:, 0]).predict(new)[:, None]
    model = LogisticRegression(class_weight="balanced", max_iter=500)
    return model.fit(features, outcome.argmax(axis=1)).predict_proba(new)


def elastic_net(
    features: np.ndarray, outcome: np.ndarray, new: np.ndarray, groups: np.ndarray | None, seed: int
) -> np.ndarray:
    """Least squares on each column of the outcome, with the penalty chosen by inner cross-validation."""
    n_levels = outcome.shape[1]
    units = np.unique(np.arange(len(outcome)) if groups is None else groups, return_inverse=True)[1]
    if units.max() < _INNER_FOLDS:
        units = np.arange(len(outcome))
    splits = [
        (np.flatnonzero(np.isin(units, kept)), np.flatnonzero(np.isin(units, held_out)))
        for kept, held_out in KFold(_INNER_FOLDS, shuffle=True, random_state=seed).split(
            range(units.max() + 1)
        )
    ]
    predicted = np.zeros((len(new), n_levels))
    for level in range(int(n_levels == 2), n_levels):
        stop_if_cancelled()
        centred = outcome[:, level] - outcome[:, level].mean()
        largest = np.abs(centred @ features).max(initial=0) / (len(centred) * _L1_SHARE)
        if largest > 0:
            net = ElasticNetCV(
                l1_ratio=_L1_SHARE, alphas=largest * _PENALTIES, cv=splits, tol=1e-3, precompute=False
            )
            predicted[:, level] = net.fit(features, centred).predict(new)
    if n_levels == 2:
        predicted[:, 0] = -predicted[:, 1]
    return predicted + (outcome.mean() if n_levels == 1 else 1 / n_levels)


def performance(outcome: np.ndarray, predicted: np.ndarray) -> float:
    """R² of numbers; for levels, the mean AUC of each against the rest. NaN if the outcome is constant."""
    varying = np.flatnonzero(np.ptp(outcome, axis=0))
    measure = r2_score if outcome.shape[1] == 1 else roc_auc_score
    scores = [measure(outcome[:, level], predicted[:, level]) for level in varying]
    return float(np.mean(scores)) if scores else np.nan
