"""Data sets that come with a known network."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sccd.datasets._fetch import chosen, credited, fetch
from sccd.datasets._originals import categories, edge_table, from_frame, read_genes_by_cells
from sccd.datasets._planted import numbered

_BEELINE = "Pratapa et al. 2020, Nature Methods (BEELINE)"
_MOLECULES = ["Raf", "Mek", "Plcg", "PIP2", "PIP3", "Erk", "Akt", "PKA", "PKC", "P38", "Jnk"]
_SIGNALLING = {
    "PKC": "PKA Raf Mek P38 Jnk",
    "PKA": "Raf Mek Erk Akt P38 Jnk",
    "Raf": "Mek",
    "Mek": "Erk",
    "Erk": "Akt",
    "Plcg": "PIP2 PIP3",
    "PIP3": "PIP2",
}


def sachs(*, pooled: bool = False, n_edges: Literal[17, 18, 20] = 17) -> AnnData:
    """Load flow cytometry of 11 signalling molecules in human T cells.

    From Sachs et al. 2005, Science.

    Parameters
    ----------
    pooled
        Whether to take all nine stimulations and inhibitions (7,466 cells), or only the first (853 cells).
    n_edges
        Which published graph to attach: the usual benchmark (17), that of the Causal Discovery Toolbox (18,
        with a cycle) or Tetrad's (20). They disagree, also in direction, so say which one a score uses.

    Returns
    -------
    Raw intensities in ``X``, ``obs["condition"]`` and ``uns["true_network"]``.

    Examples
    --------
    >>> adata = sccd.datasets.sachs()  # doctest: +SKIP
    """
    network = edge_table(_sachs_edges(n_edges))
    if pooled:
        values = pd.read_csv(fetch("networks/sachs_pooled_cdt.csv"))
        applied = pd.read_csv(fetch("networks/sachs_pooled_conditions.txt"), sep="\t").iloc[:, 11:]
        conditions = ["+".join(applied.columns[row]) for row in applied.to_numpy(bool)]
    else:
        values = pd.read_csv(fetch("networks/sachs_observational.txt"), sep="\t")
        conditions = ["cd3_cd28"] * len(values)
    adata = from_frame(values.set_axis(_MOLECULES, axis=1).set_axis(numbered("cell", len(values))))
    adata.obs["condition"] = categories(conditions)
    adata.uns["true_network"] = network
    return credited(adata, "Sachs et al. 2005, Science")


def _sachs_edges(n_edges: int) -> list[tuple[str, str]]:
    if n_edges == 17:
        return [(source, target) for source, targets in _SIGNALLING.items() for target in targets.split()]
    if n_edges == 18:
        spellings = "praf pmek plcg PIP2 PIP3 p44/42 pakts473 PKA PKC P38 pjnk".split()  # noqa: SIM905
        pairs = pd.read_csv(fetch("networks/sachs_graph_cdt_18edges.csv")).to_numpy().tolist()
    elif n_edges == 20:
        lines = fetch("networks/sachs_graph_20edges.txt").read_text().splitlines()
        spellings, pairs = lines[1].split(";"), [line.split()[1::2] for line in lines if "-->" in line]
    else:
        raise ValueError(f"`n_edges` must be 17, 18 or 20, not {n_edges!r}.")
    molecule = dict(zip(spellings, _MOLECULES, strict=True))
    return [(molecule[source], molecule[target]) for source, target in pairs]


def beeline_mdc(*, network: Literal["chipseq", "nonspecific", "string"] = "chipseq") -> AnnData:
    """Load mouse dendritic cells after LPS, with a reference network.

    From Shalek et al. 2014, Nature, as prepared for BEELINE. The references are noisy: most methods score
    close to chance.

    Parameters
    ----------
    network
        ChIP-seq in this cell type, ChIP-seq in any, or STRING's functional links, which have no direction.

    Returns
    -------
    383 cells × 821 genes, log-normalised, with symbols in upper case; ``obs["hours"]`` and
    ``uns["true_network"]``.

    Examples
    --------
    >>> adata = sccd.datasets.beeline_mdc()  # doctest: +SKIP
    """
    files = {
        kind: f"networks/beeline_mdc_network_{kind}.csv" for kind in ("chipseq", "nonspecific", "string")
    }
    edges = pd.read_csv(fetch(chosen("network", network, files)))
    adata = from_frame(read_genes_by_cells("networks/beeline_mdc_expression.csv"))
    adata.obs["hours"] = adata.obs_names.str.extract(r"_(\d)h_", expand=False).astype(int)
    adata.uns["true_network"] = edge_table(edges[["Gene1", "Gene2"]].to_numpy())
    return credited(adata, f"Shalek et al. 2014, Nature, and {_BEELINE}")


def beeline_gsd() -> AnnData:
    """Load BEELINE's simulation of gonadal sex determination.

    From Pratapa et al. 2020, Nature Methods. The network has cycles; its three self-loops are left out.

    Returns
    -------
    2,000 cells × 19 genes, continuous; ``obs["pseudotime"]`` and ``obs["branch"]``;
    ``uns["true_network"]``, with a ``weight`` of ±1.

    Examples
    --------
    >>> adata = sccd.datasets.beeline_gsd()  # doctest: +SKIP
    """
    adata = from_frame(read_genes_by_cells("simulated/beeline_gsd_expression.csv"))
    times = pd.read_csv(fetch("simulated/beeline_gsd_pseudotime.csv")).loc[adata.obs_names]
    adata.obs["pseudotime"] = times.mean(axis=1)
    adata.obs["branch"] = categories(times.notna().idxmax(axis=1).str.replace("PseudoTime", "branch"))
    edges = pd.read_csv(fetch("simulated/beeline_gsd_network.csv"))
    edges["Type"] = np.where(edges["Type"] == "+", 1.0, -1.0)
    adata.uns["true_network"] = edge_table(edges.to_numpy(), "weight")
    return credited(adata, _BEELINE)


def sergio() -> AnnData:
    """Load SERGIO's simulation of a lineage with splicing (DS4, first replicate).

    From Dibaeinia and Sinha 2020, Cell Systems.

    Returns
    -------
    900 cells × 100 genes, continuous and free of technical noise: spliced values in ``X``, and layers
    ``spliced`` and ``unspliced``; ``obs["cell_type"]``; ``uns["true_network"]``, with signed strengths.

    Examples
    --------
    >>> adata = sccd.datasets.sergio()  # doctest: +SKIP
    """
    spliced = read_genes_by_cells("simulated/sergio_ds4_spliced.csv")
    genes = numbered("gene", spliced.shape[1])
    adata = from_frame(spliced.set_axis(genes, axis=1).set_axis(numbered("cell", len(spliced))))
    adata.layers["spliced"] = adata.X.copy()
    adata.layers["unspliced"] = from_frame(read_genes_by_cells("simulated/sergio_ds4_unspliced.csv")).X
    adata.obs["cell_type"] = categories(np.repeat(["type0", "type1", "type2"], 300))
    edges = []
    for line in fetch("simulated/sergio_ds4_interactions.txt").read_text().split():
        target, _, *fields = map(float, line.split(","))
        regulators, strengths, _ = np.reshape(fields, (3, -1))
        edges += [(genes[int(r)], genes[int(target)], s) for r, s in zip(regulators, strengths, strict=True)]
    adata.uns["true_network"] = edge_table(edges, "weight")
    return credited(adata, "Dibaeinia and Sinha 2020, Cell Systems (SERGIO)")
