"""The kinds of array that the layers hand to each other, and to the user."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Indexes: TypeAlias = NDArray[np.int32]
Integers: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Edges: TypeAlias = tuple[Indexes, Indexes, Integers]  # the rows, columns and weights of cells


def read_only(array: Array) -> Array:
    """Freeze an array of ours, and return a view of it that cannot be made writable again."""
    array.setflags(write=False)
    return array.view()


def bucket_layout(sizes: Integers) -> tuple[Integers, Integers]:
    """The edges of buckets laid end to end, and where each block's items start in each bucket.

    `sizes` has a row for each block and a column for each bucket.
    """
    edges = np.append(0, sizes.sum(axis=0).cumsum())
    return edges, edges[:-1] + sizes.cumsum(axis=0) - sizes
