"""The tree of gene modules."""

from anndata import AnnData
from matplotlib.axes import Axes

from sccd._bridge.cells import Names, as_names
from sccd._bridge.store import read_table
from sccd._docs import documented
from sccd._runtime import listing
from sccd.pl._colors import FAINT, INK, NEUTRAL, category_colors
from sccd.pl._figure import axes_for, finish, plain

_INCHES_PER_ROW, _INDENT = 0.2, 0.035


@documented
def module_tree(
    adata: AnnData,
    key: str = "nhdp",
    *,
    groups: Names | None = None,
    n_genes: int = 5,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw each compartment's tree of modules, with their top genes.

    A module hangs from its nearest ancestor that was kept. Those that :func:`~sccd.tl.gem_icn` could not
    score are hollow.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.nhdp` or :func:`~sccd.tl.gem_icn`.
    groups
        The compartments to draw; all by default.
    n_genes
        The number of genes listed for a module.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata, _ = sccd.datasets.simulate_tumours(300, n_modules=4, n_background=100)
    >>> sccd.tl.nhdp(adata, branching=(3, 2))
    >>> ax = sccd.pl.module_tree(adata, show=False)
    """
    tree, genes = read_table(adata, key, "tree"), read_table(adata, key, "modules")
    colors = category_colors(sorted(tree["group"].unique()))
    chosen = as_names(groups) or list(colors)
    if unknown := [group for group in chosen if group not in colors]:
        raise KeyError(f"`groups` names {listing(unknown)}, but the compartments are {listing(colors)}.")
    top = genes.groupby("source", observed=True)["target"].agg(lambda names: ", ".join(names[:n_genes]))
    n_rows = tree["group"].isin(chosen).sum() + len(chosen)
    axes = axes_for(ax, (7.5, 0.4 + _INCHES_PER_ROW * n_rows))
    points_per_row = axes.bbox.height * 72 / axes.figure.dpi / n_rows
    size = 9 if ax is None else min(9, 0.8 * points_per_row)

    row = -1
    for group in chosen:
        row += 1
        axes.text(-0.01, row, plain(group), color=colors[group], weight="bold", va="center", size=size + 1)
        places = {"": (0.0, row + 0.4)}
        for module in tree[tree["group"] == group].itertuples():
            row += 1
            x, y = places[module.parent]
            places[module.name] = x + _INDENT, row
            axes.plot([x, x, x + _INDENT], [y, row, row], color=FAINT, linewidth=1.2, zorder=1)
            fill = colors[group] if module.name in top else "white"
            axes.plot(x + _INDENT, row, "o", color=colors[group], markerfacecolor=fill, markersize=0.7 * size)
            label = axes.text(x + 1.5 * _INDENT, row, plain(module.name), color=INK, va="center", size=size)
            beside = {"xy": (1, 0.5), "xycoords": label, "xytext": (6, 0), "textcoords": "offset points"}
            axes.annotate(
                plain(top.get(module.name, "")), **beside, color=NEUTRAL, va="center", size=0.9 * size
            )
    axes.set(xlim=(-0.02, 1), ylim=(n_rows - 0.4, -0.6))
    axes.set_axis_off()
    return finish(axes, ax=ax, show=show)
