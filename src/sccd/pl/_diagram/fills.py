"""The colour of each node, and the key to those colours."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_hex, to_rgb

from sccd.pl._colors import DIVERGING, INK, SEQUENTIAL, category_colors
from sccd.pl._diagram.boxes import is_square

_PLAIN = "#eef0f3"
_CLINICAL = "#fbe3a6"
_MISSING = "#ffffff"
_TINT = 0.45
_MAX_LEVELS = 40


@dataclass
class Fills:
    """Colours by node, explained either by `levels` or by `scale`."""

    colors: list[str]
    values: pd.Series | None = None
    levels: dict[str, str] = field(default_factory=dict)
    scale: ScalarMappable | None = None

    @property
    def title(self) -> str:
        return _title(self.values)


def default_fills(nodes: pd.DataFrame) -> Fills:
    """Colours by group, if there are groups; else clinical variables stand out."""
    square = is_square(nodes)
    if 1 < nodes["group"][~square].nunique() < _MAX_LEVELS:
        return fills_of(nodes["group"].where(nodes["group"] != "", nodes["type"]))
    return Fills(np.where(square, _CLINICAL, _PLAIN).tolist())


def fills_of(values: pd.Series, chosen: dict[str, str] | None = None) -> Fills:
    """Colours for one value per node. `chosen` may give those of its levels."""
    title = _title(values)
    values = values.infer_objects()
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return _graded(values)
    names = [str(level) for level in pd.Categorical(values).remove_unused_categories().categories]
    if len(names) > _MAX_LEVELS:
        raise ValueError(
            f"{title or 'color'!r} has {len(names)} levels; colours can tell at most {_MAX_LEVELS} apart."
        )
    levels = {name: _tint(color) for name, color in (chosen or category_colors(names)).items()}
    colors = [_MISSING if pd.isna(value) else levels[str(value)] for value in values]
    if pd.api.types.is_bool_dtype(values):
        levels = {f"{title}: {name}": color for name, color in levels.items()}
    return Fills(colors, values, levels | ({"no value": _MISSING} if values.isna().any() else {}))


def ink_on(fill: str) -> str:
    """The text colour that is legible on a fill."""
    return INK if np.dot(to_rgb(fill), (0.299, 0.587, 0.114)) > 0.5 else "#ffffff"


def _title(values: pd.Series | None) -> str:
    return "" if values is None or values.name is None else str(values.name)


def _graded(values: pd.Series) -> Fills:
    numbers = values.to_numpy(float, na_value=np.nan)
    finite = numbers[np.isfinite(numbers)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    if low < 0 or re.search("log.*(fold|fc)", _title(values), re.IGNORECASE):
        reach = max(-low, high) or 1
        scale = ScalarMappable(Normalize(-reach, reach), DIVERGING)
    else:
        scale = ScalarMappable(Normalize(low, high if high > low else low + 1), SEQUENTIAL)
    missing = np.isnan(numbers)
    colors = np.where(missing, _MISSING, [to_hex(color) for color in scale.to_rgba(numbers)])
    return Fills(colors.tolist(), values, {"no value": _MISSING} if missing.any() else {}, scale)


def _tint(color: str) -> str:
    """A paler colour, against which labels and edges stand out."""
    return to_hex(1 - (1 - np.array(to_rgb(color))) * _TINT)
