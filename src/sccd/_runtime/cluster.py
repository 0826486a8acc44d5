"""Jobs on a Dask cluster.

joblib's own backend scatters the data, and scattered data die with the worker that holds them. A worker
plugin is kept by the scheduler, which hands it once to every worker, restarted and late ones too.
"""

from collections.abc import Callable, Sequence
from threading import Event
from typing import Any
from uuid import uuid4

from distributed import WorkerPlugin, as_completed, get_worker

from sccd._runtime.threads import as_worker, single_blas


class _Job(WorkerPlugin):
    """The function and its data, on a worker, for as long as its items run."""

    def __init__(self, job: Callable[[Any], Any]) -> None:
        self.job = job

    def setup(self, worker: Any) -> None:
        self.cancelled = Event()
        self.blas_limit = single_blas()

    def teardown(self, worker: Any) -> None:
        self.cancelled.set()
        self.blas_limit.restore_original_limits()


def _run(item: Any, plugin_name: str) -> Any:
    plugin = get_worker().plugins[plugin_name]
    return as_worker(plugin.cancelled, plugin.job, item)


def map_cluster(backend: Any, job: Callable[[Any], Any], items: Sequence[Any], bar: Any) -> list[Any]:
    """``[job(item) for item in items]`` through the client of joblib's Dask ``backend``."""
    client, name = backend.client, f"sccd-{uuid4().hex}"
    futures = []
    try:
        client.register_plugin(_Job(job), name=name)
        futures = client.map(
            _run, list(items), plugin_name=name, key=name, pure=False, **backend.submit_kwargs
        )
        results = {}
        for future in as_completed(futures, loop=client.loop):
            results[future.key] = future.result()
            bar.update()
        return [results[future.key] for future in futures]
    finally:
        client.cancel(futures)
        client.unregister_worker_plugin(name)
