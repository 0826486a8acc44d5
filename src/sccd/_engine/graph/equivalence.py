"""An equivalence class of DAGs that can be edited one edge at a time.

The class is held as one member DAG whose edges are labelled compelled or loose. Whether an edge into a node
is compelled depends only on the edges into that node and into its parents, so an edit is relabelled locally.
Directions that are known, from prior knowledge or from an intervention, count as compelled. The same code
thus keeps a CPDAG, an interventional essential graph, or either with background knowledge.
"""

from typing import NamedTuple, Self

import numpy as np

from sccd._engine.graph.marks import marks_from
from sccd._runtime import kernel

# NumPy integers, because numba would compile a kernel again for each Python constant passed to it.
UNLINKED, PARENT, CHILD, LOOSE_PARENT, LOOSE_CHILD = np.array([0, 1, 2, 4, 8])
UNDIRECTED = LOOSE_PARENT | LOOSE_CHILD
ANY_PARENT = PARENT | LOOSE_PARENT
ANY_CHILD = CHILD | LOOSE_CHILD
ONWARD = CHILD | UNDIRECTED
"""The steps of a semi-directed path."""

EDITED, CUT_OFF = 1, 2
UNREACHED = -1


class EquivalenceClass(NamedTuple):
    """A member DAG, with labels that give the class."""

    roles: np.ndarray
    """int8; ``roles[a, b]`` is what b is to a."""
    adjacent: np.ndarray
    """Row a begins with the ``degrees[a]`` nodes adjacent to a."""
    degrees: np.ndarray
    known: np.ndarray
    """Symmetric; true where an edge's direction would be known."""
    news: np.ndarray
    """Flags for the searches to read and clear: `EDITED` where a node's edges changed, and `CUT_OFF` where a
    semi-directed path can no longer enter it as before."""

    @classmethod
    def of(cls, dag: np.ndarray, known: np.ndarray) -> Self:
        """The class of the DAG in which ``dag[a, b]`` means a → b."""
        graph = cls(
            roles=np.zeros(dag.shape, np.int8),
            adjacent=np.zeros(dag.shape, np.int16),
            degrees=np.zeros(len(dag), np.int64),
            known=np.ascontiguousarray(known),
            news=np.zeros(len(dag), np.int8),
        )
        _link_all(graph, np.flatnonzero(dag))
        return graph

    @property
    def dag(self) -> np.ndarray:
        return self.roles & np.int8(ANY_CHILD) > 0

    def marks(self) -> np.ndarray:
        return marks_from(self.roles & np.int8(ONWARD) > 0)


