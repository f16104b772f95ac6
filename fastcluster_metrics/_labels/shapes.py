"""Labels of any dimension: whether their shapes agree, their order in memory, and one-hot rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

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


def one_hot_axes(labels: Array) -> frozenset[int] | None:
    """Classes lie along the last axis, or in a stack of images along the first or the second."""

    def is_one_hot(axis: int) -> bool:
        lines = np.moveaxis(labels, axis, -1)
        width, first = lines.shape[-1], lines[(0,) * (lines.ndim - 1)]
        return (
            width > 1
            and np.count_nonzero(first) == 1
            and np.count_nonzero(lines) * width == lines.size
            and bool((lines == 1).any(axis=-1).all())
        )

    axes = [-1] if labels.ndim == 2 else [-1, -labels.ndim, 1 - labels.ndim]
    if not labels.size:
        return None
    return frozenset(filter(is_one_hot, axes if labels.dtype.kind in "biuf" else ()))
