"""How well each item's cluster holds together, summed over pairs of runs."""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._table.lookup import Lookup
from fastcluster_metrics._table.scored import ScoredTable
from fastcluster_metrics._table.small import SmallTables
from fastcluster_metrics._table.stack import Stack

from .set_matching import share_of_larger
from .sums import ratio

UNASSIGNED = 0  # the code of such an item in a run. Its clusters are numbered from 1.


class Agreement:
    """Each item's total of n/max(a, b). It is kept in fixed point, so no order changes a bit."""

    def __init__(
        self, runs: Sequence[Array], in_neither: Callable[[int, int], Array | None]
    ) -> None:
        """`in_neither` gives the items that both runs of a pair lack."""
        self._runs, self._in_neither = runs, in_neither
        self._unit = 2 ** (62 - math.comb(len(runs), 2).bit_length())
        self._of_thread: dict[int, Integers] = {}
        self._merged: Indexes | None = None

    def _totals(self, n_items: int) -> Integers:
        if (thread := threading.get_ident()) not in self._of_thread:
            self._of_thread[thread] = np.zeros(n_items, np.int64)
        return self._of_thread[thread]

    def _shares(self, n: Array, a: Array, b: Array) -> Integers:
        return np.asarray(np.rint(share_of_larger(n, a, b) * self._unit), np.int64)

    def add_block(self, stack: Stack, row: int, columns: range, tables: SmallTables) -> None:
        """Of the columns, those after the row. Either all pairs come in blocks, or none does."""
        first, true, self._merged = max(row + 1, columns.start), stack.sides[0][row], stack.merged
        counts, a, b = (x[first - columns.start :] for x in stack.matrices(tables))
        shares, runs = (
            self._shares(counts, a, np.maximum(b, 1)),
            stack.sides[1][first : columns.stop],
        )
        _kernels.small_tables.add_by_cell(true, runs, shares, self._totals(len(true)))

    def add(self, row: int, column: int, table: Table, scored: ScoredTable) -> None:
        """`table` was counted from the codes of these runs, with the codes as its labels."""
        codes, ignored = (self._runs[row], self._runs[column]), self._in_neither(row, column)
        rows, columns = (_codes_of_cells(table, scored, side) for side in range(2))
        sizes = (side.sizes.take(side.clusters) for side in scored.sides)
        shares = self._shares(scored.counts, *sizes)
        if scored.n_isolated:
            rows, columns = np.append(rows, UNASSIGNED), np.append(columns, UNASSIGNED)
            shares = np.append(shares, self._unit)
        totals = self._totals(len(codes[0]))
        before = None if ignored is None else totals[ignored]
        Lookup(rows, columns, shares, len(totals)).add(*codes, totals)
        if before is not None:
            totals[ignored] = before

    def means(self, n_pairs: Integers) -> Floats:
        """NaN for an item that was scored in no pair."""
        totals = sum(self._of_thread.values(), np.zeros(1, np.int64)) / self._unit
        totals = totals if self._merged is None else totals.take(self._merged)
        means: Floats = ratio(totals, n_pairs, np.nan)
        return means


def _codes_of_cells(table: Table, scored: ScoredTable, side: int) -> Integers:
    axis = (table.parts[1], table.parts[2])[side]
    codes, clusters = axis.labels, scored.sides[side].clusters
    if scored.table_positions:  # The nulls come before the labels, and new singletons after them.
        around = np.concatenate([[UNASSIGNED] * axis.has_nulls, codes, [UNASSIGNED]])
        codes = around.astype(np.int64).take(scored.table_positions[side], mode="clip")
    return codes.take(clusters)
