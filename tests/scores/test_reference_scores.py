"""Agreement with the packages ges, gies and dagma, and with least squares."""

import json
from dataclasses import replace

import numpy as np
import pytest
from edge_strings import as_adata, canonical, edges_of

import sccd
from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.equivalence import cpdag_marks
from sccd._engine.graph.marks import marks_from
from sccd._engine.scores.base import score_family
from sccd._engine.scores.gaussian import gaussian_score
from sccd._engine.search.dagma import RECIPES, cycle_gradient, follow_path
from sccd._engine.search.dagma_models import Linear, Perceptrons
from sccd._engine.search.ges import ges, known_directions
from sccd._engine.table import NONE, Table

OBSERVED = ["obs_a.csv", "obs_b.csv", "obs_c.csv"]


@pytest.fixture
def load(reference):
    def read(name):
        path = reference / "score" / name
        return (
            json.loads(path.read_text())
            if name.endswith("json")
            else np.loadtxt(path, delimiter=",", skiprows=1)
        )

    return read


def matrix_of(edges, size):
    matrix = np.zeros((size, size), bool)
    for a, b in edges:
        matrix[a, b] = True
    return matrix


def marks_of(graph, size):
    lines = matrix_of(graph["undirected"], size)
    return marks_from(matrix_of(graph["directed"], size) | lines | lines.T)


def family(score, child, parents, candidates=()):
    gains = np.empty(len(candidates))
    return score_family(score, child, np.array(parents, int), np.array(candidates, int), gains), gains


@pytest.mark.parametrize("name", OBSERVED)
def test_local_scores(load, name):
    values = load(name)
    for case in load("bic_local.json")[name]:
        local, _ = family(gaussian_score(Table.of(values), case["c"]), case["node"], case["parents"])
        units = len(values) * np.log(values[:, case["node"]].std())
        assert local - units == pytest.approx(case["score"], abs=2e-3)


@pytest.mark.parametrize("name", OBSERVED)
def test_ges_and_cpdags(load, name):
    values, case = load(name), load("ges.json")[name]
    size = values.shape[1]
    assert (cpdag_marks(matrix_of(case["true_dag"], size)) == marks_of(case["true_cpdag"], size)).all()
    adata = as_adata({f"x{node:02}": column for node, column in enumerate(values.T)})
    for run in case["runs"]:
        sccd.tl.ges(adata, penalty=run["c"], counts=None, fdr=None)
        expected = [f"x{a:02} --> x{b:02}" for a, b in run["cpdag"]["directed"]]
        expected += [f"x{a:02} --- x{b:02}" for a, b in run["cpdag"]["undirected"]]
        assert edges_of(adata, "ges") == canonical(expected)


def test_gies(load):
    case, rows = load("gies.json"), load("interv.csv")
    setting, values = rows[:, 0].astype(int), rows[:, 1:]
    for each in range(4):  # as the reference does
        values[setting == each] -= values[setting == each].mean(axis=0)
    # A row has one target, so the setting that perturbs both 3 and 4 takes a table for each.
    tables = {
        last: replace(Table.of(values), targets=np.array([NONE, 6, 1, last])[setting]) for last in (3, 4)
    }
    scores = {last: gaussian_score(table, 1) for last, table in tables.items()}
    for local in case["local_scores"]:
        node = local["node"]
        table, score = (of[4 if node == 4 else 3] for of in (tables, scores))
        own = values[table.targets != node, node]
        units = len(own) * np.log(own.std())
        assert family(score, node, local["parents"])[0] - units == pytest.approx(local["score"], abs=2e-3)

    known = known_directions(Constraints.none(8), np.isin(np.arange(8), [1, 3, 4, 6]))
    essential = cpdag_marks(matrix_of(case["true_dag"], 8), known)
    assert (essential == marks_of(case["true_interventional_essential_graph"], 8)).all()

    # For the search, node 4 brings its matrix over from the other table.
    both = scores[3]._replace(
        correlations=np.concatenate([scores[3].correlations, scores[4].correlations[[2]]]),
        correlation_of=np.where(np.arange(8) == 4, 4, scores[3].correlation_of),
        n_rows=np.minimum(scores[3].n_rows, scores[4].n_rows),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sccd._engine.search.ges.gaussian_score", lambda *_: both)
        found = ges(tables[3], Constraints.none(8), seed=0, penalty=1, fdr=None)
    assert (found.marks == marks_of(case["graph"], 8)).all()


def test_degenerate_gaussian_score_and_gains_are_least_squares():
    rng = np.random.default_rng(0)
    levels = np.array([0, 3, 0, 4, 2, 0])
    hidden = rng.normal(size=(300, 6)) @ (np.eye(6) + rng.normal(0, 0.5, (6, 6)))
    ranks = hidden.argsort(axis=0).argsort(axis=0)
    values = np.where(levels > 0, ranks * levels // 300, hidden)
    blocks = [
        v[:, None] == np.arange(1, k) if k else v[:, None] for v, k in zip(values.T, levels, strict=True)
    ]
    score = gaussian_score(Table.of(values, levels=levels), 1.5)

    def expected(child, parents):
        design = np.hstack([np.ones((300, 1)), *(blocks[parent] for parent in parents)])
        residuals = blocks[child] - design @ np.linalg.lstsq(design, blocks[child].astype(float))[0]
        n_parameters = design.shape[1] * residuals.shape[1]
        return -150 * np.linalg.slogdet(residuals.T @ residuals)[1] - 0.75 * np.log(300) * n_parameters

    for child in range(6):
        others = [node for node in range(6) if node != child]
        for size in range(6):
            parents = rng.choice(others, size, replace=False).tolist()
            changes = [expected(child, set(parents) ^ {other}) - expected(child, parents) for other in others]
            assert family(score, child, parents, others)[1] == pytest.approx(changes, abs=1e-3)


def test_linear_dagma(load):
    case, values = load("dagma_linear.json"), load("dagma_x.csv")
    model = Linear(values - values.mean(axis=0), np.full(len(values), NONE), None)
    follow_path(model, RECIPES["linear"].path, Constraints.none(8), sparsity=0.03)
    assert model.inputs[:, 0] == pytest.approx(np.array(case["weights"]), abs=2e-3)

    probe = {name: np.array(value) for name, value in case["probe"].items()}
    model.inputs[:, 0] = probe["W"]
    assert model.gradient() == pytest.approx(probe["grad_loss"].ravel())
    assert 2 * probe["W"] * cycle_gradient(probe["W"] ** 2, probe["s"]) == pytest.approx(probe["grad_h"])
    assert cycle_gradient(np.array([[0, 2.0], [0.6, 0]]), 1) is None


def test_perceptron_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    values, targets = rng.normal(size=(40, 3)), rng.integers(-1, 3, 40)
    model = Perceptrons(values, targets, rng)

    def loss(flat):
        inputs, biases, outputs, offsets = np.split(flat, [90, 120, 150])
        units = 1 / (1 + np.exp(-(values @ inputs.reshape(3, 30) + biases))) - 0.5
        errors = (units * outputs).reshape(40, 10, 3).sum(axis=1) + offsets - values
        return 3 / 2 * np.log(np.sum(errors**2, where=targets[:, None] != np.arange(3)))

    point = model.parameters.astype(float)
    slopes = [(loss(point + step) - loss(point - step)) / 2e-6 for step in 1e-6 * np.eye(len(point))]
    assert model.gradient() == pytest.approx(slopes, abs=1e-5)
