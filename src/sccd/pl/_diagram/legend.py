"""The strip at the foot of a network that explains its marks and colours."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.offsetbox import DrawingArea
from matplotlib.patches import FancyBboxPatch

from sccd.pl._colors import INK, NEUTRAL
from sccd.pl._diagram.boxes import is_square, text_width
from sccd.pl._diagram.fills import Fills
from sccd.pl._diagram.marks import edge_collections
from sccd.pl._diagram.strokes import Stroke
from sccd.pl._figure import plain

_FONT_SIZE = 7.0
# In units of the font size, as matplotlib takes them.
_HANDLE, _HANDLE_GAP, _COLUMN_GAP, _ROW_GAP = 3.0, 0.6, 1.4, 0.45
_BAR_WIDTH, _BAR_HEIGHT, _BAR_STRIP = 110.0, 5.0, 24.0
_HEADROOM = 8.0
_TYPE_NAMES = {
    "gene": "gene",
    "spike": "gene",
    "score": "factor or module",
    "continuous": "clinical variable",
    "categorical": "clinical variable",
    "intervention": "perturbation",
}


@dataclass(frozen=True)
class Swatch:
    """The look of a node."""

    color: str
    square: bool = False


Key = dict[str, Stroke | Swatch | None]


def node_key(nodes: pd.DataFrame, fills: Fills) -> Key:
    """Samples of the nodes' colours and, where clinical variables mix with other nodes, of their shapes."""
    key: Key = {level: Swatch(color) for level, color in fills.levels.items()}
    square = is_square(nodes)
    if square.any() and not square.all():
        for members in (~square, square):
            meaning = " or ".join(nodes["type"][members].map(_TYPE_NAMES).unique())
            color = fills.colors[members.argmax()] if fills.values is None else "white"
            key[meaning] = Swatch(color, square=members is square)
    return key


def strip_height(key: Key, fills: Fills, width: float) -> float:
    """The height that the legend needs on a page of `width`."""
    return _HEADROOM + _rows_height(key, width) + (_BAR_STRIP if fills.scale else 0)


def draw_legend(ax: Axes, key: Key, fills: Fills, page: np.ndarray) -> None:
    """Draw the legend at the foot of axes whose size is `page`."""
    bar_strip = _BAR_STRIP if fills.scale else 0
    if key:
        legend = ax.legend(
            [sample or Stroke(width=0) for sample in key.values()],
            [""] * len(key),
            handler_map=dict.fromkeys((Stroke, Swatch), _SampleHandler()),
            ncols=_n_columns(key, page[0]),
            loc="lower center",
            bbox_to_anchor=(0.5, bar_strip / page[1]),
            frameon=False,
            fontsize=_FONT_SIZE,
            labelcolor=INK,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_GAP,
            columnspacing=_COLUMN_GAP,
            labelspacing=_ROW_GAP,
            borderpad=0,
            borderaxespad=0.2,
        )
        # Given to `legend`, a label that starts with an underscore would be dropped by some releases.
        for text, meaning in zip(legend.get_texts(), key, strict=True):
            text.set_text(plain(meaning))
        legend.set_in_layout(False)
    if fills.scale:
        title_width = text_width(fills.title, _FONT_SIZE)
        corner = np.array([(page[0] - _BAR_WIDTH + title_width) / 2, _BAR_STRIP / 2])
        inset = ax.inset_axes((*(corner / page), *((_BAR_WIDTH, _BAR_HEIGHT) / page)))
        inset.grid(visible=False)
        inset.set_in_layout(False)
        ax.figure.colorbar(fills.scale, cax=inset, orientation="horizontal").outline.set_linewidth(0.4)
        inset.tick_params(labelsize=_FONT_SIZE - 1, length=2, width=0.4, pad=1)
        inset.set_ylabel(plain(fills.title), rotation=0, ha="right", va="center", fontsize=_FONT_SIZE)


def _rows_height(key: Key, width: float) -> float:
    return ceil(len(key) / _n_columns(key, width)) * _FONT_SIZE * (1.05 + _ROW_GAP)


def _n_columns(key: Key, width: float) -> int:
    """The number of columns that gives the fewest rows within `width`."""
    around = (_HANDLE + _HANDLE_GAP + _COLUMN_GAP) * _FONT_SIZE
    widths = np.array([text_width(meaning, _FONT_SIZE) + around for meaning in key])
    for n_rows in range(min(2, len(key)) or 1, len(key) + 1):
        n_columns = ceil(len(key) / n_rows)
        if sum(column.max() for column in np.array_split(widths, n_columns)) <= width:
            return n_columns
    return 1


class _SampleHandler:
    """Draws a legend's samples with the code that draws the network."""

    def legend_artist(
        self, legend: Legend, sample: Stroke | Swatch, fontsize: float, box: DrawingArea
    ) -> Artist:
        middle = box.height / 2 - box.ydescent
        artists: tuple[Artist, ...]
        if isinstance(sample, Stroke):
            artists = edge_collections(np.array([[[0, middle], [box.width, middle]]]), [sample])
        else:
            style = f"round,pad=0,rounding_size={0.6 if sample.square else fontsize / 2}"
            corner = (0, middle - fontsize / 2)
            artists = (
                FancyBboxPatch(corner, box.width, fontsize, style, fc=sample.color, ec=NEUTRAL, lw=0.5),
            )
        for artist in artists:
            box.add_artist(artist)
        return artists[0]
