"""Reference networks: tables of edges under the names that databases give their columns."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sccd._bridge.files.gene_names import check_gene_names, unescaped
from sccd._bridge.files.numbers import is_missing
from sccd._bridge.files.rows import PathLike, read_rows
from sccd._bridge.files.tables import open_table, plain_name
from sccd._runtime import listing, warn

EDGE_TYPES = ("-->", "---", "<->", "o->", "o-o")
_SUFFIX = r"(?:gene)?(?:symbol|name)?s?"
# The names of an edge's two ends, and its type where no column gives one. The first match counts.
_ENDS = [
    (r"(?:source|ligand)genesymbol", r"(?:target|receptor)genesymbol", "-->"),
    (r"ligand(?:complex)?", r"receptor(?:complex)?", "-->"),
    (
        rf"(?:source|from|tf|transcriptionfactor|regulator|cause|parent){_SUFFIX}",
        rf"(?:target|to|effect|child){_SUFFIX}",
        "-->",
    ),
    (r"tf|transcriptionfactor|regulator", r"gene(?:symbol|name)?", "-->"),
    (r"gene[1a]", r"gene[2b]", "-->"),
    (r"(?:node|protein|preferredname)[1a]", r"(?:node|protein|preferredname)[2b]", "---"),  # STRING
    (r"officialsymbolinteractora", r"officialsymbolinteractorb", "---"),  # BioGRID
]


def read_edges(network: pd.DataFrame | PathLike) -> pd.DataFrame:
    """A table with ``source``, ``target`` and ``edge``. A DataFrame keeps its other columns."""
    if isinstance(network, pd.DataFrame):
        return _edges_of_frame(network)
    if not isinstance(network, str | os.PathLike):
        raise TypeError(f"A network must be a DataFrame or a file, not a {type(network).__name__}.")
    path = Path(network)
    edges = _edges_of_sif(path) if ".sif" in map(str.lower, path.suffixes) else _edges_of_table(path)
    ends = edges[["source", "target"]]
    edges = edges[~ends.map(is_missing).any(axis=1)].map(unescaped).reset_index(drop=True)
    if edges.empty:
        raise ValueError(f"{path.name} holds no edges. It needs two columns, 'source' and 'target'.")
    check_gene_names(edges[["source", "target"]].to_numpy().ravel(), path.name)
    return _with_known_types(edges)


def _find_ends(columns: Sequence[object]) -> tuple[int, int, str] | None:
    names = [plain_name(column) for column in columns]
    for *patterns, edge in _ENDS:
        sources, targets = ([i for i, name in enumerate(names) if re.fullmatch(p, name)] for p in patterns)
        if sources and targets:
            return sources[0], targets[0], edge
    return None


def _edges_of_frame(frame: pd.DataFrame) -> pd.DataFrame:
    found = _find_ends(list(frame.columns))
    if found is None:
        raise ValueError(f"A network needs the columns 'source' and 'target', not {listing(frame.columns)}.")
    source, target, edge = found
    frame = frame[frame.iloc[:, [source, target]].notna().all(axis=1)]
    edges = frame.assign(source=frame.iloc[:, source].astype(str), target=frame.iloc[:, target].astype(str))
    return _with_known_types(edges if "edge" in edges else edges.assign(edge=edge))


def _edges_of_table(path: Path) -> pd.DataFrame:
    rows = [row.cells for row in read_rows(path)[1]]
    if not any(map(_find_ends, rows[:20])):
        return _edges_without_header(rows, path.name)
    table = open_table(path).frame()
    # In a table of two or three columns, a title with a comma in it passes for the header.
    while not (found := _find_ends(list(table.columns))) and len(table):
        table = table.iloc[1:].set_axis(list(table.iloc[0]), axis=1)
    if found is None:
        return _edges_without_header(rows, path.name)
    source, target, edge = found
    names = [plain_name(column) for column in table.columns]
    types = table.iloc[:, names.index("edge")] if "edge" in names else edge
    return pd.DataFrame({"source": table.iloc[:, source], "target": table.iloc[:, target], "edge": types})


def _edges_without_header(rows: list[list[str]], file: str) -> pd.DataFrame:
    pairs = [row[:2] for row in rows if len(row) > 1 and not row[0].startswith("#")]
    if pairs:
        warn(
            f"{file} has no columns named 'source' and 'target', so each row was read as an edge from its "
            f"first field to its second, such as {pairs[-1][0]!r} → {pairs[-1][1]!r}."
        )
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(edge="-->")


def _edges_of_sif(path: Path) -> pd.DataFrame:
    """Cytoscape's rows of a source, a type of interaction and targets. "pp" is a mutual one."""
    rows = [row.cells for row in read_rows(path)[1] if len(row.cells) > 2]
    types = {edge: edge for edge in EDGE_TYPES} | {"pp": "---"}
    edges = [
        (source, target, types.get(unescaped(kind), "-->")) for source, kind, *ts in rows for target in ts
    ]
    return pd.DataFrame(edges, columns=["source", "target", "edge"])


def _with_known_types(edges: pd.DataFrame) -> pd.DataFrame:
    if unknown := set(edges["edge"]) - set(EDGE_TYPES):
        raise ValueError(
            f"The column 'edge' may hold {listing(EDGE_TYPES)}, not {listing(sorted(map(str, unknown)))}. "
            "Rename it if it means something else."
        )
    return edges
