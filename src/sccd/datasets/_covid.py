"""Blood of patients with and without COVID-19."""

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd._bridge.files.geo import read_geo_samples
from sccd.datasets._fetch import built_data, credited, fetch
from sccd.datasets._originals import from_frame, import_rdata, read_genes_by_cells

_CATEGORIES = {
    "geo_accession": "gsm",
    "disease state": "disease",
    "Sex": "sex",
    "icu": "icu",
    "mechanical ventilation": "mechanical_ventilation",
    "dm": "diabetes",
}
_MEASUREMENTS = {
    "age (years)": "age",
    "apacheii": "apache_ii",
    "charlson score": "charlson",
    "ventilator-free days": "ventilator_free_days",
    "hospital-free days post 45 day followup (days)": "hospital_free_days_45",
    "ferritin (ng/ml)": "ferritin",
    "crp (mg/l)": "crp",
    "ddimer (mg/l_feu)": "ddimer",
    "procalcitonin (ng/ml)": "procalcitonin",
    "lactate (mmol/l)": "lactate",
    "fibrinogen": "fibrinogen",
    "sofa": "sofa",
}


def covid() -> AnnData:
    """Load bulk RNA-seq of blood from hospital patients with and without COVID-19.

    From Overmyer et al. 2021, Cell Systems (GSE157103), as filtered and imputed by Lipman et al. 2022,
    PLOS ONE. That copy gives most rows the wrong sample's name, so rows are identified by their values.

    Returns
    -------
    120 patients × 5,800 genes of ln(TPM). In ``obs``, from GEO: ``disease``, ``icu``, ``sex``, ``age``,
    ``mechanical_ventilation``, ``charlson``, ``ventilator_free_days`` and ``hospital_free_days_45``, and,
    with missing values, ``diabetes``, ``apache_ii``, ``sofa`` and six laboratory measurements.

    Examples
    --------
    >>> bulk = sccd.datasets.covid()  # doctest: +SKIP
    """
    adata = built_data("bulk/covid_gse157103.h5ad", _build_covid)
    adata.obs = adata.obs.drop(columns="upstream_row_label", errors="ignore")
    # An edge's sign speaks of the second category.
    adata.obs["disease"] = adata.obs["disease"].cat.reorder_categories(["non-COVID-19", "COVID-19"])
    return credited(adata, "Overmyer et al. 2021, Cell Systems, and Lipman et al. 2022, PLOS ONE")


def _build_covid() -> AnnData:
    expression = _mislabelled_expression()
    expression.index = _true_titles(expression)
    record = read_geo_samples(fetch("bulk/covid_gse157103_series_matrix.txt")).set_index("title")
    record = record.loc[expression.index].replace({">89": "90"})
    obs = record[list(_CATEGORIES)].rename(columns=_CATEGORIES)
    obs["diabetes"] = obs["diabetes"].map({"0": "no", "1": "yes"})
    for published, name in _MEASUREMENTS.items():
        obs[name] = pd.to_numeric(record[published], errors="coerce").astype(float)
    expression.index = expression.index.str.extract(r"^([A-Z]+_\d+)", expand=False)
    return from_frame(expression, obs)


def _mislabelled_expression() -> pd.DataFrame:
    """The matrix of strings, whose gene names only rdata's parser keeps."""
    rdata = import_rdata()
    _, matrix, _ = rdata.parser.parse_file(fetch("bulk/covid_gse157103_mvlearnr.rda")).object.value[0].value
    _, genes = rdata.conversion.SimpleConverter().convert(matrix.attributes)["dimnames"]
    values = np.array([float(text.value) for text in matrix.value])
    return pd.DataFrame(values.reshape(len(genes), -1).T, columns=genes)


def _true_titles(expression: pd.DataFrame) -> pd.Index:
    """For each row, the sample of an independent copy whose TPM it equals. Zeros were imputed, so differ."""
    tpm = read_genes_by_cells("bulk/covid_gse157103_tpm_100genes.csv")
    genes = tpm.columns.intersection(expression.columns)
    observed = np.log(tpm[genes].where(tpm[genes] > 0).to_numpy(float))
    distance = np.nanmax(np.abs(expression[genes].to_numpy()[:, None] - observed), axis=2)
    return tpm.index[distance.argmin(axis=1)]
