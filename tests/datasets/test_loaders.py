import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from sccd import datasets
from sccd.datasets import _fetch

SHAPES = {
    "kang": (2800, 14_053),
    "papalexi": (20_729, 299),
    "pancreas": (3696, 2000),
    "forebrain": (1720, 50),
    "sachs": (853, 11),
    "beeline_mdc": (383, 821),
    "covid": (120, 5800),
    "colon_gse17538": (250, 656),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_data_set_has_its_published_shape_and_its_credit(data_dir, name):
    adata = getattr(datasets, name)()
    assert adata.shape == SHAPES[name]
    assert adata.var_names.is_unique
    assert "et al." in adata.uns["credit"]


@pytest.mark.parametrize("name", ["sachs", "beeline_mdc", "beeline_gsd", "sergio"])
def test_a_known_network_names_the_genes_of_its_data(data_dir, name):
    adata = getattr(datasets, name)()
    assert (
        set()
        < set(adata.uns["true_network"][["source", "target"]].to_numpy().ravel())
        <= set(adata.var_names)
    )


def test_resources_hold_well_known_entries(data_dir):
    def has(table, source, target):
        return (table.iloc[:, :2] == [source, target]).all(axis=1).any()

    assert has(datasets.trrust("human"), "TP53", "MDM2")
    assert has(datasets.dorothea("mouse"), "Stat1", "Irf1")
    assert has(datasets.ligand_receptor("human"), "CXCL12", "CXCR4")
    assert "Neurog3" in list(datasets.transcription_factors("mouse"))
    assert datasets.gene_sets("hallmark")["source"].nunique() == 50
    assert datasets.cellbench().obs["cell_line"].nunique() == 5
    assert datasets.tcga("coadread").obs["died"].sum() == 81


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A registered file on a server on loopback, and an empty cache."""
    original = tmp_path / "original.txt"
    original.write_text("counts")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=server.serve_forever, daemon=True).start()
    entry = _fetch.Entry(
        hashlib.sha256(b"counts").hexdigest(), f"http://127.0.0.1:{server.server_port}/original.txt"
    )
    monkeypatch.setattr(_fetch, "registry", lambda: {"folder/file.txt": entry})
    monkeypatch.delenv("SCCD_DATA_DIR", raising=False)
    monkeypatch.setenv("SCCD_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield original
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(served):
    assert _fetch.fetch("folder/file.txt").read_text() == "counts"
    served.unlink()
    assert _fetch.fetch("folder/file.txt").read_text() == "counts"


def test_a_changed_download_is_refused_and_not_kept(served):
    served.write_text("other")
    with pytest.raises(OSError, match="SHA256"):
        _fetch.fetch("folder/file.txt")
    assert not list((served.parent / "cache").rglob("*.txt"))


def test_a_data_folder_is_not_written_to(served, monkeypatch):
    (folder := served.parent / "offline").mkdir()
    monkeypatch.setenv("SCCD_DATA_DIR", str(folder))
    with pytest.raises(FileNotFoundError, match="SCCD_DATA_DIR"):
        _fetch.fetch("folder/file.txt")
    assert not list(folder.iterdir())
