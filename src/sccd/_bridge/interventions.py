"""The ``interventions`` and ``control`` options."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import obs_column
from sccd._bridge.variables import Variables, node_table, require_size
from sccd._engine.table import NONE, Table
from sccd._runtime import inform, listing, warn

_MOST_INDICATORS = 500


def add_interventions(
    adata: AnnData, variables: Variables, column: str | None, control: str | None
) -> Variables:
    """Fill ``table.targets``, and add an indicator node for each target that is not among the nodes."""
    if column is None:
        raise ValueError("`control` is a label of the `interventions` column, so pass `interventions` too.")
    labels, control = _labels(obs_column(adata, column, "interventions"), column, control)
    labels = labels[variables.rows]
    if control and (unassigned := labels == "").any():
        inform(f"left out {unassigned.sum()} cells without a label in {column!r}")
        require_size((~unassigned).sum(), 0)
        variables, labels = variables.take_rows(np.flatnonzero(~unassigned)), labels[~unassigned]

    perturbed = labels != control
    others = pd.Index(np.unique(labels[perturbed])).difference(variables.names)
    if len(others) > _MOST_INDICATORS:
        raise ValueError(
            f"{column!r} has {len(others):,} targets that are not nodes, such as {listing(others, 3)}; "
            f"the limit is {_MOST_INDICATORS}. Name each cell's gene, not its guide, or pass `mask_obs`."
        )
    if len(misspelt := others[others.str.upper().str.strip().isin(variables.names.str.upper())]):
        warn(f"The targets {listing(misspelt)} differ from a node in case or spacing, and become new nodes.")
    if len(others):
        require_size(len(labels), len(variables.names) + len(others))
        inform(f"{listing(others)} are perturbed but not among the nodes, and become indicators")
        indicators = Table.of(
            others.get_indexer(labels)[:, None] == np.arange(len(others)), levels=np.full(len(others), 2)
        )
        variables = variables.joined(indicators, node_table(others, "intervention", column, 2))
    variables = variables.sorted()
    targets = np.where(perturbed, variables.names.get_indexer(labels), NONE)
    return replace(variables, table=replace(variables.table, targets=targets))


def _labels(column: pd.Series, name: str, control: str | None) -> tuple[np.ndarray, str]:
    """Each cell's label as text, empty where it is missing; and the label of unperturbed cells."""
    codes, distinct = pd.factorize(column)
    known = [str(label) for label in distinct]
    labels = np.array([*known, ""], object)[codes]
    commonest = listing(column.value_counts().index, 5)
    if control is None and not (labels == "").any():
        raise ValueError(
            f"Pass `control`, the label of unperturbed cells in {name!r}. Its commonest are {commonest}."
        )
    if control is not None and str(control) not in known:
        raise ValueError(f"`control` is {control!r}, but the commonest labels in {name!r} are {commonest}.")
    return labels, "" if control is None else str(control)
