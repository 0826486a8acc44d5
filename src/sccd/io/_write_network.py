"""Networks for spreadsheets, Cytoscape and other programs."""

import csv
import re
from os import PathLike
from pathlib import Path

import networkx as nx
import pandas as pd
from anndata import AnnData

from sccd._bridge.network import read_network
from sccd._docs import documented
from sccd._runtime import listing
from sccd._runtime.output import replacing
from sccd.get._edges import edges
from sccd.get._graph import graph

_FORMULA_START = re.compile(r"^(?=\s*[=+\-@])")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")


@documented
def write_network(adata: AnnData, key: str, path: str | PathLike[str], *, sample: str | None = None) -> None:
    """Write a stored network to a file, whole or not at all.

    ``.csv``
        The table of :func:`~sccd.get.edges`. A name that starts with ``=``, ``+``, ``-`` or ``@`` gets an
        apostrophe in front, so that no spreadsheet runs it as a formula.
    ``.graphml``
        The graph of :func:`~sccd.get.graph`, with all nodes and statistics. Symmetric edges run both ways.
    ``.sif``
        Tab-separated lines of source, end marks and target, then the unlinked nodes. It has no signs.

    Parameters
    ----------
    {adata}
    {key}
    path
        The file, whose ending chooses the format. An existing one is replaced.
    sample
        The sample whose own network to write.

    Examples
    --------
    >>> import pathlib, tempfile, sccd
    >>> adata = sccd.datasets.simulate_sem(500, 6)
    >>> sccd.tl.pc(adata)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     sccd.io.write_network(adata, "pc", pathlib.Path(folder, "network.graphml"))
    """
    ending = Path(path).suffix.lower()
    if ending not in (".csv", ".graphml", ".sif"):
        raise ValueError(f"The file's name must end in .csv, .graphml or .sif, but is {Path(path).name!r}.")
    names = read_network(adata, key).nodes["name"]
    if ending != ".csv" and (unfit := list(filter(_CONTROL_CHARACTER.search, names))):
        raise ValueError(
            f"The names {listing(unfit)} hold tabs, line breaks or the like. Write a .csv instead."
        )
    with replacing(path) as draft:
        if ending == ".csv":
            _write_csv(edges(adata, key, sample=sample), draft)
        elif ending == ".sif":
            _write_sif(names, edges(adata, key, sample=sample), draft)
        else:
            nx.write_graphml(graph(adata, key, sample=sample), draft, named_key_ids=True)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    def as_text(value: object) -> object:
        return _FORMULA_START.sub("'", value) if isinstance(value, str) else value

    table.map(as_text).assign(edge=table["edge"]).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _write_sif(names: pd.Series, table: pd.DataFrame, path: Path) -> None:
    links = table[["source", "edge", "target"]].to_numpy()
    unlinked = names[~names.isin(links[:, ::2].ravel())]
    # A file without any tab would be split at the spaces within names.
    ending = "\n" if len(links) else "\t\n"
    path.write_text("".join(line + ending for line in [*map("\t".join, links), *unlinked]), encoding="utf-8")
