"""Matching the samples of an expression table with the rows of a clinical one."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

UNMATCHED = -1
# A TCGA barcode: the patient, then the kind of sample. Kinds from 10 up are not tumours.
_TCGA_TUMOUR = re.compile(r"(tcga\.\w\w\.\w{4})\.0\d.*")


def names_of(labels: Iterable[object]) -> pd.Index:
    """Labels as stripped text. A gap in a column of whole numbers makes pandas write 7 as 7.0."""
    whole = (int(label) if isinstance(label, float) and label.is_integer() else label for label in labels)
    return pd.Index(["" if pd.isna(label) else str(label).strip() for label in whole], dtype=object)


def match_samples(samples: pd.Index, listed: pd.Index) -> np.ndarray:
    """For each sample, its first position in ``listed``. Samples of different names never share one."""
    first = {name: position for position, name in reversed(list(enumerate(listed))) if name}
    positions = np.array([first.pop(name, UNMATCHED) for name in samples.unique()], int)
    spellings = Counter(map(_loose, first))
    remaining = {_loose(name): position for name, position in first.items() if spellings[_loose(name)] == 1}
    unmatched = [(_loose(name), at) for at, name in enumerate(samples.unique()) if positions[at] == UNMATCHED]
    repeats = Counter(name for name, _ in unmatched)
    for name, at in sorted(unmatched) if remaining else ():  # a primary tumour sorts before its metastasis
        barcode = _TCGA_TUMOUR.fullmatch(name)
        if repeats[name] == 1:
            positions[at] = remaining.pop(
                barcode[1] if barcode and name not in remaining else name, UNMATCHED
            )
    return positions[samples.unique().get_indexer(samples)]


def _loose(name: str) -> str:
    """What remains of a name after R has made it a column name, or someone has retyped it."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.casefold()))
