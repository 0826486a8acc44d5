"""The ``interventions`` and ``control`` options."""

from typing import TYPE_CHECKING

from anndata import AnnData

if TYPE_CHECKING:
    from sccd._bridge.variables import Variables


def add_interventions(
    adata: AnnData, variables: "Variables", column: str, control: str | None
) -> "Variables":
    """Fill ``table.targets``, and add an indicator node for each target that is not among the genes."""
    raise NotImplementedError
