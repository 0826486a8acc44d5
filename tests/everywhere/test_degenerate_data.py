"""Whatever the data, a tool gives a valid result or a clear error that leaves the AnnData as it was."""

import traceback

import numpy as np
import pytest
from every_tool import PLOTS, TOOLS, cells, prepare, run

from sccd._bridge.network import EDGE_MARKS


def with_values(change):
    def damage(adata, rng):
        adata.X = change(adata.X.astype(float), rng)
        for name in ("spliced", "unspliced"):
            adata.layers[name] = change(adata.layers[name].astype(float), rng)
        adata.obsm["scores"] = change(adata.obsm["scores"], rng)
        return adata

    return damage


def single_levels(adata, rng):
    adata.obs = adata.obs.assign(group="a", compartment="all", age=50.0, months=12.0, died=True)
    return adata


def missing_labels(adata, rng):
    adata.obs = adata.obs.mask(rng.random(adata.obs.shape) < 0.05)
    return adata


DAMAGE = {
    "no cells": lambda adata, _: adata[:0].copy(),
    "three cells": lambda adata, _: adata[:3].copy(),
    "twelve cells": lambda adata, _: adata[:12].copy(),
    "one gene": lambda adata, _: adata[:, :1].copy(),
    "two genes": lambda adata, _: adata[:, :2].copy(),
    "empty cells": with_values(lambda values, rng: values * (np.arange(len(values)) % 3 > 0)[:, None]),
    "all zero": with_values(lambda values, _: values * 0),
    "identical cells": with_values(lambda values, _: values[np.arange(len(values)) % 2]),
    "identical genes": with_values(lambda values, _: values[:, np.arange(values.shape[1]) % 2]),
    "ties": with_values(lambda values, _: (values > 2) * 1.0),
    "nearly empty": with_values(lambda values, rng: values * (rng.random(values.shape) < 0.02)),
    "one huge count": with_values(lambda values, _: np.where(np.eye(*values.shape) > 0, 1e12, values)),
    "huge values": with_values(lambda values, rng: (values + rng.normal(size=values.shape)) * 1e30),
    "tiny values": with_values(lambda values, rng: (values + rng.normal(size=values.shape)) * 1e-30),
    "a NaN": with_values(lambda values, _: np.where(np.eye(*values.shape) > 0, np.nan, values)),
    "single levels": single_levels,
    "missing labels": missing_labels,
}


def slots(adata):
    return [set(slot) for slot in (adata.uns, adata.obs, adata.var, adata.obsm, adata.varm, adata.varp)]


def succeeds(call, adata):
    """False after an error that sccd raised itself; any other error passes through."""
    try:
        call(adata)
    except (ValueError, KeyError) as error:
        origin = traceback.extract_tb(error.__traceback__)[-1]
        if "sccd" not in origin.filename or not origin.line.startswith("raise"):
            raise
        return False
    return True


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", TOOLS)
def test_a_valid_result_or_a_clear_error(name, damage):
    adata = DAMAGE[damage](cells(100), np.random.default_rng(0))
    if not succeeds(lambda adata: prepare(adata, name), adata):
        return
    before = slots(adata)
    if not succeeds(lambda adata: run(adata, name), adata):
        assert slots(adata) == before
        return
    if "edges" in adata.uns.get(name, {}):
        edges, nodes = adata.uns[name]["edges"], adata.uns[name]["nodes"]
        assert np.isfinite(edges[["weight", "strength"]].to_numpy(float)).all()
        assert set(edges["edge"]) <= set(EDGE_MARKS)
        assert {*edges["source"], *edges["target"]} <= set(nodes["name"])
    for tool, draw in PLOTS.values():
        if tool == name:
            succeeds(draw, adata)
