"""Every search with its defaults, on the same simulated data."""

from functools import partial

import numpy as np
from reporting import header, log_normalized, row, run, seconds

import sccd

SEEDS = range(1000, 1010)
SEARCHES = {
    **{f"`{name}`": (name, {}) for name in ("pc", "fci", "gsp", "gfci", "ges", "xges", "boss", "dagma")},
    '`dagma(model="linear")`': ("dagma", {"model": "linear"}),
    '`pc(ci="dcc_gamma")`': ("pc", {"ci": "dcc_gamma"}),
}


def networks():
    def counts(seed, **settings):
        return log_normalized(sccd.datasets.simulate_counts(3000, rng=seed, **settings))

    samples = {
        "Counts": [counts(seed) for seed in SEEDS],
        "Counts, linear": [counts(seed, nonlinear=0) for seed in SEEDS],
        "Gaussian, degree 4": [sccd.datasets.simulate_sem(2000, 30, degree=4, rng=seed) for seed in SEEDS],
    }
    independent = [counts(seed, n_genes=50, degree=0) for seed in SEEDS]
    header("Search", *samples, "Edges from nothing", "Seconds")
    for label, (name, options) in SEARCHES.items():
        search, cells = partial(getattr(sccd.tl, name), **options), []
        for data in samples.values():
            for adata in data:
                search(adata)
            scores = [sccd.metrics.compare(adata, name, n_permutations=0) for adata in data]
            means = np.mean([score[["adjacency_f1", "arrowhead_f1"]] for score in scores], axis=0)
            cells.append("{:.2f} / {:.2f}".format(*means))
        for adata in independent:
            search(adata)
        n_false = np.mean([len(sccd.get.edges(adata, name)) for adata in independent])
        row(label, *cells, f"{n_false:.1f}", seconds(partial(search, samples["Counts"][0]))[0])


if __name__ == "__main__":
    run(networks)
