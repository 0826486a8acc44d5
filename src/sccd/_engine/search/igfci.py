"""Instance-specific GFCI (Jabbari and Cooper 2020): a network for each sample, by a vote of resamples."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sccd._engine.cohort.homogeneity import Homogeneity
from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import ARROW, Graph
from sccd._engine.quantiles import binned, readings
from sccd._engine.scores.bdeu import BDeu
from sccd._engine.scores.gaussian import gaussian_score
from sccd._engine.scores.screen import screened
from sccd._engine.search.individual import Cohort, Networks, individual_networks
from sccd._engine.table import NONE, Table
from sccd._runtime import map_jobs, progress

_RESAMPLED_SHARE = 0.9
_MOST_ENTRIES = 5_000_000


@dataclass(kw_only=True)
class CohortGraph(Graph):
    """The edges that some sample has. Each array below has a row for each of the ``pairs``."""

    pairs: np.ndarray
    frequency: np.ndarray
    """Per sample, the share of resamples that gave it the edge; 0 if too few did."""
    support: np.ndarray
    """The shares of resamples that found the edge at all, and with these marks."""
    context: np.ndarray
    """The variable whose level changes the edge's slope most; `NONE` if there is none to try."""
    statistic: np.ndarray
    variation_pval: np.ndarray

    def among(self, positions: np.ndarray, n_variables: int) -> Self:
        wide = super().among(positions, n_variables)
        return replace(wide, pairs=positions[self.pairs], context=np.append(positions, NONE)[self.context])


def igfci(
    table: Table,
    constraints: Constraints,
    *,
    seed: int,
    levels: int,
    n_bootstraps: int,
    kappa: float,
    min_frequency: float,
    max_cond: int | None,
    fdr: float | None,
) -> CohortGraph:
    n_samples, n_variables = table.values.shape
    if levels is None:
        raise ValueError(
            "`levels` must be an integer, such as 3: a sample's context is its levels of the nodes."
        )
    if n_samples * n_variables > _MOST_ENTRIES:
        raise ValueError(
            f"A network for each of {n_samples:,} samples on {n_variables:,} nodes is over the limit of "
            f"{_MOST_ENTRIES:,} values. Pass n_cells={_MOST_ENTRIES // n_variables}, or fewer nodes."
        )
    discrete, rng = binned(table, levels, seed), np.random.default_rng(seed)
    allowed = screened(constraints, gaussian_score(discrete, penalty=1), fdr)
    cohort = Cohort(BDeu.of(discrete.values), constraints, allowed, kappa, max_cond)
    # Drawing with replacement would repeat rows, which the score takes for dependence.
    resamples = [rng.permutation(n_samples)[: int(_RESAMPLED_SHARE * n_samples)] for _ in range(n_bootstraps)]
    found = map_jobs(individual_networks, cohort, resamples, "resamples")
    graph = _vote(found, n_variables, n_samples, min_frequency)
    _test_variation(graph, Homogeneity(readings(table, levels, seed), cohort.score.codes))
    return graph


def _vote(found: list[Networks], n_variables: int, n_samples: int, min_frequency: float) -> CohortGraph:
    """Each sample's edges, with the marks that most resamples gave them."""
    holders: dict[tuple[int, int], list[np.ndarray]] = defaultdict(list)
    ends: dict[tuple[int, int], Counter] = defaultdict(Counter)
    for networks in found:
        for (a, b), marks, held in zip(
            networks.pairs.tolist(), networks.marks.tolist(), networks.held, strict=True
        ):
            holders[a, b].append(held)
            ends[a, b][tuple(marks)] += 1
    frequencies = {pair: np.sum(held, axis=0) / len(found) for pair, held in sorted(holders.items())}
    pairs = [pair for pair, frequency in frequencies.items() if frequency.max() >= min_frequency]
    frequency = np.reshape([frequencies[pair] for pair in pairs], (-1, n_samples))
    marks, support = np.zeros((n_variables, n_variables), np.int8), []
    for a, b in pairs:
        (marks[b, a], marks[a, b]), count = ends[a, b].most_common(1)[0]
        support.append((ends[a, b].total(), count))
    return CohortGraph(
        "ensemble",
        marks,
        pairs=np.array(pairs, np.int64).reshape(-1, 2),
        frequency=frequency * (frequency >= min_frequency),
        support=np.reshape(support, (-1, 2)) / len(found),
        context=np.full(len(pairs), NONE),
        statistic=np.zeros(len(pairs)),
        variation_pval=np.ones(len(pairs)),
    )


def _test_variation(graph: CohortGraph, homogeneity: Homogeneity) -> None:
    """Test each edge that differs among samples, with each neighbour of its ends as the context."""
    neighbours = [set(np.flatnonzero(row).tolist()) for row in graph.marks]
    differs = np.flatnonzero(np.ptp(graph.frequency, axis=1) > 0)
    for edge in progress("variation of edges", differs):
        a, b = graph.pairs[edge].tolist()
        contexts = sorted((neighbours[a] | neighbours[b]) - {a, b})
        both = [(a, b), (b, a)]
        directions = [(x, y) for x, y in both if graph.marks[y, x] != ARROW] or both
        if contexts:
            statistics, pvalues = np.transpose(
                [homogeneity.of_edge(directions, context, neighbours) for context in contexts]
            )
            best = np.lexsort([-statistics, pvalues])[0]
            graph.context[edge], graph.statistic[edge] = contexts[best], statistics[best]
            # The search chose these neighbours from all variables, so all count as tried.
            graph.variation_pval[edge] = min(pvalues[best] * (len(neighbours) - 2), 1)
