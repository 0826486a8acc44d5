"""The attributes by which candidate genes are filtered."""

from numbers import Real

import numpy as np
from anndata import AnnData

from sccd._bridge.cells import Mask, masked_cells, obs_column
from sccd._bridge.expression import open_expression
from sccd._bridge.gene_stats import STATISTICS, LogBase, describe, log2_fold_change
from sccd._bridge.scan import counted_cells
from sccd._bridge.store import require_writable, write_result
from sccd._docs import documented
from sccd._runtime import listing, use_threads


@documented
def gene_stats(
    adata: AnnData,
    *,
    groupby: str | None = None,
    case: object = None,
    control: object = None,
    log_base: LogBase = "auto",
    layer: str | None = None,
    counts: str | None = "auto",
    size_factors: str | None = None,
    mask_obs: Mask | None = None,
    n_jobs: int | None = None,
) -> None:
    """Describe each gene: its mean, its variance, the share of cells that express it, and its fold change.

    Mean and variance are those of ``X`` or ``layer``, on its own scale; if that has been centred, they are
    those of the counts or ``.raw`` behind it. The fold change compares means on the linear scale, with counts
    divided by each cell's depth, so a deeper library is no change. Cells without any count are left out.

    Parameters
    ----------
    {adata}
    groupby
        The ``obs`` column that tells the case from the control.
    case
        The group to describe.
    control
        The group to compare it with; by default all other labelled cells.
    log_base
        For a fold change without counts: the base of the values' logarithm, or ``None`` if they are not
        logged. ``"auto"`` takes values over 50 as not logged, and otherwise the base that scanpy noted, or e.
    {values}
    {mask_obs}
    {n_jobs}

    Returns
    -------
    Writes ``sccd_mean``, ``sccd_variance`` and ``sccd_fraction`` to ``var``. With a case, those describe its
    cells, and ``sccd_log2fc``, ``sccd_control_mean``, ``sccd_control_variance`` and ``sccd_control_fraction``
    are added.

    Examples
    --------
    >>> import scanpy as sc, sccd
    >>> adata = sc.datasets.pbmc68k_reduced()
    >>> sccd.pp.gene_stats(adata, groupby="bulk_labels", case="CD19+ B")
    >>> bool(adata.var.loc["CD79A", "sccd_log2fc"] > 3)
    True
    """
    require_writable(adata, "gene_stats")
    if log_base not in ("auto", None) and not (isinstance(log_base, Real) and float(log_base) > 1):
        raise ValueError(f"`log_base` must be a number over 1, None or 'auto', not {log_base!r}.")
    if (groupby is None) != (case is None) or (control is not None and case is None):
        raise ValueError(
            "A fold change needs both `groupby`, an `obs` column, and `case`, one of its labels."
        )
    rows = masked_cells(adata, mask_obs)
    with use_threads(n_jobs):
        expression = open_expression(adata, rows, layer=layer, counts=counts, size_factors=size_factors)
        cells = counted_cells(expression).cells
        if groupby is None:
            stats = describe(expression, cells)
        else:
            in_case, in_control = (cells[mask] for mask in _sides(adata, rows[cells], groupby, case, control))
            stats = describe(expression, in_case).join(
                describe(expression, in_control).add_prefix("control_")
            )
            stats["log2fc"] = log2_fold_change(adata, expression, in_case, in_control, log_base)

    params = {
        "groupby": groupby,
        "case": None if case is None else str(case),
        "control": None if control is None else str(control),
        "read": expression.description,
        "n_obs": adata.n_obs,
    }
    write_result(adata, "gene_stats", "gene_stats", params, {})
    earlier = ["sccd_log2fc", *(f"sccd_control_{name}" for name in STATISTICS)]
    columns = {f"sccd_{name}": column.to_numpy() for name, column in stats.items()}
    adata.var = adata.var.drop(columns=earlier, errors="ignore").assign(**columns)


def _sides(
    adata: AnnData, rows: np.ndarray, groupby: str, case: object, control: object
) -> tuple[np.ndarray, np.ndarray]:
    """Which of the rows are the case, and which the control."""
    column = obs_column(adata, groupby, "groupby").iloc[rows]
    labelled, labels = column.notna().to_numpy(), column.astype(str).to_numpy(object)

    def members(label: object, option: str) -> np.ndarray:
        if not (found := labelled & (labels == str(label))).any():
            known = listing(column.dropna().unique(), 20)
            raise KeyError(f"`{option}` names {label!r}, but the cells' labels in {groupby!r} are {known}.")
        return found

    in_case = members(case, "case")
    in_control = (labelled if control is None else members(control, "control")) & ~in_case
    if not in_control.any():
        raise ValueError(f"There are no control cells apart from {case!r}. Name another `control`.")
    return in_case, in_control
