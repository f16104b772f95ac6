"""Cells with named rows and columns, in any order; and their sum, which is in label order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._labels.labelling import Decoder
from fastcluster_metrics._labels.values import Label, kinds, label_array, label_order

from .cells import Cells, Items, Window, check_total
from .sorting import count_by_sorting


class Axis:
    """The clusters of one side. If any item's label is null, those items come first."""

    def __init__(self, values: Array, has_nulls: bool, decode: Decoder | None = None) -> None:
        """`values` are the labels, or codes that `decode` turns into labels when needed."""
        self._values, self._decode = values, decode
        self.has_nulls = has_nulls

    @classmethod
    def of_codes(cls, codes: Integers, null: int | None, decode: Decoder) -> "Axis":
        has_nulls = null is not None and len(codes) > 0 and bool(codes[0] == null)
        return cls(codes[1:] if has_nulls else codes, has_nulls, decode)

    @property
    def labels(self) -> Array:
        if self._decode:
            self._values = self._decode(self._values) if len(self._values) else label_array([])
            self._decode = None
        return self._values

    def position(self, label: Label) -> int | None:
        labels = self.labels
        if labels.dtype == object:
            found = np.flatnonzero(labels == np.array(label, dtype=object))
        else:
            found = np.flatnonzero(labels == label if isinstance(label, int) else [])
        return int(found[0]) + self.has_nulls if len(found) else None


class Tally(NamedTuple):
    cells: Cells
    true: Axis
    pred: Axis

    @property
    def n_items(self) -> int:
        return self.cells.n_items


def in_label_order(tally: Tally, n_threads: int) -> Tally:
    (true, row_ranks), (pred, column_ranks) = _sorted(tally.true), _sorted(tally.pred)
    if (row_ranks[:-1] < row_ranks[1:]).all() and (column_ranks[:-1] < column_ranks[1:]).all():
        return Tally(tally.cells, true, pred)
    return _regroup([tally], (true, [row_ranks]), (pred, [column_ranks]), n_threads)


def add(tallies: Sequence[Tally], n_threads: int) -> Tally:
    """The sum by label value of tallies that are each in label order."""
    check_total(sum(tally.n_items for tally in tallies), "Adding these tables")
    true = _union([tally.true for tally in tallies], "true")
    pred = _union([tally.pred for tally in tallies], "predicted")
    return _regroup(tallies, true, pred, n_threads)


def _sorted(axis: Axis) -> tuple[Axis, Indexes]:
    """The axis in label order, and where each old position went."""
    order = label_order(axis.labels)
    ranks = np.zeros(len(order) + axis.has_nulls, np.int32)
    ranks[int(axis.has_nulls) :][order] = np.arange(axis.has_nulls, len(ranks), dtype=np.int32)
    return Axis(axis.labels[order], axis.has_nulls), ranks


def check_comparable(kinds_of_each: Sequence[set[str]], side: str) -> None:
    """Numbers in one table and text in another are usually the same labels, read two ways."""
    if {"numbers"} in kinds_of_each and {"text"} in kinds_of_each:
        raise ValueError(
            f"The {side} labels to be added are numbers in one table and text in another, so none "
            "would match. Convert them to one kind."
        )


def _union(axes: Sequence[Axis], side: str) -> tuple[Axis, list[Indexes]]:
    """All the sorted axes' clusters, and where each one's positions went."""
    parts = [axis.labels for axis in axes]
    check_comparable([kinds(part) for part in parts], side)
    if len({part.dtype for part in parts}) > 1:  # NumPy would join int64 and uint64 as floats.
        parts = [part.astype(object) for part in parts]
    labels = np.concatenate(parts)
    order = label_order(labels) if labels.dtype == object else labels.argsort(kind="stable")
    labels = labels[order]
    is_new = np.ones(len(labels), bool)
    is_new[1:] = labels[1:] != labels[:-1]
    has_nulls = any(axis.has_nulls for axis in axes)
    ranks = np.empty(len(labels), np.int32)
    ranks[order] = is_new.cumsum(dtype=np.int32) - (not has_nulls)
    shares = np.split(ranks, np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64))
    return Axis(label_array(labels[is_new]), has_nulls), [
        np.insert(share, 0, 0) if axis.has_nulls else share
        for axis, share in zip(axes, shares, strict=True)
    ]


def _regroup(
    tallies: Sequence[Tally],
    true: tuple[Axis, list[Indexes]],
    pred: tuple[Axis, list[Indexes]],
    n_threads: int,
) -> Tally:
    parts = [
        Items(row_ranks.take(cells.rows), column_ranks.take(cells.columns), cells.counts)
        for (cells, _, _), row_ranks, column_ranks in zip(tallies, true[1], pred[1], strict=True)
    ]
    window = Window(0, len(true[0].labels), 0, len(pred[0].labels))
    return Tally(count_by_sorting(parts, window, n_threads).cells, true[0], pred[0])
