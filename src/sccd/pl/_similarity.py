"""The clustered map of networks."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from sccd._bridge.store import read_table
from sccd._docs import documented
from sccd.pl._colors import NEUTRAL
from sccd.pl._figure import axes_for, finish
from sccd.pl._squares import draw_squares, square_inches


@documented
def similarity(
    adata: AnnData, key: str = "consensus", *, ax: Axes | None = None, show: bool | None = None
) -> Axes | None:
    """Plot how alike the networks of a :func:`sccd.tl.consensus` are, clustered by average linkage.

    Each cell is coloured by the similarity, and holds the structural Hamming distance.

    Parameters
    ----------
    {adata}
    {key}
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata, alpha=0.01, key_added="strict")
    >>> sccd.tl.pc(adata, alpha=0.1, key_added="lenient")
    >>> sccd.tl.consensus(adata, ["strict", "lenient"])
    >>> ax = sccd.pl.similarity(adata, show=False)
    """
    table = read_table(adata, key, "similarity")
    distances, similarities = (
        table.pivot(index="first", columns="second", values=name) for name in ("shd", "similarity")
    )
    tree = dendrogram(linkage(squareform(distances), "average", optimal_ordering=True), no_plot=True)
    order = tree["leaves"]
    drawn = axes_for(ax, square_inches(len(order)))
    draw_squares(
        drawn, similarities.iloc[order, order], distances.iloc[order, order], "similarity (numbers: SHD)"
    )
    above = drawn.inset_axes((0, 1.01, 1, 0.16))
    above.plot(np.transpose(tree["icoord"]), np.transpose(tree["dcoord"]), color=NEUTRAL, linewidth=1)
    above.set(xlim=(0, 10 * len(order)), ylim=(0, 1.05 * np.max(tree["dcoord"]) or 1))  # leaves are 10 apart
    above.set_axis_off()
    return finish(drawn, ax=ax, show=show)
