"""The analyses: read the files, call the tools, and name the stored network."""

from pathlib import Path
from typing import Any

import anndata
from anndata import AnnData

import sccd
from sccd._bridge.cells import obs_column
from sccd._bridge.files.citl import read_citl_files
from sccd._bridge.files.gene_lists import read_gene_list
from sccd._bridge.genes import FEATURE_COLUMN, MOST_UNSELECTED_GENES
from sccd._cli.outputs import drafts_of, write_outputs
from sccd._runtime import listing

Options = dict[str, Any]

_SHARED_WITH_SELECTION = (
    "gene_symbols",
    "layer",
    "counts",
    "size_factors",
    "mask_obs",
    "n_cells",
    "covariates",
    "n_jobs",
    "rng",
)


def run(command: str, *, out: Path, overwrite: bool, **options: Any) -> None:
    key = command.replace("-", "_")
    if len(options.get("genes", ())) == 1:
        options["genes"] = Path(options["genes"][0])
    inputs = [*options.get("files", ()), *(value for value in options.values() if isinstance(value, Path))]
    if "sample_key" in options and "bootstrap" not in options:
        raise ValueError("--sample-key is for resampling. Pass --bootstrap too.")
    resampling = _take(options, "sample_key")
    n_resamples = options.pop("bootstrap", None)
    with drafts_of(out, inputs, overwrite=overwrite) as drafts:
        adata = _ANALYSES[key](options)
        if n_resamples is not None:
            sccd.tl.bootstrap(
                adata, key, n_resamples=n_resamples, **resampling, **_take(options, "n_jobs", "rng")
            )
        write_outputs(adata, key, drafts)


def _pc(options: Options) -> AnnData:
    adata = _read_h5ad(options.pop("cells"))
    _resolve(adata, options)
    selection = _take(options, "targets", "n_genes")
    if selection and "genes" in options:
        raise ValueError("--n-genes chooses genes, so it cannot go with --genes.")
    too_many = adata.n_vars > MOST_UNSELECTED_GENES and FEATURE_COLUMN not in adata.var
    if selection or (too_many and "genes" not in options):
        sccd.tl.select_features(adata, **selection, **_take(dict(options), *_SHARED_WITH_SELECTION))
    sccd.tl.pc(adata, **options)
    return adata


def _citl(options: Options) -> AnnData:
    files = options.pop("files")
    if len(files) == 3:
        adata = read_citl_files(*files)
        options.update(layer="Ms", velocity_layer="velocity")
    elif len(files) == 1:
        adata = _read_h5ad(files[0])
    else:
        raise ValueError("Give one h5ad file, or three CSV files: expression, its change and gene names.")
    _resolve(adata, options)
    sccd.tl.citl(adata, **options)
    return adata


def _gem_icn(options: Options) -> AnnData:
    if "event_coding" in options:
        options["event_coding"] = dict(options["event_coding"])
    bulk, adata = _read_cohort(options), _read_h5ad(options.pop("cells"))
    sccd.tl.gem_icn(adata, bulk, **options)
    return adata


def _factor_network(options: Options) -> AnnData:
    adata = _read_cohort(options)
    sccd.tl.factor_network(adata, **options)
    return adata


_ANALYSES = {"pc": _pc, "citl": _citl, "gem_icn": _gem_icn, "factor_network": _factor_network}


def _take(options: Options, *names: str) -> Options:
    """Remove and return those of the named options that were given."""
    return {name: options.pop(name) for name in names if name in options}


def _resolve(adata: AnnData, options: Options) -> None:
    """Turn the options that a shell can only give as text into what the tools take."""
    if isinstance(options.get("genes"), Path):
        options["genes"] = read_gene_list(options["genes"])
    if "regulators" in options:
        options["knowledge"] = sccd.Knowledge(regulators=read_gene_list(options.pop("regulators")))
    if "=" in (mask := options.get("mask_obs", "")) and mask not in adata.obs:
        column, value = mask.split("=", 1)
        labels = obs_column(adata, column, "--mask-obs").astype(str)
        options["mask_obs"] = (labels == value).to_numpy()
        if not options["mask_obs"].any():
            raise ValueError(f"No cell has {column}={value}; the values are {listing(labels.unique(), 20)}.")


def _read_h5ad(path: Path) -> AnnData:
    try:
        return anndata.read_h5ad(path)
    except OSError as error:
        raise OSError(f"Cannot read {path} as an h5ad file: {error}") from error


def _read_cohort(options: Options) -> AnnData:
    path = options.pop("bulk")
    reading = _take(options, "clinical", "genes_in", "sample_column", "duplicate_genes", "decimal")
    if path.suffix.lower() != ".h5ad":
        return sccd.io.read_cohort(path, **reading)
    if reading:
        option = "--" + next(iter(reading)).replace("_", "-")
        raise ValueError(
            f"{option} is for tables. {path} is read as it is, with the clinical columns in its obs."
        )
    return _read_h5ad(path)
