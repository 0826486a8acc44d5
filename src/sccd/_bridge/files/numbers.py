"""Numbers written with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

_MISSING = re.compile(
    r"|n/?a|<na>|nan|null|#n/a|#nv|\[(not .*|unknown|discrepancy|pending|completed)]", re.IGNORECASE
)
# Among text these may be real categories; among numbers they can only stand for a gap.
_NO_NUMBER = re.compile(r"[-–—.?]+|'--|#\S+[!?]|none|unknown|missing|n\.?[ad]\.?|not .*", re.IGNORECASE)
_OTHER_MARK = {".": ",", ",": "."}
_GROUPING_SPACES = " '’\u00a0\u202f"


def _number_pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER_MARK[mark]}{_GROUPING_SPACES}]\d{{3}})+"
    return rf"[-+−]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


_NUMBER = {mark: re.compile(_number_pattern(mark)) for mark in ".,"}
_ONLY_WITH = {
    mark: re.compile(rf"^(?!{_number_pattern(other)}$){_number_pattern(mark)}(?<![.,])$", re.MULTILINE)
    for mark, other in _OTHER_MARK.items()
}
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + _GROUPING_SPACES, ""))
    for mark, other in _OTHER_MARK.items()
}


def is_missing(cell: str, *, among_numbers: bool = False) -> bool:
    return bool(_MISSING.fullmatch(cell) or (among_numbers and _NO_NUMBER.fullmatch(cell)))


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def decimal_mark(cells: Sequence[str], separator: str, file: str) -> str | None:
    """The mark that these cells prove, or `None` if it makes no difference to them."""
    text = "\n".join(cells)
    if "," not in text and separator != ";":
        return "." if "." in text else None
    proofs = {mark: found[0] for mark in ".," if mark in text and (found := _ONLY_WITH[mark].search(text))}
    remedy = "Pass `decimal='.'` or `decimal=','`."
    if len(proofs) == 2:
        raise ValueError(f"{file} has both {proofs['.']!r} and {proofs[',']!r} for numbers. {remedy}")
    if proofs:
        return next(iter(proofs))
    # Semicolons come from the countries where a point groups thousands.
    marks = ".," if separator == ";" else ","
    if unclear := re.search(rf"^[-+]?[1-9]\d{{0,2}}[{marks}]\d{{3}}$", text, re.MULTILINE):
        raise ValueError(f"{unclear[0]!r} in {file} may have decimals or be in the thousands. {remedy}")
    return None


def as_numbers(cells: Sequence[str], mark: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The values, with NaN for gaps and for text; and which cells are text."""
    mark = mark or "."
    text = "".join(cells)
    if _OTHER_MARK[mark] not in text and "_" not in text:  # Python would read 1_2 as 12
        with suppress(ValueError):
            plain = cells if mark == "." else [cell.replace(",", ".") for cell in cells]
            return np.array(plain, float), np.zeros(len(cells), bool)
    values, is_text = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    for position, cell in enumerate(cells):
        if _NUMBER[mark].fullmatch(cell):
            values[position] = float(cell.translate(_TO_PYTHON[mark]))
        else:
            is_text[position] = not is_missing(cell, among_numbers=True)
    return values, is_text
