"""What every plot does alike: get its axes, keep users' text as text, and show or return the result."""

from typing import TypeVar

from matplotlib.axes import Axes

Drawn = TypeVar("Drawn")


def axes_for(ax: Axes | None, size: tuple[float, float] = (4.5, 3.5)) -> Axes:
    """The user's axes, or new ones in a figure of `size` inches."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def finish(drawn: Drawn, *, ax: Axes | None, show: bool | None) -> Drawn | None:
    """Show the figure and return `None`, or return what was drawn, as scanpy does.

    `ax` is the user's argument. Someone who passes axes is still composing a figure,
    and showing it would close it in a notebook, so it is shown only on request.
    """
    if show is None:
        from scanpy import settings

        show = ax is None and settings.autoshow
    if not show:
        return drawn
    import matplotlib.pyplot as plt

    plt.show()
    return None


def plain(text: object) -> str:
    """Users' text in the form that matplotlib prints as it is, and does not read as mathematics."""
    return str(text).replace("$", r"\$")


def tidy(ax: Axes) -> None:
    """Remove the grid that scanpy's style adds, and the top and right frame lines."""
    ax.grid(visible=False)
    ax.spines[["top", "right"]].set_visible(False)
