"""What a command leaves behind: three whole files or none, and a summary."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from anndata import AnnData

import sccd
from sccd._runtime.output import replacing
from sccd.pl._diagram.layout import MAX_NODES

_ENDINGS = (".h5ad", ".csv", ".html")
_EDGES_PRINTED = 10


@contextmanager
def drafts_of(prefix: Path, inputs: Iterable[Path], *, overwrite: bool) -> Iterator[list[Path]]:
    """Drafts of the three outputs. Whatever would stop their writing is raised before the work starts."""
    if prefix.is_dir():
        raise IsADirectoryError(
            f"{prefix} is a folder. Give the start of the files' names: --out {prefix / 'result'}"
        )
    stem = prefix.with_suffix("") if prefix.suffix in _ENDINGS else prefix
    paths = [stem.with_name(stem.name + ending).expanduser() for ending in _ENDINGS]
    existing = [path for path in paths if path.exists()]
    for source in inputs:
        if not source.is_file():
            raise FileNotFoundError(f"There is no file {source}.")
        if any(map(source.samefile, existing)):
            raise FileExistsError(f"The output would replace the input {source}. Choose another --out.")
    if existing and not overwrite:
        raise FileExistsError(f"{existing[0]} exists. Choose another --out, or pass --overwrite.")
    with ExitStack() as stack:
        yield [stack.enter_context(replacing(path)) for path in paths]
    print(f"Wrote {paths[0]}, {paths[1]} and {paths[2]}.")


def write_outputs(adata: AnnData, key: str, drafts: list[Path]) -> None:
    data, table, page = drafts
    sccd.io.write_network(adata, key, table)
    # No more edges than this can join more nodes than a page takes.
    sccd.pl.interactive(adata, key, path=page, n_edges=MAX_NODES // 2)
    adata.write_h5ad(data)
    print_edges(adata, key)


def print_edges(adata: AnnData, key: str) -> None:
    edges = sccd.get.edges(adata, key)
    if edges.empty:
        print("Found no edges.")
        return
    print(f"Found {len(edges):,} edges. The strongest:\n")
    columns = [
        name
        for name in ("source", "edge", "target", "weight", "strength", "pval", "frequency")
        if name in edges
    ]
    shown = edges[columns].head(_EDGES_PRINTED).dropna(axis="columns", how="all")
    print(
        shown.to_string(index=False, float_format="{:.2f}".format, formatters={"pval": "{:.1e}".format}),
        end="\n\n",
    )
