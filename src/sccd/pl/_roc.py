"""How well an outcome was predicted."""

from anndata import AnnData
from matplotlib.axes import Axes
from sklearn.metrics import auc, roc_curve

from sccd._bridge.store import read_result, read_table
from sccd._docs import documented
from sccd._runtime import listing
from sccd.pl._colors import FAINT, category_colors
from sccd.pl._figure import axes_for, finish, plain, tidy

_NAMES = {"blanket": "Markov blanket", "elastic_net": "elastic net"}


@documented
def roc(
    adata: AnnData,
    key: str = "predict",
    *,
    level: str | None = None,
    ax: Axes | None = None,
    show: bool | None = None,
) -> Axes | None:
    """Draw the ROC curves of the held-out predictions from a Markov blanket and from an elastic net.

    Curves of a validation cohort are dashed.

    Parameters
    ----------
    {adata}
    key
        The key of a result of :func:`~sccd.tl.predict` for a categorical outcome.
    level
        For an outcome of more than two levels, the one to tell from the rest. By default the last.
    {plot}

    Returns
    -------
    The axes, unless the figure is shown.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_mixed(300, 6, 1)
    >>> sccd.tl.pc(adata, obs="y0")
    >>> sccd.tl.predict(adata, "pc", target="y0")
    >>> ax = sccd.pl.roc(adata, show=False)
    """
    predictions, target = read_table(adata, key, "predictions"), read_result(adata, key)["params"]["target"]
    levels = list(predictions["level"].unique())
    if levels == [""]:
        raise ValueError(
            f"{target!r} is numeric, so it has no ROC curve. Its R² is in the table 'performance'."
        )
    level = levels[-1] if level is None else str(level)
    if level not in levels:
        raise KeyError(f"`level` must be one of {listing(levels)}, not {level!r}.")

    axes = axes_for(ax, (4, 4))
    axes.plot([0, 1], [0, 1], color=FAINT, zorder=0)
    cohorts = predictions[predictions["level"] == level].groupby("cohort", sort=False, observed=True)
    for cohort, rows in cohorts:
        if rows["observed"].nunique() < 2:
            continue
        for model, color in category_colors(_NAMES).items():
            false, true, _ = roc_curve(rows["observed"], rows[model])
            validated = cohort == "validation"
            label = f"{_NAMES[model]}{', validation' * validated} (AUC {auc(false, true):.2f})"
            axes.plot(false, true, "--" if validated else "-", color=color, label=label)
    axes.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    axes.set_title(plain(f"{target}: {level}"), fontsize="medium")
    axes.legend(loc="lower right", frameon=False, fontsize="small")
    tidy(axes)
    return finish(axes, ax=ax, show=show)
