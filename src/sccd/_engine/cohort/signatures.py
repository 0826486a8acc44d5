"""From the nodes of a topic tree to modules that each have genes of their own.

A node's most probable genes are largely those that every cell expresses, one programme can recur on several
branches, and spare nodes fit noise. What makes a module is genes that are detected together, beyond what
depth explains.
"""

import numpy as np
from scipy import sparse, special

NO_MODULE = -1
MIN_GENES = 5

_DEPTH_BINS, _MARGIN_ROUNDS = 48, 15
_CORE_GENES = 50
_MIN_CORRELATION, _MIN_Z = 0.1, 4.0
_SAME_PROGRAMME = 0.85
_ROUNDS, _SPLITTING_ROUNDS = 5, 2
_OUTLYING_CELLS = 3


def indicator(labels: np.ndarray, n_labels: int) -> sparse.csr_array:
    """Labels × items, 1 where an item has the label; negative labels count as none."""
    items = np.flatnonzero(labels >= 0)
    return sparse.csr_array(
        (np.ones(len(items), np.float32), (labels[items], items)), (n_labels, len(labels))
    )


class Residuals:
    """A 0/1 matrix minus what the cell's depth and the gene's rate lead one to expect, never made dense."""

    def __init__(self, detected: sparse.csr_array) -> None:
        depth = np.log1p(detected.sum(axis=1))
        edges = np.linspace(depth.min(), depth.max(), _DEPTH_BINS)
        occupied, self._bin = np.unique(np.digitize(depth, edges), return_inverse=True)
        self._detected, self._in_bin = detected, indicator(self._bin, len(occupied))
        seen, sizes = (self._in_bin @ detected).toarray(), np.bincount(self._bin)[:, None]
        self._expected = _match_margins(seen, sizes)
        squares = seen * (1 - 2 * self._expected) + sizes * self._expected**2
        self.squares = np.maximum(squares.sum(axis=0), 1)

    def summed(self, members: sparse.csr_array) -> np.ndarray:
        """Cells × sets: the sum over each set's genes."""
        return (self._detected @ members.T).toarray() - (members @ self._expected.T).T[self._bin]

    def columns(self, genes: np.ndarray) -> np.ndarray:
        return self._detected[:, genes].toarray() - self._expected[:, genes][self._bin]

    def products(self, scores: np.ndarray) -> np.ndarray:
        """Genes × scores: the sums of products over cells."""
        return self._detected.T @ scores.astype(np.float32) - self._expected.T @ (self._in_bin @ scores)


