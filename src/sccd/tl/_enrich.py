"""The gene sets behind factors and modules."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse
from scipy.stats import hypergeom

from sccd._bridge.cells import Names
from sccd._bridge.files.gene_sets import read_gene_sets
from sccd._bridge.genes import gene_names, mismatch
from sccd._bridge.modules import chosen_modules, factor_key, loading_frame, module_table
from sccd._bridge.store import require_writable, write_result
from sccd._docs import documented
from sccd._engine.factors.enrichment import gsea, lifted
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._runtime import Seed, inform, resolve_seed, use_threads


@documented
def enrich(
    adata: AnnData,
    key: str = "ebmf",
    *,
    gene_sets: Mapping[str, Iterable[str]] | pd.DataFrame | str | PathLike[str],
    modules: Names | None = None,
    gene_symbols: str | None = None,
    min_size: int = 5,
    max_size: int = 500,
    n_permutations: int = 20_000,
    key_added: str = "enrich",
    n_jobs: int | None = None,
    rng: Seed = 0,
) -> None:
    """Find the gene sets behind each factor or module.

    A factor is tested by GSEA on its signed loadings, a module by the over-representation of a set among its
    genes (Fisher's test, one-sided). The background is the genes that were fitted, not the genome. Both tests
    take genes to be independent, so they describe a module and do not prove a pathway's activity.

    Parameters
    ----------
    {adata}
    key
        The key of a result with factors or modules.
    gene_sets
        A dict of gene lists, a decoupler network (``source``, ``target``), or a file such as a GMT.
    modules
        The factors or modules to test, such as a Markov blanket's. By default all.
    {gene_symbols}
    min_size, max_size
        The sets to test, by how many of their genes are in the background.
    n_permutations
        For GSEA, the most random sets of each size. The smallest p-value is about two over this number.
    {run}

    Returns
    -------
    Writes the table ``enrichment`` to ``uns[key_added]``: ``module``, ``gene_set``, its ``size``, ``score``,
    ``pval``, and ``padj`` by Benjamini-Hochberg within the module. For a factor, ``score`` is the normalised
    form of ``enrichment_score``, negative for a set among the negative loadings. For a module it is the log
    odds ratio of the ``overlap``.

    References
    ----------
    Subramanian et al. (2005), Gene set enrichment analysis, PNAS 102.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(200, 300, n_factors=1, density=0.2)
    >>> sccd.tl.ebmf(adata)
    >>> raised = adata.var_names[adata.varm["true_loadings"]["x0"] > 0]
    >>> sccd.tl.enrich(adata, "ebmf", gene_sets={"raised": raised, "first": adata.var_names[:30]})
    >>> sccd.get.table(adata, "enrich").query("padj < 0.01")["gene_set"].tolist()
    ['raised']
    """
    require_writable(adata, key_added)
    if not isinstance(n_permutations, Integral) or n_permutations < 1:
        raise ValueError(f"`n_permutations` must be a positive integer, not {n_permutations!r}.")
    seed, factors = resolve_seed(rng), factor_key(adata, key)
    weights = (
        _memberships(adata, key, gene_symbols)
        if factors is None
        else loading_frame(adata, factors, gene_symbols)
    )
    weights = weights[chosen_modules(modules, weights.columns)].sort_index(kind="stable")
    sets = _sets_among(adata, read_gene_sets(gene_sets), weights.index, min_size, max_size)
    if factors is None:
        results = _over_representation(weights.to_numpy().T, list(sets.values()))
    else:
        with use_threads(n_jobs):
            found = gsea(
                lifted(weights.to_numpy().T), list(sets.values()), n_permutations=n_permutations, seed=seed
            )
        results = dict(zip(("enrichment_score", "score", "pval"), found, strict=True))
    results["padj"] = np.array([benjamini_hochberg(row) for row in results["pval"]])
    module, gene_set = np.indices(results["pval"].shape).reshape(2, -1)
    table = pd.DataFrame(
        {
            "module": pd.Categorical.from_codes(module, weights.columns),
            "gene_set": pd.Categorical.from_codes(gene_set, list(sets)),
            "size": np.array([len(members) for members in sets.values()])[gene_set],
        }
        | {name: values.ravel() for name, values in results.items()}
    )
    table = table.iloc[np.lexsort((-table["score"].abs(), table["pval"], module))].reset_index(drop=True)
    params = {"key": key, "test": "ora" if factors is None else "gsea", "n_permutations": n_permutations}
    params |= {"min_size": min_size, "max_size": max_size, "rng": seed}
    write_result(adata, key_added, "enrich", params, {"enrichment": table})


def _memberships(adata: AnnData, key: str, gene_symbols: str | None) -> pd.DataFrame:
    """Genes by modules."""
    members = module_table(adata, key).groupby("source", sort=False)["target"]
    names = gene_names(adata, gene_symbols)
    return pd.DataFrame(
        {name: adata.var_names.isin(genes) | names.isin(genes) for name, genes in members}, names
    )


def _sets_among(
    adata: AnnData, network: pd.DataFrame, background: pd.Index, min_size: int, max_size: int
) -> dict[str, np.ndarray]:
    """The positions of the members of each set that has a testable size."""
    genes = pd.DataFrame({"target": background, "position": np.arange(len(background))})
    present = network[["source", "target"]].drop_duplicates().merge(genes)
    if present.empty:
        named = network["target"].unique()
        raise KeyError(mismatch(adata, named, len(named), background, "gene_sets"))
    positions = present["position"].to_numpy()
    sets = {
        str(name): positions[rows] for name, rows in present.groupby("source", observed=True).indices.items()
    }
    largest = min(max_size, len(background) - 1)
    kept = {name: members for name, members in sets.items() if min_size <= len(members) <= largest}
    if not kept:
        raise ValueError(
            f"No gene set has {min_size} to {largest} genes in the data; the largest has "
            f"{max(map(len, sets.values()))}. Change `min_size` or `max_size`, or check the genes' names."
        )
    inform(f"testing {len(kept)} of {network['source'].nunique()} gene sets among {len(background)} genes")
    return kept


def _over_representation(members: np.ndarray, sets: list[np.ndarray]) -> dict[str, np.ndarray]:
    n_genes, module_sizes = members.shape[1], members.sum(axis=1, keepdims=True)
    set_sizes = np.array([len(genes) for genes in sets])
    layout = np.ones(set_sizes.sum(), int), np.concatenate(sets), np.r_[0, set_sizes.cumsum()]
    both = (sparse.csr_array(layout, (len(sets), n_genes)) @ members.T).T
    neither = n_genes - module_sizes - set_sizes + both
    odds = (both + 0.5) * (neither + 0.5) / ((module_sizes - both + 0.5) * (set_sizes - both + 0.5))
    pvalues = hypergeom.sf(both - 1, n_genes, set_sizes, module_sizes)
    return {"overlap": both, "score": np.log(odds), "pval": pvalues}
