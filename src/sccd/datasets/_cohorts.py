"""Bulk tumour cohorts with survival. In all of them, ``months`` and ``died`` are the time and the event."""

from typing import Literal

import pandas as pd
from anndata import AnnData

from sccd.datasets._fetch import built_data, chosen, credited, fetch
from sccd.datasets._originals import categories, from_frame, read_r

_HEAD_NECK_COLUMNS = {"AJCC_PATHOLOGIC_TUMOR_STAGE": "stage", "GRADE": "grade", "HPV_STATUS_P16": "hpv"}


def tcga(cohort: Literal["coadread", "hnsc", "paad", "brca", "paad_clinical"]) -> AnnData:
    """Load a cohort of The Cancer Genome Atlas, with overall survival.

    The first four were prepared for PORPOISE (Chen et al. 2022, Cancer Cell). They hold a panel of some 1,550
    genes as z-scores with extreme outliers: rank or clip them, and never take their logarithm.

    Parameters
    ----------
    cohort
        Colorectal (340 patients), head and neck (416), pancreatic (166) or breast cancer (956).
        ``"paad_clinical"`` is pancreatic cancer as in Raphael et al. 2017, Cancer Cell: 130 patients, 3,018
        genes on a linear scale, and complete clinical variables.

    Returns
    -------
    One row for each patient, with ``months``, ``died`` (0 or 1), ``age`` and ``sex`` in ``obs``.
    ``"hnsc"`` adds ``stage``, ``grade`` and ``hpv``; ``"paad_clinical"`` adds treatment, grade and purity.

    Examples
    --------
    >>> bulk = sccd.datasets.tcga("coadread")  # doctest: +SKIP
    """
    loaders = dict.fromkeys(("coadread", "hnsc", "paad", "brca"), lambda: _porpoise(cohort))
    return chosen("cohort", cohort, loaders | {"paad_clinical": _pancreas_clinical})()


def _porpoise(cohort: str) -> AnnData:
    slides = pd.read_csv(fetch(f"bulk/tcga_{cohort}_porpoise.csv.zip"), low_memory=False)
    patients = slides.drop_duplicates("case_id").set_index("case_id")
    obs = pd.DataFrame(
        {
            "months": patients["survival_months"],
            "died": 1 - patients["censorship"].astype(int),
            "age": patients["age"],
            "sex": patients["is_female"].map({0: "male", 1: "female"}),
        }
    )
    if cohort == "hnsc":
        clinical = pd.read_csv(
            fetch("bulk/tcga_hnsc_clinical.txt"), sep="\t", header=4, index_col="PATIENT_ID"
        )
        clinical = clinical[list(_HEAD_NECK_COLUMNS)].rename(columns=_HEAD_NECK_COLUMNS)
        obs = obs.join(clinical.where(~clinical.apply(lambda column: column.str.match(r"\[|GX", na=True))))
    expression = patients.filter(regex="_rnaseq$").rename(columns=lambda name: name.removesuffix("_rnaseq"))
    credit = "The Cancer Genome Atlas, and Chen et al. 2022, Cancer Cell (PORPOISE)"
    return credited(from_frame(expression, obs), credit)


def _pancreas_clinical() -> AnnData:
    adata = built_data("bulk/tcga_paad_shrinkagetrees.h5ad", _build_pancreas_clinical)
    adata.obs = adata.obs.rename(columns={"time": "months", "status": "died"})
    adata.obs["sex"] = categories(adata.obs["sex"].map({0: "female", 1: "male"}))
    return credited(adata, "Raphael et al. 2017, Cancer Cell (The Cancer Genome Atlas)")


def _build_pancreas_clinical() -> AnnData:
    table = read_r("bulk/tcga_paad_shrinkagetrees.rda")["pdac"].astype(float)
    return from_frame(table.iloc[:, 14:], table.iloc[:, :14].astype({"status": int}))


def colon_gse17538() -> AnnData:
    """Load a microarray cohort of colon cancer, on which to validate findings from ``tcga("coadread")``.

    From Smith et al. 2010, Gastroenterology (GSE17538), with the genes that pathwayPCA keeps.

    Returns
    -------
    250 patients × 656 genes on a log scale, with ``obs["months"]`` and ``obs["died"]``.

    Examples
    --------
    >>> bulk = sccd.datasets.colon_gse17538()  # doctest: +SKIP
    """
    adata = built_data("bulk/colon_gse17538.h5ad", _build_colon)
    adata.obs = adata.obs.rename(columns={"OS_time": "months", "OS_event": "died"})
    return credited(adata, "Smith et al. 2010, Gastroenterology (GSE17538)")


def _build_colon() -> AnnData:
    table = read_r("bulk/colon_gse17538.rda")["colonSurv_df"].set_index("sampleID")
    return from_frame(table.iloc[:, 2:], table.iloc[:, :2].astype({"OS_time": float, "OS_event": int}))
