"""The tables of many groups of items, as the blocks along the diagonal of one table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.numbering import ranked

from .cells import PRED, TRUE, Axis, Cells
from .contingency import Contingency
from .policy import Policy, homes

NO_GROUP = 0  # Groups are numbered from 1.


class Grouped(NamedTuple):
    """A row or a column is one cluster within one group. Its code is its position on the axis."""

    cells: Cells
    groups: tuple[Integers, Integers]  # of each row and of each column, ascending
    axes: tuple[Axis, Axis]
    findings: Findings

    @classmethod
    def of(
        cls, table: Contingency, span: range, sides: Sequence[Labelling], context: Context
    ) -> "Grouped":
        """From a table of codes, whose true ones were made by `with_groups` from codes in `span`.

        `sides` decode the codes.
        """
        cells, true, pred = table._ordered(context)
        row_groups, offsets = np.divmod(true.labels, len(span))
        row_codes, true_codes = ranked(offsets + span.start, context)
        width = max(1, len(pred.labels))
        columns, keys = ranked(row_groups.take(cells.rows) * width + cells.columns, context)
        column_groups, column_codes = np.divmod(keys, width)
        sizes = np.zeros(len(keys), np.int64)
        np.add.at(sizes, columns, cells.counts)
        cells = cells._replace(
            columns=columns,
            column_sizes=sizes,
            row_codes=row_codes.astype(np.int64),
            column_codes=column_codes,
        )
        axes = (
            Axis.of_codes(true_codes, sides[TRUE].null, sides[TRUE].decode),
            Axis.of_codes(pred.labels, sides[PRED].null, sides[PRED].decode),
        )
        return cls(cells, (row_groups, column_groups), axes, table._findings)

    def homes(self, side: int, policy: Policy) -> Indexes:
        """As `policy.homes`, where each group gathers its own unassigned items."""
        axis, groups = self.axes[side], self.groups[side]
        codes = (self.cells.row_codes, self.cells.column_codes)[side]
        found = homes(policy.positions(axis), len(axis)).take(codes)
        out = np.flatnonzero(found >= 0)
        found[out] = out[groups[out].searchsorted(groups[out])]
        return found

    def table(self, group: int) -> Contingency:
        cells = self.cells
        rows, columns = (slice(*x.searchsorted([group, group + 1])) for x in self.groups)
        own = slice(*cells.rows.searchsorted(np.array([rows.start, rows.stop], np.int32)))
        codes = cells.row_codes[rows], cells.column_codes[columns]
        block = Cells(
            cells.rows[own] - np.int32(rows.start),
            cells.columns[own] - np.int32(columns.start),
            cells.counts[own],
            cells.row_sizes[rows],
            cells.column_sizes[columns],
            *codes,
            int(cells.row_sizes[rows].sum()),
        )
        true, pred = map(Axis.at, self.axes, codes)
        return Contingency(block, true, pred)
