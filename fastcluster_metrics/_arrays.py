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


def starts_of(owners: Array, n_owners: int) -> Integers:
    """Where each owner's entries start, once they are sorted, and then where the last ones end."""
    return np.append(0, np.bincount(owners, minlength=n_owners).cumsum())


def equal_ranges(lengths: Integers, longest: Integers | int) -> Integers:
    """Each length in equal parts, as rows of its position and the part's two ends."""
    n_parts = -(-lengths // longest)
    owners = np.repeat(np.arange(len(lengths)), n_parts)
    parts = np.arange(len(owners)) - (n_parts.cumsum() - n_parts)[owners]
    ends = (lengths[owners] * (parts + end) // n_parts[owners] for end in (0, 1))
    return np.stack([owners, *ends], axis=1)


def spans_of_work(work: Array, each: int) -> list[slice]:
    """Consecutive jobs, in tasks of about this much work each."""
    is_first = np.diff((work.cumsum() - work) // each, prepend=-1) != 0
    cuts = [*np.flatnonzero(is_first).tolist(), len(work)]
    return list(map(slice, cuts, cuts[1:]))
