"""The compiled loops. Numba takes a second to load, so each module is imported on first use.

Kernels do not check bounds: their callers validate, allocate and keep each call short.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from fastcluster_metrics._arrays import Array

__all__ = ["codes", "dense", "emi", "hashing", "matching", "sparse", "summing"]

if TYPE_CHECKING:
    from . import codes, dense, emi, hashing, matching, sparse, summing
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")


_INT32, _INT64 = np.dtype(np.int32), np.dtype(np.int64)


def as_input(integers: Array) -> Array:
    """Contiguous, read-only int32 or int64, since every other form would be compiled anew."""
    narrow = integers.dtype == _INT32 or integers.itemsize < 4
    view = np.ascontiguousarray(integers, _INT32 if narrow else _INT64)
    view = view.view() if view.flags.aligned else view.copy()
    view.setflags(write=False)
    return view
