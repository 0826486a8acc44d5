"""Which edges a reference supports, and whether that is more than chance would."""

import numpy as np
import pandas as pd
from scipy import sparse

from sccd._bridge.network import SYMMETRIC_EDGES
from sccd._engine.graph.rewiring import rewirings
from sccd._runtime import progress

MATCHES = ("direct", "reversed", "path", "none")
_DIRECT, _REVERSED, _PATH, _NONE = range(4)


class Matcher:
    """Classifies the edges of a network, and any others among the genes that it links."""

    def __init__(self, edges: pd.DataFrame, reference: pd.DataFrame, max_path: int) -> None:
        positions, names = pd.factorize(edges[["source", "target"]].to_numpy(object).ravel())
        self._edges = positions.reshape(-1, 2)
        self._symmetric = edges["edge"].isin(SYMMETRIC_EDGES).to_numpy(bool, copy=True)
        steps = _steps(reference, names)
        reached = steps[: len(names)]
        direct = reached[:, : len(names)].toarray()
        self._kinds = np.full(direct.shape, _NONE, np.int8)
        for _ in range(max_path - 1):
            reached = reached @ steps
            self._kinds[reached[:, : len(names)].toarray()] = _PATH
        self._kinds[direct.T] = _REVERSED
        self._kinds[direct] = _DIRECT

    def labels(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self._classify(self._edges), pd.Index(MATCHES))

    def summary(self, n_permutations: int, seed: int) -> dict[str, float]:
        observed = self._tally(self._edges)
        summary = {f"n_{match}": observed[kind] for kind, match in enumerate(MATCHES[:_NONE])}
        if not n_permutations:
            return summary
        graphs = rewirings(self._edges, self._symmetric, n_permutations, seed)
        by_chance = np.array(
            [self._tally(edges) for edges in progress("rewiring", graphs, total=n_permutations)]
        )
        for name, stop in (("enrichment", _REVERSED), ("path_enrichment", _NONE)):
            count, chance = observed[:stop].sum(), by_chance[:, :stop].sum(axis=1)
            # Counting the network itself among the random ones keeps both figures finite.
            expected = (chance.sum() + count) / (n_permutations + 1)
            summary[name] = count / expected if expected else np.nan
            summary[f"{name}_pval"] = ((chance >= count).sum() + 1) / (n_permutations + 1)
        return summary

    def _classify(self, edges: np.ndarray) -> np.ndarray:
        forward, backward = self._kinds[edges[:, 0], edges[:, 1]], self._kinds[edges[:, 1], edges[:, 0]]
        return np.where(self._symmetric, np.minimum(forward, backward), forward)

    def _tally(self, edges: np.ndarray) -> np.ndarray:
        return np.bincount(self._classify(edges), minlength=len(MATCHES))


def _steps(reference: pd.DataFrame, first_names: np.ndarray) -> sparse.csr_array:
    """The reference's Boolean adjacency among all of its genes, with ``first_names`` in front."""
    ends = reference[["source", "target"]].to_numpy(object)
    ends = np.vstack([ends, ends[reference["edge"].isin(SYMMETRIC_EDGES), ::-1]])
    positions, names = pd.factorize(np.concatenate([first_names, ends.ravel()]))
    sources, targets = positions[len(first_names) :].reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(sources), bool), (sources, targets)), (max(len(names), 1),) * 2)
