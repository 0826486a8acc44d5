"""Single cells of tumours, and the bulk cohort that goes with each."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd.datasets._cohorts import tcga
from sccd.datasets._fetch import built_data, chosen, credited
from sccd.datasets._originals import categories, from_r_matrix, labels, read_r

Cancer = Literal["colorectal", "head_neck", "pancreatic"]

# The first pattern found in a cell type's name decides; the remaining types are immune cells.
_COMPARTMENTS = {
    "Epithelial|Ductal|Cancer|Acinar|Tuft|Endocrine": "epithelial",
    "Fibroblast|CAF": "fibroblast",
    "Endothelial": "endothelial",
    "Pericyte|SMC|Gliacyte|RBC": "other",
}


def tumour_cells(cancer: Cancer = "colorectal") -> AnnData:
    """Load single cells of a cancer, with their types and compartments.

    Each set holds only a subset of the genes, and lacks some familiar markers.

    Parameters
    ----------
    cancer
        - ``"colorectal"``: 2,850 cells × 4,210 genes, log-normalised; the example data of scMetaLink, which
          does not name the study. The only set in which every compartment is well filled.
        - ``"head_neck"``: 180 non-malignant cells × 7,943 genes, on a log scale; Puram et al. 2017, Cell.
        - ``"pancreatic"``: 1,926 cells of one patient × 7,000 genes, UMI counts; Moncada et al. 2020,
          Nature Biotechnology.

    Returns
    -------
    The cells, with the study's ``obs["cell_type"]``, grouped in ``obs["compartment"]`` as ``epithelial``,
    ``immune``, ``fibroblast``, ``endothelial`` or ``other``.

    Examples
    --------
    >>> adata = sccd.datasets.tumour_cells("colorectal")  # doctest: +SKIP
    """
    studies = {
        "colorectal": ("crc_scmetalink", _build_colorectal, "scMetaLink, whose example data these are"),
        "head_neck": ("hnscc_puram_chetah", _build_head_neck, "Puram et al. 2017, Cell"),
        "pancreatic": ("pdac_moncada", _build_pancreatic, "Moncada et al. 2020, Nature Biotechnology"),
    }
    stem, build, credit = chosen("cancer", cancer, studies)
    adata = built_data(f"tumour/{stem}.h5ad", build)
    matches = [adata.obs["cell_type"].str.contains(pattern).to_numpy(bool) for pattern in _COMPARTMENTS]
    adata.obs["compartment"] = categories(np.select(matches, list(_COMPARTMENTS.values()), "immune"))
    return credited(adata, credit)


def tumour_pair(cancer: Cancer = "colorectal") -> tuple[AnnData, AnnData]:
    """Load single cells of a cancer and a bulk cohort of the same cancer, for :func:`sccd.tl.gem_icn`.

    Parameters
    ----------
    cancer
        The cancer, as in :func:`tumour_cells`. Its cohort is :func:`tcga`'s ``"coadread"`` (590 genes in
        common), ``"hnsc"`` (647) or ``"paad_clinical"`` (992).

    Returns
    -------
    The cells, and the cohort.

    Examples
    --------
    >>> adata, bulk = sccd.datasets.tumour_pair("colorectal")  # doctest: +SKIP
    """
    cohorts: dict = {"colorectal": "coadread", "head_neck": "hnsc", "pancreatic": "paad_clinical"}
    return tumour_cells(cancer), tcga(cohorts[cancer])


def _build_colorectal() -> AnnData:
    study = read_r("tumour/crc_scmetalink.rda")
    adata = from_r_matrix(study["crc_expr"])
    for column, values in study["crc_meta"].items():
        adata.obs[str(column)] = categories(values)
    return adata


def _build_head_neck() -> AnnData:
    study = read_r("tumour/hnscc_puram_chetah.rda")["headneck_ref"]
    cell_types = categories(study.colData.listData["celltypes"])
    return AnnData(
        sparse.csr_matrix(np.asarray(study.assays.data.listData["counts"], np.float32).T),
        obs=pd.DataFrame({"cell_type": cell_types}, labels(study.colData.rownames)),
        var=pd.DataFrame(index=labels(study.rowRanges.partitioning.NAMES)),
    )


def _build_pancreatic() -> AnnData:
    adata = from_r_matrix(read_r("tumour/pdac_moncada_counts.rda")["sc_count"])
    adata.obs["cell_type"] = categories(read_r("tumour/pdac_moncada_meta.rda")["sc_meta"]["cellType"])
    return adata
