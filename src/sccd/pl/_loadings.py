"""The top genes of factors."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.cells import Names
from sccd._bridge.genes import gene_names
from sccd._bridge.modules import chosen_modules, module_table
from sccd._docs import documented
from sccd.pl._colors import FAINT, NEGATIVE, NEUTRAL, POSITIVE
from sccd.pl._figure import axes_for, finish, plain, tidy

_MODULES_SHOWN = 3


@documented
def loadings(
    adata: AnnData,
    key: str = "ebmf",
    modules: Names | None = None,
    *,
    n_genes: int = 10,
    gene_symbols: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the largest loadings of some factors, or the top genes of some modules, as bars.

    Parameters
    ----------
    {adata}
    key
        The key of a result with factors or modules.
    modules
        The factors or modules to draw, such as ``"ebmf_2"``. By default the first three.
    n_genes
        How many genes to draw for each.
    {gene_symbols}
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(200, 300, n_factors=2, density=0.1)
    >>> sccd.tl.ebmf(adata)
    >>> ax = sccd.pl.loadings(adata, "ebmf", "ebmf_2", show=False)
    """
    table = module_table(adata, key, n_genes)
    names = chosen_modules(modules, list(table["source"].unique()))[
        : _MODULES_SHOWN if modules is None else None
    ]
    genes = table.set_index("source").loc[names]
    rows = np.arange(len(genes)) + genes.index.factorize()[0]  # with a gap after each module
    symbols = dict(zip(adata.var_names, gene_names(adata, gene_symbols), strict=True))

    axes = axes_for(ax, (4.2, 0.8 + 0.17 * (rows[-1] + 1)))
    axes.barh(rows, genes["weight"], color=np.where(genes["weight"] > 0, POSITIVE, NEGATIVE).tolist())
    axes.axvline(0, color=NEUTRAL, linewidth=0.8)
    for name in names:
        own = rows[genes.index == name]
        axes.text(
            1.02, own.mean(), plain(name), transform=axes.get_yaxis_transform(), rotation=270, va="center"
        )
        if own[0]:
            axes.axhline(own[0] - 1, color=FAINT, linewidth=0.8)
    axes.set_yticks(rows, [plain(symbols.get(gene, gene)) for gene in genes["target"]], fontsize="small")
    axes.set(xlabel="loading", ylim=(rows[-1] + 0.8, -0.8))
    axes.tick_params(axis="y", length=0)
    tidy(axes)
    return finish(axes, ax=ax, show=show)
