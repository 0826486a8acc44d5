"""Seconds for each independence test, beside the fastest peers.

One thread. Rows marked "stated" quote a baseline measured in R on a busy
two-core machine, good to a factor of about 1.5; the other peers run here.
"""

from functools import partial

import numpy as np
from andrey.core.ci_cmiknn import CMIknn
from andrey.core.ci_kernel import RCoT
from reporting import report, run, seconds
from threadpoolctl import threadpool_limits

import sccd
from sccd._engine.independence.choose import make_test
from sccd._engine.table import Table
from sccd._runtime import use_threads

STATED = {
    "dcc_gamma": ("kpcalg", 0.17),
    "dcc_perm": ("kpcalg", 0.11),
    "hsic_gamma": ("kpcalg", 0.16),
    "hsic_perm": ("kpcalg", 0.36),
    "hsic_clust": ("kpcalg", 1.2),
    "gcm": ("GeneralisedCovarianceMeasure", 0.16),
}


def chain(n_rows):
    """Three columns of which no two are independent, so that no permutation test can stop early."""
    return np.random.default_rng(0).normal(size=(n_rows, 3)).cumsum(axis=1)


def peer_seconds(test, data):
    return seconds(lambda: test(data, seed=0)(0, 1, [2]), 1 if test is CMIknn else 5)[0]


def single_calls():
    """A whole call of ci_test, with its checks and its spline basis."""
    data = chain(600)
    rcot = ("andrey-core RCoT", peer_seconds(RCoT, data))
    peers = {ci: (f"{peer}, stated", time) for ci, (peer, time) in STATED.items()}
    peers |= {"rcit": rcot, "rcot": rcot, "cmi_knn": ("andrey-core CMIknn", peer_seconds(CMIknn, data))}
    for ci, peer in peers.items():
        report(
            f"`ci_test` with `{ci}`, 600 cells", seconds(partial(sccd.ci_test, *data.T, ci=ci), 9)[0], *peer
        )


def batched_tests():
    """Tests as a search asks them, but on random sets, so that few share a regression."""
    rng = np.random.default_rng(0)
    for ci, n_rows in [
        ("dcc_gamma", 600),
        ("dcc_gamma", 5000),
        ("dcc_gamma", 50_000),
        ("rcot", 600),
        ("rcot", 5000),
    ]:
        data = rng.normal(size=(n_rows, 50))
        test = make_test(Table.of(data), ci, 0)
        n_questions = (6_000_000 if ci == "dcc_gamma" else 300_000) // n_rows

        def ask(test=test, n_questions=n_questions):
            questions = rng.random((n_questions, 50)).argsort(axis=1)[:, :4]
            return test.pvalues(np.hstack([questions[:, :2], np.sort(questions[:, 2:])]))

        ours = seconds(ask)[0] / n_questions
        theirs = seconds(lambda data=data: RCoT(data, seed=0)(0, 1, [2, 3]))[0]
        note = f"{ours / n_rows / np.log2(n_rows) * 1e9:.1f} ns × n log₂ n"
        report(f"One `{ci}` test in a batch, {n_rows:,} cells", ours, "andrey-core RCoT", theirs, note)


if __name__ == "__main__":
    with threadpool_limits(1), use_threads(1):
        run(single_calls, batched_tests)
