"""A network's edges."""

import pandas as pd
from anndata import AnnData

from sccd._bridge.network import read_network
from sccd._docs import documented
from sccd._runtime import listing


@documented
def edges(adata: AnnData, key: str = "pc", *, sample: str | None = None) -> pd.DataFrame:
    """The edges of a stored network, the strongest first.

    Genes that have since been dropped from ``adata`` are left out, as they are in ``varp``.

    Parameters
    ----------
    {adata}
    {key}
    sample
        The sample whose own network to return, for :func:`~sccd.tl.igfci` and :func:`~sccd.tl.gem_icn`.

    Returns
    -------
    One row an edge, with

    - ``source``, ``target`` and ``edge``: ``-->``, ``---``, ``<->``, ``o->`` or ``o-o``;
    - ``weight``: the correlation after depth and covariates, above 0 for activation, and without a sign
      if a node has over two categories;
    - ``strength``: the size of the dependence, also of one that is not monotone;
    - ``pval``: the largest p-value among the tests that the edge survived; NaN for a method without tests;
    - ``origin``: ``found``, ``required``, ``reconnected``, or ``conflict`` for contradictory directions;
    - after :func:`~sccd.tl.bootstrap`, ``frequency`` and ``direction_frequency``.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata)
    >>> activating = sccd.get.edges(adata, "pc").query("weight > 0")
    """
    network = read_network(adata, key)
    if sample is None:
        return network.edges
    if "sample_edges" not in network.tables:
        raise ValueError(f"{key!r} has no networks of single samples; `sccd.tl.igfci` learns them.")
    table = network.tables["sample_edges"]
    samples = table["sample"].astype("category").cat.categories
    if str(sample) not in samples:
        raise KeyError(f"{key!r} has no sample {sample!r}; its samples are {listing(samples)}.")
    chosen = table[table["sample"] == str(sample)].drop(columns="sample")
    chosen = chosen.astype({name: str for name, dtype in chosen.dtypes.items() if dtype == "category"})
    return chosen.sort_values("strength", ascending=False, kind="stable", ignore_index=True)
