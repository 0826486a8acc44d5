"""The synthetic scheme on which the CausalCell paper compares selectors."""

import numpy as np
import pandas as pd
from anndata import AnnData

CURVES = (np.square, np.sin, np.cos, np.tanh, np.exp)


def paper_scheme(n_true, n_features, n_rows, seed, low=0):
    """Uniform features on (low, 2), and obs["y"], the sum of a curve of each of those in var["true"]."""
    rng = np.random.default_rng(seed)
    values = rng.uniform(low, 2, (n_rows, n_features))
    true = rng.choice(n_features, n_true, replace=False)
    response = sum(CURVES[rng.integers(len(CURVES))](values[:, feature]) for feature in true)
    obs = pd.DataFrame({"y": response}, [f"row{row}" for row in range(n_rows)])
    var = pd.DataFrame({"true": np.isin(np.arange(n_features), true)}, [f"x{j}" for j in range(n_features)])
    return AnnData(values, obs=obs, var=var)


def true_positive_rate(adata):
    return adata.var.loc[adata.var["true"], "sccd_feature"].mean()
