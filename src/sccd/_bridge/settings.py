"""Checks of options, made before any data are read."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, get_args

from sccd._engine.search.colliders import ColliderRule
from sccd._runtime import listing


def _is_level(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < 1


def _is_count(value: Any, smallest: int = 1) -> bool:
    return isinstance(value, Integral) and int(value) >= smallest


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "alpha": (lambda value: value == "auto" or _is_level(value), "between 0 and 1, or 'auto'"),
    "fdr": (lambda value: value is None or _is_level(value), "between 0 and 1, or None"),
    "max_cond": (
        lambda value: value is None or _is_count(value, 0),
        "a non-negative integer, or None",
    ),
    "levels": (
        lambda value: value is None or (_is_count(value, 2) and value <= 10),
        "an integer from 2 to 10",
    ),
    **dict.fromkeys(("depth", "n_runs", "n_bootstraps"), (_is_count, "a positive integer")),
    **dict.fromkeys(
        ("kappa", "min_frequency"), (lambda value: _is_level(value) or value == 1, "above 0 and at most 1")
    ),
    "collider_rule": (
        lambda value: value in get_args(ColliderRule),
        f"one of {listing(get_args(ColliderRule))}",
    ),
}


def check_settings(settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        if name in _RULES and not _RULES[name][0](value):
            raise ValueError(f"`{name}` must be {_RULES[name][1]}, not {value!r}.")


def require_at_least(smallest: int, **counts: Any) -> None:
    for name, count in counts.items():
        if not _is_count(count, smallest):
            raise ValueError(f"`{name}` must be an integer of at least {smallest}, not {count!r}.")


def require_share(name: str, value: Any) -> None:
    if not _is_level(value):
        raise ValueError(f"`{name}` must be between 0 and 1, not {value!r}.")
