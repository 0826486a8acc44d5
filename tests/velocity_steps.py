"""What the tests and benchmarks of CITL share."""

import warnings

import scanpy as sc

import sccd


def score(adata, **options):
    sccd.tl.citl(adata, **options)
    return sccd.metrics.compare(adata, "citl", n_permutations=0)


def run_scvelo(adata):
    with warnings.catch_warnings(action="ignore"):
        import scvelo as scv

        scv.settings.verbosity = 0
        scv.pp.filter_and_normalize(adata, min_shared_counts=20)
        sc.pp.log1p(adata)
        sc.pp.pca(adata, n_comps=30)
        sc.pp.neighbors(adata, n_neighbors=30)
        scv.pp.moments(adata, n_pcs=None, n_neighbors=None)
        scv.tl.velocity(adata, mode="deterministic")
    return adata
