"""The groups' networks, side by side."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.ensemble import PAIR, count_runs
from sccd._bridge.network import read_network
from sccd._docs import documented
from sccd.pl._diagram.draw import draw_network
from sccd.pl._diagram.layout import layout_inches, layout_of
from sccd.pl._figure import finish

_MOST_COLUMNS = 3


@documented
def compare_groups(
    adata: AnnData, key: str = "compare_groups", *, ax: Sequence[Axes] | None = None, show: bool | None = None
) -> list[Axes] | None:
    """Draw each group's network in one shared layout. Only the edges that differ significantly are in colour.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`sccd.tl.compare_groups`.
    ax
        Axes to draw in, one for each group.
    show
        Whether to show the figure and return ``None``. By default it is shown unless ``ax`` is given.

    Returns
    -------
    The axes of the groups, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_counts(1000, 8, n_background=200, n_donors=2)
    >>> sccd.tl.pc(adata)
    >>> sccd.tl.compare_groups(adata, "pc", groupby="donor")
    >>> len(sccd.pl.compare_groups(adata, show=False))
    2
    """
    network = read_network(adata, key)
    if "differences" not in network.tables:
        raise ValueError(f"{key!r} is not a comparison. Pass the `key_added` of `sccd.tl.compare_groups`.")
    labels, edges = network.tables["params"]["groups"], network.tables["sample_edges"]
    if ax is not None and np.size(ax) != len(labels):
        raise ValueError(f"`ax` must hold one axes for each of the {len(labels)} groups, not {np.size(ax)}.")
    layout = layout_of(network.nodes, network.edges)
    axes = _panels(len(labels), layout_inches(layout)) if ax is None else list(np.ravel(ax))
    edges = edges[count_runs(edges, network.edges.assign(run=0), PAIR) > 0]  # without genes dropped since
    differing = network.edges[network.edges["differs"]].assign(run=0)
    n_unlinked = network.tables["differences"]["differs"].sum() - adata.uns[key]["edges"]["differs"].sum()
    note = f"pairs that differ, but are linked in no group: {n_unlinked}" if n_unlinked else ""
    for panel, label in zip(axes, labels, strict=True):
        own = edges[edges["sample"] == label].reset_index(drop=True)
        highlight = count_runs(own, differing, PAIR) > 0
        draw_network(
            network.nodes,
            own,
            ax=panel,
            layout=layout,
            title=label,
            highlight=highlight,
            highlight_label="differs",
            note=note,
        )
    return finish(axes, ax=None if ax is None else axes[0], show=show)


def _panels(count: int, inches: tuple[float, float]) -> list[Axes]:
    import matplotlib.pyplot as plt

    n_rows = -(-count // _MOST_COLUMNS)
    n_columns = -(-count // n_rows)
    figure = plt.figure(figsize=(n_columns * inches[0], n_rows * inches[1]), layout="constrained")
    return [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(count)]
