"""Users' names stay text in every result, file and picture."""

import numpy as np
import pandas as pd
from containers import reloaded
from every_tool import PLOTS, TOOLS, cells, run
from planted_networks import AWKWARD_NAMES


def test_results_survive_files_and_can_be_drawn(tmp_path):
    adata = cells()
    adata.var_names = [f"{AWKWARD_NAMES[gene % 8]}{gene // 8 or ''}" for gene in range(adata.n_vars)]
    adata.obs_names = [f"{AWKWARD_NAMES[cell % 8]}{cell}" for cell in range(adata.n_obs)]
    adata.obs["group"] = adata.obs["group"].replace("b", "=<b>/$x^$")
    adata.obs["compartment"] = adata.obs["compartment"].cat.rename_categories({"immune": "T/NK $x^$"})
    for name in TOOLS:
        run(adata, name)
    for suffix in ("zarr", "h5ad"):
        again = reloaded(adata, tmp_path / f"result.{suffix}")
        for key, result in adata.uns.items():
            for name, table in result.items():
                if isinstance(table, pd.DataFrame):
                    assert again.uns[key][name].astype(str).to_csv() == table.astype(str).to_csv(), (
                        key,
                        name,
                    )
    for _, draw in PLOTS.values():
        for axes in np.ravel([draw(again)]).tolist():
            if hasattr(axes, "figure"):
                axes.figure.canvas.draw()
