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
from fastcluster_metrics._labels.values import label_array

from .cells import PRED, TRUE, Axis
from .contingency import Contingency
from .overlaps import Overlaps
from .policy import Policy
from .sorting import count_by_sorting


class Merges(NamedTuple):
    """Some consecutive merges, and their joins."""

    sizes: Integers  # of the two clusters of each merge, in two rows
    at: Integers  # which of these merges each join belongs to
    counts: Integers  # of the two cells of each join, in the same two rows
    places: Indexes  # of the joins, in `Hierarchy.joins`


class Joins(NamedTuple):
    """In tree order. Those whose merge is past the last never happen."""

    merges: Indexes
    rows: Indexes
    counts: Integers  # of the two cells, in two rows
    order: Indexes  # by merge
    starts: Indexes  # where each merge's joins start in that order


class Hierarchy:
    """The unassigned items of the predicted side are in no leaf, and stay as they are."""

    def __init__(
        self,
        table: Contingency,
        leaves: Array,
        children: Indexes,
        n_leaves: int,
        policies: Sequence[Policy],
        context: Context,
    ) -> None:
        """`leaves` has the leaf of each of the table's predicted labels."""
        self.children, self.n_leaves, self.context = children, n_leaves, context
        self.n_merges, self.n_nodes = len(children), n_leaves + len(children)
        self._table, self._policies, pred = table, policies, table._parts[2]
        self._leaves = np.full(len(pred) + 1, -1, np.int32)  # The last is for new singletons.
        self._leaves[int(pred.has_nulls) : -1] = leaves
        self._leaves[policies[PRED].positions(pred)] = -1
        self.first, self.n_counted = Overlaps.of(table, policies, context), table.n_items

    def after(self, n_merges: int) -> Overlaps:
        """One cut, counted from the table."""
        (cells, true, _), (true_policy, pred_policy) = self._table._parts, self._policies
        trees = np.zeros(self.n_leaves + n_merges + 1, np.int32)  # The last is for the leaf -1.
        n_trees = _kernels.trees.number_trees(self.children[:n_merges], trees[:-1])
        columns = trees.take(self._leaves).take(cells.columns)
        bounds = 0, len(cells.row_sizes) - 1, 0, n_trees
        cells = count_by_sorting(cells.rows, columns, cells.counts, bounds, self.context)
        cut = Contingency(cells, true, Axis.of_codes(cells.column_codes, 0, label_array))
        return Overlaps.of(cut, (true_policy, pred_policy._replace(noise=None)), self.context)

    @cached_property
    def cells(self) -> tuple[Indexes, Array | slice]:
        """The leaf of each cell of `first` that is in one, and which cells those are."""
        origins = self.first.origins
        leaves = self._leaves.take(origins[PRED], mode="clip") if origins else self._leaves[:-1]
        of_cells = leaves.take(self.first.sides[PRED].clusters)
        inside = slice(None) if leaves.min(initial=0) >= 0 else of_cells >= 0
        return of_cells[inside], inside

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
        """Those of the two clusters of each merge, in two rows."""
        return self.fold(self.of_leaves(self.weights))

    @cached_property
    def node_sizes(self) -> Integers:
        sizes = self.of_leaves(self.weights)
        sizes[self.n_leaves :] = self.sizes.sum(axis=0)
        return sizes

    @cached_property
    def joins(self) -> Joins:
        """In tree order, two cells join where two neighbours in their row meet."""
        kernels, true, (leaves, inside) = _kernels.trees, self.first.sides[TRUE], self.cells
        self.fold(n_cells := self.of_leaves(np.ones(len(true.clusters), np.int32)))
        starts, merges = (
            np.full(n, kernels.NONE, np.int32) for n in (self.n_nodes, len(leaves) + 1)
        )
        kernels.lay_out(self.children, n_cells, starts, merges)
        merges, order = merges[:-1], np.empty(len(leaves), np.int32)
        kernels.place_cells(leaves, starts, order)
        rows, counts = true.clusters[inside].take(order), self.first.counts[inside].take(order)
        kernels.find_meetings(rows, len(true.sizes), merges, self.n_merges)
        joined, starts = np.empty((2, len(rows)), np.int64), np.zeros(self.n_merges + 1, np.int32)
        kernels.find_joins((rows, counts), merges, len(true.sizes), joined)
        kernels.sort_by_merge(merges, starts, order)
        return Joins(merges, rows, joined, order, starts)

    def merges(self, span: slice) -> Merges:
        joins = self.joins
        starts = joins.starts[span.start : span.stop + 1]
        places = joins.order[starts[0] : starts[-1]]
        at = np.arange(len(starts) - 1).repeat(np.diff(starts))
        return Merges(self.sizes[:, span], at, joins.counts.take(places, axis=1), places)