def cpdag_marks(dag: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
    """End marks of a DAG's class. Edges between the pairs in ``known`` stay directed, with all they imply."""
    return EquivalenceClass.of(dag, np.zeros(dag.shape, bool) if known is None else known).marks()


@kernel
def relatives(graph: EquivalenceClass, node: int, roles: int) -> np.ndarray:
    """The nodes that have one of these roles for a node."""
    found = np.empty(graph.degrees[node], np.int64)
    count = 0
    for slot in range(len(found)):
        other = graph.adjacent[node, slot]
        if graph.roles[node, other] & roles:
            found[count] = other
            count += 1
    return found[:count]


@kernel
def explore(graph: EquivalenceClass, start: int, roles: int, avoided: np.ndarray) -> tuple[np.ndarray, ...]:
    """Walk breadth first along these roles: the nodes reached, and for every node the one before it."""
    previous = np.full(len(graph.degrees), UNREACHED)
    reached = np.empty(len(previous), np.int64)
    previous[start] = reached[0] = start
    for node in avoided:
        previous[node] = node
    done, count = 0, 1
    while done < count:
        node = reached[done]
        done += 1
        for slot in range(graph.degrees[node]):
            other = graph.adjacent[node, slot]
            if graph.roles[node, other] & roles and previous[other] == UNREACHED:
                previous[other] = node
                reached[count] = other
                count += 1
    for node in avoided:
        previous[node] = UNREACHED
    return reached[:count], previous


@kernel
def link(graph: EquivalenceClass, parent: int, child: int) -> None:
    """Add an edge to the member DAG. Call `relabel` when the edit is complete."""
    graph.roles[child, parent], graph.roles[parent, child] = PARENT, CHILD
    for node, other in ((parent, child), (child, parent)):
        graph.adjacent[node, graph.degrees[node]] = other
        graph.degrees[node] += 1
        graph.news[node] |= EDITED


@kernel
def unlink(graph: EquivalenceClass, parent: int, child: int) -> None:
    """Remove an edge from the member DAG. Call `relabel` when the edit is complete."""
    for node, other in ((parent, child), (child, parent)):
        graph.roles[node, other] = UNLINKED
        graph.degrees[node] -= 1
        for slot in range(graph.degrees[node]):
            if graph.adjacent[node, slot] == other:
                graph.adjacent[node, slot] = graph.adjacent[node, graph.degrees[node]]
        graph.news[node] |= EDITED | CUT_OFF


@kernel
def adopt(graph: EquivalenceClass, child: int, chosen: np.ndarray) -> None:
    """Switch to a member DAG in which, of a node's undirected neighbours, just ``chosen`` are its parents.

    Some member must be like that. Only the node's undirected component is touched: its sinks are peeled off
    one by one (Dor and Tarsi 1992), the other neighbours before the node and the chosen ones after it.
    """
    component, _ = explore(graph, child, UNDIRECTED, chosen[:0])
    remaining = np.full(len(graph.degrees), 0)
    for node in component:
        remaining[node] = 1
    for _ in component:  # every pass peels at least one node, and the first nearly all
        for slot in range(len(component) - 1, -1, -1):
            node = component[slot]
            if remaining[node] and _is_next_sink(graph, node, remaining, child, chosen):
                remaining[node] = 0
                for other in relatives(graph, node, UNDIRECTED):
                    if remaining[other]:
                        graph.roles[node, other], graph.roles[other, node] = LOOSE_PARENT, LOOSE_CHILD


@kernel
def _is_next_sink(
    graph: EquivalenceClass, node: int, remaining: np.ndarray, child: int, chosen: np.ndarray
) -> bool:
    for other in chosen:
        if other == node and remaining[child]:
            return False
    around = graph.adjacent[node, : graph.degrees[node]]
    n_parents = 0
    for other in around:
        if remaining[other] and graph.roles[node, other] == CHILD:
            return False
        if remaining[other] and graph.roles[node, other] & UNDIRECTED:
            n_parents += 1
            for third in around:
                if remaining[third] and third != other and not graph.roles[other, third]:
                    return False
    return node != child or n_parents == len(chosen)


@kernel
def relabel(graph: EquivalenceClass) -> None:
    """Bring the labels up to date, downstream from the `EDITED` nodes."""
    n_nodes = len(graph.degrees)
    queue, queued = np.empty(n_nodes, np.int64), np.full(n_nodes, 0)
    done = count = 0
    for node in range(n_nodes):
        if graph.news[node]:
            queue[count], queued[node] = node, 2  # 2: its children are affected even if its labels stay
            count += 1
    while done < count:
        node = queue[done % n_nodes]
        done += 1
        if _label_parents(graph, node) or queued[node] == 2:
            for other in relatives(graph, node, ANY_CHILD):
                if not queued[other]:
                    queue[count % n_nodes], queued[other] = other, 1
                    count += 1
        queued[node] = 0


@kernel
def _label_parents(graph: EquivalenceClass, child: int) -> bool:
    """Label the edges into a node, and say whether any label changed."""
    parents = relatives(graph, child, ANY_PARENT)
    compelled = np.full(len(parents), 0)
    growing = True
    while growing:
        growing = False
        for slot in range(len(parents)):
            if not compelled[slot] and _is_compelled(graph, parents[slot], child, parents, compelled):
                compelled[slot] = growing = True
    changed = False
    for slot, parent in enumerate(parents):
        if compelled[slot] != (graph.roles[child, parent] == PARENT):
            graph.roles[child, parent] = PARENT if compelled[slot] else LOOSE_PARENT
            graph.roles[parent, child] = CHILD if compelled[slot] else LOOSE_CHILD
            graph.news[child] |= EDITED
            graph.news[parent] |= EDITED | CUT_OFF * compelled[slot]
            changed = True
    return changed


@kernel
def _is_compelled(
    graph: EquivalenceClass, parent: int, child: int, parents: np.ndarray, compelled: np.ndarray
) -> bool:
    """Whether knowledge, a collider or one of Meek's four rules directs parent → child."""
    roles = graph.roles
    if graph.known[child, parent]:
        return True
    for other in parents:
        if other != parent and not roles[parent, other]:
            return True
    for earlier in graph.adjacent[parent, : graph.degrees[parent]]:
        if roles[parent, earlier] == PARENT and not roles[child, earlier]:  # rule 1
            return True
    for slot, other in enumerate(parents):
        if not compelled[slot]:
            continue
        if roles[parent, other] == CHILD:  # rule 2
            return True
        for third in graph.adjacent[parent, : graph.degrees[parent]]:
            collide = third != other and roles[child, third] & ANY_PARENT and not roles[other, third]
            rule_3 = collide and not (roles[parent, other] & ANY_PARENT and roles[parent, third] & ANY_PARENT)
            rule_4 = roles[other, third] == PARENT and not roles[child, third]
            if rule_3 or rule_4:
                return True
    return False


@kernel
def _link_all(graph: EquivalenceClass, flat_edges: np.ndarray) -> None:
    for edge in flat_edges:
        link(graph, edge // len(graph.degrees), edge % len(graph.degrees))
    relabel(graph)
