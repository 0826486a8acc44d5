"""Prior knowledge: transcription factors, their targets, gene sets, ligands and receptors."""

from typing import Literal

import numpy as np
import pandas as pd

from sccd._bridge.files.gene_sets import read_gene_sets
from sccd._runtime import inform
from sccd.datasets._fetch import built_table, chosen, credited, fetch
from sccd.datasets._originals import read_r

Organism = Literal["human", "mouse"]


def transcription_factors(organism: Organism = "human") -> list[str]:
    """List the symbols of transcription factors.

    Parameters
    ----------
    organism
        ``"human"`` (1,639; Lambert et al. 2018, Cell) or ``"mouse"`` (1,721; the list of pySCENIC).

    Returns
    -------
    The symbols in order, for ``Knowledge(regulators=...)`` or :func:`sccd.pp.filter_candidates`.

    Examples
    --------
    >>> knowledge = sccd.Knowledge(regulators=sccd.datasets.transcription_factors())  # doctest: +SKIP
    """
    lists = {"human": ("human_lambert2018", "Lambert et al. 2018, Cell"), "mouse": ("mouse", "pySCENIC")}
    stem, credit = chosen("organism", organism, lists)
    inform(f"Please cite {credit}.")
    return sorted(set(fetch(f"resources/tfs_{stem}.txt").read_text().split()))


def trrust(organism: Organism = "human") -> pd.DataFrame:
    """Load TRRUST, the targets of transcription factors that are reported in the literature.

    From Han et al. 2018, Nucleic Acids Research.

    Parameters
    ----------
    organism
        ``"human"`` or ``"mouse"``.

    Returns
    -------
    One row for each pair: ``source``, ``target`` and ``weight``, which is 1 for activation, -1 for
    repression, and 0 where the reports do not say or disagree.

    Examples
    --------
    >>> reference = sccd.datasets.trrust("mouse")  # doctest: +SKIP
    """
    name = chosen("organism", organism, {kind: f"resources/trrust_{kind}.tsv" for kind in ("human", "mouse")})
    reports = pd.read_csv(fetch(name), sep="\t", header=0, names=["source", "target", "weight", "articles"])
    reports["weight"] = reports["weight"].map({"Activation": 1.0, "Repression": -1.0, "Unknown": 0.0})
    table = reports.groupby(["source", "target"], as_index=False)[["weight"]].sum()
    table["weight"] = np.sign(table["weight"])
    return credited(table, "Han et al. 2018, Nucleic Acids Research (TRRUST)")


def dorothea(organism: Organism = "human") -> pd.DataFrame:
    """Load DoRothEA's targets of transcription factors, at confidence levels A to C.

    From Garcia-Alonso et al. 2019, Genome Research. Its authors allow academic use only.

    Parameters
    ----------
    organism
        ``"human"`` or ``"mouse"``.

    Returns
    -------
    ``source``, ``target``, ``weight`` (±1) and ``confidence``.

    Examples
    --------
    >>> reference = sccd.datasets.dorothea("mouse")  # doctest: +SKIP
    """
    stem = chosen("organism", organism, {kind: f"resources/dorothea_{kind}" for kind in ("human", "mouse")})

    def confident_pairs() -> pd.DataFrame:
        (pairs,) = read_r(f"{stem}.rda").values()
        return pairs[pairs["confidence"].isin(["A", "B", "C"])]

    table = built_table(f"{stem}_abc.csv", confident_pairs).rename(columns={"tf": "source", "mor": "weight"})
    table = table[["source", "target", "weight", "confidence"]].astype({"weight": float})
    return credited(table, "Garcia-Alonso et al. 2019, Genome Research (DoRothEA; academic use only)")


def gene_sets(collection: Literal["hallmark", "go_bp", "reactome"] = "hallmark") -> pd.DataFrame:
    """Load a collection of human gene sets.

    Parameters
    ----------
    collection
        MSigDB's 50 hallmarks, 5,271 biological processes of the Gene Ontology, or 2,546 Reactome pathways.

    Returns
    -------
    A decoupler network, with the set in ``source`` and the gene in ``target``, for :func:`sccd.tl.enrich`
    and :func:`sccd.tl.gsva`.

    Examples
    --------
    >>> hallmarks = sccd.datasets.gene_sets("hallmark")  # doctest: +SKIP
    """
    credits = {"hallmark": "MSigDB", "go_bp": "the Gene Ontology and MSigDB", "reactome": "Reactome"}
    credit = chosen("collection", collection, credits)
    return credited(read_gene_sets(fetch(f"resources/{collection}.gmt")), credit)


def ligand_receptor(organism: Organism = "human") -> pd.DataFrame:
    """Load LIANA's consensus of ligand-receptor pairs.

    From Dimitrov et al. 2022, Nature Communications. Each resource behind it has its own terms of use.

    Parameters
    ----------
    organism
        ``"human"`` or ``"mouse"``.

    Returns
    -------
    ``ligand`` and ``receptor``. The subunits of a complex are joined by ``_``.

    Examples
    --------
    >>> pairs = sccd.datasets.ligand_receptor()  # doctest: +SKIP
    """
    resource = chosen("organism", organism, {"human": "consensus", "mouse": "mouseconsensus"})
    pairs = pd.read_csv(fetch("resources/ligand_receptor_liana.csv"), dtype=str)
    pairs = pairs.loc[pairs["resource"] == resource, ["source_genesymbol", "target_genesymbol"]]
    table = pairs.set_axis(["ligand", "receptor"], axis=1).drop_duplicates(ignore_index=True)
    return credited(table, "Dimitrov et al. 2022, Nature Communications (LIANA)")
