"""Gene set variation analysis."""

from typing import Literal, get_args

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cohort.names import column_names
from sccd._bridge.counts import open_slot
from sccd._bridge.expression import Expression
from sccd._bridge.files.gene_sets import GeneSets, read_gene_sets
from sccd._bridge.genes import find_genes, gene_names
from sccd._bridge.settings import require_at_least
from sccd._bridge.store import require_writable, write_result
from sccd._docs import documented
from sccd._engine.cohort.gsva import Kernel, cohort_quantiles, gene_positions, walk_extremes
from sccd._engine.counts.units import is_whole
from sccd._runtime import inform, listing, map_threads, progress, use_threads, warn

Statistic = Literal["difference", "extreme", "range"]

_FEWEST_SAMPLES = 3
_MOST_VALUES = 200_000_000
_LARGEST_COUNT = 1e8
_VALUES_PER_BATCH = 200_000


@documented
def gsva(
    adata: AnnData,
    gene_sets: GeneSets,
    *,
    kernel: Literal["auto", "gaussian", "poisson", "ecdf"] = "auto",
    min_genes: int = 5,
    n_genes: int | None = None,
    tau: float = 1,
    statistic: Statistic = "difference",
    layer: str | None = None,
    gene_symbols: str | None = None,
    key_added: str = "gsva",
    n_jobs: int | None = None,
) -> None:
    """Score gene sets in each sample by gene set variation analysis.

    Each gene is placed within its distribution over the samples. A set scores high in a sample where its
    genes lie higher than the other genes do. Scores are therefore relative to this cohort and to all of its
    genes: compare them only within one run. Constant genes are left out.

    Parameters
    ----------
    {adata}
    gene_sets
        A dict of gene lists, a decoupler network such as :func:`sccd.get.modules` returns, or a file.
    kernel
        How a gene's distribution is smoothed: ``"gaussian"`` for log-scale values, ``"poisson"`` for counts,
        or ``"ecdf"``, not at all, for values with extreme outliers. ``"auto"`` takes ``"poisson"`` if all
        values are whole numbers, else ``"gaussian"``.
    min_genes
        Sets with fewer measured genes are dropped.
    n_genes
        Use only each set's first so many measured genes. Sets with a ``weight`` are read from the largest
        down.
    tau
        The exponent of the weight that favours genes at either end of a sample's ranking.
    statistic
        Of the walk down that ranking: its highest point less the depth of its lowest (``"difference"``), the
        farther of the two (``"extreme"``), or the distance between them (``"range"``).
    layer
        The values to read, in place of ``X``.
    {gene_symbols}
    {key_added}
    {n_jobs}

    Returns
    -------
    Writes the scores, a DataFrame of samples × sets, to ``obsm[key_added]``. A slash in a set's name becomes
    ``_`` there, which files can store. ``uns[key_added]`` has the table ``sets``: each set's ``name``,
    ``n_genes``, ``n_measured``, ``coverage`` (their ratio), ``n_used``, and whether it was ``scored``.

    References
    ----------
    Hänzelmann, Castelo and Guinney (2013), GSVA, BMC Bioinformatics 14, 7.

    Examples
    --------
    >>> import sccd
    >>> _, bulk = sccd.datasets.simulate_tumours(10, 40, n_modules=8)
    >>> sccd.tl.gsva(bulk, bulk.uns["true_modules"])
    >>> bulk.obsm["gsva"].shape
    (40, 8)
    """
    require_writable(adata, key_added)
    _check(adata, kernel, statistic, tau)
    require_at_least(1, min_genes=min_genes)
    require_at_least(min_genes, n_genes=min_genes if n_genes is None else n_genes)
    if isinstance(gene_sets, pd.DataFrame) and {"source", "weight"} <= set(gene_sets):
        gene_sets = gene_sets.iloc[np.lexsort((-gene_sets["weight"], gene_sets["source"].factorize()[0]))]
    sets, names = read_gene_sets(gene_sets), gene_names(adata, gene_symbols)
    find_genes(adata, sets["target"], gene_symbols=gene_symbols, option="gene_sets", partial=True)

    slot = open_slot(adata, layer, np.arange(adata.n_obs))
    by_name = names.argsort()  # so that ties between genes do not depend on their order
    values = Expression(slot, slot, names).read(by_name).T
    varying = np.flatnonzero(values.max(axis=1) > values.min(axis=1))
    genes = names[by_name[varying]]
    measured = sets[sets["target"].isin(genes)]
    used = measured.groupby("source").head(n_genes or len(sets))
    report = _coverage(sets, measured, used, min_genes, len(genes))
    scored = report["name"][report["scored"]]
    columns = column_names(pd.Index(scored.tolist()))

    smoothing = _resolve_kernel(kernel, values)
    members = pd.Series(genes.get_indexer_for(used["target"]), used["source"]).groupby(level=0).agg(list)
    with use_threads(n_jobs):
        batches = np.array_split(varying, min(values.size // _VALUES_PER_BATCH + 1, len(varying)))
        quantiles = [cohort_quantiles(values[batch], smoothing) for batch in progress("GSVA", batches)]
        positions = gene_positions(np.vstack(quantiles))
        high, low = np.transpose(
            map_threads(lambda name: walk_extremes(positions, members[name], tau), scored), (1, 2, 0)
        )
    scores = {"difference": high + low, "extreme": np.where(high > -low, high, low), "range": high - low}

    params = {
        "kernel": smoothing,
        "min_genes": min_genes,
        "n_genes": n_genes,
        "tau": tau,
        "statistic": statistic,
    }
    write_result(adata, key_added, "gsva", params | {"layer": layer}, {"sets": report})
    adata.obsm[key_added] = pd.DataFrame(scores[statistic], adata.obs_names, columns)


def _check(adata: AnnData, kernel: str, statistic: str, tau: float) -> None:
    for option, value, known in (
        ("kernel", kernel, ("auto", *get_args(Kernel))),
        ("statistic", statistic, get_args(Statistic)),
    ):
        if value not in known:
            raise ValueError(f"`{option}` must be one of {listing(known)}, not {value!r}.")
    if not 0 <= tau <= 10:
        raise ValueError(f"`tau` must lie between 0 and 10, not {tau!r}.")
    if adata.n_obs < _FEWEST_SAMPLES:
        raise ValueError(
            f"GSVA compares samples and needs at least {_FEWEST_SAMPLES}, but there are {adata.n_obs}."
        )
    if adata.n_obs * adata.n_vars > _MOST_VALUES:
        raise ValueError(
            f"{adata.n_obs} samples × {adata.n_vars} genes are over the limit of {_MOST_VALUES:,} values. "
            "GSVA is for bulk samples: sum cells with `scanpy.get.aggregate`, or use `scanpy.tl.score_genes`."
        )


def _resolve_kernel(kernel: Literal["auto"] | Kernel, values: np.ndarray) -> Kernel:
    if kernel not in ("auto", "poisson"):
        return kernel
    if is_whole(values[:100]) and is_whole(values) and values.max() <= _LARGEST_COUNT:
        return "poisson"
    if kernel == "poisson":
        raise ValueError(
            f"The Poisson kernel needs whole numbers from 0 to {_LARGEST_COUNT:,.0f}. Use kernel='gaussian'."
        )
    return "gaussian"


def _coverage(
    sets: pd.DataFrame, measured: pd.DataFrame, used: pd.DataFrame, min_genes: int, n_varying: int
) -> pd.DataFrame:
    """How much of each set the data hold. A set of all genes has nothing to be compared with."""
    names = sets["source"].unique()
    sizes = {"n_genes": sets, "n_measured": measured, "n_used": used}
    report = pd.DataFrame({"name": names})
    for label, table in sizes.items():
        report[label] = table["source"].value_counts().reindex(names, fill_value=0).to_numpy(int)
    report["coverage"] = report["n_measured"] / report["n_genes"]
    report["scored"] = report["n_used"].between(min_genes, n_varying - 1)
    if not report["scored"].any():
        raise ValueError(
            f"No set has at least {min_genes}, but not all, of the {n_varying} genes that vary in the data; "
            f"the largest has {report['n_used'].max()}. Lower `min_genes`, or check the genes' names."
        )
    if not report["scored"].all():
        dropped = report["name"][~report["scored"]]
        warn(f"Dropped the sets with under {min_genes} measured genes, or all of them: {listing(dropped)}.")
    inform(f"scored {report['scored'].sum()} sets, with a mean coverage of {report['coverage'].mean():.0%}")
    return report
