"""Equal sampling noise in groups of cells.

Fewer counts weaken every correlation, so a group that was sequenced less deeply, or that expresses a gene
less, would seem to have other edges. Discarding counts at random removes that difference and no other.
"""

from dataclasses import replace

import numpy as np

from sccd._engine.table import Table


def thinned_groups(table: Table, groups: np.ndarray, rng: np.random.Generator) -> list[Table]:
    """For g × m rows, each group's table, with the depths and the mean counts of the poorest group."""
    values, depths = table.values[groups], table.depths[groups]
    for source in range(depths.shape[2]):
        depth, genes = depths[..., source], table.depth_of == source
        counts = values[..., genes]
        ranks = depth.argsort(axis=1, kind="stable").argsort(axis=1)
        shallowest = np.sort(depth, axis=1).min(axis=0)[ranks]
        rates = counts.sum(axis=1) / depth.sum(axis=1)[:, None]
        of_gene = rates.min(axis=0) / np.where(rates > 0, rates, 1)
        kept = (shallowest / depth)[..., None] * of_gene[:, None]
        values[..., genes] = rng.binomial(np.minimum(counts, 2**62).astype(np.int64), kept)
        depths[..., source] = shallowest
    return [
        replace(table.take_rows(rows), values=np.asfortranarray(own), depths=depth / depth.mean(axis=0))
        for rows, own, depth in zip(groups, values, depths, strict=True)
    ]
