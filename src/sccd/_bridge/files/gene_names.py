"""Gene names that have been through a spreadsheet."""

import re
from collections.abc import Iterable

from sccd._runtime import listing

GENE_COLUMN = re.compile(
    r"(hugo|hgnc|mgi|official|approved|ensembl)?(genes?|genenames?|(gene)?symbols?|geneids?)|features?|idref"
)
# The months of MARCH1, SEPT2, OCT4, DEC1 and the like, as the main European locales shorten them.
_MONTH = r"(?:jan|feb|f[eé]vr?|mar[sz]?|m[aä]rz?|mrz|mrt|a[pbv]r|sept?|set|o[ck]t|ott|nov|d[eé][cz]|dic)\.?"
_DATE = re.compile(
    rf"\d{{1,2}}[-./ ]+{_MONTH}(?:[-./ ]+\d{{2,4}})?|{_MONTH}[-/ ]\d\d|\d{{1,2}}月\d{{1,2}}日"
    r"|(?:\d{4}-\d\d-\d\d|\d{1,4}([./-])\d{1,2}\1\d{2,4})(?:[ T][\d:]+)?",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"(?:3[6-9]|4\d)\d{3}")


def check_gene_names(names: Iterable[str], file: str) -> None:
    """Refuse names that a spreadsheet has turned into dates: MARC1 and MARCH1 give the same one."""
    distinct = list(dict.fromkeys(names))
    dates = [name for name in distinct if _DATE.fullmatch(name)]
    numbers = [name for name in distinct if name.isdigit()]
    if len(numbers) < len(distinct) / 2 and all(map(_DAY_NUMBER.fullmatch, numbers)):
        dates += numbers
    if dates:
        raise ValueError(
            f"Some gene names in {file} have become dates: {listing(dates)}. Spreadsheets do that to names "
            "such as MARCH1 and SEPT2. Restore them, or export the table again with that column as text."
        )


def unescaped(name: str) -> str:
    """A name without the apostrophe that keeps spreadsheets from taking it for a formula."""
    return name[1:] if re.match(r"'[=+\-@]", name) else name
