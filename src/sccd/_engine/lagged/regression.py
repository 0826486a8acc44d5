"""Each gene's change, regressed on the levels that explain it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri

from sccd._engine.graph.constraints import Constraints
from sccd._engine.lagged.adjusted import EXPLAINED, Adjusted
from sccd._engine.lagged.snapshot import Edge, column_blocks
from sccd._engine.numerics.splines import remove_basis
from sccd._runtime import map_jobs
from sccd._runtime.threads import stop_if_cancelled

MOST_REGULATORS = 30
_LEAST_ROBUST_Z = 2
_MOST_NOISE = 0.8
_LEAST_WEIGHT = 0.05
# With Benjamini-Hochberg at 0.05, an edge is a candidate if fewer than 0.4 as good would reach its target by
# chance, and is kept unless more than 0.2 of those as weak as itself are false.
_CANDIDATES_PER_FDR = 8
_LOCAL_PER_FDR = 4
_ECHO_PER_CORRELATION = 6
_ECHO_RANGE = (0.3, 0.85)


@dataclass(frozen=True)
class _Problem:
    adjusted: Adjusted
    constraints: Constraints
    least_gain: float
    """The χ² that an edge must reach."""


def regression_edges(
    adjusted: Adjusted, constraints: Constraints, *, alpha: float, fdr: float | None
) -> list[Edge]:
    """``constraints`` must forbid every pair that cannot be tested."""
    n_tests = max(constraints.forbidden.size - int(np.count_nonzero(constraints.forbidden)), 1)
    least_gain = chdtri(1, alpha)
    if fdr is not None:
        n_targets = max(int((~constraints.forbidden.all(axis=0)).sum()), 1)
        candidate_level = min(alpha, _CANDIDATES_PER_FDR * fdr * n_targets / n_tests)
        least_gain = max(chdtri(1, candidate_level), _LEAST_WEIGHT**2 * adjusted.n_free)
    problem = _Problem(adjusted, constraints, least_gain)
    blocks = column_blocks(len(adjusted.levels), adjusted.snapshot.n_tested)
    found = [edge for edges in map_jobs(_edges_into, problem, blocks, "targets") for edge in edges]
    required = [edge for edge in found if constraints.required[edge.source, edge.target]]
    found = _without_echoes(found, adjusted.correlation)
    return list({*required, *(found if fdr is None else _discoveries(found, n_tests, fdr))})


def _discoveries(edges: list[Edge], n_tests: int, fdr: float) -> list[Edge]:
    """Benjamini-Hochberg, without the tail that it admits only because the other edges are so certain.

    The tail ends where the slope of the ordered p-values, the local false discovery rate, is too steep.
    """
    edges = sorted(edges, key=lambda edge: edge.pval)
    pvalues, ranks = np.array([0, *(edge.pval for edge in edges)]), np.arange(len(edges) + 1)
    last = np.flatnonzero(pvalues <= fdr * ranks / n_tests)[-1]
    return edges[: min(last, np.argmax(_LOCAL_PER_FDR * fdr * ranks / n_tests - pvalues))]


def _edges_into(problem: _Problem, targets: slice) -> list[Edge]:
    adjusted = problem.adjusted
    changes = adjusted.changes(targets)
    cross = changes.T @ adjusted.levels[:, : adjusted.snapshot.n_tested]
    edges = []
    for target, change, correlations in zip(
        range(targets.start, targets.stop), changes.T, cross, strict=True
    ):
        stop_if_cancelled()
        chosen, n_forced = _select(problem, target, correlations.astype(float))
        if len(chosen) > (target in chosen):
            edges += _confirm(problem, target, change.astype(float), chosen, n_forced)
    return edges


def _select(problem: _Problem, target: int, cross: np.ndarray) -> tuple[list[int], int]:
    """Forward selection, from the gene's own level and its required regulators; and how many those are."""
    correlation, n_free = problem.adjusted.correlation[: len(cross), : len(cross)], problem.adjusted.n_free
    left, unexplained = correlation.diagonal().astype(float), 1.0
    forced = [target, *np.flatnonzero(problem.constraints.required[:, target])]
    allowed = ~problem.constraints.forbidden[:, target]
    factor = np.empty((len(forced) + MOST_REGULATORS, len(cross)))  # the rows of a Cholesky factor
    chosen: list[int] = []
    n_forced = 0
    for step in range(len(factor)):
        if step < len(forced):
            gene = forced[step]
            if left[gene] <= EXPLAINED:
                continue
            n_forced += 1
        else:
            gains = np.where(allowed & (left > EXPLAINED), cross**2 / np.maximum(left, EXPLAINED), 0)
            gene = int(gains.argmax())
            remaining = max(1 - gains[gene] / max(unexplained, EXPLAINED), EXPLAINED)
            if -(n_free - len(chosen) - 2) * np.log(remaining) <= problem.least_gain or remaining == 1:
                break
        earlier = factor[: len(chosen)]
        factor[len(chosen)] = row = (correlation[gene] - earlier[:, gene] @ earlier) / np.sqrt(left[gene])
        explained = cross[gene] / np.sqrt(left[gene])
        cross, left, unexplained = cross - explained * row, left - row**2, unexplained - explained**2
        chosen.append(gene)
    return chosen, n_forced


