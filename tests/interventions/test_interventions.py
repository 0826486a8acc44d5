import numpy as np
import pandas as pd
import pytest
from edge_strings import as_adata, edges_of, pairs_of

import sccd

OPTIONS = {"interventions": "target", "control": "none"}
searches = pytest.mark.parametrize("method", ["pc", "fci", "gsp"])


def screen(parents, sizes, *, hidden=(), seed=0):
    """A linear model in which a target is cut from its parents and lowered by 3."""
    rng = np.random.default_rng(seed)
    target = np.repeat(list(sizes), list(sizes.values()))
    values = {}
    for node, causes in parents.items():
        values[node] = rng.normal(size=len(target)) + np.where(
            target == node, -3, sum(map(values.get, causes))
        )
    return as_adata(pd.DataFrame(values).drop(columns=list(hidden)), target=target)


def run(method, adata, **options):
    getattr(sccd.tl, method)(adata, **OPTIONS, **options)
    return edges_of(adata, method)


@searches
@pytest.mark.parametrize(("cause", "effect"), ["AB", "BA"])
def test_knocking_down_the_cause_orients_the_edge(method, cause, effect):
    adata = screen({cause: [], effect: [cause]}, {"none": 500, cause: 200})
    assert run(method, adata) == {f"{cause} --> {effect}"}


@searches
def test_knocking_down_the_effect_puts_an_arrowhead_at_it(method):
    adata = screen({"B": [], "A": ["B"]}, {"none": 500, "A": 200})
    assert run(method, adata) == {"B o-> A" if method == "fci" else "B --> A"}


@searches
@pytest.mark.parametrize("ci", ["auto", "gauss"])
def test_shifts_and_pooling_invent_no_edge(method, ci):
    parents = {"A": [], "B": ["A"], "C": ["B"], "D": ["C"], "E": ["B"], "F": []}
    adata = screen(parents, {"none": 3000, "B": 3000, "C": 3000, "F": 3000})
    assert pairs_of(run(method, adata, ci=ci, alpha=0.01)) == set(map(frozenset, ["AB", "BC", "CD", "BE"]))


@searches
def test_an_unmeasured_target_becomes_a_node_without_parents(method):
    parents = {"T": [], "A": ["T"], "B": ["A"], "C": ["B"], "U": []}
    adata = screen(parents, {"none": 800, "T": 300, "U": 300}, hidden="TU")
    assert run(method, adata, ci="gauss") == {"T --> A", "A --> B", "B --> C"}
    assert adata.uns[method]["nodes"].query("type == 'intervention'")["name"].tolist() == ["T", "U"]
    assert "independent given" in sccd.get.explain(adata, method, "T", "C")


def test_a_knock_out_that_leaves_its_rna_alone_is_linked_to_its_effect():
    adata = screen(
        {"protein": [], "T": [], "A": ["protein"], "B": ["A"]},
        {"none": 800, "protein": 300},
        hidden=["protein"],
    )
    adata.obs["target"] = adata.obs["target"].replace("protein", "T")
    assert run("pc", adata, ci="gauss") == {"T --> A", "A --> B"}


def test_knowledge_outranks_a_shift_and_the_conflict_is_flagged():
    adata = screen({"A": [], "B": ["A"]}, {"none": 500, "A": 200})
    assert run("pc", adata, knowledge=sccd.Knowledge(forbidden=[("A", "B")])) == {"B --> A"}
    assert sccd.get.edges(adata, "pc")["origin"].tolist() == ["conflict"]


def test_knock_downs_of_independent_counts_make_no_edge():
    adata = sccd.datasets.simulate_counts(4000, 20, degree=0, n_background=300)
    adata.obs["target"] = np.resize(["none", "none", *adata.var_names[:3]], 4000)
    for gene in range(3):
        rows = np.flatnonzero(adata.obs["target"] == adata.var_names[gene])
        adata.X[rows, gene] = np.random.default_rng(gene).binomial(adata.X[rows, gene].astype(int), 0.1)
    assert len(run("pc", adata)) <= 1


def test_missing_labels_are_controls_only_if_no_control_is_named():
    adata = screen({"A": [], "B": ["A"]}, {"none": 300, "unknown": 100, "A": 200})
    adata.obs["target"] = adata.obs["target"].mask(adata.obs["target"] == "unknown")
    run("pc", adata)
    assert len(adata.uns["pc"]["params"]["cells"]) == 500
    sccd.tl.pc(adata, interventions="target", mask_obs=(adata.obs["target"] != "none").to_numpy())
    assert edges_of(adata, "pc") == {"A --> B"}


def test_the_analysis_can_be_resampled():
    adata = screen(
        {"T": [], "A": ["T"], "B": ["A"]}, {"none": 300, "T": 100, "B": 100, "rare": 2}, hidden="T"
    )
    run("pc", adata, ci="gauss")
    sccd.tl.bootstrap(adata, "pc")
    assert sccd.get.edges(adata, "pc")["direction_frequency"].min() > 0.9


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"interventions": "guide"}, KeyError, "`interventions` names 'guide'"),
        ({"interventions": "target"}, ValueError, "Pass `control`.*'none'"),
        ({"interventions": "target", "control": "NT"}, ValueError, "`control` is 'NT'.*'none'"),
        ({"control": "none"}, ValueError, "pass `interventions` too"),
        (OPTIONS | {"mask_obs": np.arange(80) >= 45}, ValueError, "there are 5 of those"),
    ],
)
def test_bad_options_are_named(options, error, message):
    adata = screen({"A": [], "B": ["A"]}, {"none": 50, "A": 30})
    with pytest.raises(error, match=message):
        sccd.tl.pc(adata, **options)
    assert "pc" not in adata.uns


def test_a_target_in_another_case_is_pointed_out():
    adata = screen({"A": [], "B": ["A"]}, {"none": 50, "a": 30})
    with pytest.warns(UserWarning, match="'a' differ from a node in case"):
        run("pc", adata)


@pytest.mark.parametrize("own_shift", [0, -2, 2])
def test_an_activator_is_positive_even_if_its_rna_says_nothing(own_shift):
    """A knock-out that leaves the RNA alone, a knock-down and an over-expression."""
    rng = np.random.default_rng(0)
    perturbed = np.arange(2000) % 2
    a, b, c = rng.normal(size=(3, 2000))
    values = {
        "A": a + own_shift * perturbed,
        "B": b - 0.02 * a + (np.sign(own_shift) or -1) * perturbed,
        "C": c,
    }
    adata = as_adata(values)
    adata.obs["target"] = np.where(perturbed, "A", "none")
    sccd.tl.pc(adata, interventions="target", control="none")
    (edge,) = sccd.get.edges(adata, "pc").itertuples()
    assert (edge.source, edge.edge, edge.target) == ("A", "-->", "B")
    assert edge.weight > 0.3
