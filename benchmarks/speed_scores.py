"""The score searches beside their fastest peers: one thread, 2,000 standardised rows, mean degree 4."""

from functools import partial

import numpy as np
import pandas as pd
from reporting import in_new_process, peak_gigabytes, report, run, seconds
from threadpoolctl import threadpool_limits

import sccd


def distance(adata, arrows):
    """The SHD from the true CPDAG of a matrix in which an undirected edge points both ways."""
    a, b = np.nonzero(arrows & ~np.tril(arrows.T))
    names, marks = adata.var_names, np.where(arrows[b, a], "---", "-->")
    edges = pd.DataFrame({"source": names[a], "target": names[b], "edge": marks})
    truth = adata.uns["true_network"]
    return sccd.metrics.compare(edges, truth, nodes=names, equivalence=True, n_permutations=0)["shd"]


def our_distance(adata, key):
    return sccd.metrics.compare(adata, key, equivalence=True, n_permutations=0)["shd"]


def peer_search(method, values):
    import andrey
    import flopsearch

    if method == "boss":
        return flopsearch.flop(values, 2.0, restarts=0) != 0
    options = {"extended_search": False} if method == "xges" else {}
    marks = getattr(andrey, method)(values, lambda_value=2.0, **options).structure.to_pcalg()
    return marks.T != 0


def our_seconds(method, adata):
    search = partial(getattr(sccd.tl, method), n_jobs=1)
    search(adata, genes=adata.var_names[:20])
    ours, _ = seconds(partial(search, adata, genes=adata.var_names), 3 if adata.n_vars < 1000 else 1)
    return ours, our_distance(adata, method), peak_gigabytes()


def compare(n_variables, graph, seeds):
    for method, peer in {"ges": "andrey-core", "xges": "andrey-core", "boss": "flopsearch"}.items():
        results = []
        for seed in seeds:
            adata = sccd.datasets.simulate_sem(2000, n_variables, degree=4, graph=graph, rng=seed)
            ours = (
                in_new_process(our_seconds, method, adata)
                if n_variables > 1000
                else our_seconds(method, adata)
            )
            with threadpool_limits(1):
                call = partial(peer_search, method, adata.X.astype(float))
                theirs, arrows = seconds(call, 2 if n_variables < 100 else 1)
            results.append([*ours, theirs, distance(adata, arrows)])
        ours, our_shd, memory, theirs, their_shd = np.mean(results, axis=0)
        note = f"SHD {our_shd:.1f} against {their_shd:.1f}" + f"; {memory:.1f} GB" * (n_variables > 1000)
        kind = ", scale-free" * (graph == "scale_free")
        report(f"{method.upper()}, {n_variables:,} variables{kind}", ours, peer, theirs, note)


def small():
    for graph in ("erdos_renyi", "scale_free"):
        compare(50, graph, range(200, 230))


def medium():
    for graph in ("erdos_renyi", "scale_free"):
        compare(500, graph, range(200, 202))


def large():
    compare(2000, "erdos_renyi", [200])


def dagma():
    """Needs the packages dagma and torch."""
    import torch
    from dagma.nonlinear import DagmaMLP, DagmaNonlinear

    torch.set_num_threads(1)
    torch.set_default_dtype(torch.double)
    adata = sccd.datasets.simulate_sem(1000, 20, degree=4, model="nonlinear", rng=200)
    ours, _ = seconds(partial(sccd.tl.dagma, adata, n_jobs=1))
    model = DagmaNonlinear(DagmaMLP([adata.n_vars, 10, 1]))
    theirs, weights = seconds(partial(model.fit, adata.X.astype(float)), 1)
    source, target = (adata.var_names[ends] for ends in np.nonzero(weights))
    found = sccd.get.edges(adata, "dagma"), pd.DataFrame({"source": source, "target": target})
    errors = [
        sccd.metrics.compare(edges, adata.uns["true_network"], nodes=adata.var_names)["shd"]
        for edges in found
    ]
    report(
        "DAGMA-MLP, 20 variables, 1,000 rows",
        ours,
        "dagma",
        theirs,
        "SHD {:.0f} against {:.0f}".format(*errors),
    )


if __name__ == "__main__":
    run(small, medium, on_request=[large, dagma])
