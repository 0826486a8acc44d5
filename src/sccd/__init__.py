"""Causal discovery for single-cell data."""

from importlib.metadata import version

import lazy_loader

__version__ = version("sccd")
# Names are listed in the .pyi files and load on first use, which keeps `import sccd` instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
