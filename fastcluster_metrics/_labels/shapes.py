"""Labels of any dimension: whether their shapes agree, and their order in memory."""

from collections.abc import Mapping
from typing import Any

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool


def shape_of(container: Any) -> tuple[int, ...]:
    shape = getattr(container, "shape", None)
    return (len(container),) if shape is None else tuple(shape)


def common_shape(shapes: Mapping[str, tuple[int, ...]]) -> tuple[int, ...]:
    """The shape that all these arguments must have."""
    (first, shape), *others = shapes.items()
    for name, other in others:
        if other != shape and len(shape) == len(other) == 1:
            raise ValueError(
                f"{first} and {name} differ in length: {shape[0]} and {other[0]} items. "
                "Give both one entry for each item, in the same order."
            )
        if other != shape:
            raise ValueError(
                f"{first} and {name} differ in shape: {shape} and {other}. Give both one entry for "
                "each item: .ravel() flattens a column, .argmax(axis=1) decodes one-hot rows."
            )
    if not shape:
        raise ArgumentError(f"{first} is a single value. Pass a sequence of labels.")
    return shape


def memory_order(array: Array) -> list[int]:
    """The axes, from the one that changes slowest in memory to the fastest."""
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


def flattened(array: Array, axes: list[int]) -> Array:
    moved = array.transpose(axes)
    n_copied = 0 if moved.flags.c_contiguous else moved.size
    return pool.interruptibly(lambda: moved.reshape(-1), n_copied)
