"""Whether there were enough cells."""

from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.network import read_network
from sccd._docs import documented
from sccd.pl._colors import NEGATIVE, NEUTRAL, POSITIVE
from sccd.pl._figure import axes_for, finish, tidy


@documented
def saturation(
    adata: AnnData, key: str = "pc", *, ax: Axes | None = None, show: bool | None = None
) -> Axes | None:
    """Plot the edges found against the number of cells, with a band for the middle 80% of the subsamples.

    If the curves level off well before all cells are used, more cells would add little.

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
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.bootstrap(adata, "pc", n_resamples=5, n_cells=[50, 100, 200])
    >>> ax = sccd.pl.saturation(adata, "pc", show=False)
    """
    network = read_network(adata, key)
    if "saturation" not in network.tables:
        raise ValueError(
            f"{key!r} has no such curve. Run `sccd.tl.bootstrap(adata, {key!r}, n_cells=[...])`."
        )
    table, n_stored = network.tables["saturation"], len(adata.uns[key]["edges"])
    n_used = len(network.tables["params"]["cells"])
    drawn = axes_for(ax)
    curves = {
        "all edges": (table["n_edges"], NEGATIVE),
        "edges of the stored network": (table["recovered"] * n_stored, POSITIVE),
    }
    for label, (counts, color) in curves.items():
        by_size = counts.groupby(table["n_cells"])
        mean = by_size.mean()
        drawn.plot(mean.index, mean, "o-", color=color, label=label)
        drawn.fill_between(
            mean.index, by_size.quantile(0.1), by_size.quantile(0.9), color=color, alpha=0.15, lw=0
        )
    drawn.plot(n_used, n_stored, "D", color=NEUTRAL, label="the stored network")
    drawn.set(xlabel="cells", ylabel="edges", xlim=(0, None), ylim=(0, None))
    drawn.legend(frameon=False)
    tidy(drawn)
    return finish(drawn, ax=ax, show=show)
