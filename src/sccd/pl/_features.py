"""The selectors' scores, and how far they agree."""

from typing import Literal

import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.genes import FEATURE_COLUMN
from sccd._bridge.store import read_table
from sccd._docs import documented
from sccd.pl._colors import FAINT, NEGATIVE
from sccd.pl._figure import axes_for, finish, plain, tidy
from sccd.pl._squares import draw_squares, square_inches

_INCHES_PER_GENE = 0.16


@documented
def features(
    adata: AnnData,
    key: str = FEATURE_COLUMN,
    *,
    kind: Literal["scores", "overlap"] = "scores",
    n_genes: int = 50,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Plot the genes that :func:`sccd.tl.select_features` chose.

    Parameters
    ----------
    {adata}
    {key}
    kind
        ``"scores"`` draws one method's scores as bars, or those of several as dots in a table of genes by
        methods. ``"overlap"`` counts the genes that each two methods share.
    n_genes
        The most genes whose scores are shown.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import scanpy as sc, sccd
    >>> adata = sc.datasets.pbmc68k_reduced()
    >>> sccd.tl.select_features(adata, targets=["CD74"], n_genes=10, method=["shs", "forward"])
    >>> ax = sccd.pl.features(adata, show=False)
    """
    if kind not in ("scores", "overlap"):
        raise ValueError(f"`kind` must be 'scores' or 'overlap', not {kind!r}.")
    table = read_table(adata, key, "scores")
    if table.empty:
        raise ValueError(f"No gene of {key!r} was chosen by its score, so there is nothing to plot.")
    order = (
        table.groupby("gene")["rank"]
        .agg(["size", "sum"])
        .sort_values(["size", "sum"], ascending=[False, True])
    )
    scores = table.pivot(index="gene", columns="method", values="score").loc[
        order.index, table["method"].unique()
    ]
    if kind == "overlap":
        drawn = axes_for(ax, square_inches(scores.shape[1]))
        chosen = scores.notna().astype(int)
        shared = chosen.T @ chosen
        draw_squares(drawn, shared / shared.to_numpy().max(), shared, "share of genes in common")
        return finish(drawn, ax=ax, show=show)

    scores = scores.head(n_genes)
    drawn = axes_for(ax, (3.6 + 0.25 * scores.shape[1], 1.4 + _INCHES_PER_GENE * len(scores)))
    tidy(drawn)
    if scores.shape[1] == 1:
        drawn.barh(range(len(scores)), scores.iloc[:, 0], color=NEGATIVE)
        drawn.set_xlabel(f"score of {scores.columns[0]}")
    else:
        _draw_dots(drawn, scores)
    drawn.set_yticks(range(len(scores)), map(plain, scores.index), fontsize=8)
    drawn.set_ylim(len(scores) - 0.4, -0.6)
    return finish(drawn, ax=ax, show=show)


def _draw_dots(ax: Axes, scores: pd.DataFrame) -> None:
    relative = (scores / scores.abs().max()).clip(lower=0).to_numpy()
    genes, methods = scores.notna().to_numpy().nonzero()
    dots = ax.scatter(
        methods,
        genes,
        55,
        relative[genes, methods],
        cmap="Blues",
        vmin=0,
        vmax=1,
        edgecolors=NEGATIVE,
        lw=0.6,
    )
    ax.set_xticks(range(scores.shape[1]), scores.columns, rotation=45, ha="right", rotation_mode="anchor")
    ax.set(xlim=(-0.6, scores.shape[1] - 0.4), axisbelow=True)
    ax.grid(axis="y", color=FAINT, linewidth=0.5)
    ax.figure.colorbar(dots, ax=ax, label="score, relative to the method's best", shrink=0.6)
