"""The mixed graphical model, with penalties chosen by their stability (StEPS; Sedgewick et al. 2016)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from sccd._engine.counts.adjust import adjusted_values
from sccd._engine.factors.pseudolikelihood import MixedModel
from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import Graph, marks_from
from sccd._engine.independence.choose import make_test
from sccd._engine.numerics.splines import nuisance_basis, orthonormal
from sccd._engine.search.skeleton import find_skeleton
from sccd._engine.table import Table
from sccd._runtime import map_jobs
from sccd._runtime.threads import single_blas

_N_SUBSAMPLES = 20
_PATH = np.geomspace(1, 0.1, 24).reshape(-1, 4)  # in stages, after each of which the search may stop
_PATH_TOLERANCE = 3e-3
_TOLERANCE = 1e-3
_MAX_COLUMNS = 2000
_MAX_COLUMNS_FOR_STEPS = 800


@dataclass(frozen=True)
class _Problem:
    """The variables, continuous ones first, and what is known of their pairs."""

    continuous: np.ndarray
    codes: np.ndarray
    nuisance: np.ndarray
    constraints: Constraints

    @property
    def pair_types(self) -> np.ndarray:
        """How many of each pair's variables are categorical."""
        categorical = np.repeat([0, 1], [self.continuous.shape[1], self.codes.shape[1]])
        return np.add.outer(categorical, categorical)

    def penalties(self, by_type: np.ndarray) -> np.ndarray:
        free = np.where(self.constraints.excluded, np.inf, by_type[self.pair_types])
        return np.where(self.constraints.kept, 0, free)

    def take_rows(self, rows: np.ndarray) -> Self:
        constant = np.full((len(rows), 1), len(rows) ** -0.5)
        terms = [orthonormal(self.nuisance[rows, 1:])] if self.nuisance.shape[1] > 1 else []
        return type(self)(
            self.continuous[rows], self.codes[rows], np.hstack([constant, *terms]), self.constraints
        )

    def model(self) -> MixedModel:
        return MixedModel(self.continuous, self.codes, self.nuisance)


def mgm(
    table: Table,
    constraints: Constraints,
    *,
    seed: int,
    penalty: float | Sequence[float] | None = None,
    instability: float = 0.05,
    fdr: float | None = 0.05,
) -> Graph:
    """``penalty`` is for continuous, mixed and categorical pairs; without one, StEPS chooses all three."""
    _require_valid(table, penalty, instability)
    numeric, categorical = np.flatnonzero(table.levels == 0), np.flatnonzero(table.levels)
    order = np.concatenate([numeric, categorical])
    with single_blas():
        problem = _Problem(
            adjusted_values(table)[:, numeric],
            table.values[:, categorical],
            nuisance_basis(table.depths, table.covariates),
            constraints.take(order),
        )
        if penalty is None:
            size = min(int(10 * np.sqrt(table.n_rows)), 3 * table.n_rows // 4)
            by_type = _steps(problem, size, instability, seed)
            # All rows have less noise than a subsample. The screen keeps out what the lower penalty lets in.
            by_type *= 1 if fdr is None else np.sqrt(size / table.n_rows)
        else:
            by_type = np.broadcast_to(penalty, 3)
        model = problem.model()
        strength = model.interactions(model.solve(problem.penalties(by_type), model.empty(), _TOLERANCE))
    strength = strength[np.ix_(order.argsort(), order.argsort())]
    adjacent = (strength > 0) | constraints.kept
    if fdr is not None:
        test = make_test(table, "auto", seed)
        adjacent &= find_skeleton(test, constraints, alpha=fdr, max_cond=0, fdr=fdr).adjacent
    resolved: dict[str, object] = {"penalty": by_type.astype(float).tolist()}
    return Graph("undirected", marks_from(adjacent), strength=strength, resolved=resolved)


def _require_valid(table: Table, penalty: float | Sequence[float] | None, instability: float) -> None:
    if penalty is not None:
        given = np.asarray(penalty)
        if given.shape not in ((), (3,)) or given.dtype.kind not in "iuf" or not np.all(given > 0):
            raise ValueError(
                f"`penalty` must be one positive number, three of them, or None; not {penalty!r}."
            )
    if not 0 < instability < 0.5:
        raise ValueError(f"`instability` must be between 0 and 0.5, not {instability!r}.")
    n_columns = int(np.maximum(table.levels, 1).sum())
    if n_columns > (_MAX_COLUMNS_FOR_STEPS if penalty is None else _MAX_COLUMNS):
        raise ValueError(
            f"There are {n_columns} nodes and levels. MGM takes {_MAX_COLUMNS} with a fixed `penalty`, and "
            f"{_MAX_COLUMNS_FOR_STEPS} when it chooses one. Set `penalty`, or choose fewer `genes`."
        )


def _steps(problem: _Problem, size: int, limit: float, seed: int) -> np.ndarray:
    """For each type of pair, the last penalty before edges vary too much among subsamples."""
    n_rows = len(problem.continuous)
    rng = np.random.default_rng(seed)
    subsamples = [np.sort(rng.choice(n_rows, size, replace=False)) for _ in range(_N_SUBSAMPLES)]
    # A pair enters when twice its correlation exceeds the penalty, so here noise gives half the limit.
    # Higher up, all instability comes from true edges, and stopping there would only lose them.
    path = _PATH * 2 * ndtri(1 - limit / 8) / np.sqrt(size)
    free = np.triu(~problem.constraints.excluded & ~problem.constraints.kept, 1)
    types = problem.pair_types[free]
    n_pairs = np.bincount(types, minlength=3)
    starts: Sequence[np.ndarray | None] = [None] * _N_SUBSAMPLES
    curves: list[np.ndarray] = []
    for stage in path:
        jobs = [(rows, start, stage) for rows, start in zip(subsamples, starts, strict=True)]
        starts, edges = zip(*map_jobs(_follow_path, problem, jobs, "StEPS"), strict=True)
        for share in np.mean(edges, axis=0)[:, free]:
            curves.append(np.bincount(types, 2 * share * (1 - share), 3) / np.maximum(n_pairs, 1))
        if np.all((np.max(curves, axis=0) >= limit) | (n_pairs == 0)):
            break
    unstable = np.array(curves) >= limit
    chosen = np.where(
        unstable.any(axis=0), np.maximum(unstable.argmax(axis=0) - 1, 0), np.argmax(curves, axis=0)
    )
    return path.ravel()[chosen]


def _follow_path(
    problem: _Problem, job: tuple[np.ndarray, np.ndarray | None, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """One subsample's last parameters, and its edges at each penalty."""
    rows, start, penalties = job
    model = problem.take_rows(rows).model()
    parameters, edges = model.empty() if start is None else start, []
    for penalty in penalties:
        parameters = model.solve(problem.penalties(np.full(3, penalty)), parameters, _PATH_TOLERANCE)
        edges.append(model.interactions(parameters) > 0)
    return parameters, np.array(edges)
