"""Coloured strips along a heat map, which mark runs of rows or columns."""

from itertools import groupby
from typing import Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from sccd.pl._colors import category_colors
from sccd.pl._figure import plain

_THICKNESS = 0.025


def draw_strip(axes: Axes, labels: pd.Series, side: Literal["left", "top"]) -> None:
    """Mark and name each run of equal labels, which are in sorted order."""
    colors, start, centres = category_colors(labels.unique()), -0.5, {}
    for label, run in groupby(labels):
        length = len(list(run))
        if side == "left":
            patch = Rectangle(
                (-_THICKNESS, start), 0.8 * _THICKNESS, length, transform=axes.get_yaxis_transform()
            )
        else:
            patch = Rectangle((start, 1.005), length, 0.8 * _THICKNESS, transform=axes.get_xaxis_transform())
        axes.add_artist(patch).set(color=colors[label], linewidth=0, clip_on=False)
        centres[start + length / 2] = plain(label)
        start += length
    named = axes.yaxis if side == "left" else axes.secondary_xaxis("top").xaxis
    named.set_ticks(list(centres), list(centres.values()))
    named.set_tick_params(length=0, pad=12, labelsize="small")