def _match_margins(seen: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Probabilities whose log odds are a term of the bin plus a term of the gene (Rasch's model)."""
    log_odds = np.zeros(seen.shape)
    for axis in (0, 1) * _MARGIN_ROUNDS:
        trials = np.broadcast_to(sizes, seen.shape).sum(axis, keepdims=True)
        for sign, hits in ((1, seen), (-1, sizes * special.expit(log_odds))):
            log_odds += sign * special.logit((hits.sum(axis, keepdims=True) + 0.1) / (trials + 0.2))
    return special.expit(log_odds)


def distinct_signatures(detected: sparse.csr_array, usage: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's node, or `NO_MODULE`, and its correlation with the other core genes of that node.

    ``usage`` is cells × nodes: the share of a cell's genes that each node accounts for. A node of two
    programmes gives one away, nodes of one programme are merged, and those without coherent genes are
    dropped.
    """
    residuals, n_nodes = Residuals(detected), usage.shape[1]
    floor = max(_MIN_CORRELATION, _MIN_Z / np.sqrt(len(usage)))
    usage = usage - usage.mean(axis=0)
    affinity = _correlation(residuals.products(usage), residuals.squares, (usage**2).sum(axis=0))
    owner, weight = _assign(affinity, floor, smallest=2)
    for step in range(_ROUNDS):
        owner, weight = _assign(
            _rest_correlation(residuals, _cores(owner, weight, n_nodes)), floor, MIN_GENES
        )
        cores = _cores(owner, weight, n_nodes)
        merged = _merge_duplicates(residuals, cores)
        owner = np.append(np.where(_beyond_chance(residuals, cores)[merged], merged, NO_MODULE), NO_MODULE)[
            owner
        ]
        if step < _SPLITTING_ROUNDS:
            owner = _split_mixtures(residuals, owner, weight, affinity)
    return owner, weight


def _correlation(products: np.ndarray, gene_squares: np.ndarray, score_squares: np.ndarray) -> np.ndarray:
    return products / np.sqrt(gene_squares[:, None] * np.maximum(score_squares, 1e-6))


def _assign(correlation: np.ndarray, floor: float, smallest: int) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's best node, if that wins at least ``smallest`` genes, and their correlation."""
    best, weight = correlation.argmax(axis=1), correlation.max(axis=1)
    sizes = np.bincount(best, weight >= floor)
    return np.where((weight >= floor) & (sizes[best] >= smallest), best, NO_MODULE), weight


def _cores(owner: np.ndarray, weight: np.ndarray, n_nodes: int) -> sparse.csr_array:
    """Nodes × genes: each node's best genes."""
    core, ranked = owner.copy(), np.argsort(-weight, kind="stable")
    for node in range(n_nodes):
        core[ranked[owner[ranked] == node][_CORE_GENES:]] = NO_MODULE
    return indicator(core, n_nodes)


def _rest_correlation(residuals: Residuals, cores: sparse.csr_array) -> np.ndarray:
    """Each gene's correlation with each core. A member is left out of its core, lest it vouch for itself."""
    scores = residuals.summed(cores)
    products = residuals.products(scores)
    own = cores.T.toarray()
    rest = products - own * residuals.squares[:, None]
    return _correlation(rest, residuals.squares, (scores**2).sum(axis=0) - own * (products + rest))


def _merge_duplicates(residuals: Residuals, cores: sparse.csr_array) -> np.ndarray:
    """For each node, the strongest node whose genes go with its genes about as well as each set's own do."""
    scores = residuals.summed(cores)
    products = scores.T @ scores
    sizes = cores.sum(axis=1)
    # The variance of a core's sum without that of its single genes: the part that a true programme explains.
    shared = (products.diagonal() - cores @ residuals.squares) * sizes / np.maximum(sizes - 1, 1)
    target = np.arange(len(sizes))
    kept: list[int] = []
    for node in np.argsort(-shared, kind="stable")[: (shared > 0).sum()]:
        similarity = products[node, kept] / np.sqrt(shared[node] * shared[kept])
        if similarity.max(initial=0) >= _SAME_PROGRAMME:
            target[node] = kept[similarity.argmax()]
        else:
            kept.append(node)
    return target


def _split_mixtures(
    residuals: Residuals, owner: np.ndarray, weight: np.ndarray, affinity: np.ndarray
) -> np.ndarray:
    """Where a node's genes have a clear second component, move one side to the spare node that suits it best.

    A programme that siblings share has no node of its own unless the tree happens to branch just there.
    """
    owner, ranked = owner.copy(), np.argsort(-weight, kind="stable")
    for node in np.unique(owner[owner != NO_MODULE]):
        genes = ranked[owner[ranked] == node][: 2 * _CORE_GENES]
        columns = residuals.columns(genes) / np.sqrt(residuals.squares[genes])
        variances, components = np.linalg.eigh(columns.T @ columns)
        noise = (1 + np.sqrt(len(genes) / len(columns))) ** 2  # the edge of the Marchenko-Pastur law
        spare = np.setdiff1d(np.arange(affinity.shape[1]), owner)
        if variances[-2] > 2 * noise and len(spare):
            sides = genes[components[:, -2] > 0], genes[components[:, -2] <= 0]
            leaving = min(sides, key=lambda side: affinity[side, node].sum() / max(len(side), 1))
            owner[leaving] = spare[affinity[np.ix_(leaving, spare)].sum(axis=0).argmax()]
    return owner


def _beyond_chance(residuals: Residuals, cores: sparse.csr_array) -> np.ndarray:
    """Whether each core's sum varies more than that of any equally large set of independent genes would.

    That is Chernoff's bound on a χ² variable, against the number of sets. A few deep cells can share many
    rare genes by chance, so the highest are left out.
    """
    squares = np.sort(residuals.summed(cores) ** 2, axis=0)[:-_OUTLYING_CELLS]
    ratio = np.maximum(squares.sum(axis=0) / np.maximum(cores @ residuals.squares, 1), 1)
    sizes = cores.sum(axis=1)
    return len(squares) / 2 * (ratio - 1 - np.log(ratio)) > -special.betaln(
        sizes + 1, cores.shape[1] - sizes + 1
    )
