"""Log lines, warnings and progress bars, which follow scanpy's verbosity."""

import inspect
import warnings
from collections.abc import Iterable
from typing import Any

from sccd._runtime.threads import in_worker

_SECONDS_BEFORE_BAR = 2


def inform(message: str) -> None:
    """Log at scanpy's ``info`` level. Repeated jobs, such as resamples, stay quiet."""
    from scanpy import logging

    if not in_worker():
        logging.info(message)


def notify(message: str) -> None:
    """Log at scanpy's default level."""
    from scanpy import logging

    logging.warning(message)


def warn(message: str) -> None:
    """Warn whatever the verbosity, pointing at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("sccd."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def progress(description: str, steps: Iterable[Any] | None = None, *, total: int | None = None) -> Any:
    """A tqdm bar that appears only if the work is long, and never for work inside a job."""
    from scanpy import settings

    with warnings.catch_warnings(action="ignore"):  # without ipywidgets, the text bar serves
        from tqdm.auto import tqdm

    hidden = in_worker() or settings.verbosity < 1
    return tqdm(steps, description, total, leave=False, delay=_SECONDS_BEFORE_BAR, disable=hidden)


def listing(names: Iterable[object], limit: int = 8) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more if quoted else "none"
