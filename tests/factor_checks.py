"""What the tests and benchmarks of latent factors share."""

import numpy as np
import pandas as pd
from anndata import AnnData
from edge_strings import pairs
from scipy.optimize import linear_sum_assignment


def matching(found, true):
    """The found and the true factor of each optimal pair, and the size of their correlation."""
    sizes = np.abs(np.corrcoef(found.T, np.asarray(true).T)[: found.shape[1], found.shape[1] :])
    pairs = linear_sum_assignment(-sizes)
    return *pairs, sizes[pairs]


def recovery(adata):
    """The mean correlation of the true factors with their matches; one without a match counts as 0."""
    return (
        matching(adata.obsm["X_ebmf"], adata.obsm["true_factors"])[2].sum()
        / adata.obsm["true_factors"].shape[1]
    )


def mixed_table(frame):
    """An AnnData with the decimal columns as genes and the others as categorical ``obs``."""
    frame = frame.rename(index=str)
    obs = frame.select_dtypes(exclude=float).astype("category")
    return AnnData(frame.select_dtypes(float), obs=obs)


def tetrad_simulation(data_dir, start=0, n_rows=1000):
    """Some rows of the paper's conditional Gaussian data, with their true network."""
    folder = data_dir / "simulated"
    adata = mixed_table(pd.read_csv(folder / "mixed_cg_data.txt", sep="\t")[start : start + n_rows])
    lines = (folder / "mixed_cg_graph.txt").read_text().splitlines()
    edges = [line.split()[1::2] for line in lines if "-->" in line]
    adata.uns["true_network"] = pd.DataFrame(edges, columns=["source", "target"])
    return adata


def precision_and_recall(edges, truth):
    found, true = pairs(edges), pairs(truth)
    return len(found & true) / max(len(found), 1), len(found & true) / len(true)
