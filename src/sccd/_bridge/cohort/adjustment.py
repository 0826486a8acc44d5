"""The scores on which the networks are learned: the modules' levels, without the tumours' composition."""

from itertools import combinations

import numpy as np
import pandas as pd

from sccd._bridge.cohort.module_trees import membership
from sccd._bridge.cohort.panel import Panel
from sccd._engine.cohort.composition import common_level, without
from sccd._runtime import inform, listing

_FEWEST_NEUTRAL_GENES = 20


def mean_levels(ranked: pd.DataFrame, sets: pd.DataFrame) -> pd.DataFrame:
    """Samples × sets: the mean of each set's measured genes."""
    names = sets["source"][sets["target"].isin(ranked.columns)].unique().tolist()
    members = membership(sets, names, ranked.columns).toarray()
    return pd.DataFrame(ranked.to_numpy() @ members.T / members.sum(axis=1), ranked.index, names)


def adjusted_scores(
    ranked: pd.DataFrame, panel: Panel, covariates: np.ndarray
) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    """The nodes' scores, and the pairs of nodes that the adjustment has tied to each other.

    GSVA scores will not do here. They are ranks among all genes, so each module that rises pushes the others
    down, and on a small panel that alone makes edges.
    """
    levels, shares = mean_levels(ranked, panel.signatures), mean_levels(ranked, panel.markers)
    lineages, nodes = levels[panel.named("composition")], levels[panel.named("node")]
    covariates = np.hstack([covariates, shares, lineages])
    neutral = ~ranked.columns.isin([*panel.module_genes, *panel.markers["target"]])
    if neutral.sum() >= _FEWEST_NEUTRAL_GENES:  # what shifts all genes of a sample alike
        covariates = np.column_stack([covariates, np.median(ranked.to_numpy()[:, neutral], axis=1)])

    residuals = without(nodes.to_numpy(), covariates)
    tied: list[tuple[str, str]] = []
    groups = panel.tree.set_index("name")["group"][nodes.columns]
    for group in groups[~groups.isin(shares.columns)].unique():
        # Without markers, a compartment's share is what its modules have in common.
        if (level := common_level(residuals[:, groups == group])) is not None:
            covariates = np.column_stack([covariates, level])
            tied += combinations(groups.index[groups == group], 2)
    inform(f"adjusted for the shares of {listing([*shares, *lineages])}")
    return pd.DataFrame(without(nodes.to_numpy(), covariates), nodes.index, nodes.columns), tied


def network_scores(
    ranked: pd.DataFrame, gsva: pd.DataFrame, panel: Panel, covariates: np.ndarray, *, composition: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The nodes' scores, and the pairs of nodes that must not be linked."""
    forbidden = [(*pair, "same cells") for pair in panel.coexpressed.itertuples(index=False)]
    if composition:
        scores, tied = adjusted_scores(ranked, panel, covariates)
        forbidden += [(*pair, np.nan, "no markers") for pair in tied]
    else:
        nodes = panel.named("node")
        scores = pd.DataFrame(without(gsva[nodes].to_numpy(), covariates), gsva.index, nodes)
    types = {"source": str, "target": str, "overlap": float, "reason": str}
    pairs = pd.DataFrame(forbidden, columns=list(types)).astype(types)
    return scores, pairs.drop_duplicates(["source", "target"], ignore_index=True)