def _confirm(
    problem: _Problem, target: int, change: np.ndarray, chosen: list[int], n_forced: int
) -> list[Edge]:
    """Backward elimination, by tests that need neither equal variances nor exactly measured levels."""
    adjusted = problem.adjusted
    while chosen:
        levels = adjusted.levels[:, chosen].T.astype(float)
        partial, gains = _partial_tests(levels, change, adjusted)
        margins = gains / problem.least_gain
        if margins[n_forced:].min(initial=1) >= 1:
            margins = _robustness(adjusted, target, chosen, levels, change, np.sign(partial))
        if margins[n_forced:].min(initial=1) >= 1:
            tests = zip(chosen, partial, chdtrc(1, gains), strict=True)
            return [Edge(gene, target, weight, pval) for gene, weight, pval in tests if gene != target]
        del chosen[n_forced + margins[n_forced:].argmin()]
    return []


def _robustness(
    adjusted: Adjusted,
    target: int,
    chosen: list[int],
    levels: np.ndarray,
    change: np.ndarray,
    signs: np.ndarray,
) -> np.ndarray:
    """At least 1 where a slope keeps its sign under adjustments that cost too much power to select by."""
    margins = np.ones(len(chosen))
    if adjusted.snapshot.counted:
        # The target's own level is only a covariate; corrected, it would explain slow regulators away.
        noise = np.where(np.equal(chosen, target), 0, adjusted.noise[chosen])
        margins = signs * _corrected_z(levels, change, noise) / _LEAST_ROBUST_Z
    if adjusted.doubtful.size:
        remainders = remove_basis(np.vstack([levels, change]).T, adjusted.doubtful).T
        partial, gains = _partial_tests(remainders[:-1], remainders[-1], adjusted)
        margins = np.minimum(margins, signs * np.sign(partial) * np.sqrt(gains) / _LEAST_ROBUST_Z)
    return margins


def _partial_tests(
    levels: np.ndarray, change: np.ndarray, adjusted: Adjusted
) -> tuple[np.ndarray, np.ndarray]:
    """Each level's partial correlation with the change, and the smaller of its plain and its robust χ²."""
    own_parts = np.linalg.inv(levels @ levels.T) @ levels
    residual = change - (own_parts @ change) @ levels
    own_parts /= np.linalg.norm(own_parts, axis=1, keepdims=True)
    effects = own_parts @ change
    partial = effects / np.sqrt(np.maximum(effects**2 + residual @ residual, EXPLAINED**2))
    plain = -max(adjusted.n_free - len(levels) - 1, 0) * np.log(np.maximum(1 - partial**2, EXPLAINED))
    products = own_parts * (residual + effects[:, None] * own_parts)
    variance = np.maximum(products.var(axis=1) * len(change), EXPLAINED**4)
    return partial, np.minimum(plain, effects**2 / variance / adjusted.inflation)


def _corrected_z(levels: np.ndarray, change: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The slopes' z after taking the counting noise out of the levels' covariance.

    A noisy count does not stand in fully for its gene, so that the gene's other targets, and its own
    regulators, seem to add something. Here they do not.
    """
    among = levels @ levels.T
    noisiest = np.linalg.eigvals(np.linalg.solve(among, np.diag(noise))).real.max()
    noise = noise * min(_MOST_NOISE / max(noisiest, EXPLAINED), 1)
    precision = np.linalg.inv(among - np.diag(noise))
    slopes = precision @ (levels @ change)
    influence = precision @ (levels * (change - slopes @ levels))
    return slopes / np.maximum(influence.std(axis=1) * np.sqrt(len(change)), EXPLAINED**2)


def _without_echoes(edges: list[Edge], correlation: np.ndarray) -> list[Edge]:
    """A target's level records its regulator's past, and so says something about the regulator's change.

    The more alike the two levels are, the louder that echo, and the stronger a true reverse edge must be.
    """
    strength = {(edge.source, edge.target): abs(edge.weight) for edge in edges}

    def echo(source: int, target: int) -> float:
        share = np.clip(_ECHO_PER_CORRELATION * abs(correlation[source, target]), *_ECHO_RANGE)
        return share * strength.get((target, source), 0)

    return [edge for edge in edges if abs(edge.weight) >= echo(edge.source, edge.target)]
