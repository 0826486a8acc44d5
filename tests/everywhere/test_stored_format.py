"""Results stored by earlier releases open whole. A file here is never rewritten; a new format adds one."""

import gzip

import anndata
import pandas as pd
import pytest
from every_tool import PLOTS, TOOLS

import sccd


@pytest.fixture
def stored(_opened):
    return _opened.copy()


@pytest.fixture(scope="module")
def _opened(reference, tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "format_1.h5ad"
    path.write_bytes(gzip.decompress((reference / "stored/format_1.h5ad.gz").read_bytes()))
    return anndata.read_h5ad(path)


def test_every_table_of_every_method_can_be_read(stored):
    assert set(stored.uns) >= set(TOOLS) - {"gene_stats", "filter_candidates"}
    for key, result in stored.uns.items():
        for name, table in result.items():
            if isinstance(table, pd.DataFrame):
                assert sccd.get.table(stored, key, name).shape == table.shape
        if "edges" in result:
            assert sccd.get.edges(stored, key)["source"].tolist() == result["edges"]["source"].tolist()
            assert sccd.get.graph(stored, key).number_of_nodes() == len(result["nodes"])


@pytest.mark.parametrize("name", PLOTS)
def test_every_plot_takes_it(stored, name):
    assert PLOTS[name][1](stored) is not None


@pytest.mark.parametrize("key", ["pc", "ges", "citl"])
def test_a_stored_search_can_be_replayed(stored, key):
    sccd.tl.bootstrap(stored, key, n_resamples=2)
    assert sccd.get.edges(stored, key)["frequency"].max() == 1
