"""The selectors beside pyHSICLasso, on one thread, and their true-positive rates on the paper's scheme."""

import contextlib
import io
from functools import partial

import numpy as np
from feature_scheme import paper_scheme, true_positive_rate
from reporting import header, log_normalized, report, row, run, seconds
from threadpoolctl import threadpool_limits

import sccd

METHODS = [
    "forward",
    "lasso",
    "elastic_net",
    "ridge",
    "bahsic",
    "shs",
    "hsic_lasso",
    "xgboost",
    "random_forest",
    "extra_trees",
]


def peer_seconds(values, target):
    from pyHSICLasso import HSICLasso

    peer = HSICLasso()
    peer.input(values.astype(float), target.astype(float))
    with threadpool_limits(1), contextlib.redirect_stdout(io.StringIO()):
        return seconds(partial(peer.regression, 50, n_jobs=1), 1)[0]


def times():
    cells = log_normalized(sccd.datasets.simulate_counts(1000, 100, n_background=2901, rng=7))
    target = cells.uns["true_network"]["source"].mode()[0]
    frame = cells.to_df()
    ours, _ = seconds(partial(sccd.tl.select_features, cells, targets=target, n_genes=51, n_jobs=1))
    theirs = peer_seconds(frame.drop(columns=target).to_numpy(), frame[target].to_numpy())
    report("BAHSIC, 50 of 3,000 genes, 1,000 cells", ours, "pyHSICLasso", theirs)

    adata = paper_scheme(50, 2000, 1000, seed=7)
    theirs = peer_seconds(adata.X, adata.obs["y"].to_numpy())
    for method in ("forward", "hsic_lasso"):
        ours, _ = seconds(partial(sccd.tl.select_features, adata, targets="y", method=method, n_jobs=1))
        report(f"`{method}`, 50 of 2,000 features, 1,000 rows", ours, "pyHSICLasso", theirs)


def rates():
    header("`method`", "True-positive rate", "Seconds")
    for method in METHODS:
        results = []
        for seed in range(100, 103 if "_trees" in method or "forest" in method else 110):
            adata = paper_scheme(50, 2000, 1000, seed)
            time, _ = seconds(partial(sccd.tl.select_features, adata, targets="y", method=method), 1)
            results.append([true_positive_rate(adata), time])
        row(f"`{method}`", np.mean(results, axis=0)[0], np.median(results, axis=0)[1])


if __name__ == "__main__":
    run(times, rates)
