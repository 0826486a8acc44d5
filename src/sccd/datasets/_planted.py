"""What the simulators share: random graphs, names, and the table of true edges."""

from typing import Literal

import numpy as np
import pandas as pd

GraphModel = Literal["erdos_renyi", "scale_free"]


def numbered(prefix: str, count: int) -> pd.Index:
    """Names that sort in their numerical order."""
    width = len(str(max(count - 1, 0)))
    return pd.Index([f"{prefix}{number:0{width}}" for number in range(count)], dtype=str)


def random_dag(
    n_nodes: int, degree: float, rng: np.random.Generator, graph: GraphModel = "erdos_renyi"
) -> dict[int, np.ndarray]:
    """Each node's parents, in a causal order that the nodes' numbers do not give away."""
    if graph not in ("erdos_renyi", "scale_free"):
        raise ValueError(f"`graph` must be 'erdos_renyi' or 'scale_free', not {graph!r}.")
    if not degree >= 0:
        raise ValueError(f"`degree` must not be negative, but is {degree!r}.")
    order = rng.permutation(n_nodes)
    degrees = np.zeros(n_nodes)
    parents = {}
    for rank, node in enumerate(order):
        if graph == "erdos_renyi" or rank == 0:
            chosen = np.flatnonzero(rng.random(rank) < degree / max(n_nodes - 1, 1))
        else:
            n_parents = min(int(degree / 2 + rng.random()), rank)
            appeal = np.maximum(degrees[:rank], 1)
            chosen = rng.choice(rank, n_parents, replace=False, p=appeal / appeal.sum())
        degrees[chosen] += 1
        degrees[rank] += len(chosen)
        parents[int(node)] = order[chosen]
    return parents


def signed_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return rng.choice([-1, 1]) * rng.uniform(low, high)


def standardized(values: np.ndarray) -> np.ndarray:
    centered = values - values.mean(axis=0)
    spread = centered.std(axis=0)
    return centered / np.where(spread > 0, spread, 1)


def true_network(edges: list[tuple], names: pd.Index, *further_columns: str) -> pd.DataFrame:
    """The table of (source, target, weight, …) rows whose nodes are positions in ``names``."""
    table = pd.DataFrame(edges, columns=["source", "target", "weight", *further_columns])
    for end in ("source", "target"):
        table[end] = names[table[end].to_numpy(int)]
    types = dict.fromkeys(table.columns, str) | {"weight": float}
    return table.astype(types).sort_values(["source", "target"], ignore_index=True)
