"""The colours that all plots share, chosen to stay distinct with red-green colour blindness."""

from collections.abc import Iterable

from anndata import AnnData
from matplotlib import colormaps
from matplotlib.colors import to_hex

POSITIVE = "#c8452b"
NEGATIVE = "#2b6cb0"
NEUTRAL = "#70757d"
FAINT = "#d5d8dc"
INK = "#1c1e21"
DIVERGING = "RdBu_r"
SEQUENTIAL = "viridis"

_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6bb1", "#b5a800")


def palette(n_colors: int) -> list[str]:
    """That many different colours."""
    if n_colors <= len(_PALETTE):
        return list(_PALETTE[:n_colors])
    colormap = colormaps["tab20"] if n_colors <= 20 else colormaps["turbo"].resampled(n_colors)
    return [to_hex(colormap(index)) for index in range(n_colors)]


def category_colors(
    levels: Iterable[object], adata: AnnData | None = None, column: str = ""
) -> dict[str, str]:
    """A colour for each level, by its text: scanpy's own for ``adata.obs[column]``, if it has chosen some."""
    names = [str(level) for level in levels]
    if adata is not None and column in adata.obs and adata.obs[column].dtype == "category":
        categories = map(str, adata.obs[column].cat.categories)
        chosen = dict(zip(categories, adata.uns.get(f"{column}_colors", ()), strict=False))
        if chosen.keys() >= set(names):
            return {name: to_hex(chosen[name]) for name in names}
    return dict(zip(names, palette(len(names)), strict=True))
