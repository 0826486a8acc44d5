"""The gene sets that are scored in bulk: a signature for each module, and markers of the compartments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from sccd._bridge.cells import subsample
from sccd._bridge.cohort.detection import Detection
from sccd._bridge.cohort.module_trees import FITTED_CELLS, ModuleTrees, membership
from sccd._bridge.cohort.names import column_names
from sccd._bridge.files.gene_sets import GeneSets, read_gene_sets
from sccd._engine.cohort.nhdp import embed_cells, split_cells
from sccd._engine.cohort.populations import active_cells, containment, lineages, marker_margins, specific
from sccd._engine.cohort.signatures import Residuals
from sccd._runtime import inform, listing, warn

SIGNATURE_GENES = 50
_CELLS_PER_GROUP, _BRANCHES = 4000, 5
_SAME_CELLS = 0.5
_WEAKEST_MARKER = 0.3


@dataclass(frozen=True)
class Panel:
    """No gene is in two of its sets."""

    tree: pd.DataFrame
    """Per module, also ``n_specific``, ``n_measured`` and its ``role``: node, composition or dropped."""
    signatures: pd.DataFrame
    markers: pd.DataFrame
    module_genes: pd.Series
    """The genes of all modules, in a signature or not."""
    coexpressed: pd.DataFrame
    """``source``, ``target`` and ``overlap``: the share of the rarer module's cells that express both."""

    def named(self, *roles: str) -> list[str]:
        return self.tree["name"][self.tree["role"].isin(roles)].tolist()


@dataclass(frozen=True)
class _Cells:
    """A sample of each compartment's cells."""

    detected: sparse.csr_array
    genes: pd.Index
    groups: pd.DataFrame
    """Cells × compartments, Boolean."""

    @classmethod
    def read(cls, detection: Detection, groups: Mapping[str, np.ndarray], most: int, seed: int) -> Self:
        rows = np.sort(np.concatenate([subsample(rows, most, seed) for rows in groups.values()]))
        inside = {group: np.isin(rows, members) for group, members in groups.items()}
        return cls(detection.read(rows), detection.genes, pd.DataFrame(inside))

    def in_branches(self) -> Self:
        """With the first level of a tree of cells for compartments."""
        rows, parts = np.arange(len(self.groups)), split_cells(embed_cells(self.detected), _BRANCHES)
        inside = {f"branch {number}": np.isin(rows, part) for number, part in enumerate(parts, 1)}
        return type(self)(self.detected, self.genes, pd.DataFrame(inside))

    def active(self, modules: ModuleTrees, *, confined: bool) -> np.ndarray:
        """Cells × modules. A ``confined`` module counts only in its own compartment."""
        top = modules.genes.groupby("source").head(SIGNATURE_GENES)
        eligible = self.groups.reindex(columns=modules.tree["group"], fill_value=True).to_numpy(bool) | (
            not confined
        )
        return active_cells(self.detected, membership(top, modules.tree["name"], self.genes), eligible)

    def markers(
        self, groups: list[str], candidates: pd.Index, active: np.ndarray, homes: pd.Series, min_genes: int
    ) -> pd.DataFrame:
        """For each of the groups that has enough, the ``candidates`` that its cells at large express."""
        rows, free = [], self.genes.isin(candidates)
        for group in groups if self.groups.shape[1] > 1 else []:
            own, others = self.groups[group].to_numpy(), self.groups.drop(columns=group).to_numpy()
            margins = pd.Series(
                marker_margins(self.detected, own, others, active[:, homes == group]), self.genes
            )
            best = margins[free].nlargest(SIGNATURE_GENES)
            best = best[best > _WEAKEST_MARKER * best.max()]
            if len(best) >= min_genes:
                rows += [(group, *marker) for marker in best.items()]
                free &= ~self.genes.isin(best.index)
        types = {"source": str, "target": str, "weight": float}
        return pd.DataFrame(rows, columns=list(types)).astype(types)


