"""Cells with named rows and columns, and how they are put in label order."""

from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.labelling import Decoder
from fastcluster_metrics._labels.values import Label, label_array, label_order

from .cells import Cells, Items, Window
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

    def same_as(self, other: "Axis") -> bool:
        return self.has_nulls == other.has_nulls and np.array_equal(self.labels, other.labels)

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

    def same_layout(self, other: "Tally") -> bool:
        """Whether both have the same clusters and the same non-zero cells."""
        return (
            np.array_equal(self.cells.columns, other.cells.columns)
            and np.array_equal(self.cells.rows, other.cells.rows)
            and self.true.same_as(other.true)
            and self.pred.same_as(other.pred)
        )


def in_label_order(tally: Tally, n_threads: int) -> Tally:
    (true, row_ranks), (pred, column_ranks) = _sorted(tally.true), _sorted(tally.pred)
    cells = tally.cells
    if row_ranks is None and column_ranks is None:
        return Tally(cells, true, pred)

    def recount() -> Cells:
        rows = cells.rows if row_ranks is None else row_ranks.take(cells.rows)
        columns = cells.columns if column_ranks is None else column_ranks.take(cells.columns)
        window = Window(0, len(true.labels), 0, len(pred.labels))
        return count_by_sorting(Items(rows, columns, cells.counts), window, n_threads).cells

    return Tally(pool.interruptibly(recount, len(cells.counts)), true, pred)


def _sorted(axis: Axis) -> tuple[Axis, Indexes | None]:
    """The axis in label order, and where each old position went, if any moved."""
    order = label_order(axis.labels)
    if order is None:
        return axis, None
    ranks = np.zeros(len(order) + axis.has_nulls, np.int32)
    ranks[int(axis.has_nulls) :][order] = np.arange(axis.has_nulls, len(ranks), dtype=np.int32)
    return Axis(axis.labels[order], axis.has_nulls), ranks
