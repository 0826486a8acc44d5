"""Each gene's mean, spread and detection, and its fold change between two sets of cells."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.expression import Expression
from sccd._bridge.scan import Scan
from sccd._engine.numerics.entries import Block, column_sums, entries, moment_sums, moments
from sccd._runtime import warn

LogBase = float | Literal["auto"] | None

STATISTICS = ("fraction", "mean", "variance")
_LARGEST_LOG = 50
_TINY = 1e-9


def describe(expression: Expression, cells: np.ndarray) -> pd.DataFrame:
    """The `STATISTICS` of the values that the user sees or, if those are centred, of the ones behind them."""
    is_centred = (entries(expression.shown.sample) < 0).any()
    slot = expression.slot if is_centred else expression.shown
    as_stored = replace(expression, slot=slot, shown=slot, depth=None)
    sums = Scan(as_stored, cells).total(np.arange(len(expression.names)), lambda block, _: moment_sums(block))
    return pd.DataFrame(dict(zip(STATISTICS, moments(sums, len(cells)), strict=True)))


def log2_fold_change(
    adata: AnnData, expression: Expression, case: np.ndarray, control: np.ndarray, log_base: LogBase
) -> np.ndarray:
    """The ratio of mean expression on the linear scale, in which counts are divided by depth."""
    if expression.depth is None:
        base = _resolved_base(adata, expression, log_base)
        # Only log1p leaves no negative values; a plain logarithm has no 1 to take off.
        offset = _TINY + bool(base and (entries(expression.slot.sample) < 0).any())
    else:
        base, offset = None, 1 / min(len(case), len(control))  # one count in the smaller group

    def linear_mean(cells: np.ndarray) -> np.ndarray:
        scan = Scan(expression, cells)

        def sums(block: Block, place: slice) -> np.ndarray:
            if expression.depth is not None:
                return column_sums(block, scan.normalized(block, place))
            return column_sums(block, np.expm1(entries(block) * np.log(base)) if base else entries(block))

        return np.maximum(scan.total(np.arange(len(expression.names)), sums) / len(cells) + offset, _TINY)

    return np.log2(linear_mean(case) / linear_mean(control))


def _resolved_base(adata: AnnData, expression: Expression, log_base: LogBase) -> float | None:
    too_large = np.nanmax(entries(expression.slot.sample), initial=0) > _LARGEST_LOG
    if not isinstance(log_base, str):
        if log_base is not None and too_large:
            raise ValueError(f"{expression.slot.label} is too large to be logarithms. Pass log_base=None.")
        return log_base
    if too_large:
        return None
    if "log1p" in adata.uns:
        return adata.uns["log1p"].get("base") or np.e
    warn(
        f"No counts were found behind {expression.slot.label}, which is taken for natural logarithms. "
        "Say what it is with `log_base`: a number, or None if it is not logged."
    )
    return np.e
