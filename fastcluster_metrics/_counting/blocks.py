"""Cutting arrays, in memory or stored, into blocks that follow their stored chunks."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import as_container, as_numbers, library_of, shape_of
from fastcluster_metrics._labels.pairing import WEIGHTS, check_shapes, flatten, memory_order


def is_stored(labels: Any) -> bool:
    """Whether this is a memory map, an HDF5 dataset or a Zarr array."""
    if library_of(labels.__class__) in ("h5py", "zarr"):
        if not getattr(labels, "shape", None):
            raise TypeError(f"{labels!r} is no array of labels. Pass one of the file's arrays.")
        return True
    return isinstance(labels, np.memmap) and labels.ndim > 0


def sliceable(source: Any, argument: str) -> Any:
    """The source in a form that `read` takes, without loading a stored one."""
    if is_stored(source):
        return source
    return as_numbers(source, argument) if argument == WEIGHTS else as_container(source, argument)


def read(source: Any, where: tuple[slice, ...]) -> Any:
    return getattr(source, "iloc", source)[where[0] if len(where) == 1 else where]


def common_shape(sources: Mapping[str, Any]) -> tuple[int, ...]:
    (first, shape), *others = ((name, shape_of(source)) for name, source in sources.items())
    for name, other in others:
        check_shapes(shape, other, (first, name))
    if not shape:
        raise ValueError(f"{first} is a single value. Pass a sequence of labels.")
    return shape


def read_blocks(sources: Mapping[str, Any], size: int) -> Iterator[list[Any]]:
    """Blocks that cover the sources once, each as `as_block` gives it."""
    shape = common_shape(sources)
    block = block_shape(shape, list(sources.values()), size)
    for where in itertools.product(*map(pool.spans, shape, block)):
        parts = [read(source, where) for source in sources.values()]
        yield as_block(parts)


def as_block(parts: Sequence[Any]) -> list[Any]:
    """Flat true, pred and weights, from two or three parts of one shape."""
    parts = [*parts, None][:3]
    return flatten(parts) if getattr(parts[0], "ndim", 1) > 1 else parts


def block_shape(shape: tuple[int, ...], sources: Sequence[Any], size: int) -> list[int]:
    """Whole stored chunks, so that each is decoded once, and as many as fit in `size` items."""
    stored = list(filter(None, map(stored_chunks, sources)))
    block = [1] * len(shape)
    for whole_chunks in sorted(stored, key=math.prod, reverse=True):
        chunks = [max(1, min(sides)) for sides in zip(whole_chunks, shape, strict=True)]
        # Two grids share their common multiple. If that is huge, the smaller chunks are cut.
        for combine in math.lcm, max:
            sides = zip(block, chunks, shape, strict=True)
            both = [max(1, min(combine(one, two), whole)) for one, two, whole in sides]
            if math.prod(both) <= max(16 * size, math.prod(block), math.prod(chunks)):
                block = both
                break
    arrays = [source for source in sources if isinstance(source, np.ndarray)]
    if differ_in_layout(arrays):  # Read whole cache lines of each.
        for axis in (memory_order(array)[-1] for array in arrays):
            block[axis] *= max(1, min(shape[axis], 256, math.isqrt(size)) // block[axis])
    axes = memory_order(max(arrays, key=is_stored)) if arrays else range(len(shape))
    for axis in reversed(axes):
        block[axis] = max(1, min(shape[axis], block[axis] * max(1, size // math.prod(block))))
    return block


def differ_in_layout(arrays: Sequence[Any]) -> bool:
    return len({tuple(memory_order(array)) for array in arrays}) > 1


def stored_chunks(source: Any) -> tuple[int, ...] | None:
    return getattr(source, "chunks", None) if is_stored(source) else None
