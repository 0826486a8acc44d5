"""Rebuild a stored analysis from its ``params``, to run it on other cells or settings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from anndata import AnnData

from sccd._bridge.analysis import Analysis, analysis_class
from sccd._bridge.knowledge import knowledge_from
from sccd._bridge.store import read_result
from sccd._bridge.variables import Source


def replay(adata: AnnData, key: str, ci: Callable[..., float] | None = None) -> Analysis:
    """The stored analysis, on all the cells behind its subsample. A callable ``ci`` is passed again."""
    result = read_result(adata, key)
    params = result["params"]
    if "fingerprint" not in params:
        raise ValueError(f"{key!r} is a result of `{result['method']}`, not a search that can be run again.")
    source, seed = Source.split(dict(params))[0], int(params["rng"])
    kind, settings = analysis_class(result["method"]), _settings(key, params["given"], ci)
    changed = f"The data have changed since {key!r} was computed. Run `sccd.tl.{result['method']}` again."
    try:
        variables = kind.read(adata, source, settings, seed)
    except (KeyError, ValueError) as error:
        raise ValueError(f"{changed} {error.args[0]}") from error
    found, stored = variables.fingerprint(), params["fingerprint"]
    if not (np.array_equal(found[:2], stored[:2]) and np.allclose(found, stored, rtol=1e-3, atol=1e-3)):
        raise ValueError(changed)
    if source.n_cells is not None:
        variables = kind.read(adata, replace(source, n_cells=None), settings, seed)
    start = params["initial"]
    initial = None if start is None else (start["method"], _settings(start["key"], start["given"], ci))
    knowledge = knowledge_from(params["knowledge"])
    return kind(result["method"], variables, knowledge, settings, seed, source.n_cells, initial)


def _settings(key: str, given: Mapping[str, Any] | None, ci: Callable[..., float] | None) -> dict[str, Any]:
    if given is None:
        raise ValueError(f"The starting graph {key!r} is not a search that can be run again.")
    settings = {
        name: value.item() if isinstance(value, np.generic) else value for name, value in given.items()
    }
    if str(settings.get("ci")).startswith("function"):
        if ci is None:
            raise ValueError(f"{key!r} used your own test, which cannot be stored. Pass it again as `ci`.")
        settings["ci"] = ci
    return settings
