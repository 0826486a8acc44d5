"""Data sets for RNA velocity."""

import pandas as pd
from anndata import AnnData

from sccd._bridge.files.citl import read_citl_files
from sccd.datasets._fetch import built_data, credited, fetch
from sccd.datasets._originals import cells_by_genes, from_r_matrix, read_r

_STAGES = ["Ductal", "Ngn3 low EP", "Ngn3 high EP", "Pre-endocrine", "Beta", "Alpha", "Delta", "Epsilon"]
_CELL_CYCLE = ["S.score", "G2M.score"]


def pancreas() -> AnnData:
    """Load the development of endocrine cells in the mouse pancreas at day 15.5.

    From Bastidas-Ponce et al. 2019, Development, with the 2,000 genes that SuperCell keeps.

    Returns
    -------
    3,696 cells of UMI counts: spliced in ``X``, and layers ``spliced`` and ``unspliced``. ``obs`` has
    ``clusters``, in the order of development, ``S.score`` and ``G2M.score``.

    Examples
    --------
    >>> adata = sccd.datasets.pancreas()  # doctest: +SKIP
    """
    adata = built_data("velocity/pancreas_supercell.h5ad", _build_pancreas)
    stages = pd.Categorical.from_codes(adata.obs["cluster_code"], pd.Index(_STAGES))
    adata.obs = adata.obs.assign(clusters=stages)[["clusters", *_CELL_CYCLE]]
    return credited(adata, "Bastidas-Ponce et al. 2019, Development")


def _build_pancreas() -> AnnData:
    study = read_r("velocity/pancreas_supercell.rda")["pancreas"]
    adata = from_r_matrix(study["emat"])
    adata.layers["spliced"] = adata.X.copy()
    adata.layers["unspliced"] = cells_by_genes(study["nmat"])
    adata.obs["cluster_code"] = study["meta"]["clusters"].to_numpy(int)
    adata.obs[_CELL_CYCLE] = study["meta"][_CELL_CYCLE].to_numpy(float)
    return adata


def forebrain() -> AnnData:
    """Load the human embryonic forebrain cells that CITL's authors give as their test input.

    From Wei et al. 2022 (CITL), after La Manno et al. 2018, Nature. Each row is an average over hundreds of
    neighbouring cells, so these are not counts, and they hold far less evidence than their number suggests.

    Returns
    -------
    1,720 cells × 50 genes: smoothed expression in ``X`` and ``layers["Ms"]``, and its change in
    ``layers["velocity"]``.

    Examples
    --------
    >>> adata = sccd.datasets.forebrain()  # doctest: +SKIP
    """
    parts = ("spliced", "delta_s", "gene_names")
    adata = read_citl_files(*(fetch(f"velocity/citl_forebrain_{part}.csv") for part in parts))
    return credited(adata, "La Manno et al. 2018, Nature, and Wei et al. 2022 (CITL)")
