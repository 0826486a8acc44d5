"""The top genes of modules and factors."""

import pandas as pd
from anndata import AnnData

from sccd._bridge.modules import module_table
from sccd._docs import documented


@documented
def modules(adata: AnnData, key: str, *, n_genes: int | None = None) -> pd.DataFrame:
    """Each module's or factor's top genes, as a decoupler network.

    Parameters
    ----------
    {adata}
    key
        The key of a result with modules, such as ``"nhdp"`` or ``"gem_icn"``, or with factors.
    n_genes
        The most genes for each. By default a module's whole stored signature, or a factor's 50 loadings of
        largest size.

    Returns
    -------
    ``source`` (the module), ``target`` (the gene) and ``weight``, the strongest gene of each module first.
    A factor's weights are its signed loadings.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_factors(200, 300, n_factors=2, density=0.1)
    >>> sccd.tl.ebmf(adata)
    >>> sccd.get.modules(adata, "ebmf", n_genes=2)["source"].tolist()
    ['ebmf_1', 'ebmf_1', 'ebmf_2', 'ebmf_2']
    """
    return module_table(adata, key, n_genes)
