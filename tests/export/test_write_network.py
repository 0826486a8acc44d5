import csv

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from planted_networks import AWKWARD_NAMES, chain, stored

import sccd


@pytest.fixture
def adata():
    return stored("ABCD", [("A", "-->", "B", 0.5), ("B", "---", "C", -1 / 3)], pval=[1e-30, np.nan])


def test_csv_holds_the_edge_table(adata, tmp_path):
    sccd.io.write_network(adata, "pc", tmp_path / "edges.CSV")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "edges.CSV"), sccd.get.edges(adata, "pc"))


def test_graphml_holds_every_node_and_both_ways_of_a_symmetric_edge(adata, tmp_path):
    sccd.io.write_network(adata, "pc", tmp_path / "network.graphml")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    assert list(graph) == list("ABCD")
    assert set(graph.edges(data="weight")) == {("A", "B", 0.5), ("B", "C", -1 / 3), ("C", "B", -1 / 3)}


def test_sif_lists_edges_then_unlinked_nodes(adata, tmp_path):
    sccd.io.write_network(adata, "pc", tmp_path / "network.sif")
    assert (tmp_path / "network.sif").read_text() == "A\t-->\tB\nB\t---\tC\nD\n"


@pytest.mark.parametrize("ending", ["csv", "graphml", "sif"])
def test_a_network_without_edges(ending, tmp_path):
    sccd.io.write_network(stored(["gene a"], []), "pc", tmp_path / f"empty.{ending}")
    assert ("source" if ending == "csv" else "gene a") in (tmp_path / f"empty.{ending}").read_text()


def test_names_stay_text(tmp_path):
    adata = chain([*AWKWARD_NAMES, "@x", "-y", "+z", "last"])
    for ending in "csv", "graphml":
        sccd.io.write_network(adata, "pc", tmp_path / f"network.{ending}")
    assert list(nx.read_graphml(tmp_path / "network.graphml")) == list(adata.var_names)
    with (tmp_path / "network.csv").open(encoding="utf-8", newline="") as file:
        sources = [row["source"] for row in csv.DictReader(file)]
    assert sources == [f"'{name}" if name[0] in "=@-+" else name for name in adata.var_names[:-1]]


def test_a_failure_leaves_the_old_file(adata, tmp_path, monkeypatch):
    def fail_halfway(graph, path, **options):
        path.write_text("<graphml")
        raise OSError("No space left on device")

    monkeypatch.setattr(nx, "write_graphml", fail_halfway)
    (path := tmp_path / "network.graphml").write_text("old")
    with pytest.raises(OSError, match="No space"):
        sccd.io.write_network(adata, "pc", path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("name", "message"),
    [("edges.txt", "must end in"), ("none/edges.csv", "create the folder"), ("a.sif", "tabs")],
)
def test_bad_requests_write_nothing(name, message, tmp_path):
    with pytest.raises((ValueError, OSError), match=message):
        sccd.io.write_network(chain(["a\tb", "c"]), "pc", tmp_path / name)
    assert not list(tmp_path.iterdir())
