"""Users' names stay text in every result, file and picture."""

import numpy as np
import pandas as pd
import pytest
from containers import reloaded
from every_tool import PLOTS, TOOLS, cells, run
from planted_networks import AWKWARD_NAMES


@pytest.mark.parametrize("name", TOOLS)
def test_results_survive_files_and_can_be_drawn(name, tmp_path):
    adata = cells()
    adata.var_names = [f"{AWKWARD_NAMES[gene % 8]}{gene // 8 or ''}" for gene in range(adata.n_vars)]
    adata.obs_names = [f"{AWKWARD_NAMES[cell % 8]}{cell}" for cell in range(adata.n_obs)]
    adata.obs["group"] = adata.obs["group"].map({"a": "a/$b^$", "b": "=<b>"})
    adata.obs["compartment"] = adata.obs["compartment"].cat.rename_categories({"immune": "T/NK $x^$"})
    run(adata, name)
    for suffix in ("h5ad", "zarr"):
        again = reloaded(adata, tmp_path / f"result.{suffix}")
        for label, table in adata.uns.get(name, {}).items():
            if isinstance(table, pd.DataFrame):
                assert again.uns[name][label].astype(str).to_dict() == table.astype(str).to_dict(), label
    for tool, draw in PLOTS.values():
        for axes in np.ravel([draw(again)] if tool == name else []).tolist():
            if hasattr(axes, "figure"):
                axes.figure.canvas.draw()
