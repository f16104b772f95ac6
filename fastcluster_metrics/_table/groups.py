"""The tables of many groups of items, as the blocks along the diagonal of one table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count, without_gaps
from fastcluster_metrics._counting.cells import PRED, TRUE, Cells
from fastcluster_metrics._counting.dense import code_range
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.numbering import ranked

from .policy import Policy, noise_targets

NO_GROUP = 0  # Groups are numbered from 1.


class Grouped(NamedTuple):
    """A row or a column is one cluster within one group. Its code is its position on the axis."""

    cells: Cells
    groups: tuple[Integers, Integers]  # of each row and of each column, ascending
    axes: tuple[Axis, Axis]
    findings: Findings

    @classmethod
    def of(
        cls, table: Table, span: range, sides: Sequence[Labelling], context: Context
    ) -> "Grouped":
        """From a table of codes, whose true ones were made by `with_groups` from codes in `span`.

        `sides` decode the codes.
        """
        cells, true, pred = table.ordered(context)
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
        return cls(cells, (row_groups, column_groups), axes, table.findings)

    def noise_targets(self, side: int, policy: Policy) -> Indexes:
        """As `policy.noise_targets`, where each group gathers its own unassigned items."""
        axis, groups = self.axes[side], self.groups[side]
        codes = (self.cells.row_codes, self.cells.column_codes)[side]
        found = noise_targets(policy.positions(axis), len(axis)).take(codes)
        out = np.flatnonzero(found >= 0)
        found[out] = out[groups[out].searchsorted(groups[out])]
        return found

    def table(self, group: int) -> Table:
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
        return Table(block, true, pred)


def with_groups(paired: Paired, span: range, n_groups: int) -> Paired:
    """Plain codes, with a true one for each group and true cluster. `span` has the true codes."""
    assert paired.groups is not None
    is_narrow = (1 + n_groups) * len(span) < 2**31 and abs(span.start) < 2**31
    kind = np.int32 if is_narrow else np.int64
    codes = np.multiply(paired.groups, len(span), dtype=kind)
    np.add(codes, paired.true.codes, out=codes, dtype=kind, casting="unsafe")
    if span.start:
        codes -= span.start
    return Paired(Labelling(codes), Labelling(paired.pred.codes), paired.weights, paired.findings)


def count_groups(paired: Paired, n_groups: int, context: Context) -> Grouped:
    def span_of(labelling: Labelling) -> range:
        low, high = code_range(labelling.codes, context) if len(labelling.codes) else (0, 0)
        return range(low, high + 1)

    span = span_of(paired.true)
    if (true := without_gaps(paired.true, span.stop - span.start, context)) is not paired.true:
        paired, span = replace(paired, true=true), span_of(true)
    table = count(with_groups(paired, span, n_groups), context)
    return Grouped.of(table, span, (paired.true, paired.pred), context)