def panel_of_trees(
    modules: ModuleTrees,
    detection: Detection,
    groups: Mapping[str, np.ndarray],
    measured: pd.Index,
    min_genes: int,
    seed: int,
) -> Panel:
    """Of each module's genes, the best that are measured in bulk and that no other cells express as much."""
    grouped = "" not in groups
    cells = _Cells.read(detection, groups, max(FITTED_CELLS // len(groups), 1000), seed)
    active = cells.active(modules, confined=grouped)
    by_gene, populations = cells.detected.tocsc(), np.hstack([active, cells.groups.to_numpy()])
    cores = modules.genes.groupby("source").head(SIGNATURE_GENES)["target"]
    unshared, kept = modules.genes[~modules.genes["target"].isin(cores[cores.duplicated()])], []
    for own, name in zip(active.T, modules.tree["name"], strict=True):
        genes = unshared[unshared["source"] == name]
        kept.append(genes[specific(by_gene[:, cells.genes.get_indexer(genes["target"])], own, populations)])
    own_genes = pd.concat(kept).drop_duplicates("target", keep=False)
    signatures = own_genes[own_genes["target"].isin(measured)].groupby("source").head(SIGNATURE_GENES)
    # In a single tree, the compartments themselves are among the modules.
    is_lineage = lineages(active) & (not grouped)
    tree = _with_roles(modules.tree, own_genes, signatures, is_lineage, min_genes)
    signatures = _of_kept(signatures, tree)
    candidates = measured.difference(signatures["target"])
    markers = cells.markers(list(groups), candidates, active, tree["group"], min_genes)
    return Panel(tree, signatures, markers, modules.genes["target"], _coexpressed(tree, active))


def panel_of_sets(
    gene_sets: GeneSets,
    detection: Detection,
    groups: Mapping[str, np.ndarray],
    measured: pd.Index,
    min_genes: int,
    seed: int,
) -> Panel:
    """Ready signatures without the genes that they share, each in the compartment that expresses it most."""
    sets = read_gene_sets(gene_sets).assign(weight=1.0)
    codes, names = pd.factorize(sets["source"])
    sets["source"] = column_names(names)[codes]
    tree = pd.DataFrame(
        {"name": column_names(names), "group": "", "parent": "", "level": 1, "n_genes": np.bincount(codes)}
    )
    own_genes = sets.drop_duplicates("target", keep=False)
    signatures = own_genes[own_genes["target"].isin(measured)]
    tree = _with_roles(tree, own_genes, signatures, np.zeros(len(tree), bool), min_genes)

    grouped = "" not in groups
    cells = _Cells.read(
        detection, groups, min(max(FITTED_CELLS // len(groups), 1000), _CELLS_PER_GROUP), seed
    )
    cells = cells if grouped else cells.in_branches()
    members = membership(own_genes, tree["name"], cells.genes)
    levels = (cells.groups / cells.groups.sum()).T @ Residuals(cells.detected).summed(members)
    tree["group"] = np.where(members.sum(axis=1) > 0, levels.idxmax(), "unassigned")
    if isinstance(gene_sets, pd.DataFrame) and {"source", "group"} <= set(gene_sets):
        given = gene_sets.astype({"source": str}).groupby("source")["group"].first().reindex(names)
        tree["group"] = np.where(given.isna(), tree["group"], given.astype(str))
    active = cells.active(ModuleTrees(tree, own_genes), confined=grouped)
    # A branch with one module may be just that module's cells, and its markers would be the module again.
    marked = [group for group in cells.groups if grouped or (tree["group"] == group).sum() > 1]
    markers = cells.markers(marked, measured.difference(sets["target"]), active, tree["group"], min_genes)
    return Panel(tree, _of_kept(signatures, tree), markers, sets["target"], _coexpressed(tree, active))


def _with_roles(
    tree: pd.DataFrame,
    own_genes: pd.DataFrame,
    signatures: pd.DataFrame,
    is_lineage: np.ndarray,
    min_genes: int,
) -> pd.DataFrame:
    def sizes(table: pd.DataFrame) -> np.ndarray:
        return table["source"].value_counts().reindex(tree["name"], fill_value=0).to_numpy(int)

    roles = np.select([sizes(signatures) < min_genes, is_lineage], ["dropped", "composition"], "node")
    tree = tree.assign(n_specific=sizes(own_genes), n_measured=sizes(signatures), role=roles.astype(object))
    if (roles == "node").sum() < 2:
        raise ValueError(
            f"A network needs two modules, but only {(roles == 'node').sum()} of {len(tree)} have "
            f"{min_genes} genes of their own in `bulk`. Lower `min_genes`, or use data that share more genes."
        )
    if len(dropped := tree["name"][roles == "dropped"]):
        warn(
            f"Dropped {len(dropped)} of {len(tree)} modules, with under {min_genes} genes of their own "
            f"in `bulk`: {listing(dropped, 5)}. See the table 'tree'."
        )
    return tree


def _of_kept(signatures: pd.DataFrame, tree: pd.DataFrame) -> pd.DataFrame:
    return signatures[signatures["source"].isin(tree["name"][tree["role"] != "dropped"])].reset_index(
        drop=True
    )


def _coexpressed(tree: pd.DataFrame, active: np.ndarray) -> pd.DataFrame:
    nodes = (tree["role"] == "node").to_numpy()
    share, names = containment(active[:, nodes]), tree["name"].to_numpy()[nodes]
    overlap = np.maximum(share, share.T)
    first, second = np.nonzero(np.triu(overlap >= _SAME_CELLS, 1))
    inform(f"{len(first)} pairs of the {len(names)} modules are expressed in the same cells")
    return pd.DataFrame({"source": names[first], "target": names[second], "overlap": overlap[first, second]})
