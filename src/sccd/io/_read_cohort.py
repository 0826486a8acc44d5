"""A bulk cohort from its expression and clinical tables."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.events import EventCoding, parse_events, parse_times
from sccd._bridge.files.clinical import ClinicalFile
from sccd._bridge.files.geo import is_series_matrix
from sccd._bridge.files.rows import PathLike
from sccd._runtime import inform, listing, warn
from sccd.io._expression import Axis, ExpressionTable, storable_columns
from sccd.io._samples import UNMATCHED, match_samples, names_of


def read_cohort(
    expression: PathLike | pd.DataFrame,
    clinical: PathLike | pd.DataFrame | None = None,
    *,
    genes_in: Axis | None = None,
    sample_column: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_coding: EventCoding | None = None,
    duplicate_genes: Literal["sum", "mean"] | None = None,
    decimal: Literal[".", ","] | None = None,
) -> AnnData:
    """Read bulk expression and clinical data, and match their samples by name.

    A file may be CSV, TSV, Excel, a GEO series matrix or in cBioPortal's format, compressed or not, with any
    usual separator, decimal commas, titles and blank rows. What is ambiguous is refused with its cause.
    Names match even if R or a spreadsheet changed their case or punctuation. If the clinical table lists TCGA
    patients, each gets their first tumour sample. Samples that only one table has are named in a warning and
    left out.

    Parameters
    ----------
    expression
        Numbers, with the names of genes and samples in the header and the first column (or the index).
    clinical
        A row for each sample. A GEO series matrix given as ``expression`` brings its own.
    genes_in
        Whether the genes are in the ``"rows"`` or the ``"columns"`` of ``expression``. By default the samples
        are on the side that matches the clinical table; without one, the first column's name must tell.
    sample_column
        The clinical column that names the samples. By default, the column or index that matches the most.
    time
        A clinical column of follow-up times, to check and make numeric.
    event
        A clinical column of events, to turn into 1 and 0. It may hold 0 and 1, Booleans, or ``1:DECEASED``.
    event_coding
        The meaning of any other coding, such as ``{"Dead": 1, "Alive": 0}``. It is never guessed.
    duplicate_genes
        How to combine genes that share a name. By default they are refused.
    decimal
        The decimal mark, for files in which it is unclear.

    Returns
    -------
    Samples × genes, with the values as they were written, the clinical columns in ``obs``, and any text
    columns beside the genes in ``var``. A slash in a column's name becomes ``_``, which files can store.
    ``uns["unmatched"]`` lists the samples found only in ``expression`` or only in ``clinical``.

    Examples
    --------
    >>> import pandas as pd, sccd
    >>> expression = pd.DataFrame({"P1": [5.1, 0.2], "P2": [4.7, 1.9]}, index=["TP53", "MYC"])
    >>> clinical = pd.DataFrame({"patient": ["P2", "P1"], "status": ["1:DECEASED", "0:LIVING"]})
    >>> bulk = sccd.io.read_cohort(expression, clinical, event="status")
    >>> list(bulk.var_names), bulk.obs["status"].to_dict()
    (['TP53', 'MYC'], {'P1': 0.0, 'P2': 1.0})
    """
    _check_options(genes_in=genes_in, duplicate_genes=duplicate_genes, decimal=decimal)
    if event_coding is not None and event is None:
        raise ValueError("`event_coding` needs `event`, the column that it applies to.")
    table = ExpressionTable.read(expression, decimal)
    if clinical is None and not isinstance(expression, pd.DataFrame) and is_series_matrix(expression):
        clinical = expression
    if clinical is None:
        adata = table.oriented(genes_in or table.evident_axis()).to_anndata(duplicate_genes)
    else:
        adata = _with_clinical(table, clinical, genes_in, sample_column, duplicate_genes, decimal)
    if time is not None:
        time = _column(adata.obs, time, "time")
        adata.obs[time] = parse_times(adata.obs[time])
    if event is not None:
        event = _column(adata.obs, event, "event")
        adata.obs[event] = parse_events(adata.obs[event], event_coding)
    inform(f"read {adata.n_obs} samples, {adata.n_vars} genes and {adata.obs.shape[1]} clinical columns")
    return adata


def _check_options(**options: str | None) -> None:
    allowed = {"genes_in": ("rows", "columns"), "duplicate_genes": ("sum", "mean"), "decimal": (".", ",")}
    for name, value in options.items():
        if value is not None and value not in allowed[name]:
            raise ValueError(f"`{name}` must be one of {listing(allowed[name])}, not {value!r}.")


def _column(table: pd.DataFrame, name: str, option: str) -> str:
    for spelling in (name, name.replace("/", "_")):
        if spelling in table:
            return spelling
    raise KeyError(f"`{option}` names {name!r}, but the clinical columns are {listing(table.columns, 30)}.")


def _with_clinical(
    table: ExpressionTable,
    clinical: PathLike | pd.DataFrame,
    genes_in: Axis | None,
    sample_column: str | None,
    duplicate_genes: str | None,
    decimal: str | None,
) -> AnnData:
    file = None if isinstance(clinical, pd.DataFrame) else ClinicalFile(clinical)
    records = storable_columns(clinical if file is None else file.cells)
    genes_in, column = _best_match(table, records, genes_in, sample_column)
    table = table.oriented(genes_in)
    listed = names_of(records.index if column is None else records[column])
    positions = match_samples(table.samples, listed)
    matched = positions != UNMATCHED
    _require_one_record(records, listed, listed[positions[matched]])
    obs = records.iloc[positions[matched]].drop(columns=[] if column is None else column)
    obs = obs if file is None else file.typed(obs, decimal)

    adata = table.with_samples(matched).to_anndata(duplicate_genes)
    beside = adata.obs.drop(columns=obs.columns, errors="ignore")
    adata.obs = pd.concat([_without_mixed_types(obs).set_axis(adata.obs_names), beside], axis=1)
    unmatched = {
        "expression": table.samples[~matched],
        "clinical": listed.drop(["", *listed[positions[matched]]], errors="ignore").unique(),
    }
    adata.uns["unmatched"] = {side: names.to_numpy(object) for side, names in unmatched.items()}
    lost = [
        f"{len(names)} only in `{side}` ({listing(names, 3)})"
        for side, names in unmatched.items()
        if len(names)
    ]
    if lost:
        warn(f"{matched.sum()} samples were matched. Left out: {' and '.join(lost)}; see uns['unmatched'].")
    return adata


def _best_match(
    table: ExpressionTable, records: pd.DataFrame, genes_in: Axis | None, sample_column: str | None
) -> tuple[Axis, str | None]:
    """Where the genes are, and the clinical column (`None` for the index) that names the most samples."""
    candidates: dict[str | None, pd.Index] = {name: names_of(records[name]) for name in records}
    if sample_column is not None:
        candidates = {(name := _column(records, sample_column, "sample_column")): candidates[name]}
    elif not isinstance(records.index, pd.RangeIndex):
        candidates[None] = names_of(records.index)
    axes: list[Axis] = [genes_in] if genes_in else ["rows", "columns"]
    sides = {axis: table.samples_if(axis) for axis in axes}
    matches = {
        (axis, column): positions
        for axis, samples in sides.items()
        for column, listed in candidates.items()
        # Ages or grades can equal numbers that name genes or samples, but they repeat or mostly do not match.
        if (positions := match_samples(samples, listed)).max(initial=UNMATCHED) != UNMATCHED
        and (sample_column or _identifies(samples[positions != UNMATCHED], listed))
    }
    if not matches:
        clinical_names: Iterable[str] = next(iter(candidates.values()), [])
        raise ValueError(
            f"No sample is in both tables. `expression` has the columns {listing(table.columns.index, 3)} "
            f"and the rows {listing(table.rows.index, 3)}; `clinical` has {listing(clinical_names, 3)}. "
            "Name the samples alike, or pass `sample_column`."
        )
    counts = {match: np.count_nonzero(positions != UNMATCHED) for match, positions in matches.items()}
    best, *tied = (match for match, count in counts.items() if count == max(counts.values()))
    if any(axis != best[0] for axis, _ in tied):
        raise ValueError("Both the rows and the columns of `expression` match the samples. Pass `genes_in`.")
    if rivals := [
        match[1] or "the index" for match in tied if not np.array_equal(matches[match], matches[best])
    ]:
        raise ValueError(
            f"Both {best[1]!r} and {listing(rivals)} could name the samples. Pass `sample_column`."
        )
    return best


def _identifies(matched: pd.Index, listed: pd.Index) -> bool:
    if not matched.str.isdigit().all():
        return True
    return listed.nunique() > 0.9 * len(listed) and len(matched) > len(listed) / 2


def _require_one_record(records: pd.DataFrame, listed: pd.Index, used: pd.Index) -> None:
    distinct = listed[~records.astype(str).assign(**{"/": listed}).duplicated().to_numpy()]
    if len(repeated := distinct[distinct.duplicated()].intersection(used)):
        raise ValueError(f"`clinical` has several different rows for {listing(repeated)}. Keep one of each.")


def _without_mixed_types(obs: pd.DataFrame) -> pd.DataFrame:
    """Columns of objects as types that h5ad can store."""
    obs = obs.infer_objects()
    text = [name for name, dtype in obs.dtypes.items() if dtype == np.dtype(object) or dtype.kind in "mM"]
    return obs.assign(**{name: obs[name].map(str, na_action="ignore").astype("category") for name in text})
