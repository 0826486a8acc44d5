import subprocess
import sys
from pathlib import Path

import anndata
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import sccd
from sccd._cli import main


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cells():
    adata = sccd.datasets.simulate_sem(400, 8)
    adata.obs["type"] = pd.Categorical(np.resize(["T cell", "B cell"], adata.n_obs))
    adata.write_h5ad("cells.h5ad")
    return adata


def files():
    return {path.name for path in Path().iterdir()}


def result(prefix, key):
    """The stored AnnData, once the table and the page are seen to hold the same network."""
    adata = anndata.read_h5ad(f"{prefix}.h5ad")
    edges, table = sccd.get.edges(adata, key), pd.read_csv(f"{prefix}.csv")
    assert len(edges) > 0
    assert table[["source", "target"]].to_numpy().tolist() == edges[["source", "target"]].to_numpy().tolist()
    assert edges["source"][0] in Path(f"{prefix}.html").read_text(encoding="utf-8")
    return adata


def error_of(capsys, *arguments):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_demo(capsys):
    assert main(["demo"]) == 0
    assert files() == {"sccd_demo.png", "sccd_demo.h5ad"}
    edges = sccd.get.edges(anndata.read_h5ad("sccd_demo.h5ad"), "pc")
    assert "CD74" in {*edges["source"], *edges["target"]}
    assert edges["source"][0] in capsys.readouterr().out
    assert plt.imread("sccd_demo.png").std() > 0.05


def test_pc_agrees_with_python(cells):
    genes = list(cells.var_names[1:])
    Path("genes.txt").write_text("\n".join(genes))
    options = ["--genes", "genes.txt", "--mask-obs", "type=T cell", "--ci", "gauss", "--fdr", "none"]
    assert main(["pc", "cells.h5ad", *options, "--bootstrap", "4", "--seed", "3", "-o", "run.1"]) == 0
    sccd.tl.pc(cells, genes=genes, mask_obs=cells.obs["type"] == "T cell", ci="gauss", fdr=None, rng=3)
    sccd.tl.bootstrap(cells, "pc", n_resamples=4, rng=3)
    pd.testing.assert_frame_equal(sccd.get.edges(result("run.1", "pc"), "pc"), sccd.get.edges(cells, "pc"))


def test_pc_chooses_genes_for_its_targets(cells):
    target = cells.uns["true_network"]["source"].iloc[0]
    assert main(["pc", "cells.h5ad", "--targets", target, "--n-genes", "4", "--ci", "gauss"]) == 0
    names = list(result("sccd_pc", "pc").uns["pc"]["nodes"]["name"])
    assert len(names) == 4
    assert target in names


def test_citl_reads_three_csv_files():
    rng = np.random.default_rng(0)
    expression, change = rng.normal(size=(2, 300, 5))
    change[:, 1] += 2 * expression[:, 0]
    np.savetxt("spliced.csv", expression, delimiter=",")
    np.savetxt("delta.csv", change, delimiter=",")
    Path("names.csv").write_text("PAX6,NES,VIM,DCX,SOX2\n")
    assert main(["citl", "spliced.csv", "delta.csv", "names.csv"]) == 0
    strongest = sccd.get.edges(result("sccd_citl", "citl"), "citl").iloc[0]
    assert (strongest["source"], strongest["target"]) == ("PAX6", "NES")


def test_gem_icn_reads_tables():
    cells, bulk = sccd.datasets.simulate_tumours(n_cells=300, n_tumours=150, n_modules=8)
    cells.write_h5ad("cells.h5ad")
    cells.uns["true_modules"].to_csv("modules.csv", index=False)
    bulk.to_df().T.to_csv("bulk.tsv", sep="\t")
    bulk.obs.assign(died=np.where(bulk.obs["died"], "Dead", "Alive")).to_csv("patients.csv")
    options = "--modules modules.csv --no-individual --clinical patients.csv --time months --event died"
    assert (
        main(["gem-icn", "cells.h5ad", "bulk.tsv", *options.split(), "--event-coding", "Dead=1", "Alive=0"])
        == 0
    )
    assert len(sccd.get.table(result("sccd_gem_icn", "gem_icn"), "gem_icn", "cox")) > 0


