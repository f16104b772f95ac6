"""A table whose predicted clusters merge two at a time, and what each merge does to its cells.

When two clusters merge, each row that has a cell in both sees those cells join. A join leaves one
cell fewer, so a whole hierarchy has fewer joins than its leaves have cells.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.sorting import count_by_sorting
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.values import label_array

from .policy import Policy
from .scored import ScoredTable


class Merges(NamedTuple):
    """Some consecutive merges, and their joins."""

    sizes: Integers  # of the two clusters of each merge, in two rows
    at: Integers  # which of these merges each join belongs to
    counts: Integers  # of the two cells of each join, in the same two rows


class Joins(NamedTuple):
    """In the order of their merges. Those past the last merge's never happen."""

    counts: Integers  # a row for each, with those of its two cells
    starts: Indexes  # where each merge's joins start
    ranks: Indexes  # for each cell in tree order: its join's place here,
    rows: Indexes  # and its row


class Hierarchy:
    """The unassigned items of the predicted side are in no leaf, and stay as they are."""

    def __init__(
        self,
        table: Table,
        leaves: Array,
        children: Indexes,
        n_leaves: int,
        policies: Sequence[Policy],
        context: Context,
    ) -> None:
        """`leaves` has the leaf of each of the table's predicted labels."""
        self.children, self.n_leaves, self.context = children, n_leaves, context
        self.n_merges, self.n_nodes = len(children), n_leaves + len(children)
        self._table, self._policies, pred = table, policies, table.parts[2]
        self._leaves = np.full(len(pred) + 1, -1, np.int32)  # The last is for new singletons.
        self._leaves[int(pred.has_nulls) : -1] = leaves
        self._leaves[policies[PRED].positions(pred)] = -1
        self.first, self.n_counted = ScoredTable.of(table, policies, context), table.n_items

    def after(self, n_merges: int) -> ScoredTable:
        """One cut, counted from the table."""
        (cells, true, _), (true_policy, pred_policy) = self._table.parts, self._policies
        rows, counts, bounds = cells.rows, cells.counts, (0, len(cells.row_sizes) - 1)
        if n_merges == self.n_leaves - 1 and self._leaves[:-1].min() >= 0:  # One cluster has all.
            rows, counts = np.arange(len(cells.row_sizes), dtype=np.int32), cells.row_sizes
            columns, n_trees = np.ones_like(rows), 1
        else:
            trees = np.zeros(self.n_leaves + n_merges + 1, np.int32)  # The last is for the leaf -1.
            n_trees = _kernels.trees.number_trees(self.children[:n_merges], trees[:-1])
            columns = trees[self._leaves][cells.columns]
        cells = count_by_sorting(rows, columns, counts, (*bounds, 0, n_trees), self.context)
        cut = Table(cells, true, Axis.of_codes(cells.column_codes, 0, label_array))
        policies = true_policy.for_a_part(), pred_policy.for_a_part()._replace(noise=None)
        return ScoredTable.of(cut, policies, self.context)

    @cached_property
    def _of_columns(self) -> Indexes:
        """The leaf of each predicted cluster of `first`, or -1."""
        table_positions = self.first.table_positions
        return (
            self._leaves.take(table_positions[PRED], mode="clip")
            if table_positions
            else self._leaves[:-1]
        )

    @cached_property
    def cells(self) -> tuple[Indexes, Array | slice]:
        """The leaf of each cell of `first` that is in one, and which cells those are."""
        leaves, columns = self._of_columns, self.first.sides[PRED].clusters
        if leaves.min(initial=0) < 0:
            inside = leaves[columns] >= 0
            return leaves[columns[inside]], inside
        is_same = len(leaves) == self.n_leaves and (leaves[:-1] < leaves[1:]).all()
        return columns if is_same else leaves[columns], slice(None)

    def _leaf_sizes(self) -> Integers:
        sizes = np.zeros(self.n_nodes + 1, np.int64)  # The last is for the leaf -1.
        sizes[self._of_columns] = self.first.sides[PRED].sizes
        return sizes[:-1]

    def of_leaves(self, of_cells: Array, combine: np.ufunc = np.add) -> Array:
        """An array over all nodes, in which each leaf has the values of its cells combined."""
        (leaves, inside), values = self.cells, np.zeros(self.n_nodes, of_cells.dtype)
        combine.at(values, leaves, of_cells[inside])
        return values

    def fold(self, values: Array, takes_largest: bool = False) -> Array:
        """Replace each node's value by the total, or the largest, of those in its subtree.

        Returns those of the two children of each merge, in two rows.
        """
        of_children = np.empty((2, self.n_merges), values.dtype)
        _kernels.trees.fold(self.children, values, takes_largest, of_children)
        return of_children

    @cached_property
    def weights(self) -> Integers:
        """The items that each cell of `first` stands for."""
        counts, repeats = self.first.counts, self.first.repeats
        return counts if repeats is None else counts * repeats

    @cached_property
    def sizes(self) -> Integers:
        """The sizes of the two clusters of each merge, in two rows."""
        return self.fold(self._leaf_sizes())

    @cached_property
    def node_sizes(self) -> Integers:
        sizes = self._leaf_sizes()
        sizes[self.n_leaves :] = self.sizes.sum(axis=0)
        return sizes

    @cached_property
    def joins(self) -> Joins:
        """In tree order, two cells join where two neighbours in their row meet."""
        kernels, true, (leaves, inside) = _kernels.trees, self.first.sides[TRUE], self.cells
        is_plain = self.first.n_items == len(true.clusters)  # Each cell is one item.
        n_cells = self.sizes if is_plain else self.fold(self.of_leaves(np.ones_like(self.weights)))
        starts, gaps = (np.full(n, kernels.NONE, np.int32) for n in (self.n_nodes, len(leaves) + 1))
        n_placed = kernels.lay_out(self.children, n_cells, starts, gaps)
        cells, gaps = (np.empty(n_placed, np.int32), np.empty(n_placed, np.int64)), gaps[:n_placed]
        kernels.place_cells(
            leaves, (true.clusters[inside], self.first.counts[inside]), starts, cells
        )
        kernels.find_meetings(cells[0], len(true.sizes), gaps, self.n_merges)
        # Two of these arrays have served, and are used again: fresh memory is slow.
        starts, ranks = starts[: self.n_merges + 1], np.empty(n_placed, np.int32)
        starts.fill(0)
        kernels.sort_by_merge(gaps, starts, ranks)
        counts = np.empty((n_placed, 2), np.int64)
        kernels.find_joins(cells, len(true.sizes), ranks, gaps, counts)
        return Joins(counts, starts, ranks, cells[0])

    @cached_property
    def joined_rows(self) -> Indexes:
        """The row of each join that happens."""
        rows = np.empty_like(self.joins.rows)
        rows[self.joins.ranks] = self.joins.rows
        return rows[: self.joins.starts[-1]]

    def merges(self, span: slice) -> Merges:
        starts = self.joins.starts[span.start : span.stop + 1]
        at = np.bincount(starts[1:] - starts[0])[:-1].cumsum()
        return Merges(self.sizes[:, span], at, self.joins.counts[starts[0] : starts[-1]].T.copy())
