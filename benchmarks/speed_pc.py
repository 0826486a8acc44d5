"""PC beside its peers, on one thread unless a row says otherwise; and the cost of starting."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import andrey
import numpy as np
import pandas as pd
import scanpy as sc
from anndata import AnnData
from causallearn.search.ConstraintBased.PC import pc as causal_learn_pc
from reporting import report, run, seconds
from tetrad_port import TetradPort
from threadpoolctl import threadpool_limits

import sccd

MAX_COND = 3
PUBLISHED = {"counts": None, "fdr": None, "max_cond": MAX_COND}


def blood_cells():
    """W1, the 50 genes that most of 600 cells express; and the next 70."""
    cells = sc.datasets.pbmc68k_reduced().raw.to_adata()
    by_detection = list(cells.var_names[np.argsort(-cells.X.getnnz(axis=0), kind="stable")])
    adata = AnnData(cells.X[:600], var=cells.var[[]])
    return {"W1": (adata, by_detection[:50]), "the next 70 genes": (adata, by_detection[50:120])}


def gaussian():
    jobs = blood_cells()
    for degree in (2, 4):
        adata = sccd.datasets.simulate_sem(2000, 500, degree=degree, rng=7)
        jobs[f"500 variables of degree {degree}"] = adata, list(adata.var_names)
    for name, (adata, genes) in jobs.items():
        frame = adata[:, genes].to_df().astype(float)
        peers = {"andrey-core": partial(andrey.pc, frame.to_numpy(), alpha=0.05, max_depth=MAX_COND)}
        if len(genes) < 100:
            peers["tetrad-port"] = partial(TetradPort().run_pc, frame, alpha=0.05, depth=MAX_COND)
        with threadpool_limits(1):
            times = pd.Series({peer: seconds(call, 2)[0] for peer, call in peers.items()})
        ours, _ = seconds(partial(sccd.tl.pc, adata, genes=genes, ci="gauss", n_jobs=1, **PUBLISHED))
        report(f"Gaussian PC as published, {name}", ours, times.idxmin(), times.min())


def nonlinear():
    for name, (adata, genes) in blood_cells().items():
        values = adata[:, genes].X.toarray().astype(float)
        with threadpool_limits(1):
            peer, _ = seconds(partial(causal_learn_pc, values, 0.05, max_k=MAX_COND, show_progress=False), 1)
        search = partial(sccd.tl.pc, adata, genes=genes)
        published = partial(search, ci="dcc_gamma", **PUBLISHED)
        jobs = {
            "with defaults": search,
            "with `dcc_gamma`": partial(search, ci="dcc_gamma"),
            "with `dcc_gamma` as published": published,
        }
        for job, call in jobs.items():
            ours, _ = seconds(partial(call, n_jobs=1))
            report(f"PC {job}, {name}", ours, "causal-learn's Gaussian PC", peer)
        report("The same on two threads", seconds(partial(published, n_jobs=2), 5)[0], "one thread", ours)


def starting():
    def timed(setup, statement, **environment):
        code = f"import time; {setup}; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
        output = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | environment, text=True
        )
        return float(output.split()[-1])

    report("`import sccd` after `import anndata`", timed("import anndata", "import sccd"))
    setup = "import scanpy as sc, sccd; adata = sc.datasets.pbmc68k_reduced()"
    for ci in ("auto", "dcc_gamma"):
        call = f"sccd.tl.pc(adata, genes=adata.var_names[:50], ci={ci!r})"
        with tempfile.TemporaryDirectory() as cache:
            first, later = (timed(setup, call, NUMBA_CACHE_DIR=cache) for _ in range(2))
        report(f"The first `tl.pc(ci={ci!r})` ever", first, note=f"{later:.1f} s in a later process")


if __name__ == "__main__":
    run(gaussian, nonlinear, starting)
