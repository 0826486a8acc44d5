"""Every tool gives one result, however the AnnData holds its values."""

import numpy as np
import pandas as pd
import pytest
from containers import CONTAINERS
from every_tool import PLOTS, TOOLS, cells, run

import sccd


def tables_of(adata, name):
    stored = {key: value for key, value in adata.uns.get(name, {}).items() if isinstance(value, pd.DataFrame)}
    scores = {key: pd.DataFrame(np.asarray(value)) for key, value in adata.obsm.items()}
    return stored | scores | {"var": adata.var}


def test_the_catalogue_is_complete():
    assert set(TOOLS) == {*sccd.tl.__all__, *sccd.pp.__all__}
    assert set(PLOTS) == set(sccd.pl.__all__)


@pytest.mark.parametrize("name", TOOLS)
def test_every_container_gives_the_same_result(name, tmp_path_factory):
    original = cells()
    expected = original.copy()
    run(expected, name)
    for kind, convert in CONTAINERS.items():
        adata = convert(original, tmp_path_factory.mktemp("container"))
        run(adata, name)
        for label, table in tables_of(expected, name).items():
            found = tables_of(adata, name)[label]
            pd.testing.assert_frame_equal(found, table, rtol=1e-3, atol=1e-4, obj=f"{label} of {kind}")
