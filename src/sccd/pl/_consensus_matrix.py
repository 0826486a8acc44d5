"""The consensus matrix of a clustering."""

from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.store import read_result, read_table
from sccd._docs import documented
from sccd.pl._figure import axes_for, finish
from sccd.pl._strips import draw_strip


@documented
def consensus_matrix(
    adata: AnnData, key: str = "consensus_cluster", *, ax: Axes | None = None, show: bool | None = None
) -> Axes | None:
    """Draw how often each two samples were clustered together. Stable clusters are dark, sharp blocks.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.consensus_cluster` or :func:`~sccd.tl.gem_icn`.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import scanpy as sc, sccd
    >>> adata = sc.datasets.blobs(n_centers=3, n_observations=90)
    >>> sccd.tl.consensus_cluster(adata, n_resamples=30)
    >>> ax = sccd.pl.consensus_matrix(adata, show=False)
    """
    clusters, chosen = (
        read_table(adata, key, "clusters"),
        read_table(adata, key, "criteria").query("chosen").iloc[0],
    )
    axes = axes_for(ax, (4.8, 4))
    image = axes.imshow(read_result(adata, key)["consensus"], cmap="Blues", vmin=0, vmax=1)
    draw_strip(axes, clusters["cluster"], "left")
    axes.set(xticks=[], xlabel=f"{len(clusters)} samples", ylabel="cluster")
    axes.set_title(f"{chosen['k']} clusters, {chosen['pac']:.0%} of pairs ambiguous", size="medium")
    axes.grid(visible=False)
    axes.figure.colorbar(image, ax=axes, shrink=0.6, label="share of draws together")
    return finish(axes, ax=ax, show=show)
