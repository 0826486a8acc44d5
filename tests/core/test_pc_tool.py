"""`tl.pc`, `Knowledge` and the accessors, as users call them."""

import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import sccd


@pytest.fixture
def five():
    """A → C ← B, and C activates D and represses E."""
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 1500))
    c = c + a + b
    frame = pd.DataFrame({"A": a, "B": b, "C": c, "D": d + c, "E": e - c})
    return anndata.AnnData(frame.rename(index=str))


def drawn(adata, key="pc"):
    return {" ".join(row) for row in sccd.get.edges(adata, key)[["source", "edge", "target"]].to_numpy()}


TRUTH = {"A --> C", "B --> C", "C --> D", "C --> E"}


@pytest.mark.parametrize("ci", ["auto", "gauss", "dcc_gamma"])
def test_edges_have_direction_sign_and_significance(five, ci):
    sccd.tl.pc(five, ci=ci, alpha=0.01)
    edges = sccd.get.edges(five, "pc").set_index(["source", "target"])
    assert drawn(five) == TRUTH
    assert edges.loc[("C", "E"), "weight"] == pytest.approx(five.to_df().corr().loc["C", "E"])
    assert (edges["pval"] < 0.01).all()
    assert five.varp["pc"][2, 3] > 0 > five.varp["pc"][2, 4]
    assert five.varp["pc"][3, 2] == 0


@pytest.mark.parametrize("ci", ["auto", "dcc_perm"])
def test_gene_order_and_threads_change_nothing(ci):
    adata = sccd.datasets.simulate_counts(300, 10, n_background=100, rng=1)
    shuffled = adata[:, np.random.default_rng(0).permutation(adata.n_vars)].copy()
    sccd.tl.pc(adata, ci=ci, n_jobs=1)
    sccd.tl.pc(shuffled, ci=ci, n_jobs=2)
    assert drawn(adata)
    assert_frame_equal(sccd.get.edges(adata, "pc"), sccd.get.edges(shuffled, "pc"))


def test_a_users_test_gets_the_columns(five):
    from scipy.stats import pearsonr

    def partial_correlation(x, y, z):
        design = np.column_stack([np.ones(len(x)), z])
        return pearsonr(*(v - design @ np.linalg.lstsq(design, v)[0] for v in (x, y))).pvalue

    sccd.tl.pc(five, ci=partial_correlation, alpha=0.01)
    assert drawn(five) == TRUTH
    sccd.tl.pc(five, ci=lambda x, y, z: np.nan)
    assert not drawn(five)
    with pytest.raises(ValueError, match="must return a p-value"):
        sccd.tl.pc(five, ci=lambda x, y, z: "small")


def test_knowledge_holds(five):
    def run(**knowledge):
        sccd.tl.pc(five, ci="gauss", alpha=0.01, knowledge=sccd.Knowledge(**knowledge))
        return drawn(five)

    assert "D --> C" in run(forbidden=[("C", "D")])
    assert not {"C --> D", "D --> C", "C --- D"} & run(forbidden=[("C", "D"), ("D", "C")])
    assert "forbids both" in sccd.get.explain(five, "pc", "C", "D")
    assert "B --> A" in run(required=[("B", "A")])
    assert sccd.get.edges(five, "pc").query("origin == 'required'")["target"].tolist() == ["A"]
    assert {"C --> A", "C --> B"} <= run(tiers=[["C"], ["A", "B"]])
    assert all(edge.startswith("C -->") for edge in run(regulators=["C", "not measured"]))


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"required": [("A", "B")], "forbidden": [("A", "B")]}, "both required and forbidden"),
        ({"required": [("A", "B"), ("B", "C"), ("C", "A")]}, "cycle"),
        ({"required": [("B", "A")], "tiers": [["A"], ["B"]]}, "earlier tier"),
        ({"tiers": [["A"], ["A", "B"]]}, "more than one tier"),
        ({"forbidden": ["AB"]}, "pairs"),
        ({"required": [("A", "Z")]}, "'Z', which is not a node"),
        ({"required": [("A", "B")], "regulators": ["C"]}, "regulators"),
        ({"regulators": ["ENSG01"]}, "'ENSG01'.*named like 'A'"),
    ],
)
def test_bad_knowledge_is_refused(five, knowledge, message):
    with pytest.raises(ValueError, match=message):
        sccd.tl.pc(five, knowledge=sccd.Knowledge(**knowledge))


def test_lists_can_be_files(five, tmp_path):
    (tmp_path / "genes.txt").write_text("A\nB\nC\n")
    (tmp_path / "edges.csv").write_text("source,target\nA,B\n")
    sccd.tl.pc(five, genes=tmp_path / "genes.txt", knowledge=sccd.Knowledge(required=tmp_path / "edges.csv"))
    assert five.uns["pc"]["nodes"]["name"].tolist() == ["A", "B", "C"]
    assert "A --> B" in drawn(five)


