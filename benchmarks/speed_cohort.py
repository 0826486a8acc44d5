"""The steps of `gem_icn` on one thread, and the whole of it at the paper's size."""

import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
import scanpy as sc
from anndata import AnnData
from reporting import in_new_process, peak_gigabytes, report, run, seconds
from scipy import sparse
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

import sccd
from sccd._engine.cohort.nhdp import fit_tree
from sccd._runtime import use_threads


def gsva():
    import gseapy

    rng = np.random.default_rng(7)
    bulk = pd.DataFrame(rng.normal(size=(522, 20_000))).rename(index="t{}".format, columns="g{}".format)
    sets = {f"set{number}": list(rng.choice(bulk.columns, 50, replace=False)) for number in range(130)}
    ours, _ = seconds(partial(sccd.tl.gsva, AnnData(bulk), sets, n_jobs=1), 2)
    theirs, _ = seconds(partial(gseapy.gsva, bulk.T, sets, threads=1), 1)
    report("GSVA, 522 × 20,000, 130 sets", ours, "gseapy", theirs)


def networks():
    adata = sccd.datasets.simulate_sem(522, 130, degree=3, rng=7)
    ours, _ = seconds(partial(sccd.tl.gfci, adata, levels=3, n_jobs=1))
    report("GFCI, 522 × 130, three levels", ours, "Tetrad, stated", 3.5)
    ours, _ = seconds(partial(sccd.tl.igfci, adata, n_jobs=1), 2)
    report("iGFCI, 522 × 130, 20 resamples", ours, "the authors' Tetrad fork, stated", 7 * 522 * 20)
    adata.obsm["scores"] = adata.to_df()
    ours, _ = seconds(partial(sccd.tl.consensus_cluster, adata, obsm="scores", n_resamples=1000, n_jobs=1), 2)
    report("Consensus clustering, 522 × 130, 1,000 draws", ours, "ConsensusClusterPlus, stated", 71)


def topics():
    cells, _ = sccd.datasets.simulate_tumours(10_000, 2, n_background=680, rng=7)
    detected = sparse.csr_array(cells.X > 0, dtype=np.float32)
    with use_threads(1):
        tree, _ = fit_tree(detected, (5, 4, 3), 5, np.random.default_rng(0))
        ours, _ = seconds(
            lambda: [tree.step(detected[at : at + 500], 0.1) for at in range(0, 10_000, 500)], 2
        )
    with threadpool_limits(1):
        peer = LatentDirichletAllocation(85, learning_method="online", random_state=0)
        theirs, _ = seconds(partial(peer.partial_fit, detected), 1)
    report("One nHDP pass, 10,000 × 2,000", ours, "scikit-learn's LDA", theirs)


def _pipeline(folder):
    adata, bulk = (sc.read_h5ad(f"{folder}/{name}.h5ad") for name in ("cells", "bulk"))
    start = time.process_time()
    sccd.tl.gem_icn(adata, bulk, groupby="compartment", time="months", event="died", n_jobs=1)
    note = f"CPU seconds; {peak_gigabytes():.1f} GB; {len(adata.uns['gem_icn']['nodes'])} modules of 128"
    report("`gem_icn`, 100,000 cells, 522 tumours × 20,000 genes", time.process_time() - start, note=note)


def large():
    with tempfile.TemporaryDirectory() as folder:
        pair = sccd.datasets.simulate_tumours(100_000, 522, n_modules=128, n_background=14_000, rng=7)
        for name, adata in zip(("cells", "bulk"), pair, strict=True):
            adata.write_h5ad(f"{folder}/{name}.h5ad")
        in_new_process(_pipeline, folder)


if __name__ == "__main__":
    run(gsva, networks, topics, on_request=[large])
