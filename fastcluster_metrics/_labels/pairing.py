"""Pairing each item's true label with its predicted one, and with its weight."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError, check_choice, warn
from fastcluster_metrics._kernels import pool

from .containers import as_container, as_numbers, encode, ids_of, shape_of, values_of
from .joining import Keyed, join
from .labelling import Labelling

Align: TypeAlias = Literal["id", "position"] | None

NAMES = "true", "pred"
WEIGHTS = "sample_weight"
_WORTH_THREADS = 2**16  # items


class Paired(NamedTuple):
    true: Labelling
    pred: Labelling
    weights: Array | None = None  # numbers, whose values counting has yet to check
    unmatched: str = ""  # a sentence on the ids that one side lacks, if any

    @property
    def fractional(self) -> tuple[bool, bool]:
        return self.true.fractional, self.pred.fractional


def check_align(align: Any) -> None:
    if align is not None:
        check_choice("align", align, ("id", "position"))


def joins_by_id(arguments: Mapping[str, Any], align: Align) -> bool:
    """Whether these arguments, by name, pair by id. Refuses where that is unclear or impossible."""
    if align == "position":
        return False
    ids = {name: ids_of(value) for name, value in arguments.items() if value is not None}
    keyed = {name: index for name, index in ids.items() if index is not None}
    if align == "id" or any(isinstance(index, Mapping) for index in keyed.values()):
        if len(keyed) < len(ids):
            name = next(name for name in ids if name not in keyed)
            raise ArgumentError(
                f"There are no ids in {name} to join by. Pass "
                f"them all as mappings or pandas Series, or use align='position'."
            )
        return True
    check_indexes(keyed)
    return False


def check_indexes(indexes: Mapping[str, Any]) -> None:
    for (name, index), (other, other_index) in pairwise(indexes.items()):
        if not index.equals(other_index):
            raise ValueError(
                f"{name} and {other} are Series with different indexes. Pass align='id' to join "
                "them by index, or align='position' to pair them row by row."
            )


def pair(true: Any, pred: Any, weights: Any, align: Align, n_threads: int) -> Paired:
    """Encode two labellings that are in memory."""
    if type(true) is type(pred) is np.ndarray and weights is None and align is None:
        return pair_by_position(true, pred, None, NAMES, n_threads)
    if not joins_by_id({"true": true, "pred": pred, WEIGHTS: weights}, align):
        true, pred, weights = values_of(true), values_of(pred), values_of(weights)
        return pair_by_position(true, pred, weights, NAMES, n_threads)
    containers = as_container(values_of(true), "true"), as_container(values_of(pred), "pred")
    labellings = _encode_both(*containers, NAMES, n_threads)
    if weights is not None:
        weights = Keyed.of(WEIGHTS, weights, as_numbers(values_of(weights), WEIGHTS))
    true, pred = map(Keyed.of, NAMES, (true, pred), (side.codes for side in labellings))
    return Paired(*join(true, pred, labellings, weights))


def pair_by_position(
    true: Any, pred: Any, weights: Any, names: tuple[str, str], n_threads: int, flat: bool = False
) -> Paired:
    """Encode two containers of one shape. With `flat`, they must have one dimension."""
    true, pred = as_container(true, names[0]), as_container(pred, names[1])
    shape = shape_of(true)
    if len(shape) != 1 or shape != shape_of(pred):
        _check_dimensions((true, pred), names, flat)
        check_shapes(shape, shape_of(pred), names)
    if weights is not None:
        weights = as_numbers(weights, WEIGHTS)
        check_shapes(shape, weights.shape, (names[0], WEIGHTS))
    if len(shape) > 1:
        warn_if_one_hot(true, pred)
        true, pred, weights = flatten([true, pred, weights])
    return Paired(*_encode_both(true, pred, names, n_threads), weights)


def flatten(arrays: Sequence[Any]) -> list[Any]:
    """Any order of the axes pairs the same items, and the first array's order needs no copy."""
    axes = memory_order(arrays[0])

    def flat(array: Array) -> Array:
        moved = array.transpose(axes)
        n_copied = 0 if moved.flags.c_contiguous else moved.size
        return pool.interruptibly(lambda: moved.reshape(-1), n_copied)

    return [None if array is None else flat(array) for array in arrays]


def memory_order(array: Array) -> list[int]:
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


def _encode_both(
    true: Any, pred: Any, names: tuple[str, str], n_threads: int
) -> tuple[Labelling, Labelling]:
    # Python objects hold the GIL, and integers are codes already: threads would only cost time.
    if len(true) >= _WORTH_THREADS and _needs_native_pass(true) and _needs_native_pass(pred):
        sides = [(true, names[0]), (pred, names[1])]
        encoded = pool.run(lambda side: encode(*side), sides, n_threads)
        return encoded[0], encoded[1]
    return encode(true, names[0]), encode(pred, names[1])


def _needs_native_pass(container: Any) -> bool:
    if isinstance(container, np.ndarray):
        return container.dtype.kind in "fUS"
    return not isinstance(container, list | tuple)


def warn_if_fractional(fractional: Sequence[bool], names: Sequence[str] = NAMES) -> None:
    if True not in fractional:
        return
    for name in (name for name, found in zip(names, fractional, strict=True) if found):
        warn(
            f"{name} has fractional values, which look like measurements rather than labels. "
            "Each distinct value is scored as a cluster; bin or round them if that is not meant."
        )


def _check_dimensions(containers: tuple[Any, Any], names: tuple[str, str], flat: bool) -> None:
    for container, name in zip(containers, names, strict=True):
        shape = shape_of(container)
        if not shape:
            raise ArgumentError(f"{name} is a single value. Pass a sequence of labels.")
        if flat and len(shape) > 1:
            raise ValueError(
                f"{name} must be 1-D, but has shape {shape}. Flatten it with .ravel(), or use "
                "evaluate, which takes arrays of any dimension."
            )
        if isinstance(container, list | tuple):
            encode(container[:1], name)  # Nesting is a likelier cause than the length.


def check_shapes(one: tuple[int, ...], other: tuple[int, ...], names: Sequence[str]) -> None:
    if one == other:
        return
    if len(one) == len(other) == 1:
        raise ValueError(
            f"{names[0]} and {names[1]} differ in length: {one[0]} and {other[0]} items. "
            "Give both one entry for each item, in the same order."
        )
    raise ValueError(
        f"{names[0]} and {names[1]} differ in shape: {one} and {other}. Give both one entry for "
        "each item: .ravel() flattens a column, .argmax(axis=1) decodes one-hot rows."
    )


def warn_if_one_hot(true: Any, pred: Any) -> None:
    if len(shape_of(true)) == 2 and _is_one_hot(true) and _is_one_hot(pred):
        warn(
            "The labels look like one-hot matrices, but are scored as images, with every entry "
            "an item. Pass .argmax(axis=1) of each to score their rows."
        )


def _is_one_hot(matrix: Array) -> bool:
    height, width = matrix.shape
    if min(height, width) < 2 or matrix.dtype.kind not in "biuf":
        return False
    blocks = (matrix[span] for span in pool.spans(height, 1 + 2**16 // width))
    return all(
        ((block == 1).sum(axis=1) == 1).all() and np.count_nonzero(block) == len(block)
        for block in blocks
    )
