"""A stored result of nhdp or gem_icn against the truth of simulate_tumours."""

import sccd


def matched_modules(adata, key):
    """For each found module, the planted one that has at least half of its 50 genes among the signature."""
    shared = sccd.get.modules(adata, key).merge(adata.uns["true_modules"], on="target")
    counts = shared.value_counts(["source_x", "source_y"])
    pairs = counts[counts >= 25].reset_index().drop_duplicates("source_y")
    return dict(zip(pairs["source_x"], pairs["source_y"], strict=True))


def pairs_of(edges, names=None):
    rename = (names or {}).get
    return {
        frozenset((rename(a, a), rename(b, b))) for a, b in zip(edges["source"], edges["target"], strict=True)
    }


def adjacency_f1(adata):
    found = pairs_of(sccd.get.edges(adata, "gem_icn"), matched_modules(adata, "gem_icn"))
    true = pairs_of(adata.uns["true_network"])
    return 2 * len(found & true) / (len(found) + len(true))


def linked_share(adata):
    """The share of pairs of modules from different compartments that have an edge."""
    crossing = pairs_of(sccd.get.table(adata, "gem_icn", "correlations"))
    return len(pairs_of(sccd.get.edges(adata, "gem_icn")) & crossing) / len(crossing)


def context_frequency(adata, bulk):
    """For each tumour, the share of resamples that gave it the first planted context edge."""
    planted = adata.uns["true_network"].query("context != ''").iloc[0][["source", "target"]]
    ends = [found for found, name in matched_modules(adata, "gem_icn").items() if name in set(planted)]
    edges = sccd.get.table(adata, "gem_icn", "sample_edges")
    edges = edges[edges["source"].isin(ends) & edges["target"].isin(ends)]
    return edges["frequency"].set_axis(edges["sample"].astype(str)).reindex(bulk.obs_names, fill_value=0)
