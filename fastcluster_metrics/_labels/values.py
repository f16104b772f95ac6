"""What a label is: an int, a fractional float, a str or bytes, held in one canonical form."""

import math
from bisect import bisect
from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool

Label: TypeAlias = int | float | str | bytes

MEMBER_LISTS = "For lists of each cluster's members, pass from_clusters(clusters)."

NOISE_TEXTS = "-1", "-1.0"  # DBSCAN's mark for noise, once its labels were converted to text
NOISE_SPELLINGS = frozenset[Label]([-1, *NOISE_TEXTS, *map(str.encode, NOISE_TEXTS)])

_BATCH = 2**16
_KIND_ORDER = {int: 0, float: 0, str: 1, bytes: 2}
NULL_TYPES = {"NoneType", "NAType", "NaTType", "MaskedConstant"}  # pandas need not be imported.


class UnsupportedLabelError(ArgumentError):
    """Labels that a table cannot store, though a drop-in may still be able to sort them."""


def canonical(value: Any, argument: str) -> Label | None:
    """The label that a value stands for, or None for a null."""
    if isinstance(value, str):
        return str.__str__(value)  # The plain text, whatever a subclass would print.
    if isinstance(value, bytes):
        return bytes(value)
    if type(value).__name__ in NULL_TYPES:
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        raise unsupported(argument, type(value).__name__)
    if isinstance(value, Real | Decimal | np.bool_):
        return _number(value, argument)
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):
        return canonical(value.item(), argument)
    if hasattr(value, "as_py"):
        return canonical(value.as_py(), argument)
    if hasattr(value, "__len__"):
        raise (UnsupportedLabelError if isinstance(value, tuple) else ArgumentError)(
            f"{argument} is nested: it holds a {type(value).__name__} where a label should be. "
            f"Pass one flat sequence with a number, str or bytes for each item. {MEMBER_LISTS}"
        )
    raise unsupported(argument, type(value).__name__)


def _number(value: Any, argument: str) -> int | float | None:
    if value != value:
        return None
    if value in (math.inf, -math.inf):
        raise infinite(argument)
    if value == int(value):
        return int(value)
    if value == float(value):
        return float(value)
    raise UnsupportedLabelError(
        f"{argument} holds {value!r}, which is neither whole nor exactly a float. "
        "Convert the labels to integers or str."
    )


def unsupported(argument: str, type_name: str) -> UnsupportedLabelError:
    return UnsupportedLabelError(
        f"{argument} holds labels of type {type_name}, but labels are numbers, str or bytes. "
        "Convert them, for example with .astype(str)."
    )


def infinite(argument: str) -> ValueError:
    return ValueError(
        f"{argument} holds an infinite label. Give those items a finite label, or NaN if they "
        "are unassigned."
    )


def label_array(labels: Sequence[Label] | Array) -> Array:
    """Canonical labels as int64 if they all fit, else as uint64, else as Python objects."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iu":
        fits = labels.dtype != np.uint64 or labels.max(initial=0) < 2**63
        return labels.astype(np.int64, copy=False) if fits else labels
    objects = np.asarray(labels, dtype=object)
    if all(type(label) is int for label in objects):
        low, high = objects.min(initial=0), objects.max(initial=0)
        if low >= -(2**63) and high < 2**63:
            return objects.astype(np.int64)
        if low >= 0 and high < 2**64:
            return objects.astype(np.uint64)
    return objects


def unsigned_labels(codes: Integers) -> Array:
    """The uint64 labels that were counted as the int64 with the same bits."""
    return label_array(codes.view(np.uint64))


def label_order(labels: Array, is_partly_sorted: bool = False) -> Integers | None:
    """The positions that sort the labels (numbers, str, bytes), or None if they are sorted."""
    if labels.dtype != object:
        if (labels[:-1] < labels[1:]).all():
            return None
        return pool.interruptibly(lambda: labels.argsort(stable=is_partly_sorted), len(labels))
    keys: list[Any] = labels.tolist()
    if len({_KIND_ORDER[kind] for kind in set(map(type, keys))}) > 1:
        keys = [(_KIND_ORDER[type(label)], label) for label in keys]
    order = _order_of_objects(keys)
    return None if (order[:-1] < order[1:]).all() else order


def _order_of_objects(keys: list[Any]) -> Integers:
    """Sort in batches and merge those range by range, as one long `sorted` would ignore Ctrl-C."""
    key_at, positions = keys.__getitem__, range(len(keys))
    batches = [sorted(positions[span], key=key_at) for span in pool.spans(len(keys), _BATCH)]
    pivots = sorted(keys[at] for batch in batches for at in batch[:: _BATCH // 64])[64::64]
    cuts = [[0, *(bisect(x, pivot, key=key_at) for pivot in pivots), len(x)] for x in batches]
    order, done = np.empty(len(keys), np.int64), 0
    for piece in range(len(pivots) + 1):
        parts = (x[cut[piece] : cut[piece + 1]] for x, cut in zip(batches, cuts, strict=True))
        merged = sorted(chain.from_iterable(parts), key=key_at)
        order[done : done + len(merged)] = merged
        done += len(merged)
    return order


def kinds(labels: Array) -> set[str]:
    """Which of "numbers", "str" and "bytes" the labels include."""
    types = set(map(type, labels)) if labels.dtype == object else {int} if len(labels) else set()
    return {kind.__name__ if kind in (str, bytes) else "numbers" for kind in types}
