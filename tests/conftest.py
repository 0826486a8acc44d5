import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    """The folder of simulated inputs and the outputs of reference programs."""
    return Path(__file__).parent / "reference"


@pytest.fixture(scope="session")
def data_dir():
    if "SCCD_DATA_DIR" not in os.environ:
        pytest.skip("SCCD_DATA_DIR is not set")
    return Path(os.environ["SCCD_DATA_DIR"])


@pytest.fixture(scope="session")
def _pbmc():
    import scanpy as sc

    return sc.datasets.pbmc68k_reduced()


@pytest.fixture
def pbmc(_pbmc):
    return _pbmc.copy()
