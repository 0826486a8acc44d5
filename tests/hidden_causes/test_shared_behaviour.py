"""What FCI, GSP, GFCI and iGFCI all promise."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from edge_strings import as_adata, edges_of, pairs_of
from scipy import sparse

import sccd

SEARCHES = {
    "fci": ("fci", {"ci": "gauss"}),
    "gsp": ("gsp", {"ci": "gauss"}),
    "gfci": ("gfci", {}),
    "gfci_levels": ("gfci", {"levels": 3}),
    "igfci": ("igfci", {"n_bootstraps": 3}),
}


@pytest.fixture(params=SEARCHES)
def search(request):
    name, settings = SEARCHES[request.param]

    def run(adata, **options):
        getattr(sccd.tl, name)(adata, key_added="net", **(settings | options))
        return edges_of(adata, "net")

    return run


@pytest.fixture
def adata():
    return sccd.datasets.simulate_sem(400, 10, degree=2.5, rng=1)


def test_gene_order_units_and_threads_change_nothing(search, adata):
    expected = search(adata.copy(), n_jobs=1)
    assert len(expected) >= 5
    other = adata[:, ::-1].copy()
    other.X = other.X * np.logspace(-6, 12, 10) + 3
    assert search(other, n_jobs=2) == expected


def test_every_kind_of_matrix_gives_the_same_edges(search, adata, tmp_path):
    import dask.array

    adata.X = adata.X.astype(np.float32)
    adata.write_h5ad(tmp_path / "data.h5ad")
    expected = search(adata.copy())
    for convert in (sparse.csr_matrix, sparse.csc_array, dask.array.from_array, np.float64):
        assert search(anndata.AnnData(convert(adata.X), var=adata.var)) == expected
    assert search(anndata.read_h5ad(tmp_path / "data.h5ad", backed="r")) == expected


@pytest.mark.parametrize("degree", [0, 2])
def test_results_survive_saving(search, degree, tmp_path):
    adata = sccd.datasets.simulate_sem(300, 5, degree=degree, rng=2)
    search(adata)
    adata.write_h5ad(tmp_path / "data.h5ad")
    adata.write_zarr(tmp_path / "data.zarr")
    for loaded in (anndata.read_h5ad(tmp_path / "data.h5ad"), anndata.read_zarr(tmp_path / "data.zarr")):
        for name, table in adata.uns["net"].items():
            if isinstance(table, pd.DataFrame):
                assert loaded.uns["net"][name].astype(str).equals(table.astype(str)), name


def test_knowledge_holds(search, adata):
    names = list(adata.var_names)
    linked = pairs_of(search(adata))
    banned = sorted(min(linked, key=sorted))
    required = next((a, b) for a in names[:5] for b in names[5:] if frozenset((a, b)) not in linked)
    knowledge = sccd.Knowledge(
        forbidden=[banned, banned[::-1]], required=[required], tiers=[names[:5], names[5:]]
    )
    edges = search(adata, knowledge=knowledge)
    assert "{} --> {}".format(*required) in edges
    assert frozenset(banned) not in pairs_of(edges)
    for source, mark, target in map(str.split, edges):
        if (source in names[:5]) != (target in names[:5]):
            assert mark == "<->" or (source in names[:5] and mark in ("-->", "o->"))


def test_a_covariate_removes_the_edges_that_it_causes(search):
    rng = np.random.default_rng(0)
    donor = np.arange(600) % 2
    adata = as_adata(dict(zip("ABC", rng.normal(size=(3, 600)) + 3 * donor, strict=True)), donor=donor > 0)
    assert search(adata)
    assert not search(adata, covariates="donor")


@pytest.mark.parametrize(("name", "options"), [("fci", {}), ("gsp", {}), *list(SEARCHES.values())[2:]])
def test_depth_makes_no_edges(name, options):
    adata = sccd.datasets.simulate_counts(2000, 30, degree=0, n_background=300, mean_counts=(0.2, 10))
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    getattr(sccd.tl, name)(adata, **options)
    assert len(edges_of(adata, name)) <= 1


@pytest.mark.filterwarnings("ignore:Some nodes are left unconnected")
@pytest.mark.parametrize("n_cells", [10, 40])
def test_degenerate_data_give_a_valid_network(search, n_cells):
    rng = np.random.default_rng(n_cells)
    x = rng.normal(size=n_cells)
    columns = {"a": 0 * x, "b": x, "c": 2 * x, "d": 1e30 * (x + rng.normal(size=n_cells) / 9), "e": x.round()}
    adata = as_adata(columns | {"f": np.eye(n_cells)[0]}, one=["only"] * n_cells, two=x > 0)
    edges = search(adata, obs=["one", "two"], knowledge=sccd.Knowledge(required=[("a", "b")]))
    assert "a --> b" in edges
    assert not any(pair & {"c", "one"} for pair in pairs_of(edges))
    assert np.isfinite(sccd.get.edges(adata, "net")[["weight", "strength"]].to_numpy()).all()
    with pytest.raises(ValueError, match="two nodes"):
        search(adata, genes=["b"])


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [("gsp", "depth", 0), ("gfci", "levels", 1), ("igfci", "levels", None), ("igfci", "kappa", 0)],
)
def test_bad_settings_are_named(adata, name, option, value):
    with pytest.raises(ValueError, match=f"`{option}` must be"):
        getattr(sccd.tl, name)(adata, **{option: value})
    assert name not in adata.uns
