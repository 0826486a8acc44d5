"""EBMF and the mixed-graph searches, on one thread. The peers are in R, so theirs are stated baselines."""

import time

import numpy as np
from anndata import AnnData
from factor_checks import recovery
from reporting import in_new_process, peak_gigabytes, report, run, seconds
from scipy import sparse

import sccd


def against_baselines():
    bulk = sccd.datasets.simulate_factors()
    ours, _ = seconds(lambda: sccd.tl.ebmf(bulk, n_jobs=1))
    note = f"recovery {recovery(bulk):.3f} against 0.94"
    report("EBMF, 1,000 × 2,500, 50 factors", ours, "flashier, stated", 100, note)

    mixed = sccd.datasets.simulate_mixed()
    shared = {"obs": list(mixed.obs), "n_jobs": 1}
    pruning = shared | {"collider_rule": "max_p", "alpha": 0.05}
    sccd.tl.mgm(mixed, penalty=0.2, key_added="start", **shared)
    sccd.tl.pc(mixed, initial="start", key_added="pruned", **pruning)
    jobs = {
        "MGM": (1.2, lambda: sccd.tl.mgm(mixed, penalty=0.2, **shared)),
        "StEPS": (48, lambda: sccd.tl.mgm(mixed, **shared)),
        "PC-Max": (4.6, lambda: sccd.tl.pc(mixed, **pruning)),
        "StARS of MGM and PC-Max": (23, lambda: sccd.tl.stars(mixed, "pruned", n_jobs=1)),
    }
    for name, (baseline, job) in jobs.items():
        ours, _ = seconds(job, repeats=3 if baseline < 10 else 1)
        report(f"{name}, 75 variables × 1,000", ours, "rCausalMGM, stated", baseline)


def metabric_size():
    return sccd.datasets.simulate_factors(1200, 17_000, n_factors=300, n_categorical=0, density=0.005)


def sparse_cells():
    """UMI counts, nine tenths zero, of 30 programs that are each active in a tenth of the cells."""
    rng = np.random.default_rng(0)
    programs = (rng.random((30, 2000)) < 0.025) * rng.uniform(0.2, 1, (30, 2000))
    active, base = (rng.random((100_000, 30)) < 0.1) * 1.0, rng.lognormal(-3, 0.8, 2000)
    blocks = [
        sparse.csr_matrix(
            rng.poisson((base + part @ programs) * rng.lognormal(0, 0.3, (len(part), 1))), dtype="f4"
        )
        for part in np.split(active, 20)
    ]
    return AnnData(sparse.vstack(blocks), obsm={"true_factors": active})


def _fit(make):
    adata = make()
    start = time.process_time()
    sccd.tl.ebmf(adata, n_jobs=1)
    ours = time.process_time() - start
    size = f"{adata.n_obs:,} × {adata.n_vars:,}{' sparse' * sparse.issparse(adata.X)}"
    found = f"{adata.obsm['X_ebmf'].shape[1]} factors of {adata.obsm['true_factors'].shape[1]}"
    note = f"CPU seconds; {found}, recovery {recovery(adata):.3f}; peak {peak_gigabytes():.1f} GB"
    report(f"EBMF, {size}", ours, note=note)


def large():
    for make in (metabric_size, sparse_cells):
        in_new_process(_fit, make)


if __name__ == "__main__":
    run(against_baselines, on_request=[large])
