"""A whole network on matplotlib axes."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import Collection as Shapes
from matplotlib.collections import PatchCollection
from matplotlib.patches import FancyBboxPatch
from matplotlib.text import Text

from sccd._engine.drawing.routing import route
from sccd.pl._colors import INK, NEUTRAL
from sccd.pl._diagram.boxes import FONT_SIZE, corner_radii, half_sizes, is_square, label
from sccd.pl._diagram.fills import Fills, default_fills, ink_on
from sccd.pl._diagram.layout import Layout, centres_from, layout_of, links_of
from sccd.pl._diagram.legend import Key, draw_legend, node_key, strip_height
from sccd.pl._diagram.marks import edge_collections
from sccd.pl._diagram.strokes import Stroke, Width, faded, strokes_of
from sccd.pl._figure import axes_for, plain

_BORDER = 4.0
_NARROWEST_PAGE, _WIDEST_PAGE = 330.0, 1500.0
_LARGEST_SCALE = 1.25
_TITLE_HEIGHT = 20.0


def draw_network(
    nodes: pd.DataFrame,
    edges: pd.DataFrame,
    *,
    ax: Axes | None = None,
    layout: Layout | None = None,
    fills: Fills | None = None,
    width: Width | None = None,
    focus: Collection[str] = (),
    highlight: np.ndarray | None = None,
    highlight_label: str = "highlighted",
    note: str = "",
    title: str | None = None,
    legend: bool = True,
) -> Axes:
    """Draw stored tables. Nodes in `focus` get a heavy outline; edges outside `highlight` fade."""
    fills = fills or default_fills(nodes)
    strokes, edge_key = strokes_of(nodes, edges, width)
    key: Key = {**edge_key, **node_key(nodes, fills)}
    if highlight is not None:
        strokes = [stroke if kept else faded(stroke) for stroke, kept in zip(strokes, highlight, strict=True)]
        key[f"in colour: {highlight_label}"] = None
        key["other edges"] = faded(Stroke())
    if edges.empty:
        key["no edges"] = None
    if note:
        key[note] = None

    def strip(page_width: float) -> float:
        return strip_height(key, fills, page_width) if legend else 0.0

    page = (
        None if ax is None else ax.get_position(original=True).size * ax.figure.bbox.size * 72 / ax.figure.dpi
    )
    if layout is None:
        layout = layout_of(nodes, edges, None if page is None else _above(page, strip(page[0])))
    halves = half_sizes(nodes["name"])
    centres, corners = centres_from(layout, nodes, crop=bool(focus))
    curves = route(centres, halves, corner_radii(nodes), links_of(nodes, edges))
    extremes = np.vstack([corners, *curves])
    corner, size = extremes.min(axis=0) - _BORDER, np.ptp(extremes, axis=0) + 2 * _BORDER
    if page is None:
        page_width = np.clip(size[0], _NARROWEST_PAGE, _WIDEST_PAGE)
        page = np.array([page_width, size[1] * min(page_width / size[0], _LARGEST_SCALE) + strip(page_width)])
    ax = axes_for(ax, tuple((page + 2 * _BORDER + (0, _TITLE_HEIGHT * bool(title))) / 72))
    _frame(ax, corner, size, page, _above(page, strip(page[0])))

    order = np.argsort([stroke.width + 10 * (stroke != faded(stroke)) for stroke in strokes], kind="stable")
    lines, marks = edge_collections(curves[order], [strokes[index] for index in order])
    boxes = _boxes(nodes, centres, halves, fills, focus)
    for layer, shapes in enumerate((lines, boxes, marks), start=1):
        shapes.set(zorder=layer, in_layout=False)
        ax.add_collection(shapes, autolim=False)
    labels = [
        ax.text(*centre, plain(label(name)), color=ink_on(fill), ha="center", va="center_baseline", zorder=4)
        for centre, name, fill in zip(centres, nodes["name"], fills.colors, strict=True)
    ]
    ax.add_artist(_Zoom(ax, labels, (lines, boxes, marks)))
    if legend:
        draw_legend(ax, key, fills, page)
    if title:
        ax.set_title(plain(title), fontsize=11)
    return ax


def _above(page: np.ndarray, strip: float) -> np.ndarray:
    """The part of the page that the legend leaves."""
    return page - (0, min(strip, page[1] / 2))


def _frame(ax: Axes, corner: np.ndarray, size: np.ndarray, page: np.ndarray, space: np.ndarray) -> None:
    """Set the limits so that a picture of `size` is centred in the `space` at the top of the page."""
    scale = min((space / size).min(), _LARGEST_SCALE)
    right, top = corner + (size + space / scale) / 2
    ax.set(xlim=(right - page[0] / scale, right), ylim=(top - page[1] / scale, top), aspect="equal")
    ax.set_axis_off()
    ax.apply_aspect()


def _boxes(
    nodes: pd.DataFrame, centres: np.ndarray, halves: np.ndarray, fills: Fills, focus: Collection[str]
) -> PatchCollection:
    in_focus = nodes["name"].isin(focus).to_numpy()
    return PatchCollection(
        [
            FancyBboxPatch(centre - half, *(2 * half), f"round,pad=0,rounding_size={radius}")
            for centre, half, radius in zip(centres, halves, corner_radii(nodes), strict=True)
        ],
        facecolors=fills.colors,
        edgecolors=np.where(in_focus | is_square(nodes), INK, NEUTRAL),
        linewidths=np.where(in_focus, 1.5, 0.5),
    )


class _Zoom(Artist):
    """Keeps text and lines in proportion to the boxes, whatever size the axes end up with."""

    zorder = 0

    def __init__(self, ax: Axes, labels: Sequence[Text], collections: Sequence[Shapes]) -> None:
        super().__init__()
        self._ax, self._labels = ax, labels
        self._widths = [(shapes, np.array(shapes.get_linewidth())) for shapes in collections]
        for artist in (self, *labels):
            artist.set(in_layout=False, clip_on=True)
        self._rescale()

    def draw(self, renderer: RendererBase) -> None:
        self._rescale()

    def _rescale(self) -> None:
        scale = self._ax.bbox.width / np.ptp(self._ax.get_xlim()) * 72 / self._ax.figure.dpi
        for text in self._labels:
            text.set_fontsize(FONT_SIZE * scale)
        for shapes, widths in self._widths:
            shapes.set_linewidth(widths * scale)
