"""The table that every way of counting ends in."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.axis import Axis, in_order
from fastcluster_metrics._labels.encoding import NAMES
from fastcluster_metrics._labels.findings import CLEAN, Findings
from fastcluster_metrics._labels.values import kinds

from .adding import merged
from .cells import NO_CELLS, Cells, check_total
from .sorting import count_by_sorting

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Table:
    """Cells, with the labels along both axes. Users get it wrapped in a `Table`."""

    __slots__ = ("findings", "is_ordered", "parts")

    def __init__(self, cells: Cells, true: Axis, pred: Axis, findings: Findings = CLEAN) -> None:
        # One tuple, so that another thread sees the parts either before or after they are ordered.
        self.parts = cells, true, pred
        self.findings, self.is_ordered = findings, False

    @property
    def n_items(self) -> int:
        return self.parts[0].n_items

    @property
    def n_cells(self) -> int:
        return len(self.parts[0].counts)

    @property
    def shape(self) -> tuple[int, int]:
        _, true, pred = self.parts
        return len(true.labels), len(pred.labels)

    def __reduce__(self) -> tuple[Any, ...]:
        """For Dask's workers. Labels that are not yet decoded would take their source along."""
        cells, *axes = self.decoded().parts
        return Table, (cells, *axes, self.findings), (None, {"is_ordered": self.is_ordered})

    def decoded(self) -> "Table":
        """Fetch the labels now, so that the table no longer depends on the caller's data."""
        _ = self.shape
        return self

    def ordered(self, context: Context | None = None) -> tuple[Cells, Axis, Axis]:
        """The parts in label order. Scores do not depend on it, so it is made on first use."""
        if not self.is_ordered:
            cells, true, pred = self.parts
            (true, true_ranks), (pred, pred_ranks) = in_order(true), in_order(pred)

            def recount() -> Cells:
                rows = cells.rows if true_ranks is None else true_ranks.take(cells.rows)
                columns = cells.columns if pred_ranks is None else pred_ranks.take(cells.columns)
                bounds = 0, len(true.labels), 0, len(pred.labels)
                return count_by_sorting(rows, columns, cells.counts, bounds, context or Context())

            if true_ranks is not None or pred_ranks is not None:
                self.parts = pool.interruptibly(recount, len(cells.counts)), true, pred
            self.is_ordered = True
        return self.parts

    def labelled_cells(self) -> tuple[Indexes, Indexes, Integers]:
        cells, true, pred = self.ordered()
        rows, columns = cells.rows - int(true.has_nulls), cells.columns - int(pred.has_nulls)
        labelled = (rows >= 0) & (columns >= 0)
        return rows[labelled], columns[labelled], cells.counts[labelled]

    def to_sparse(self) -> "csr_array[np.int64]":
        from scipy.sparse import csr_array

        rows, columns, counts = self.labelled_cells()
        return csr_array((counts, (rows, columns)), shape=self.shape)

    def to_dense(self) -> Integers:
        rows, columns, counts = self.labelled_cells()
        matrix = np.zeros(self.shape, np.int64)
        matrix[rows, columns] = counts
        return matrix

    def has_layout_of(self, other: "Table") -> bool:
        """Whether both have the same clusters and the same non-zero cells."""
        (ours, *our_axes), (theirs, *their_axes) = self.ordered(), other.ordered()
        return (
            np.array_equal(ours.columns, theirs.columns)
            and np.array_equal(ours.rows, theirs.rows)
            and all(map(Axis.same_as, our_axes, their_axes))
        )


def add(tables: Sequence[Table], context: Context, findings: Findings = CLEAN) -> Table:
    """The sum by label value."""
    n_items = sum(table.n_items for table in tables)
    check_total(n_items, "Adding these tables")
    tables = [table for table in tables if table.n_items]
    if not tables:
        return Table(NO_CELLS, Axis(NO_CELLS.row_codes), Axis(NO_CELLS.row_codes), findings)
    cells, trues, preds = zip(*(table.ordered(context) for table in tables), strict=True)
    if all(map(tables[0].has_layout_of, tables[1:])):  # as when a stream has met every pair
        names = "counts", "row_sizes", "column_sizes", "n_items"
        sums = {name: reduce(operator.add, (getattr(x, name) for x in cells)) for name in names}
        parts = cells[0]._replace(**sums), trues[0], preds[0]
    else:
        n_cells = sum(table.n_cells for table in tables)
        parts = pool.interruptibly(lambda: merged(cells, trues, preds, context), n_cells)
    total = Table(*parts, findings).decoded()
    total.is_ordered = True
    return total


def label_kinds(table: Table) -> list[set[str]]:
    """For each side, the kinds of its first and last label. Numbers come first, and text last."""
    return [kinds(x.labels[:: max(1, len(x.labels) - 1)]) for x in table.ordered()[1:]]


def check_comparable(tables: Sequence[Table], added: Table) -> None:
    """Numbers in one table and text in another are usually the same labels, read two ways."""
    for name, new, *earlier in zip(NAMES, *map(label_kinds, [added, *tables]), strict=True):
        ours = {kind == "numbers" for found in earlier for kind in found}
        if ours and new and ours.isdisjoint(kind == "numbers" for kind in new):
            raise ValueError(
                f"The {name} labels to be added are numbers in one table and text in the other, "
                "so none would match. Convert them to one kind."
            )
