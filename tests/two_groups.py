"""Counts of twelve donors, six against six, with or without an edge that only one group has."""

import numpy as np
import pandas as pd
from anndata import AnnData

N_GENES = 20
PLANTED = ("gene03", "gene11")


def two_groups(
    seed,
    n_cells=3000,
    *,
    donor_sd=0.0,
    planted=0.0,
    curve=np.positive,
    depth_ratio=1.0,
    fold=1.0,
    paired=False,
    in_loop=False,
):
    """A random tree of genes. ``donor_sd`` varies each edge's strength among donors.

    Group "b" has the edge `PLANTED`, ``depth_ratio`` times the depth, and ``fold`` times the mean of every
    third gene. With ``in_loop``, the edge's ends are joined by another path too, which can cancel it.
    """
    rng = np.random.default_rng(seed)
    donor = np.arange(n_cells) % 12
    in_b = rng.random(n_cells) < 0.5 if paired else donor >= 6
    activity = rng.normal(0, 0.8, (N_GENES, n_cells))
    for gene in range(1, N_GENES):
        parent = rng.choice([other for other in range(gene) if (other, gene) != (3, 11)])
        strengths = rng.choice([-1, 1]) * rng.uniform(0.6, 1) + rng.normal(0, donor_sd, 12)
        if gene != 11 or in_loop:
            activity[gene] += strengths[donor] * _standardized(activity[parent])
        if gene == 11:
            activity[gene] += planted * in_b * _standardized(curve(activity[3]))
        activity[gene] = _standardized(activity[gene])
    means = np.exp(rng.uniform(np.log(0.5), np.log(15), N_GENES))
    depth = rng.lognormal(0, 0.5, n_cells) * np.where(in_b, depth_ratio, 1)
    rates = means * depth[:, None] * np.exp(0.7 * activity.T - 0.245)
    rates[in_b, ::3] *= fold
    obs = pd.DataFrame(
        {"group": np.where(in_b, "b", "a"), "donor": [f"donor{number}" for number in donor], "depth": depth},
        [f"cell{cell}" for cell in range(n_cells)],
    )
    var = pd.DataFrame(index=[f"gene{gene:02}" for gene in range(N_GENES)])
    return AnnData(rng.poisson(rates).astype(np.float32), obs=obs, var=var)


def _standardized(values):
    return (values - values.mean()) / values.std()


def differing_pairs(differences):
    found = differences[differences["differs"]]
    return {tuple(sorted(pair)) for pair in zip(found["source"], found["target"], strict=True)}
