"""The number of edges between compartments."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.store import read_table
from sccd._docs import documented
from sccd.pl._colors import INK
from sccd.pl._figure import axes_for, finish, plain


@documented
def communication(
    adata: AnnData, key: str = "gem_icn", *, ax: Axes | None = None, show: bool | None = None
) -> Axes | None:
    """Draw how many edges lead from each compartment to each other.

    Arrows (``-->`` and ``o->``) count from row to column. Edges without a direction are in brackets, in both
    cells of their pair. The shade is the sum of the two.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.gem_icn`.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata, bulk = sccd.datasets.simulate_tumours(200, 60, n_modules=8, n_background=100)
    >>> modules = bulk.uns["true_modules"]
    >>> sccd.tl.gem_icn(adata, bulk, groupby="compartment", modules=modules, individual=False)
    >>> ax = sccd.pl.communication(adata, show=False)
    """
    counts = read_table(adata, key, "communication").pivot(index="source", columns="target")
    directed, undirected = counts["n_directed"].to_numpy(), counts["n_undirected"].to_numpy()
    total, names = directed + undirected, [plain(name) for name in counts.index]
    side = 1.8 + 0.6 * max(len(names), 3)
    axes = axes_for(ax, (side, side))
    axes.imshow(total, cmap="Blues", vmin=0, vmax=max(total.max(), 1))
    for (row, column), arrows in np.ndenumerate(directed):
        text = f"{arrows} (+{undirected[row, column]})" if undirected[row, column] else str(arrows)
        color = "white" if total[row, column] > 0.6 * total.max() else INK
        axes.text(column, row, text, ha="center", va="center", color=color, size="small")
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="to", ylabel="from")
    axes.set_title("arrows (+ edges without direction)", size="medium")
    axes.grid(visible=False)
    return finish(axes, ax=ax, show=show)
