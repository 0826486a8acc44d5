"""Many cells and many genes, on two threads. The atlas takes 3 GB of temporary disk."""

import tempfile
from functools import partial

import anndata
import h5py
import numpy as np
import pandas as pd
from edge_strings import pairs
from reporting import f1, in_new_process, log_normalized, peak_gigabytes, report, run, seconds
from scipy import sparse
from sklearn.ensemble import GradientBoostingRegressor
from threadpoolctl import threadpool_limits

import sccd

_BLOCK = 50_000


def write_atlas(path, n_cells, per_cell):
    """50 genes of a network, among 19,950 of which each cell expresses some ``per_cell``."""
    network = sccd.datasets.simulate_counts(n_cells, 50, n_background=0, rng=7)
    rng, values, depth = (
        np.random.default_rng(7),
        sparse.csr_matrix(network.X),
        network.obs["depth"].to_numpy(),
    )
    var = pd.DataFrame(index=[*network.var_names, *(f"other{number}" for number in range(19_950))])
    anndata.AnnData(obs=network.obs[[]], var=var, uns=network.uns).write_h5ad(path)
    with h5py.File(path, "a") as file:
        for start in range(0, n_cells, _BLOCK):
            sizes = rng.poisson(per_cell * depth[start : start + _BLOCK])
            entries = np.repeat(np.arange(len(sizes)), sizes), rng.integers(19_950, size=sizes.sum())
            others = sparse.csr_matrix((np.ones(sizes.sum(), "f4"), entries), (len(sizes), 19_950))
            block = sparse.hstack([values[start : start + _BLOCK], others], "csr", "f4")
            if start:
                anndata.io.sparse_dataset(file["X"]).append(block)
            else:
                anndata.io.write_elem(file, "X", block, dataset_kwargs={"indptr_dtype": np.int64})


def _analyse_atlas(path):
    adata = anndata.read_h5ad(path, backed="r")
    true = adata.uns["true_network"]
    selecting, _ = seconds(partial(sccd.tl.select_features, adata, targets=true["source"].mode()[0]), 1)
    report("`select_features`, 1,000,000 × 20,000 on disk", selecting, note=f"{peak_gigabytes():.1f} GB")
    searching, _ = seconds(partial(sccd.tl.pc, adata, genes=adata.var_names[:50]), 1)
    accuracy = f1(pairs(sccd.get.edges(adata, "pc")), pairs(true))
    report(
        "Then `pc` on 50 genes and every cell",
        searching,
        note=f"{peak_gigabytes():.1f} GB; F1 {accuracy:.2f}",
    )


def atlas():
    with tempfile.TemporaryDirectory() as folder:
        in_new_process(write_atlas, f"{folder}/atlas.h5ad", 1_000_000, 300)
        in_new_process(_analyse_atlas, f"{folder}/atlas.h5ad")


def _select(path):
    adata = anndata.read_h5ad(path)
    before = peak_gigabytes()
    ours, _ = seconds(partial(sccd.tl.select_features, adata, targets=adata.var_names[0]), 1)
    note = f"{peak_gigabytes() - before:.1f} GB above the data"
    report("`select_features`, 100,000 × 20,000 in memory", ours, note=note)


def selection():
    with tempfile.TemporaryDirectory() as folder:
        write_atlas(f"{folder}/cells.h5ad", 100_000, 1500)
        in_new_process(_select, f"{folder}/cells.h5ad")


def growth():
    before = None
    for n_cells in (1000, 10_000, 100_000, 1_000_000):
        x, y, z = np.random.default_rng(7).poisson(3, (3, n_cells))
        depth = np.random.default_rng(8).lognormal(0, 0.1, n_cells)
        ours, _ = seconds(partial(sccd.ci_test, x, y, z, ci="count_split", size_factors=depth))
        report(
            f"One `count_split` test, {n_cells:,} cells",
            ours,
            note=f"{ours / before:.1f} × the last" if before else "",
        )
        before = ours


def wide_cells():
    return log_normalized(sccd.datasets.simulate_counts(5000, 1000, rng=7))


def _search(name):
    adata = wide_cells()
    getattr(sccd.tl, name)(adata, genes=adata.var_names[:20])
    ours, _ = seconds(partial(getattr(sccd.tl, name), adata, genes="sccd_feature"), 1)
    accuracy = f1(pairs(adata.uns[name]["edges"]), pairs(adata.uns["true_network"]))
    return ours, f"{peak_gigabytes():.1f} GB; F1 {accuracy:.2f}"


def many_genes():
    adata = wide_cells()
    values = adata[:, adata.var["sccd_feature"]].to_df().to_numpy()
    # GRNBoost2's settings, with early stopping as it has.
    peer = GradientBoostingRegressor(
        learning_rate=0.01,
        n_estimators=5000,
        max_features=0.1,
        subsample=0.9,
        n_iter_no_change=25,
        random_state=0,
    )
    with threadpool_limits(1):
        each = [
            seconds(partial(peer.fit, np.delete(values, g, 1), values[:, g]), 1)[0]
            for g in (0, 333, 666, 999)
        ]
    for name in ("pc", "xges"):
        ours, note = in_new_process(_search, name)
        label = "gradient boosting per gene, from 4 genes"
        report(f"`{name}`, 1,000 genes × 5,000 cells", ours, label, np.mean(each) * 1000 / 2, note)


def resampling():
    adata = log_normalized(sccd.datasets.simulate_counts(3000, 50, rng=7))
    single, _ = seconds(partial(sccd.tl.pc, adata))
    report(
        "`bootstrap` of 50",
        seconds(partial(sccd.tl.bootstrap, adata, "pc"))[0],
        "50 single runs",
        50 * single,
    )


if __name__ == "__main__":
    run(resampling, growth, selection, many_genes, on_request=[atlas])
