"""Penalised linear regression, ranked by the size of the coefficients."""

import warnings

import numpy as np

from sccd._engine.selection.problem import Choice, Problem

_PATH = np.geomspace(1, 1e-3, 150)[1:]


def lasso(problem: Problem, count: int) -> Choice:
    return _follow_path(problem, count, l1_ratio=1)


def elastic_net(problem: Problem, count: int) -> Choice:
    return _follow_path(problem, count, l1_ratio=0.5)


def ridge(problem: Problem, count: int) -> Choice:
    """Minimise ‖y − Xβ‖²/2n + ‖β‖²/2."""
    from sklearn.linear_model import ridge_regression

    targets = problem.response.columns.astype(np.float32)
    coefficients = ridge_regression(problem.genes.T, targets, alpha=len(targets))
    return Choice.positive(np.linalg.norm(np.atleast_2d(coefficients), axis=0), count)


def _follow_path(problem: Problem, count: int, l1_ratio: float) -> Choice:
    """Lower the penalty until ``count`` genes are in the model. Several targets share one set of genes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import ElasticNet, MultiTaskElasticNet

    targets = problem.response.columns.astype(np.float32)
    all_zero_at = np.linalg.norm(problem.genes @ targets, axis=1).max() / (len(targets) * l1_ratio)
    single = targets.shape[1] == 1
    model = (ElasticNet if single else MultiTaskElasticNet)(
        l1_ratio=l1_ratio, fit_intercept=False, warm_start=True, copy_X=False, tol=1e-3, max_iter=200
    )
    for share in _PATH:
        # Only the order of the coefficients is used, and a loose fit settles that.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(alpha=float(share * all_zero_at))
            model.fit(problem.genes.T, targets[:, 0] if single else targets)
        sizes = np.linalg.norm(np.atleast_2d(model.coef_), axis=0)
        if np.count_nonzero(sizes) >= min(count, len(sizes)):
            break
    return Choice.positive(sizes, count)
