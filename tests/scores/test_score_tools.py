"""What GES, XGES, BOSS and DAGMA promise their users."""

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from edge_strings import as_adata, edges_of, pairs_of
from scipy import sparse

import sccd

BY_BIC = {
    "ges": ("ges", {}),
    "xges": ("xges", {}),
    "extended": ("xges", {"extended": True}),
    "boss": ("boss", {"n_restarts": 2}),
}
SEARCHES = BY_BIC | {"linear": ("dagma", {"model": "linear"}), "mlp": ("dagma", {})}
by_bic = pytest.mark.parametrize("search", BY_BIC, indirect=True)


@pytest.fixture(params=SEARCHES)
def search(request):
    name, settings = SEARCHES[request.param]

    def run(adata, **options):
        getattr(sccd.tl, name)(adata, key_added="net", **(settings | options))
        edges = sccd.get.edges(adata, "net")
        assert np.isfinite(edges[["weight", "strength"]].to_numpy(float)).all()
        arrows = edges.loc[edges["edge"] == "-->", ["source", "target"]].to_numpy().tolist()
        assert nx.is_directed_acyclic_graph(nx.DiGraph(map(tuple, arrows)))
        return edges_of(adata, "net")

    return run


@pytest.fixture
def adata():
    return sccd.datasets.simulate_sem(400, 10, degree=2.5, rng=1)


def scores(adata, key="net"):
    return sccd.metrics.compare(adata, key, equivalence=True, n_permutations=0)


@by_bic
def test_a_planted_class_is_found(search):
    rng = np.random.default_rng(0)
    a, b, c, d, e = rng.normal(size=(5, 2000))
    c += a - b
    adata = as_adata({"A": a, "B": b, "C": c, "D": d + c, "E": e + a})
    assert search(adata) == {"A --> C", "B --> C", "C --> D", "A --- E"}


def test_gene_order_units_and_threads_change_nothing(search, adata):
    expected = search(adata.copy(), n_jobs=1)
    assert len(expected) >= 5
    other = adata[:, ::-1].copy()
    other.X = (other.X + 3) * np.logspace(-6, 100, 10)
    assert search(other, n_jobs=2) == expected


@pytest.mark.parametrize("search", ["xges", "linear"], indirect=True)
def test_every_kind_of_matrix_gives_one_result_that_survives_saving(search, tmp_path):
    import dask.array

    adata = sccd.datasets.simulate_counts(500, 8, n_background=60)
    expected = search(adata)
    assert expected
    adata.write_h5ad(tmp_path / "data.h5ad")
    adata.write_zarr(tmp_path / "data.zarr")
    backed = anndata.read_h5ad(tmp_path / "data.h5ad", backed="r")
    for loaded in (backed, anndata.read_zarr(tmp_path / "data.zarr")):
        pd.testing.assert_frame_equal(sccd.get.edges(loaded, "net"), sccd.get.edges(adata, "net"))
    assert search(backed) == expected
    for convert in (sparse.csr_matrix, sparse.csc_array, dask.array.from_array, np.float64):
        assert search(anndata.AnnData(convert(adata.X), var=adata.var)) == expected


def test_knowledge_holds(search, adata):
    names = list(adata.var_names)
    linked = pairs_of(search(adata))
    banned = sorted(min(linked, key=sorted))
    required = next((b, a) for a in names[5:] for b in names[6:] if a < b and frozenset((a, b)) not in linked)
    knowledge = sccd.Knowledge(
        forbidden=[banned, banned[::-1]], required=[required], tiers=[names[:5], names[5:]]
    )
    edges = search(adata, knowledge=knowledge)
    assert "{} --> {}".format(*required) in edges
    assert frozenset(banned) not in pairs_of(edges)
    for source, mark, target in map(str.split, edges):
        if (source in names[:5]) != (target in names[:5]):
            assert (source in names[:5], mark) == (True, "-->")


@pytest.mark.parametrize(("cause", "effect"), ["AB", "BA"])
def test_a_knock_down_orients_an_edge(search, cause, effect):
    rng = np.random.default_rng(0)
    target = np.repeat(["none", cause], 500)
    level = rng.normal(size=1000) - 2 * (target == cause)
    adata = as_adata({cause: level, effect: level + rng.normal(size=1000)}, target=target)
    assert search(adata, interventions="target", control="none") == {f"{cause} --> {effect}"}


