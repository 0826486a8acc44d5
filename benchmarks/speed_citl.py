"""CITL against the stated bnlearn baseline, and beside the scVelo steps that come before it."""

from functools import partial

import scanpy as sc
from reporting import in_new_process, peak_gigabytes, report, run, seconds

import sccd


def published():
    adata = sccd.datasets.simulate_lagged(3000, 100, rng=7)
    ours, _ = seconds(partial(sccd.tl.citl, adata, method="pc", fdr=None, n_jobs=1))
    report('`citl(method="pc")`, 100 genes, 3,000 cells', ours, "bnlearn, stated", 30)


def spliced_cells():
    return sccd.datasets.simulate_splicing(20_000, 200, n_background=1800, time_effect=0.5, rng=7)


def _ours(path):
    sccd.tl.citl(sccd.datasets.simulate_splicing(500, 20, n_background=50))
    adata = sc.read_h5ad(path)
    return seconds(partial(sccd.tl.citl, adata), 1)[0], peak_gigabytes()


def beside_scvelo():
    import tempfile

    import scvelo as scv

    adata = spliced_cells()
    with tempfile.TemporaryDirectory() as folder:
        adata.write_h5ad(f"{folder}/cells.h5ad")
        ours, memory = in_new_process(_ours, f"{folder}/cells.h5ad")
    scv.settings.verbosity = 0
    scv.pp.filter_and_normalize(adata)
    sc.pp.log1p(adata)
    sc.pp.pca(adata, n_comps=30)

    def steps():
        sc.pp.neighbors(adata, n_neighbors=30)
        scv.pp.moments(adata, n_pcs=None, n_neighbors=None)
        scv.tl.velocity(adata, mode="deterministic")

    peer = "scVelo's neighbours, moments and velocity"
    report(
        "`citl`, 2,000 genes, 20,000 cells, two threads", ours, peer, seconds(steps, 2)[0], f"{memory:.1f} GB"
    )


if __name__ == "__main__":
    run(published, beside_scvelo)
