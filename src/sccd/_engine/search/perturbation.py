"""What one perturbation shows: which nodes it shifts, which of them directly, and which way edges point."""

from dataclasses import dataclass, replace

import numpy as np

from sccd._engine.graph.constraints import Constraints
from sccd._engine.graph.marks import Separations
from sccd._engine.independence.base import IndependenceTest, as_questions
from sccd._engine.independence.batches import ask
from sccd._engine.independence.choose import Level, TestChoice, make_test, resolve_level
from sccd._engine.numerics.fdr import benjamini_hochberg
from sccd._engine.search.skeleton import Skeleton, find_skeleton
from sccd._engine.table import NONE, Table

FEWEST_ROWS = 10
_NO_SHIFT = 0.05


@dataclass(frozen=True)
class Claim:
    """That ``later`` is not a cause of ``earlier``."""

    earlier: int
    later: int
    is_cause: bool
    """Whether ``earlier`` is also shown to be a cause of ``later``."""
    pval: float
    strength: float


@dataclass(frozen=True)
class Effects:
    """Everything is numbered as in the whole table."""

    target: int
    claims: list[Claim]
    direct: list[Claim]
    """The target's effects that no set of other nodes explains."""
    indirect: list[tuple[Claim, list[int]]]
    """Its other effects, each with the neighbours that shift as much, and so could pass the shift on."""
    separations: Separations


def effects_of(
    table: Table,
    target: int,
    measured: np.ndarray,
    adjacent: np.ndarray,
    *,
    n_targets: int,
    seed: int,
    ci: TestChoice,
    alpha: Level,
    max_cond: int | None,
    fdr: float | None,
) -> Effects:
    """Compare the target's rows with the unperturbed ones, given the ``adjacent`` measured variables."""
    trial = _with_switch(table, target, measured)
    level, switch = resolve_level(alpha, trial.n_rows, fdr), len(measured)
    test = make_test(trial, ci, seed, level)
    rate = (level if fdr is None else fdr) / n_targets
    shifts = ask(test, as_questions((node, switch, ()) for node in range(switch)), screening=True)
    shifted = benjamini_hochberg(shifts) <= rate

    # The known edges are not tested again; they supply the sets that might explain a shift.
    links = np.pad(adjacent, (0, 1))
    initial = np.zeros_like(links)
    initial[switch, :-1] = initial[:-1, switch] = shifted
    known = Constraints(np.zeros_like(links), np.triu(links))
    skeleton = find_skeleton(test, known, alpha=level, max_cond=max_cond, fdr=fdr, initial=initial)
    direct, sizes = skeleton.adjacent[switch], skeleton.association[switch]

    own = np.flatnonzero(measured == target).tolist()
    others = [node for node in np.flatnonzero(shifted).tolist() if node not in own]
    entries = sorted({*own, *np.flatnonzero(direct).tolist()})
    claims = [
        Claim(entry, node, True, shifts[node], sizes[node])
        for node in others
        for entry in entries
        if entry in own or (links[entry, node] and entry in skeleton.separations.get((node, switch), [()])[0])
    ]
    unshifted = links[:, :-1] & (shifts >= _NO_SHIFT)
    beside = [(node, entry) for entry in entries for node in np.flatnonzero(unshifted[entry]).tolist()]
    claims += _upstream(test, skeleton, beside, rate)

    place = [*measured.tolist(), target]
    effect = {
        node: Claim(target, place[node], True, skeleton.pval[switch, node], sizes[node]) for node in others
    }
    return Effects(
        target,
        claims=[replace(claim, earlier=place[claim.earlier], later=place[claim.later]) for claim in claims],
        direct=[effect[node] for node in others if direct[node]],
        indirect=[
            (effect[node], measured[(links[node] & (sizes >= sizes[node]))[:-1]].tolist())
            for node in others
            if fdr is not None and sizes[node] > 0 and not direct[node]
        ],
        separations={
            (min(target, place[node]), max(target, place[node])): (tuple(place[s] for s in given), pvalue)
            for (node, _), (given, pvalue) in skeleton.separations.items()
        },
    )


def _with_switch(table: Table, target: int, measured: np.ndarray) -> Table:
    """The measured variables in the target's and the unperturbed rows, then one that tells those apart."""
    rows = table.take_rows(np.flatnonzero(np.isin(table.targets, [NONE, target])))
    trial = rows.take_variables(measured)
    return replace(
        trial,
        values=np.asfortranarray(np.column_stack([trial.values, rows.targets == target])),
        levels=np.append(trial.levels, 2),
        depth_of=np.append(trial.depth_of, NONE),
        targets=np.full(trial.n_rows, NONE),
    )


def _upstream(
    test: IndependenceTest, skeleton: Skeleton, pairs: list[tuple[int, int]], rate: float
) -> list[Claim]:
    """Of the nodes that stay put beside a perturbed one, those that are shown not to follow it.

    Staying put may be a lack of power. It counts if the node does differ, given the perturbed one.
    """
    if not pairs:
        return []
    pvalues = ask(test, as_questions((node, test.n_variables - 1, (entry,)) for node, entry in pairs))
    return [
        Claim(node, entry, False, pvalue, skeleton.association[node, entry])
        for (node, entry), pvalue, adjusted in zip(pairs, pvalues, benjamini_hochberg(pvalues), strict=True)
        if adjusted <= rate
    ]
