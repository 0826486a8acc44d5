from . import datasets, get, io, metrics, pl, pp, tl
from ._bridge.knowledge import Knowledge
from ._ci_test import ci_test

__version__: str
__all__ = ["Knowledge", "ci_test", "datasets", "get", "io", "metrics", "pl", "pp", "tl"]
