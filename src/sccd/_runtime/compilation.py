"""How numba kernels are compiled: cached on disk, free of the GIL, and announced."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

from sccd._runtime.messages import notify

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing calls a kernel through a C pointer, and that wrapper is a fifth of the compile time.
_compile = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile with exact floating-point semantics."""
    return numba.njit(**_compile)(function)


def fast_kernel(function: Function) -> Function:
    """Compile so that sums may be reordered into vector instructions. NaN and infinity keep their meaning."""
    return numba.njit(fastmath={"reassoc", "contract", "nsz", "arcp"}, **_compile)(function)


class _Announcer(event.Listener):
    """Explains the wait, once, when a kernel is missing from the cache."""

    announced = False

    def on_start(self, event: Any) -> None:
        module = event.data["dispatcher"].py_func.__module__ or ""  # generated functions have none
        if not self.announced and module.startswith("sccd."):
            self.announced = True
            notify("sccd is compiling its kernels for this computer; later runs reuse them.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
