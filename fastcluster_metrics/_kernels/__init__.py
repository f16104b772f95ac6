"""The loops that Numba compiles. Each module is imported on first use.

Kernels do not check bounds: their callers validate, allocate and keep each call short. A kernel
that Python calls returns only numbers, since Ctrl-C becomes a SystemError while Numba wraps an
array.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from fastcluster_metrics._arrays import Array

__all__ = ["assignment", "bipartite", "centres", "cluster_sums", "covers", "csr", "dense", "emi"]
__all__ += ["euclidean", "hashing", "lookup", "small_tables", "sorting", "sums", "text", "trees"]
__all__ += ["auction", "density", "urn"]

if TYPE_CHECKING:
    from . import (
        assignment,
        auction,
        bipartite,
        centres,
        cluster_sums,
        covers,
        csr,
        dense,
        density,
        emi,
        euclidean,
        hashing,
        lookup,
        small_tables,
        sorting,
        sums,
        text,
        trees,
        urn,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


_INT32, _INT64, _FLOAT64 = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.float64)


def as_input(numbers: Array, keep_narrow: bool = False) -> Array:
    """Contiguous, read-only int32, int64 or float64: every other form would be compiled anew.

    Other integers are worth that only in the loops that run at the speed of memory.
    """
    dtype = numbers.dtype
    if keep_narrow and dtype.kind != "f":
        dtype = np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")
    elif dtype is not _INT32 and dtype is not _INT64:
        dtype = _FLOAT64 if dtype.kind == "f" else _INT32 if np.can_cast(dtype, _INT32) else _INT64
    view = np.ascontiguousarray(numbers, dtype)
    view = view.view() if view.flags.aligned else view.copy()
    # The argument is `write`. Naming it takes three times as long, which a small call notices.
    view.setflags(False)  # type: ignore[call-arg]
    return view
