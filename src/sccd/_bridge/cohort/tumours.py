"""The bulk cohort, checked against the cells before any long step."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.counts import open_slot
from sccd._bridge.expression import Expression
from sccd._bridge.genes import gene_names, require_unique
from sccd._engine.cohort.composition import library_sizes, normal_scores
from sccd._engine.counts.units import is_whole
from sccd._runtime import inform, listing

FEWEST_TUMOURS, MOST_TUMOURS, FEWEST_SHARED_GENES = 30, 5000, 30


@dataclass(frozen=True)
class Tumours:
    """Bulk samples with their clinical columns."""

    values: np.ndarray
    """Samples × genes; counts are divided by their library sizes."""
    genes: pd.Index
    """Those that vary."""
    clinical: pd.DataFrame

    @classmethod
    def read(cls, bulk: AnnData, clinical: pd.DataFrame | None, gene_symbols: str | None) -> Self:
        if not FEWEST_TUMOURS <= bulk.n_obs <= MOST_TUMOURS:
            raise ValueError(
                f"`bulk` has {bulk.n_obs} tumours, but a network needs {FEWEST_TUMOURS} to {MOST_TUMOURS}. "
                "To score modules alone, use `sccd.tl.nhdp` and `sccd.tl.gsva`."
            )
        if bulk.obs_names.has_duplicates:
            repeated = bulk.obs_names[bulk.obs_names.duplicated()].unique()
            raise ValueError(f"`bulk` has the tumours {listing(repeated)} twice. Keep one row for each.")
        genes, slot = gene_names(bulk, gene_symbols), open_slot(bulk, None, np.arange(bulk.n_obs))
        require_unique(genes, np.arange(len(genes)))
        values = Expression(slot, slot, genes).read(np.arange(len(genes)))
        varying = values.max(axis=0) > values.min(axis=0)
        if is_whole(values):
            values /= library_sizes(values)[:, None]
        return cls(values[:, varying], genes[varying], _clinical_columns(bulk, clinical))

    def ranked(self) -> pd.DataFrame:
        """Normal scores of each gene, so that neither the scale of the values nor an outlier matters."""
        return pd.DataFrame(normal_scores(self.values), self.clinical.index, self.genes, copy=False)


def _clinical_columns(bulk: AnnData, clinical: pd.DataFrame | None) -> pd.DataFrame:
    if clinical is None:
        return bulk.obs.copy()
    clinical = clinical.rename(index=str)
    if clinical.index.has_duplicates or not bulk.obs_names.isin(clinical.index).any():
        raise ValueError(
            f"The index of `clinical` ({listing(clinical.index, 3)}) must name each tumour of `bulk` "
            f"({listing(bulk.obs_names, 3)}) at most once. `sccd.io.read_cohort` matches other layouts."
        )
    if len(missing := bulk.obs_names.difference(clinical.index)):
        inform(f"`clinical` lacks {len(missing)} tumours: {listing(missing, 3)}")
    return bulk.obs.drop(columns=clinical.columns, errors="ignore").join(clinical)


def require_shared_genes(
    adata: AnnData, genes: pd.Index, bulk: AnnData | pd.DataFrame, measured: pd.Index
) -> None:
    """Refuse a cohort whose ``measured`` genes are hardly among the cells' ``genes``, and say why."""
    n_shared = genes.isin(measured).sum()
    if n_shared >= FEWEST_SHARED_GENES:
        return
    message = (
        f"The cells and `bulk` share {n_shared} genes, and {FEWEST_SHARED_GENES} are needed. The cells' "
        f"genes are named like {listing(genes[:3])}, and those of `bulk` like {listing(measured[:3])}."
    )
    is_frame = isinstance(bulk, pd.DataFrame)
    if genes.isin(bulk.index if is_frame else bulk.obs_names).sum() > n_shared:
        raise ValueError(f"{message} `bulk` is transposed, with genes in its rows: pass `bulk.T`.")
    for var, others in ((adata.var, measured), (pd.DataFrame() if is_frame else bulk.var, genes)):
        for column, values in var.items():
            if values.isin(others).sum() > n_shared:
                raise ValueError(f"{message} var[{column!r}] matches better: pass gene_symbols={column!r}.")
    if genes.str.upper().isin(measured.str.upper()).sum() > n_shared:
        raise ValueError(f"{message} They differ in letter case: check the organism, and spell them alike.")
    raise ValueError(f"{message} Use the same identifiers in both, and do not subset the genes.")
