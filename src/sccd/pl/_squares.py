"""A small square table, drawn as coloured cells with a number in each."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sccd.pl._colors import INK
from sccd.pl._figure import plain


def square_inches(n_rows: int) -> tuple[float, float]:
    return 3.2 + 0.42 * n_rows, 2.2 + 0.42 * n_rows


def draw_squares(ax: Axes, shares: pd.DataFrame, numbers: pd.DataFrame, meaning: str) -> None:
    """Colour by ``shares``, between 0 and 1, and print ``numbers``."""
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), number in np.ndenumerate(numbers):
        color = "white" if shares.iat[row, column] > 0.6 else INK
        ax.text(column, row, str(number), color=color, ha="center", va="center", fontsize=9)
    labels = [plain(label) for label in shares.index]
    ax.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(labels)), labels)
    ax.tick_params(length=0)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=meaning)
