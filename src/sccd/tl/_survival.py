"""Kaplan-Meier curves, log-rank tests and Cox models."""

import pandas as pd
from anndata import AnnData

from sccd._bridge.cells import Mask, Names, as_names, covariate_columns, masked_cells, obs_column, obsm_frame
from sccd._bridge.events import EventCoding
from sccd._bridge.genes import choose_genes
from sccd._bridge.matrix import get_matrix, read_block
from sccd._bridge.store import require_writable, write_result
from sccd._bridge.survival import follow_up, survival_tables
from sccd._docs import documented
from sccd._runtime import listing


@documented
def survival(
    adata: AnnData,
    *,
    time: str,
    event: str,
    event_coding: EventCoding | None = None,
    groupby: Names | None = None,
    obs: Names | None = None,
    obsm: str | None = None,
    genes: Names | None = None,
    layer: str | None = None,
    covariates: Names | None = None,
    stepwise: bool = False,
    combine: Names | None = None,
    mask_obs: Mask | None = None,
    key_added: str = "survival",
) -> None:
    """Relate groups and scores to survival.

    Each variable gets a Cox model, Kaplan-Meier curves and a test of those curves. A score is cut in two
    where that separates survival best, and its p-value allows for that search. Cox models use the uncut
    score, and Efron's rule for ties.

    Rows must be independent patients, censoring unrelated to risk, and hazards proportional. Each model uses
    the samples that have all of its values.

    Parameters
    ----------
    {adata}
    time
        The ``obs`` column of follow-up times.
    event
        The ``obs`` column that says who had the event: 0/1, Boolean, or as in ``"1:DECEASED"``.
    event_coding
        For any other coding, the meaning of every value: ``{"Dead": 1, "Alive": 0, "Unknown": None}``.
    groupby
        ``obs`` columns of groups, even if they are numbers. The first category is the reference.
    obs
        ``obs`` columns: numeric ones are scores, the others groups.
    obsm
        An ``obsm`` key whose columns are scores.
    genes
        Genes whose values, as they are, are scores.
    layer
        The layer to read those genes from, in place of ``X``.
    covariates
        ``obs`` columns or ``obsm`` keys that every Cox model adjusts for. Curves are not adjusted.
    stepwise
        Whether to choose the variables of the joint Cox model stepwise, by the extended BIC. Its ``pval``
        does not allow for that choice; its ``padj`` counts every candidate as a test.
    combine
        Two to four of the variables, whose combinations of high and low get curves of their own.
    {mask_obs}
    {key_added}

    Returns
    -------
    Writes four tables to ``uns[key_added]``, to be read with :func:`sccd.get.table`.

    ``cox``
        One model for each variable: ``hazard_ratio`` (per unit of a score, or of a ``level`` against the
        ``reference``), its 95% bounds, ``pval``, and ``padj`` by Benjamini-Hochberg.
    ``joint_cox``
        One model of all variables, or of those chosen. Empty with under five events for each term.
    ``logrank``
        Each variable's ``test``, ``cut``, ``statistic``, ``pval`` and ``padj``.
    ``curves``
        ``survival``, its 95% band and the numbers at risk, by ``variable``, ``group`` and ``time``.

    References
    ----------
    Lausen and Schumacher (1992), Maximally selected rank statistics, Biometrics 48.

    Examples
    --------
    >>> import sccd
    >>> _, bulk = sccd.datasets.simulate_tumours(n_cells=50, n_tumours=200, n_modules=6)
    >>> sccd.tl.survival(bulk, time="months", event="died", obsm="true_activity")
    >>> list(sccd.get.table(bulk, "survival", "cox").columns[3:8])
    ['hazard_ratio', 'lower', 'upper', 'pval', 'padj']
    """
    require_writable(adata, key_added)
    rows = masked_cells(adata, mask_obs)
    outcome = follow_up(adata.obs.iloc[rows], time, event, event_coding)
    columns = [obs_column(adata, name, "groupby").astype("category") for name in as_names(groupby)]
    columns += [obs_column(adata, name, "obs") for name in as_names(obs)]
    if obsm is not None:
        columns.append(obsm_frame(adata, obsm))
    if genes is not None:
        positions = choose_genes(adata, genes, None)
        values = read_block(get_matrix(adata, layer), None, positions)
        columns.append(pd.DataFrame(values, adata.obs_names, adata.var_names[positions]))
    if not columns:
        raise ValueError("Name what to relate to survival, with `groupby`, `obs`, `obsm` or `genes`.")
    in_obs = covariate_columns(adata, covariates)
    in_obsm = [obsm_frame(adata, key) for key in as_names(covariates) if key not in in_obs]
    variables, adjusted_for = pd.concat(columns, axis=1), pd.concat([adata.obs[in_obs], *in_obsm], axis=1)
    if both := set(variables) & {time, event, *adjusted_for}:
        raise ValueError(f"{listing(both)} cannot be tested and also be `time`, `event` or a covariate.")
    tables = survival_tables(
        variables.iloc[rows],
        outcome,
        covariates=adjusted_for.iloc[rows],
        stepwise=stepwise,
        combine=as_names(combine),
    )
    params = {"time": time, "event": event, "covariates": as_names(covariates) or None, "stepwise": stepwise}
    params["combination"] = " & ".join(as_names(combine)) or None
    write_result(adata, key_added, "survival", params, tables)
