"""The compiled loops. Numba takes a second to load, so each module is imported on first use.

Kernels do not check bounds: their callers validate, allocate and keep each call short.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from fastcluster_metrics._arrays import Array

__all__ = [
    "centres",
    "cluster_sums",
    "codes",
    "dense",
    "emi",
    "euclidean",
    "hashing",
    "matching",
    "sparse",
    "sparse_rows",
    "stacked",
    "summing",
]

if TYPE_CHECKING:
    from . import (
        centres,
        cluster_sums,
        codes,
        dense,
        emi,
        euclidean,
        hashing,
        matching,
        sparse,
        sparse_rows,
        stacked,
        summing,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


_INT32, _INT64, _FLOAT64 = np.dtype(np.int32), np.dtype(np.int64), np.dtype(np.float64)


def as_input(numbers: Array) -> Array:
    """Contiguous, read-only int32, int64 or float64: every other form would be compiled anew."""
    dtype = numbers.dtype
    if dtype != _INT32:
        dtype = _FLOAT64 if dtype.kind == "f" else _INT32 if dtype.itemsize < 4 else _INT64
    view = np.ascontiguousarray(numbers, dtype)
    view = view.view() if view.flags.aligned else view.copy()
    view.setflags(write=False)
    return view
