"""Jobs on a Dask cluster of two processes on loopback."""

import os
import signal
import time

import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import sccd
from sccd._runtime import map_jobs, thread_count


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def results():
    adata, lagged = (
        sccd.datasets.simulate_counts(400, 8, n_background=50),
        sccd.datasets.simulate_lagged(400, 10),
    )
    sccd.tl.pc(adata)
    sccd.tl.bootstrap(adata, "pc", n_resamples=6)
    sccd.tl.stars(adata, "pc", n_resamples=3, instability=0.5)
    sccd.tl.compare_groups(adata, "pc", groupby="donor")
    sccd.tl.igfci(adata, n_bootstraps=2)
    sccd.tl.citl(lagged)
    return [
        *(sccd.get.edges(adata, key) for key in ("pc", "stars", "compare_groups", "igfci")),
        sccd.get.edges(lagged, "citl"),
    ]


def test_a_cluster_gives_the_local_results(client):
    expected = results()
    with joblib.parallel_config(backend="dask"):
        for found, local in zip(results(), expected, strict=True):
            pd.testing.assert_frame_equal(found, local)


def test_a_worker_gets_the_data_once_and_uses_one_thread(client):
    def describe(shared, item):
        time.sleep(0.05)
        return os.getpid(), id(shared), thread_count()

    with joblib.parallel_config(backend="dask"):
        seen = set(map_jobs(describe, [0], range(20), "jobs"))
    assert len(seen) == 2
    assert {threads for *_, threads in seen} == {1}
    assert os.getpid() not in {process for process, *_ in seen}


def test_a_killed_worker_changes_nothing(client, tmp_path):
    adata = sccd.datasets.simulate_sem(300, 8)
    marker, parent = tmp_path / "killed", os.getpid()

    def test(x, y, given):
        if os.getpid() != parent and given.shape[1] and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return sccd.ci_test(x, y, given if given.size else None, ci="gauss")

    sccd.tl.pc(adata, ci=test)
    sccd.tl.bootstrap(adata, "pc", n_resamples=8, ci=test)
    expected = sccd.get.edges(adata, "pc")
    with joblib.parallel_config(backend="dask"):
        sccd.tl.bootstrap(adata, "pc", n_resamples=8, ci=test)
    assert marker.exists()
    pd.testing.assert_frame_equal(sccd.get.edges(adata, "pc"), expected)
