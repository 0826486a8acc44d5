"""The tables that describe how compartments and subtypes relate."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from sccd._bridge.cells import is_categorical
from sccd._bridge.cohort.sample_networks import pair_labels
from sccd._bridge.network import SYMMETRIC_EDGES
from sccd._bridge.survival import added_value, survival_tables
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._engine.numerics.splines import unit_columns

_FOLDS = 10
_MOST_LEVELS = 20
_EVENTS_PER_TERM = 10


def communication_table(edges: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """For each ordered pair of compartments, the number of arrows and of edges without direction."""
    codes, names = pd.factorize(groups, sort=True)
    source, target = (codes[groups.index.get_indexer(edges[end])] for end in ("source", "target"))
    counts = np.zeros((2, len(names), len(names)), int)
    np.add.at(counts, (edges["edge"].isin(SYMMETRIC_EDGES).to_numpy(int), source, target), 1)
    table = pd.MultiIndex.from_product([names, names], names=["source", "target"]).to_frame(index=False)
    undirected = counts[1] + counts[1].T - np.diag(counts[1].diagonal())
    return table.assign(n_directed=counts[0].ravel(), n_undirected=undirected.ravel())


def correlation_table(scores: pd.DataFrame, adjusted: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Each pair of modules of different compartments, before and after the adjustment."""
    labels = groups.to_numpy(object)
    first, second = np.nonzero(np.triu(labels[:, None] != labels))
    table = {"source": groups.index[first], "target": groups.index[second]}
    table |= {"source_group": labels[first], "target_group": labels[second]}
    for name, values in (("correlation", scores), ("adjusted_correlation", adjusted)):
        units = unit_columns(values[groups.index].to_numpy())
        table[name] = (units.T @ units)[first, second]
    return pd.DataFrame(table)


def predictability_table(
    scores: pd.DataFrame, adjusted: pd.DataFrame, groups: pd.Series, seed: int
) -> pd.DataFrame:
    """The cross-validated R² of each module's ridge regression on the modules of other compartments."""
    table = pd.DataFrame(
        {"name": groups.index, "group": groups.to_numpy(), "r2": np.nan, "adjusted_r2": np.nan}
    )
    ridge = RidgeCV(np.logspace(-3, 2, 11), alpha_per_target=True)
    for column, values in (("r2", scores), ("adjusted_r2", adjusted)):
        units = unit_columns(values[groups.index].to_numpy())
        for group in groups.unique() if groups.nunique() > 1 else []:
            own = (groups == group).to_numpy()
            predicted = cross_val_predict(
                ridge, units[:, ~own], units[:, own], cv=KFold(_FOLDS, shuffle=True, random_state=seed)
            )
            table.loc[own, column] = 1 - ((units[:, own] - predicted.reshape(len(units), -1)) ** 2).sum(
                axis=0
            )
    return table


def association_table(subtypes: pd.Series, columns: pd.DataFrame) -> pd.DataFrame:
    """Whether each column differs among the subtypes. Constant columns and identifiers are passed over."""
    rows = []
    for name, column in columns.items():
        known = column.notna()
        values, labels = column[known], subtypes[known].cat.remove_unused_categories()
        if values.astype(str).nunique() < 2 or labels.nunique() < 2:
            continue
        if not is_categorical(values):
            result = stats.kruskal(
                *(part.to_numpy(float) for _, part in values.groupby(labels, observed=True))
            )
            rows.append((str(name), "Kruskal-Wallis", len(values), result.statistic, result.pvalue))
        elif values.astype(str).nunique() <= _MOST_LEVELS:
            counts = pd.crosstab(labels, values.astype(str)).to_numpy()
            rows.append((str(name), *_independence(counts)))
    types = {"variable": str, "test": str, "n": int, "statistic": float, "pval": float}
    table = pd.DataFrame(rows, columns=list(types)).astype(types)
    return table.assign(padj=benjamini_hochberg(table["pval"].to_numpy()))


def _independence(counts: np.ndarray) -> tuple[str, int, float, float]:
    """Pearson's test; against random tables where cells are too sparse for the χ² distribution."""
    result = stats.chi2_contingency(counts, correction=False)
    if result.expected_freq.min() >= 5:
        return "chi-square", counts.sum(), result.statistic, result.pvalue
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(9999)
    statistics = ((tables - result.expected_freq) ** 2 / result.expected_freq).sum(axis=(1, 2))
    exceeding = (statistics >= result.statistic - 1e-9).sum()
    return "chi-square, simulated", counts.sum(), result.statistic, (1 + exceeding) / (1 + len(tables))


def survival_report(
    subtypes: pd.DataFrame,
    scores: pd.DataFrame,
    presence: pd.DataFrame,
    outcome: pd.DataFrame,
    covariates: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    """Survival by subtype, module and edge, each a family of tests; and what subtypes add to modules."""
    families = {"subtype": subtypes, "module": scores, "edge": presence}
    families = {
        name: table.loc[:, table.loc[outcome.index].nunique() > 1] for name, table in families.items()
    }
    parts = {
        family: survival_tables(variables, outcome, covariates=covariates, stepwise=family == "module")
        for family, variables in families.items()
        if variables.shape[1]
    }
    tables = {
        name: pd.concat(
            [part[name].assign(family=family) for family, part in parts.items()], ignore_index=True
        )
        for name in ("cox", "logrank", "curves")
    }
    # The most prognostic modules, as many as the events support, leave the subtypes the least to claim.
    n_terms = max(int(outcome["event"].sum()) // _EVENTS_PER_TERM, 1)
    strongest = parts["module"]["cox"].sort_values("pval", kind="stable")["variable"][:n_terms]
    base = pd.concat([scores[strongest], covariates], axis=1)
    added = [(name, len(strongest), *added_value(subtypes[[name]], base, outcome)) for name in subtypes]
    columns = ["variable", "n_modules", "statistic", "df", "pval"]
    return tables | {
        "joint_cox": parts["module"]["joint_cox"],
        "added_value": pd.DataFrame(added, columns=columns),
    }


def ligand_receptor_table(edges: pd.DataFrame, genes: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs with a ligand among the sender's genes and a receptor among the receiver's.

    An edge without direction is read both ways. One subunit stands for a complex, whose name joins them by
    ``_``.
    """
    ends = edges[["source", "target"]]
    backwards = ends[edges["edge"].isin(SYMMETRIC_EDGES)].rename(
        columns={"source": "target", "target": "source"}
    )
    table = pairs[["source", "target"]].set_axis(["ligand", "receptor"], axis=1)
    for end, protein in (("source", "ligand"), ("target", "receptor")):
        members = genes[["source", "target"]].set_axis([end, "gene"], axis=1)
        table = (
            table.assign(gene=table[protein].str.split("_"))
            .explode("gene")
            .merge(members)
            .drop(columns="gene")
        )
    return pd.concat([ends, backwards]).merge(table).drop_duplicates(ignore_index=True)


def annotated(edges: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """The edges with a column that lists their ligand-receptor pairs."""
    texts = (matches["ligand"] + " → " + matches["receptor"]).groupby(pair_labels(matches)).agg(", ".join)
    return edges.assign(ligand_receptor=texts.reindex(pair_labels(edges), fill_value="").to_numpy(object))
