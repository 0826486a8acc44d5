"""Descriptions of the options that many tools share, written once."""

import re
from collections.abc import Callable
from textwrap import indent
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_FRAGMENTS = {
    "adata": """\
adata
    Cells or samples in rows, genes in columns.""",
    "genes": """\
genes
    Gene names, the `~pathlib.Path` of a list of them, or a Boolean ``var`` column. By default
    ``var["sccd_feature"]``, else every gene, up to 200; none if ``obsm`` is given.""",
    "gene_symbols": """\
gene_symbols
    A ``var`` column by which genes are named, in place of the index.""",
    "nodes": """\
{genes}
{gene_symbols}
obsm
    An ``obsm`` key whose columns, such as module scores, are further nodes.
obs
    ``obs`` columns, numeric or categorical, that are further nodes. Rows missing one are left out.""",
    "values": """\
layer
    The values to read, in place of ``X``. A layer that is more than rescaled counts is taken as it is.
counts
    The layer of raw counts behind the values. ``"auto"`` finds them in ``layers["counts"]``, in the values
    themselves, or behind normalised values in ``X`` or ``.raw``; what was regressed out of ``X`` stays
    removed. ``None`` takes the values as they are.
size_factors
    An ``obs`` column with each cell's depth. By default what was normalised by, else the totals.""",
    "mask_obs": """\
mask_obs
    The cells to use: a Boolean array or ``obs`` column.""",
    "cells": """\
{mask_obs}
n_cells
    The size of a seeded subsample of those cells.
covariates
    ``obs`` columns or ``obsm`` keys that are always adjusted for, such as donor, batch or cell cycle.""",
    "knowledge": """\
knowledge
    Forbidden and required edges, tiers and regulators.""",
    "interventions": """\
interventions
    An ``obs`` column that names each cell's perturbed gene. A target that is not among the genes becomes
    an indicator node without parents.
control
    That column's label for unperturbed cells. By default they are the cells without a label.""",
    "ci": """\
ci
    The test of conditional independence: ``"count_split"``, ``"gauss"``, ``"dcc_gamma"``, ``"dcc_perm"``,
    ``"hsic_gamma"``, ``"hsic_perm"``, ``"hsic_clust"``, ``"rcit"``, ``"rcot"``, ``"cmi_knn"``, ``"gcm"``,
    ``"gcm_curves"``, ``"mixed"``, ``"chi2"``, or a function of ``(x, y, z)``, two columns and a matrix, that
    returns a p-value. ``"auto"`` is ``count_split`` for counts, else ``mixed`` if a node is categorical,
    else ``gcm_curves``.""",
    "alpha": """\
alpha
    The level of each test. ``"auto"`` is 0.05, and with the ``fdr`` screen it falls beyond 2,400 cells,
    so that a partial correlation under 0.04 is never an edge.""",
    "max_cond": """\
max_cond
    The size of the largest conditioning set; ``None`` for no limit.""",
    "fdr": """\
fdr
    A pair enters the search only if its marginal test passes Benjamini-Hochberg at this rate. ``None`` turns
    off that screen, the short list of conditioning genes and the reconnection of dependent components.""",
    "collider_rule": """\
collider_rule
    When a — b — c becomes a → b ← c: if b is missing from most of the sets that separate a and c
    (``"majority"``), from all of them (``"conservative"``), or from that of largest p-value
    (``"max_p"``).""",
    "initial": """\
initial
    The key of a stored network, such as ``"mgm"``. Only its adjacencies can be edges.""",
    "penalty": """\
penalty
    The multiplier of the BIC's penalty. Larger values give fewer edges.""",
    "key_added": """\
key_added
    The key under which the result is stored.""",
    "n_jobs": """\
n_jobs
    The number of threads, all cores by default. It never changes the result.""",
    "rng": """\
rng
    The seed.""",
    "run": "{key_added}\n{n_jobs}\n{rng}",
    "key": """\
key
    The key of the stored result.""",
    "plot": """\
ax
    The axes to draw in.
show
    Whether to show the figure and return ``None``. By default it is shown unless ``ax`` is given.""",
    "stored_network": """\
Writes the network to ``uns[key_added]``, to be read with :func:`sccd.get.edges`, and the signed weights
among genes to ``varp[key_added]``, from row to column.""",
}


def documented(function: Function) -> Function:
    """Replace each line of the docstring that is just ``{name}`` by that fragment."""
    function.__doc__ = function.__doc__ and _expanded(function.__doc__)
    return function


def _expanded(text: str) -> str:
    return re.sub(
        r"^( *)\{(\w+)\}$", lambda line: indent(_expanded(_FRAGMENTS[line[2]]), line[1]), text, flags=re.M
    )
