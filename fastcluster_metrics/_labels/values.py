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

_RUN = 2**16
_KIND_ORDER = {int: 0, float: 0, str: 1, bytes: 2}
_NULL_TYPES = {"NoneType", "NAType", "NaTType", "MaskedConstant"}  # pandas need not be imported.


def canonical(value: Any, argument: str) -> Label | None:
    """The label that a value stands for, or None for a null."""
    if isinstance(value, str):
        return str.__str__(value)  # The plain text, whatever a subclass would print.
    if isinstance(value, bytes):
        return bytes(value)
    if type(value).__name__ in _NULL_TYPES:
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
        raise ArgumentError(
            f"{argument} is nested: it holds a {type(value).__name__} where a label should be. "
            "Pass one flat sequence with a number, str or bytes for each item."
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
    raise ArgumentError(
        f"{argument} holds {value!r}, which is neither whole nor exactly a float. "
        "Convert the labels to integers or str."
    )


def unsupported(argument: str, type_name: str) -> ArgumentError:
    return ArgumentError(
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


def label_order(labels: Array, in_runs: bool = False) -> Integers | None:
    """The positions that sort the labels: numbers, then str, then bytes. None if they are sorted.

    `in_runs` is a hint that they consist of a few sorted stretches.
    """
    if labels.dtype != object:
        if (labels[:-1] < labels[1:]).all():
            return None
        return pool.interruptibly(lambda: labels.argsort(stable=in_runs), len(labels))
    keys: list[Any] = labels.tolist()
    if len({_KIND_ORDER[kind] for kind in set(map(type, keys))}) > 1:
        keys = [(_KIND_ORDER[type(label)], label) for label in keys]
    order = _order_of_objects(keys)
    return None if (order[:-1] < order[1:]).all() else order


def _order_of_objects(keys: list[Any]) -> Integers:
    """Sort in runs and merge them by ranges, since one long `sorted` would ignore Ctrl-C."""
    key_at, positions = keys.__getitem__, range(len(keys))
    runs = [sorted(positions[span], key=key_at) for span in pool.spans(len(keys), _RUN)]
    pivots = sorted(keys[position] for run in runs for position in run[:: _RUN // 64])[64::64]
    cuts = [[0, *(bisect(run, pivot, key=key_at) for pivot in pivots), len(run)] for run in runs]
    order, done = np.empty(len(keys), np.int64), 0
    for piece in range(len(pivots) + 1):
        parts = (run[cut[piece] : cut[piece + 1]] for run, cut in zip(runs, cuts, strict=True))
        merged = sorted(chain.from_iterable(parts), key=key_at)
        order[done : done + len(merged)] = merged
        done += len(merged)
    return order


def kinds(labels: Array) -> set[str]:
    """Which of "numbers", "str" and "bytes" the labels include."""
    types = set(map(type, labels)) if labels.dtype == object else {int} if len(labels) else set()
    return {kind.__name__ if kind in (str, bytes) else "numbers" for kind in types}
