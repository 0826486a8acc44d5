"""Single cells under several conditions: stimulation, cell lines, knock-outs."""

import anndata
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sccd.datasets._fetch import built_data, credited, fetch
from sccd.datasets._originals import (
    categories,
    from_frame,
    from_r_matrix,
    labels,
    read_genes_by_cells,
    read_r,
)


def kang() -> AnnData:
    """Load human blood cells with and without interferon beta.

    A subset of Kang et al. 2018, Nature Biotechnology, without donor labels.

    Returns
    -------
    2,800 cells × 14,053 genes of UMI counts, with ``obs["condition"]`` (``CTRL``, ``STIM``) and
    ``obs["cell_type"]``.

    Examples
    --------
    >>> adata = sccd.datasets.kang()  # doctest: +SKIP
    """
    adata = built_data("case_control/kang_ifnb_2800.h5ad", _build_kang)
    return credited(adata, "Kang et al. 2018, Nature Biotechnology")


def _build_kang() -> AnnData:
    study = read_r("case_control/kang_ifnb_2800.rda")["ifnb_2800"]
    cells = study["meta"]  # its third column, sex, was drawn at random by the host
    obs = {"condition": categories(cells["sample"]), "cell_type": categories(cells["cell_type"])}
    return AnnData(
        sparse.csr_matrix(np.asarray(study["expr"], np.float32).T),
        obs=pd.DataFrame(obs, labels(cells.index)),
        var=pd.DataFrame(index=labels(study["expr"]["dim_0"].to_numpy())),
    )


def papalexi() -> AnnData:
    """Load a CRISPR knock-out screen of 25 genes in THP-1 cells.

    From Papalexi et al. 2021, Nature Genetics, as prepared for sceptre. A cell's guide is the one with most
    UMIs in it, so consider filtering on ``grna_fraction``. Nine of the targets are among the genes.

    Returns
    -------
    20,729 cells × 299 genes of UMI counts. ``obs`` has ``target`` (a gene, or ``non-targeting``), ``grna``,
    ``grna_umi``, ``grna_fraction`` and ``bio_rep``.

    Examples
    --------
    >>> adata = sccd.datasets.papalexi()  # doctest: +SKIP
    """
    adata = built_data("perturbation/papalexi.h5ad", _build_papalexi)
    return credited(adata, "Papalexi et al. 2021, Nature Genetics")


def _build_papalexi() -> AnnData:
    counts, guide_counts, groups, covariates = (
        read_r(f"perturbation/papalexi_{part}.rda")[f"{part}_lowmoi"]
        for part in ("response_matrix", "grna_matrix", "grna_group_data_frame", "extra_covariates")
    )
    adata, guides = from_r_matrix(counts), from_r_matrix(guide_counts).to_df().astype(float)
    target_of = dict(zip(groups["grna_id"], groups["grna_group"], strict=True))
    adata.obs["bio_rep"] = categories(covariates["bio_rep"])
    adata.obs["grna"] = categories(guides.idxmax(axis=1))
    adata.obs["target"] = categories(target_of[guide] for guide in adata.obs["grna"])
    adata.obs["grna_umi"] = guides.max(axis=1)
    adata.obs["grna_fraction"] = guides.max(axis=1) / guides.sum(axis=1)
    return adata


def cellbench() -> AnnData:
    """Load five lung cancer cell lines, mixed on three CEL-seq2 plates.

    From Tian et al. 2019, Nature Methods. Each plate was published with its own list of genes; only those on
    all three are kept, since a gene that was filtered out has no known count. ERCC spike-ins are left out.

    Returns
    -------
    909 cells of UMI counts, indexed by Ensembl identifier, with ``var["symbol"]`` (the identifier where no
    symbol is known), and ``cell_line``, ``plate`` and ``doublet`` in ``obs``.

    Examples
    --------
    >>> adata = sccd.datasets.cellbench()  # doctest: +SKIP
    """
    adata = anndata.concat([_plate(plate) for plate in ("p1", "p2", "p3")])
    adata = adata[:, np.sort(adata.var_names[adata.var_names.str.startswith("ENSG")])].copy()
    adata.X = sparse.csr_matrix(adata.X)
    adata.strings_to_categoricals()
    features = pd.read_csv(fetch("resources/ensembl_to_symbol_human.tsv.gz"), sep="\t", header=None)
    symbol_of = dict(zip(features[0], features[1], strict=True))
    adata.var["symbol"] = [symbol_of.get(gene, gene) for gene in adata.var_names]
    return credited(adata, "Tian et al. 2019, Nature Methods (CellBench)")


def _plate(plate: str) -> AnnData:
    stem = f"case_control/cellbench_celseq2_5cl_{plate}"
    counts = read_genes_by_cells(f"{stem}.count.csv.gz")
    cells = pd.read_csv(fetch(f"{stem}.metadata.csv.gz")).loc[counts.index]
    obs = {
        "cell_line": cells["cell_line_demuxlet"],
        "plate": plate,
        "doublet": cells["demuxlet_cls"] == "DBL",
    }
    wells = counts.index.str.removeprefix("p1")  # every plate's wells are named as if on the first
    return from_frame(counts.set_axis(plate + wells), pd.DataFrame(obs))
