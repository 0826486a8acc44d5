"""d-separation in a known DAG, as a test that is never wrong."""

import networkx as nx
import numpy as np

from sccd._engine.independence.base import IndependenceTest
from sccd._engine.table import NONE


class Oracle(IndependenceTest):
    """``dag[a, b]`` is true where a → b. Variables from ``n_observed`` on are hidden."""

    def __init__(self, dag: np.ndarray, n_observed: int | None = None) -> None:
        self.n_variables = len(dag) if n_observed is None else n_observed
        self._dag = nx.from_numpy_array(dag, create_using=nx.DiGraph)

    def pvalues(self, questions: np.ndarray) -> np.ndarray:
        answers = [
            nx.is_d_separator(self._dag, x, y, set(given) - {NONE}) for x, y, *given in questions.tolist()
        ]
        return np.array(answers, float)
