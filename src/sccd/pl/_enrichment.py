"""A dot plot of the gene sets behind factors and modules."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sccd._bridge.cells import Names
from sccd._bridge.modules import chosen_modules
from sccd._bridge.store import read_result, read_table
from sccd._docs import documented
from sccd.pl._colors import DIVERGING, FAINT, INK, NEUTRAL
from sccd.pl._figure import axes_for, finish, plain, tidy

_MODULES_SHOWN = 10
_LONGEST_NAME = 55
_KEY_LEVELS = (0.05, 1e-3, 1e-5)


@documented
def enrichment(
    adata: AnnData,
    key: str = "enrich",
    modules: Names | None = None,
    *,
    n_sets: int = 3,
    fdr: float = 0.05,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the most enriched gene sets of some factors or modules.

    A dot's colour is the score, and its size the adjusted p-value (q). Only significant pairs get a dot.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.enrich`.
    modules
        The factors or modules to draw. By default the first ten with a significant set.
    n_sets
        How many gene sets each of them adds.
    fdr
        The largest adjusted p-value that is drawn.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(200, 300, n_factors=1, density=0.2)
    >>> sccd.tl.ebmf(adata)
    >>> sccd.tl.enrich(adata, gene_sets={"raised": adata.var_names[adata.varm["true_loadings"]["x0"] > 0]})
    >>> ax = sccd.pl.enrichment(adata, show=False)
    """
    table = read_table(adata, key, "enrichment").astype({"module": str, "gene_set": str})
    names = chosen_modules(modules, list(table["module"].unique()))
    found = table[table["padj"] <= fdr]
    if modules is None:
        names = list(found["module"].unique()[:_MODULES_SHOWN])
    found = (
        found.set_index("module").loc[[name for name in names if name in set(found["module"])]].reset_index()
    )
    sets = pd.Index(found.groupby("module").head(n_sets)["gene_set"].unique())
    dots = found[found["gene_set"].isin(sets)]

    labels = [plain(name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…") for name in sets]
    width = 2.2 + 0.3 * len(names) + 0.08 * max(map(len, labels), default=20)
    axes = axes_for(ax, (width, max(1.3 + 0.22 * len(sets), 3.2)))
    if dots.empty:
        axes.text(
            0.5, 0.5, f"no gene set at q ≤ {fdr:g}", transform=axes.transAxes, ha="center", color=NEUTRAL
        )
        axes.set_axis_off()
        return finish(axes, ax=ax, show=show)
    largest = dots["score"].abs().max()
    places = pd.Index(names).get_indexer(dots["module"]), sets.get_indexer(dots["gene_set"])
    drawn = axes.scatter(
        *places,
        _area(dots["padj"]),
        dots["score"],
        cmap=DIVERGING,
        vmin=-largest,
        vmax=largest,
        ec=INK,
        lw=0.4,
    )
    axes.set_xticks(range(len(names)), map(plain, names), rotation=90, fontsize="small")
    axes.set_yticks(range(len(sets)), labels, fontsize="small")
    axes.set(xlim=(-0.6, len(names) - 0.4), ylim=(len(sets) - 0.4, -0.6), axisbelow=True)
    tidy(axes)
    axes.grid(color=FAINT, linewidth=0.5)
    scale = (
        "normalised enrichment" if read_result(adata, key)["params"]["test"] == "gsea" else "log odds ratio"
    )
    bar = axes.figure.colorbar(drawn, cax=axes.inset_axes((1.08, 0, 0.06, 0.45)))
    bar.set_label(scale, fontsize="small")
    marks = [
        Line2D([], [], marker="o", ls="", color=NEUTRAL, ms=np.sqrt(_area(level))) for level in _KEY_LEVELS
    ]
    levels = [f"{level:g}" for level in _KEY_LEVELS]
    axes.legend(
        marks, levels, title="q", loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small"
    )
    return finish(axes, ax=ax, show=show)


def _area(adjusted: pd.Series | float) -> np.ndarray:
    return 6 - 20 * np.log10(np.maximum(adjusted, _KEY_LEVELS[-1]))
