"""Pairing each item's true label with its predicted one."""

from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError, warn
from fastcluster_metrics._kernels import pool

from .containers import as_container, encode, library_of, shape_of
from .labelling import Labelling

_WORTH_THREADS = 2**16  # items


def check_indexes(true: Any, pred: Any) -> None:
    """Refuse two Series whose indexes suggest that their rows are different items."""
    is_series = [library_of(x.__class__) == "pandas" and hasattr(x, "index") for x in (true, pred)]
    if all(is_series) and not true.index.equals(pred.index):
        raise ValueError(
            "true and pred are Series with different indexes. To pair them by id, pass "
            "pred.reindex(true.index); to pair them by position, pass their .array."
        )


def pair_by_position(
    true: Any, pred: Any, names: tuple[str, str], n_threads: int, *, flat: bool = False
) -> tuple[Labelling, Labelling]:
    """Encode two containers of one shape. With `flat`, they must have one dimension."""
    true, pred = as_container(true, names[0]), as_container(pred, names[1])
    shapes = shape_of(true), shape_of(pred)
    if len(shapes[0]) != 1 or shapes[0] != shapes[1]:
        _check_shapes((true, pred), names, flat)
        true, pred = _flatten(true, pred, names)
    # Python objects hold the GIL, and integers are codes already: threads would only cost time.
    if len(true) >= _WORTH_THREADS and _needs_native_pass(true) and _needs_native_pass(pred):
        sides = [(true, names[0]), (pred, names[1])]
        encoded = pool.run(lambda side: encode(*side), sides, n_threads)
    else:
        encoded = [encode(true, names[0]), encode(pred, names[1])]
    for labelling, name in zip(encoded, names, strict=True):
        warn_if_fractional(labelling, name)
    return encoded[0], encoded[1]


def warn_if_fractional(labelling: Labelling, argument: str) -> None:
    if labelling.fractional:
        warn(
            f"{argument} has fractional values, which look like measurements rather than labels. "
            "Each distinct value is scored as a cluster; bin or round them if that is not meant."
        )


def _needs_native_pass(container: Any) -> bool:
    if isinstance(container, np.ndarray):
        return container.dtype.kind in "fUS"
    return not isinstance(container, list | tuple)


def _check_shapes(containers: tuple[Any, Any], names: tuple[str, str], flat: bool) -> None:
    true_shape, pred_shape = shapes = [shape_of(container) for container in containers]
    for container, shape, name in zip(containers, shapes, names, strict=True):
        if not shape:
            raise ArgumentError(f"{name} is a single value. Pass a sequence of labels.")
        if flat and len(shape) > 1:
            raise ValueError(
                f"{name} must be 1-D, but has shape {shape}. Flatten it with .ravel(), or use "
                "evaluate, which takes arrays of any dimension."
            )
        if isinstance(container, list | tuple):
            encode(container[:1], name)  # Nesting is a likelier cause than the length.
    if len(true_shape) == len(pred_shape) == 1:
        raise ValueError(
            f"{names[0]} and {names[1]} differ in length: {true_shape[0]} and {pred_shape[0]} "
            "labels. Give both one label for each item, in the same order."
        )
    if true_shape != pred_shape:
        raise ValueError(
            f"{names[0]} and {names[1]} differ in shape: {true_shape} and {pred_shape}. Give both "
            "one label for each item: .ravel() flattens a column, .argmax(axis=1) decodes one-hot."
        )


def _flatten(true: Array, pred: Array, names: tuple[str, str]) -> tuple[Array, Array]:
    if _is_one_hot(true) and _is_one_hot(pred):
        warn(
            f"{names[0]} and {names[1]} look like one-hot matrices, but are scored as images, "
            "with every entry an item. Pass .argmax(axis=1) of each to score their rows."
        )
    # Any order of the axes pairs the same items, and the order in memory needs no copy.
    axes = sorted(range(true.ndim), key=lambda axis: -abs(true.strides[axis]))
    return true.transpose(axes).reshape(-1), pred.transpose(axes).reshape(-1)


def _is_one_hot(matrix: Array) -> bool:
    if matrix.ndim != 2 or min(matrix.shape) < 2 or matrix.dtype.kind not in "biuf":
        return False
    blocks = (matrix[span] for span in pool.spans(len(matrix), 1 + 2**16 // matrix.shape[1]))
    return all(
        ((block == 1).sum(axis=1) == 1).all() and np.count_nonzero(block) == len(block)
        for block in blocks
    )
