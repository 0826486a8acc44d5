"""Any stored table."""

import pandas as pd
from anndata import AnnData

from sccd._bridge.store import read_result, read_table
from sccd._docs import documented


@documented
def table(adata: AnnData, key: str, name: str | None = None) -> pd.DataFrame:
    """One of the tables of a stored result.

    Parameters
    ----------
    {adata}
    {key}
    name
        The table, as listed by the tool that stored it. It can be left out if there is only one.

    Returns
    -------
    A copy of the table.

    Examples
    --------
    >>> import sccd
    >>> adata = sccd.datasets.simulate_sem(500, 3)
    >>> sccd.tl.pc(adata)
    >>> sccd.get.table(adata, "pc", "nodes")["name"].tolist()
    ['gene0', 'gene1', 'gene2']
    """
    if name is None:
        names = [label for label, value in read_result(adata, key).items() if isinstance(value, pd.DataFrame)]
        if len(names) != 1:
            raise ValueError(f"Name one of the tables of {key!r}: {', '.join(sorted(names))}.")
        name = names[0]
    return read_table(adata, key, name)
