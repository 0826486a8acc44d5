"""The commands and their options. An option that is left out keeps the default of the Python function."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import NoReturn

import sccd

AddOption = Callable[..., object]

FAILED, MISUSED, INTERRUPTED = 1, 2, 130

_OUTPUTS = (
    "Writes PREFIX.h5ad (the data with the result), PREFIX.csv (the edges) and PREFIX.html (to explore)."
)
_EXIT_CODES = f"Exit codes: 0 done, {FAILED} failed, {MISUSED} wrong usage, {INTERRUPTED} interrupted."
_COHORT = "an h5ad file, or a table of genes and samples (CSV, TSV, Excel, GEO series matrix)"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSED, f"sccd: error: {message}; see `{self.prog} --help`\n")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="sccd", description=sccd.__doc__, epilog=_EXIT_CODES, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"sccd {sccd.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    add = partial(commands.add_parser, argument_default=SUPPRESS, allow_abbrev=False)

    summary = "a first network, from the blood cells that come with scanpy"
    demo = add("demo", help=summary, description=f"Learn {summary}. Writes sccd_demo.png and sccd_demo.h5ad.")
    demo.add_argument("-o", "--folder", type=Path, help="where to write (default: here)")

    for name, summary, example, add_options in (
        ("pc", "a causal gene network, by the PC algorithm", "cells.h5ad --targets CD74 --bootstrap 50", _pc),
        ("citl", "time-lagged regulation, from RNA velocity", "cells.h5ad --regulators tfs.txt", _citl),
        (
            "gem-icn",
            "networks of gene modules in tumours, and subtypes",
            "cells.h5ad bulk.csv --groupby compartment --clinical patients.csv --time months --event died",
            _gem_icn,
        ),
        (
            "factor-network",
            "a network of latent factors and clinical variables",
            "bulk.csv --clinical patients.csv --obs icu age",
            _factor_network,
        ),
    ):
        command = add(
            name,
            help=summary,
            description=f"Learn {summary}. {_OUTPUTS}",
            epilog=f"Example: sccd {name} {example}",
        )
        add_options(command)
        _running(command, f"sccd_{name.replace('-', '_')}")
    return parser


def _pc(command: ArgumentParser) -> None:
    command.add_argument("cells", type=Path, help="an h5ad file")
    genes = command.add_argument_group(
        "genes",
        "By default, the selection stored in the file, or all genes up to 200, or else 50 chosen ones.",
    )
    choice = genes.add_mutually_exclusive_group()
    _gene_list(choice.add_argument)
    choice.add_argument("--targets", nargs="+", metavar="GENE", help="choose the genes most related to these")
    genes.add_argument("--n-genes", type=int, metavar="N", help="choose this many genes")
    genes.add_argument("--gene-symbols", metavar="COLUMN", help="the var column that names the genes")
    _cells(command)
    add = command.add_argument_group("search").add_argument
    add("--layer", help="the values to read (default: X)")
    add(
        "--counts",
        type=_or_none(str),
        metavar="LAYER",
        help="the raw counts; 'none' takes values as they are (default: auto)",
    )
    add("--size-factors", metavar="COLUMN", help="the obs column with each cell's depth")
    add("--ci", metavar="TEST", help="the independence test, such as gauss or dcc_gamma (default: auto)")
    add("--alpha", type=float, help="the level of each test")
    add("--max-cond", type=_or_none(int), metavar="N", help="the largest conditioning set, or 'none'")
    add(
        "--fdr",
        type=_or_none(float),
        help="the false discovery rate at which pairs enter the search, or 'none'",
    )
    add("--interventions", metavar="COLUMN", help="the obs column that names each cell's perturbed gene")
    add("--control", metavar="LABEL", help="that column's label for unperturbed cells")
    _knowledge_and_trust(add)


def _citl(command: ArgumentParser) -> None:
    command.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="an h5ad file with spliced and unspliced layers; or CITL's three CSV files, in this order: "
        "expression, its change, gene names",
    )
    _cells(command)
    add = command.add_argument_group("search").add_argument
    _gene_list(add)
    add(
        "--method",
        choices=["regression", "pc", "correlation"],
        help="'pc' is the paper's (default: regression)",
    )
    add("--layer", help="expression to use as given, such as Ms")
    add("--velocity-layer", metavar="LAYER", help="its change, such as velocity")
    _knowledge_and_trust(add)


def _gem_icn(command: ArgumentParser) -> None:
    command.add_argument("cells", type=Path, help="an h5ad file of single cells")
    command.add_argument("bulk", type=Path, help=_COHORT)
    add = command.add_argument_group("analysis").add_argument
    add("--groupby", metavar="COLUMN", help="the cells' obs column of compartments")
    add(
        "--modules",
        type=Path,
        metavar="FILE",
        help="ready signatures (GMT or a table), in place of learned ones",
    )
    add("--no-individual", dest="individual", action="store_false", help="skip each tumour's own network")
    add("--n-clusters", type=int, metavar="N", help="the number of subtypes (default: from the data)")
    add("--time", metavar="COLUMN", help="the clinical column of follow-up times")
    add("--event", metavar="COLUMN", help="the clinical column of events")
    add("--event-coding", nargs="+", type=_coding, metavar="LABEL=0|1", help="such as Dead=1 Alive=0")
    _cohort(command)


def _factor_network(command: ArgumentParser) -> None:
    command.add_argument("bulk", type=Path, help=_COHORT)
    add = command.add_argument_group("analysis").add_argument
    add("--obs", nargs="+", metavar="COLUMN", help="the clinical columns that become nodes")
    add("--covariates", nargs="+", metavar="COLUMN", help="the clinical columns to adjust for")
    add("--search", choices=["pc", "fci"], help="'fci' allows for hidden common causes (default: pc)")
    add("--alpha", type=float, help="the level of each test (default: chosen by stability)")
    _cohort(command)


def _gene_list(add: AddOption) -> None:
    add("--genes", nargs="+", metavar="GENE", help="the genes of the network, or one file that lists them")


def _knowledge_and_trust(add: AddOption) -> None:
    add("--regulators", type=Path, metavar="FILE", help="a list of the only genes that may be causes")
    add("--bootstrap", type=int, metavar="N", help="count how often each edge is found in N resamples")
    add("--sample-key", metavar="COLUMN", help="the obs column of donors, by which to resample")


def _cells(command: ArgumentParser) -> None:
    add = command.add_argument_group("cells").add_argument
    add(
        "--mask-obs",
        metavar="COLUMN[=VALUE]",
        help="only cells where an obs column is true, or has this value",
    )
    add("--n-cells", type=int, metavar="N", help="use a subsample")
    add("--covariates", nargs="+", metavar="COLUMN", help="obs columns to adjust for, such as donor")


def _cohort(command: ArgumentParser) -> None:
    add = command.add_argument_group("tables").add_argument
    add("--clinical", type=Path, metavar="FILE", help="a table with a row for each sample")
    add("--genes-in", choices=["rows", "columns"], help="where the genes are, if that is unclear")
    add("--sample-column", metavar="COLUMN", help="the clinical column that names the samples")
    add("--duplicate-genes", choices=["sum", "mean"], help="how to combine genes that share a name")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if that is unclear")


def _running(command: ArgumentParser, prefix: str) -> None:
    add = command.add_argument_group("running").add_argument
    add("-o", "--out", type=Path, default=Path(prefix), metavar="PREFIX", help="default: %(default)s")
    add("--overwrite", action="store_true", default=False, help="replace earlier outputs; never an input")
    add("--n-jobs", type=int, metavar="N", help="threads, which never change the result (default: all cores)")
    add("--rng", "--seed", type=int, metavar="SEED", help="default: 0")
    add("--traceback", action="store_true", help="show where an error came from")


def _or_none(convert: Callable[[str], object]) -> Callable[[str], object]:
    @wraps(convert, updated=())  # argparse's messages quote the name
    def parse(text: str) -> object:
        return None if text.lower() == "none" else convert(text)

    return parse


def _coding(text: str) -> tuple[str, int]:
    label, _, code = text.rpartition("=")
    if not label or code not in ("0", "1"):
        raise ArgumentTypeError(f"{text!r} is not of the form Dead=1 or Alive=0")
    return label, int(code)
