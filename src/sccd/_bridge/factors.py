"""Expression as EBMF reads it, and a factor model in the slots of an AnnData."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd._bridge.cells import score_names
from sccd._bridge.expression import open_expression
from sccd._bridge.matrix import dense
from sccd._bridge.store import read_result, write_result
from sccd._bridge.variables import MOST_ENTRIES
from sccd._engine.counts.units import is_whole
from sccd._engine.factors.ebmf import FactorModel
from sccd._engine.numerics.entries import Block, divided_rows, entries, with_entries

_DENSEST_SPARSE = 0.25


@dataclass(frozen=True)
class GeneModel:
    """A factor model, with the genes that it is about."""

    model: FactorModel
    genes: np.ndarray
    """Positions in the AnnData."""
    centre: np.ndarray

    def take(self, kept: np.ndarray, positions: np.ndarray) -> "GeneModel":
        """On some of its genes, which are at these positions of another AnnData."""
        loadings, variances, noise, priors = self.model
        model = FactorModel(loadings[:, kept], variances[:, kept], noise[kept], priors)
        return GeneModel(model, positions, self.centre[kept])


class Values:
    """The values that the user sees or, if those are raw counts, their normalised logarithms."""

    def __init__(
        self,
        adata: AnnData,
        rows: np.ndarray,
        layer: str | None,
        counts: str | None,
        total: float | None = None,
    ) -> None:
        """Counts are scaled to ``total`` in each cell; by default, to the median."""
        self._expression = open_expression(adata, rows, layer=layer, counts=None)
        named = counts not in ("auto", None)
        if named:
            self._expression = open_expression(adata, rows, layer=layer, counts=counts)
        self.total, self._depths = None, None
        slot = self._expression.slot
        # A few new samples are too few to tell counts from other whole numbers, but the fitted ones did.
        if named or (counts == "auto" and (is_whole(entries(slot.sample)) if total else slot.holds_counts)):
            totals = slot.totals()
            self.total = total or float(np.median(totals[totals > 0]))
            self._depths = np.maximum(totals, 1) / self.total

    def read(self, genes: np.ndarray) -> Block:
        """A new float64 matrix. Whether it is sparse depends on its zeros alone, not on how it was stored."""
        shape = len(self._expression.rows), len(genes)
        n_stored = sum(np.count_nonzero(entries(block)) for _, block in self._expression.chunks(genes))
        is_sparse = n_stored < _DENSEST_SPARSE * shape[0] * shape[1]
        if (n_stored if is_sparse else shape[0] * shape[1]) > MOST_ENTRIES:
            raise ValueError(
                f"{shape[0]} cells × {shape[1]} genes are over the limit of {MOST_ENTRIES:,} stored values. "
                "Pass fewer `genes`, such as 'highly_variable'."
            )
        if is_sparse:
            values = sparse.vstack(
                [sparse.csr_array(block) for _, block in self._chunks(genes)], format="csr"
            )
            values.sum_duplicates()
            values.eliminate_zeros()
            return values
        values = np.empty(shape)
        for place, block in self._chunks(genes):
            values[place] = dense(block)
        return values

    def _chunks(self, genes: np.ndarray) -> Iterator[tuple[slice, Block]]:
        for place, stored in self._expression.chunks(genes):
            block = stored.astype(float)
            if self._depths is not None:
                block = with_entries(block, np.log1p(divided_rows(block, self._depths[place])))
            yield place, block


def write_factors(
    adata: AnnData, key: str, params: dict[str, Any], scores: np.ndarray, fitted: GeneModel, elbo: list[float]
) -> None:
    def over_all_genes(values: np.ndarray, elsewhere: float) -> np.ndarray:
        filled = np.full((adata.n_vars, *values.shape[1:]), elsewhere)
        filled[fitted.genes] = values
        return filled

    model = fitted.model
    sizes = np.sum(model.loadings**2, axis=1)
    factors = {
        "name": np.array(score_names(key_of_scores(key), len(sizes)), object),
        "variance_share": sizes / (sizes.sum() + model.noise.sum()),
        "n_genes": np.sum(model.loadings**2 > 4 * model.loading_variances, axis=1),
        "score_share": model.score_priors[:, 0],
        "score_scale": model.score_priors[:, 1],
    }
    write_result(
        adata, key, "ebmf", params, {"factors": pd.DataFrame(factors), "elbo": np.array(elbo, float)}
    )
    adata.obsm[key_of_scores(key)] = np.ascontiguousarray(scores.T)
    adata.varm[key] = over_all_genes(model.loadings.T, 0.0)
    adata.varm[f"{key}_sd"] = over_all_genes(np.sqrt(model.loading_variances.T), 0.0)
    adata.var[f"{key}_center"] = over_all_genes(fitted.centre, np.nan)
    adata.var[f"{key}_noise_sd"] = over_all_genes(np.sqrt(model.noise), np.nan)


def read_factors(adata: AnnData, key: str) -> GeneModel:
    result = read_result(adata, key)
    if result["method"] != "ebmf" or key not in adata.varm or f"{key}_noise_sd" not in adata.var:
        raise ValueError(f"{key!r} is not a whole result of `sccd.tl.ebmf`. Run that first.")
    genes = np.flatnonzero(adata.var[f"{key}_noise_sd"].notna())
    centre, noise_sd = adata.var[[f"{key}_center", f"{key}_noise_sd"]].to_numpy(float)[genes].T
    loadings, sds = (np.asarray(adata.varm[slot])[genes].T for slot in (key, f"{key}_sd"))
    priors = result["factors"][["score_share", "score_scale"]].to_numpy(float)
    return GeneModel(FactorModel(loadings, sds**2, noise_sd**2, priors), genes, centre)


def key_of_scores(key: str) -> str:
    return f"X_{key}"
