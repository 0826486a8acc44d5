"""FCI beside andrey-core: one thread, 2,000 standardised rows, mean degree 4."""

import andrey
import networkx as nx
import numpy as np
from reporting import peak_gigabytes, report, run, seconds

import sccd
from sccd._bridge.network import read_network
from sccd._engine.graph.marks import CIRCLE
from sccd._engine.graph.zhang import AncestralGraph
from sccd._engine.search.colliders import unshielded

ALPHA, MAX_COND = 0.01, 3


def true_pag(adata):
    dag = nx.from_pandas_edgelist(adata.uns["true_network"], create_using=nx.DiGraph)
    dag.add_nodes_from(adata.var_names)
    arrows = nx.to_numpy_array(dag, adata.var_names) > 0
    dag, adjacent = nx.DiGraph(arrows), arrows | arrows.T
    pag = AncestralGraph(CIRCLE * adjacent, (), lambda a, b: nx.ancestors(dag, a) | nx.ancestors(dag, b))
    for a, b, c in unshielded(adjacent).tolist():
        if arrows[a, b] and arrows[c, b]:
            pag.point(a, b)
            pag.point(c, b)
    pag.close()
    return pag.marks


def distance(marks, truth):
    return np.triu((marks != truth) | (marks.T != truth.T)).sum()


def fci(n_variables, graph="erdos_renyi"):
    adata = sccd.datasets.simulate_sem(2000, n_variables, degree=4, graph=graph, rng=7)
    shared, repeats = {"alpha": ALPHA, "collider_rule": "majority"}, 3 if n_variables < 100 else 1
    published = {"ci": "gauss", "counts": None, "fdr": None, "max_cond": MAX_COND, "n_jobs": 1}
    ours, _ = seconds(lambda: sccd.tl.fci(adata, **published, **shared), repeats + (n_variables < 1000))
    memory = peak_gigabytes()
    theirs, found = seconds(lambda: andrey.fci(adata.X, max_depth=MAX_COND, **shared), repeats)
    truth = true_pag(adata)
    errors = [
        distance(marks, truth) for marks in (read_network(adata, "fci").marks(), found.structure.to_pcalg())
    ]
    note = "SHD {} against {}".format(*errors) + (f"; {memory:.1f} GB" if n_variables > 1000 else "")
    kind = ", scale-free" * (graph == "scale_free")
    report(f"FCI, {n_variables:,} variables{kind}", ours, "andrey-core", theirs, note)


def usual():
    fci(50)
    fci(50, "scale_free")
    fci(500)


def large():
    fci(50)
    fci(2000)


if __name__ == "__main__":
    run(usual, on_request=[large])
