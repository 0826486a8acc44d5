"""Networks as sets of strings such as ``"A o-> B"``, which compare well and print well."""

import pandas as pd
from anndata import AnnData

import sccd

SYMMETRIC = ("---", "<->", "o-o")


def canonical(edges):
    split = (edge.split() for edge in edges)
    return {
        f"{min(a, b)} {mark} {max(a, b)}" if mark in SYMMETRIC else f"{a} {mark} {b}" for a, mark, b in split
    }


def edges_of(adata, key, **options):
    edges = sccd.get.edges(adata, key, **options)
    return canonical(map(" ".join, edges[["source", "edge", "target"]].to_numpy()))


def pairs_of(edges):
    return {frozenset(edge.split()[::2]) for edge in edges}


def pairs(table):
    return set(map(frozenset, table[["source", "target"]].to_numpy()))


def as_adata(columns, **obs):
    """Numeric columns become genes, and the others ``obs`` columns."""
    frame = pd.DataFrame(columns).assign(**obs).rename(index=str)
    genes = frame.drop(columns=list(obs)).select_dtypes("number")
    return AnnData(genes.astype(float), obs=frame.drop(columns=genes.columns))