def test_accessors(five):
    sccd.tl.pc(five, genes=["C", "D", "E"], ci="gauss", alpha=0.01)
    assert drawn(five) == {"C --- D", "C --- E"}
    assert set(sccd.get.graph(five, "pc").edges) == {("C", "D"), ("D", "C"), ("C", "E"), ("E", "C")}
    assert (five.varp["pc"] != five.varp["pc"].T).nnz == 0
    assert "independent given C" in sccd.get.explain(five, "pc", "E", "D")
    assert "undecided" in sccd.get.explain(five, "pc", "D", "C")
    with pytest.raises(KeyError, match="stored results are 'pc'"):
        sccd.get.edges(five, "fci")
    with pytest.raises(KeyError, match="'A' is not a node"):
        sccd.get.explain(five, "pc", "A", "C")


def test_constant_and_collinear_genes_are_named_and_left_out(five):
    frame = five.to_df().assign(
        F=lambda f: 2 * f["A"], G=lambda f: f["B"] + f["D"], H=np.arange(1500) >= 1400
    )
    adata = anndata.AnnData(frame.astype(np.float32))
    named = "'H' is constant.*'F' is collinear with 'A'.*'G' is collinear with 'B', 'D'"
    with pytest.warns(UserWarning, match=named):
        sccd.tl.pc(adata, ci="gauss", alpha=0.01, mask_obs=np.arange(1500) < 1400)
    assert drawn(adata) == TRUTH
    assert len(adata.uns["pc"]["nodes"]) == 8


def test_clinical_columns_are_nodes(five):
    five.obs["stage"] = pd.cut(
        five.X[:, 3] + np.random.default_rng(1).logistic(size=1500), 3, labels=list("abc")
    )
    five.obs["age"] = np.where(np.arange(1500) < 300, np.nan, np.random.default_rng(2).normal(size=1500))
    with pytest.warns(UserWarning, match=r"'age' \(300\)"):
        sccd.tl.pc(five, obs=["stage", "age"], alpha=0.001)
    assert drawn(five) == TRUTH | {"D --> stage"}
    assert len(five.uns["pc"]["params"]["cells"]) == 1200


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"alfa": 0.1}, TypeError, "alfa"),
        ({"alpha": 5}, ValueError, "`alpha` must be"),
        ({"ci": "dcc.gamma"}, ValueError, "dcc_gamma"),
        ({"collider_rule": "max"}, ValueError, "max_p"),
        ({"genes": ["a", "B"]}, KeyError, "Did you mean 'A'"),
        ({"genes": ["0", "1"]}, KeyError, "transposed"),
        ({"genes": ["A"]}, ValueError, "two nodes"),
        ({"layer": "raw"}, KeyError, "layers are"),
        ({"covariates": "donor"}, KeyError, "'donor'"),
        ({"mask_obs": np.arange(1500)}, ValueError, "Boolean"),
        ({"mask_obs": np.arange(1500) < 3}, ValueError, "only 3"),
        ({"n_cells": 0.5}, ValueError, "n_cells"),
        ({"key_added": "T/NK"}, ValueError, "slash"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(five, options, error, message):
    with pytest.raises(error, match=message):
        sccd.tl.pc(five, **options)
    assert not five.uns
    assert not five.varp


def test_bad_data_are_refused(five):
    five.layers["broken"] = five.X.copy()
    five.layers["broken"][7, 1] = np.inf
    with pytest.raises(ValueError, match=r"layers\['broken'\].*'B'"):
        sccd.tl.pc(five, layer="broken")
    with pytest.raises(ValueError, match="select_features"):
        sccd.tl.pc(anndata.AnnData(np.ones((20, 201))))
    five.var_names = list("ABCDD")
    with pytest.raises(ValueError, match=r"'D'.*var_names_make_unique"):
        sccd.tl.pc(five)


def test_symbols_stand_in_for_identifiers(five):
    five.var["symbol"], five.var_names = list(five.var_names), [f"ENSG{9 - number}" for number in range(5)]
    with pytest.raises(KeyError, match="gene_symbols='symbol'"):
        sccd.tl.pc(five, genes=list("ABCDE"))
    sccd.tl.pc(five, genes=list("ABCDE"), gene_symbols="symbol", alpha=0.01)
    assert drawn(five) == TRUTH
    assert five.varp["pc"][0, 2] > 0


def test_an_interrupt_leaves_nothing(five):
    def interrupted(x, y, z):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sccd.tl.pc(five, ci=interrupted)
    assert not five.uns
