"""The box that each node's label sits in: a pill, or a rectangle for a column of `obs`."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

FONT_SIZE = 8.0
_HALF_HEIGHT = 6.6
_PADDING = 4.2
_SQUARE_RADIUS = 1.0


def text_width(text: str, size: float) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]


def label(name: str) -> str:
    """A name on one line."""
    return " ".join(name.split())


def half_sizes(names: Collection[str]) -> np.ndarray:
    widths = np.array([text_width(label(name), FONT_SIZE) for name in names])
    return np.column_stack(
        [np.maximum(widths / 2 + _PADDING, _HALF_HEIGHT), np.full(len(names), _HALF_HEIGHT)]
    )


def is_square(nodes: pd.DataFrame) -> np.ndarray:
    return nodes["type"].isin(["continuous", "categorical", "intervention"]).to_numpy()


def corner_radii(nodes: pd.DataFrame) -> np.ndarray:
    return np.where(is_square(nodes), _SQUARE_RADIUS, _HALF_HEIGHT)