def test_factor_network_reads_tables():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(150, 3))
    samples = [f"patient{number}" for number in range(150)]
    values = np.repeat(scores, 20, axis=1) + rng.normal(scale=0.5, size=(150, 60))
    pd.DataFrame(values, samples).add_prefix("GENE").to_csv("bulk.csv")
    pd.DataFrame({"crp": scores[:, 0] + rng.normal(scale=0.5, size=150)}, samples).to_csv("patients.csv")
    assert (
        main(["factor-network", "bulk.csv", "--clinical", "patients.csv", "--obs", "crp", "--alpha", "0.01"])
        == 0
    )
    assert sccd.get.graph(result("sccd_factor_network", "factor_network"), "factor_network").degree("crp") > 0


@pytest.mark.parametrize("out", ["cells", "cells.h5ad", "./cells.csv", "link"])
def test_an_input_is_never_replaced(out, cells, capsys):
    Path("link.h5ad").symlink_to("cells.h5ad")
    before = Path("cells.h5ad").read_bytes()
    assert "would replace the input" in error_of(capsys, "pc", "cells.h5ad", "-o", out, "--overwrite")
    assert Path("cells.h5ad").read_bytes() == before


def test_earlier_outputs_are_replaced_only_on_request(cells, capsys):
    Path("sccd_pc.csv").write_text("mine")
    assert "--overwrite" in error_of(capsys, "pc", "cells.h5ad")
    assert Path("sccd_pc.csv").read_text() == "mine"
    assert main(["pc", "cells.h5ad", "--ci", "gauss", "--overwrite"]) == 0
    result("sccd_pc", "pc")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pc none.h5ad", "There is no file none.h5ad"),
        ("pc notes.txt", "Cannot read notes.txt as an h5ad file"),
        ("pc cells.h5ad -o none/result", "create the folder"),
        ("pc cells.h5ad --genes CD74 LYZ", "error: 2 of the 2 names in `genes` are not among the genes"),
        ("pc cells.h5ad --mask-obs type=NK", "the values are 'T cell', 'B cell'"),
        ("pc cells.h5ad --sample-key type", "--bootstrap"),
        ("citl cells.h5ad", "spliced"),
        ("citl cells.h5ad notes.txt", "three CSV files"),
        ("factor-network cells.h5ad --clinical notes.txt", "--clinical is for tables"),
    ],
)
def test_errors_take_one_line_and_leave_no_file(arguments, message, cells, capsys):
    Path("notes.txt").write_text("not data")
    assert message in error_of(capsys, *arguments.split())
    assert files() == {"cells.h5ad", "notes.txt"}


def test_an_interrupt_while_writing_leaves_no_file(cells, monkeypatch):
    def stop_halfway(adata, path):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(anndata.AnnData, "write_h5ad", stop_halfway)
    assert main(["pc", "cells.h5ad", "--ci", "gauss"]) == 130
    assert files() == {"cells.h5ad"}


def test_a_misspelt_option_is_a_usage_error(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["pc", "cells.h5ad", "--alhpa", "0.1"])
    (line,) = capsys.readouterr().err.splitlines()
    assert "--alhpa" in line


@pytest.mark.parametrize("command", ["demo", "pc", "citl", "gem-icn", "factor-network"])
def test_help_loads_no_scientific_library(command):
    call = [sys.executable, "-X", "importtime", "-m", "sccd", command, "--help"]
    finished = subprocess.run(call, capture_output=True, text=True, check=True)
    assert finished.stdout.startswith(f"usage: sccd {command}")
    assert "numpy" not in finished.stderr
