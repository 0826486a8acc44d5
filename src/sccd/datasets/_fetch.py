"""Where a data set's files come from: ``SCCD_DATA_DIR``, or a checked download into the cache."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from typing import NamedTuple, TypeVar

import anndata
import pandas as pd
import pooch
from anndata import AnnData

from sccd._runtime import inform, listing
from sccd._runtime.messages import notify
from sccd._runtime.output import replacing

Value = TypeVar("Value")


class Entry(NamedTuple):
    """A registered file."""

    sha256: str
    url: str = ""


@cache
def registry() -> dict[str, Entry]:
    lines = resources.files("sccd.datasets").joinpath("registry.txt").read_text().splitlines()
    return {name: Entry(*rest) for name, *rest in (line.split() for line in lines if line[0] != "#")}


def fetch(name: str) -> Path:
    """The path of a registered file whose checksum is right."""
    if local := _local_copy(name):
        return local
    if folder := os.environ.get("SCCD_DATA_DIR"):
        raise FileNotFoundError(
            f"SCCD_DATA_DIR is set, but {Path(folder, name)} does not exist. "
            f"Save {registry()[name].url} there, or unset the variable to download it."
        )
    sha256, url = registry()[name]
    path = _cache() / name
    try:
        return Path(pooch.retrieve(url, sha256, path.name, path.parent))
    except (OSError, ValueError) as error:
        raise OSError(
            f"Could not download {url} to {path}: {error}\n"
            f"Try again, or save it as {name} in a folder and name that folder in SCCD_DATA_DIR."
        ) from error


def built_data(name: str, build: Callable[[], AnnData]) -> AnnData:
    """A data set whose original files are slow to read, and so are converted only once."""
    return anndata.read_h5ad(_built(name, lambda path: build().write_h5ad(path, compression="gzip")))


def built_table(name: str, build: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    return pd.read_csv(_built(name, lambda path: build().to_csv(path, index=False)), keep_default_na=False)


def _built(name: str, write: Callable[[Path], object]) -> Path:
    if local := _local_copy(name):
        return local
    path = _cache() / f"built-{metadata.version('sccd')}" / name
    if not path.exists():
        notify(f"Converting the original files of {path.stem}, which can take a minute. The result is kept.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            write(draft)
    return path


def _cache() -> Path:
    return Path(os.environ.get("SCCD_CACHE_DIR") or pooch.os_cache("sccd")).expanduser()


def _local_copy(name: str) -> Path | None:
    folder = os.environ.get("SCCD_DATA_DIR")
    if not folder or not (path := Path(folder, name).expanduser()).is_file():
        return None
    if pooch.file_hash(str(path)) != registry()[name].sha256:
        remedy = f"Replace it with {url}" if (url := registry()[name].url) else "Remove it to have it rebuilt"
        raise OSError(f"{path} is damaged or was changed: its SHA-256 is not the registered one. {remedy}.")
    return path


def chosen(option: str, value: str, choices: Mapping[str, Value]) -> Value:
    if value not in choices:
        raise ValueError(f"`{option}` must be one of {listing(choices)}, not {value!r}.")
    return choices[value]


def credited(data: AnnData | pd.DataFrame, credit: str) -> AnnData | pd.DataFrame:
    """Log whom to cite, and keep that with the data."""
    inform(f"Please cite {credit}.")
    (data.attrs if isinstance(data, pd.DataFrame) else data.uns)["credit"] = credit
    return data