@pytest.mark.parametrize(("n_cells", "mean_counts"), [(100, (0.02, 1)), (600, (0.5, 15))])
def test_independent_counts_stay_apart(search, n_cells, mean_counts):
    adata = sccd.datasets.simulate_counts(n_cells, 50, n_background=300, degree=0, mean_counts=mean_counts)
    assert len(search(adata, genes=adata.var_names[:50][adata.X[:, :50].any(axis=0)])) <= 1


def test_sampling_noise_leaves_few_indirect_edges():
    adata = sccd.datasets.simulate_counts(5000, 30, n_background=300, nonlinear=0, rng=20)
    sccd.tl.xges(adata)
    assert scores(adata, "xges")[["adjacency_precision", "adjacency_recall"]].min() > 0.8


def test_a_covariate_removes_the_edges_that_it_causes(search):
    rng = np.random.default_rng(0)
    donor = np.arange(600) % 2
    adata = as_adata(dict(zip("ABC", rng.normal(size=(3, 600)) + 3 * donor, strict=True)), donor=donor > 0)
    assert search(adata)
    assert not search(adata, covariates="donor")


@by_bic
def test_categories_are_nodes_without_an_order(search):
    rng = np.random.default_rng(0)
    stage = rng.integers(3, size=1500)
    a, b, c = rng.normal(size=(3, 1500))
    a += 1.5 * (stage == 1) + b  # uncorrelated with the codes
    adata = as_adata(
        {"A": a, "B": b, "C": c}, stage=pd.Categorical(stage), died=a + rng.normal(size=1500) > 0
    )
    assert search(adata, obs=["stage", "died"]) == {"stage --> A", "B --> A", "A --> died"}


def test_the_perceptrons_direct_relations_that_are_not_monotone():
    rng = np.random.default_rng(0)
    a, b, c, d = rng.normal(size=(4, 1000))
    adata = as_adata({"A": a, "B": b + a**2, "C": c + 2 * np.cos(1.5 * d), "D": d})
    sccd.tl.dagma(adata)
    assert edges_of(adata, "dagma") == {"A --> B", "D --> C"}


def test_longer_searches_find_better_graphs():
    distances = []
    for seed in range(30):
        adata = sccd.datasets.simulate_sem(2000, 20, degree=4, rng=seed)
        sccd.tl.ges(adata)
        sccd.tl.xges(adata, extended=True)
        sccd.tl.boss(adata)
        sccd.tl.boss(adata, n_restarts=30, key_added="restarted")
        distances.append([scores(adata, key)["shd"] for key in ("ges", "xges", "boss", "restarted")])
    ges, extended, boss, restarted = np.mean(distances, axis=0)
    assert extended < ges
    assert restarted < boss < ges


@pytest.mark.filterwarnings("ignore:Some nodes are left unconnected")
@pytest.mark.parametrize("case", ["few_cells", "ties", "one_factor", "nested_categories", "all_perturbed"])
def test_degenerate_data_give_a_valid_network(search, case):
    rng = np.random.default_rng(0)
    n_cells = 12 if case == "few_cells" else 3000
    values = rng.normal(size=(n_cells, 10 if case == "one_factor" else 25))  # that case is one clique
    options, obs = {}, {}
    if case == "ties":
        values = (values > 3).astype(float)
    elif case == "nested_categories":
        fine = rng.integers(6, size=n_cells)
        values[:, 0] = fine == 2
        obs = {"fine": pd.Categorical(fine), "coarse": pd.Categorical(fine // 2), "odd": fine % 2 == 1}
        options = {"obs": list(obs)}
    elif case == "all_perturbed":
        obs = {"target": ["none"] + ["g0"] * (n_cells - 1)}
        options = {"interventions": "target", "control": "none"}
    else:
        values += 30 * rng.normal(size=(n_cells, 1))
    adata = as_adata({f"g{gene}": column for gene, column in enumerate(values.T)}, **obs)
    try:
        search(adata, counts=None, **options)
    except ValueError as error:
        assert "DAGMA cannot take" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("tool", "option"),
    [
        ("ges", {"penalty": 0}),
        ("xges", {"penalty": "2"}),
        ("boss", {"n_restarts": -1}),
        ("dagma", {"model": "tree"}),
        ("dagma", {"sparsity": -1}),
        ("dagma", {"threshold": np.nan}),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_stored(adata, tool, option):
    with pytest.raises(ValueError, match=f"`{next(iter(option))}` must be"):
        getattr(sccd.tl, tool)(adata, **option)
    assert tool not in adata.uns


def test_dagma_refuses_too_many_nodes():
    with pytest.raises(ValueError, match="at most 300 nodes"):
        sccd.tl.dagma(sccd.datasets.simulate_sem(400, 301, degree=0))
