"""Follow-up times and event columns, whose coding is never guessed."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sccd._runtime import listing

EventCoding = Mapping[Any, bool | int | None]

# 0 or 1 as a number, as text, or as cBioPortal's "1:DECEASED".
_DIGIT = re.compile(r"([01])(\.0*|\s*:.*)?")
_TRUTH = {"false": 0.0, "true": 1.0}


def parse_events(column: pd.Series, event_coding: EventCoding | None = None) -> pd.Series:
    """1 for an event, 0 for a censored time, NaN where unknown.

    ``event_coding`` maps every value of a column that is coded otherwise, as in ``{"Dead": 1, "Alive": 0}``.
    """
    values = column.astype(object).where(column.notna())
    found = values.dropna().unique()
    if event_coding is None:
        if re.search("cens", str(column.name), re.IGNORECASE) and "licens" not in str(column.name).lower():
            raise ValueError(
                f"The name of {column.name!r} suggests that 1 means censored, not an event. Say which with "
                "`event_coding={0: 1, 1: 0}` (1 is censored) or `event_coding={0: 0, 1: 1}`."
            )
        meanings = {value: _evident_meaning(value) for value in found}
    else:
        meanings = {**_stated_meanings(found, event_coding)}
    unknown = [value for value in found if meanings.get(value) is None]
    if unknown:
        raise ValueError(
            f"The event column {column.name!r} holds {listing(unknown)}, which may or may not be events. "
            "Use 0/1, Booleans or '1:DECEASED', or give the meaning of every value: "
            "`event_coding={'Dead': 1, 'Alive': 0, 'Unknown': None}`."
        )
    return values.map(meanings).astype(float)


def parse_times(column: pd.Series) -> pd.Series:
    """Non-negative durations, NaN where unknown."""
    if column.dtype.kind in "mM":
        raise ValueError(f"The time column {column.name!r} holds dates; convert it to days or months.")
    times = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
    wrong = column[column.notna() & ~(np.isfinite(times) & (times >= 0))]
    if len(wrong):
        raise ValueError(
            f"The time column {column.name!r} must hold non-negative numbers, but holds "
            f"{listing(wrong.unique())}. Set unknown times to NaN."
        )
    return times


def _evident_meaning(value: object) -> float | None:
    text = str(value).strip().lower()
    digit = _DIGIT.fullmatch(text)
    return float(digit[1]) if digit else _TRUTH.get(text)


def _stated_meanings(found: np.ndarray, event_coding: EventCoding) -> dict[object, float]:
    if not isinstance(event_coding, Mapping) or not set(event_coding.values()) <= {0, 1, None}:
        raise ValueError(
            f"`event_coding` must map each value to 1 (event), 0 (censored) or None, not {event_coding!r}."
        )
    stated = {value: np.nan if meaning is None else float(meaning) for value, meaning in event_coding.items()}
    return {value: stated[value] for value in found if value in stated}
