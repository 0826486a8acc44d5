"""Stored networks with known edges, for tests of pictures and files."""

from itertools import pairwise

import numpy as np
import pandas as pd
from anndata import AnnData

AWKWARD_NAMES = [
    "a/b",
    'say "hi"',
    "$x^$",
    "</script><img src=x onerror=alert(1)>",
    "=1+1",
    "_lead",
    "NA",
    "β 2",
]


def stored(names, edges, *, types="gene", groups="", n_levels=0, **columns):
    """An AnnData whose result "pc" has these (source, mark, target, weight) edges."""
    table = pd.DataFrame(edges, columns=["source", "edge", "target", "weight"]).astype({"weight": float})
    table = table.assign(
        strength=table["weight"].abs(), pval=10 ** (-10 * table["weight"].abs()), origin="found"
    )
    adata = AnnData(np.zeros((2, len(names))), var=pd.DataFrame(index=list(names)))
    adata.uns["pc"] = {
        "format": 1,
        "method": "pc",
        "kind": "pag",
        "params": {},
        "nodes": pd.DataFrame({"name": list(names), "type": types, "group": groups, "n_levels": n_levels}),
        "edges": table[["source", "target", "edge", "weight", "strength", "pval", "origin"]].assign(
            **columns
        ),
    }
    return adata


def chain(names, **options):
    return stored(names, [(a, "-->", b, 0.5) for a, b in pairwise(names)], **options)


def random_network(n_nodes, n_edges, seed=0):
    rng = np.random.default_rng(seed)
    names = [f"{'GENEHLADQ'[: rng.integers(1, 7)]}{number}" for number in range(n_nodes)]
    pairs = rng.permutation(np.transpose(np.triu_indices(n_nodes, 1)))[:n_edges]
    marks = rng.choice(["-->", "---", "<->", "o->", "o-o"], len(pairs))
    edges = [
        (names[a], mark, names[b], rng.uniform(-1, 1)) for (a, b), mark in zip(pairs, marks, strict=True)
    ]
    return stored(names, edges, frequency=rng.integers(1, 21, len(pairs)) / 20)
