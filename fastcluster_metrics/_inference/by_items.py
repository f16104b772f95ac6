"""The jackknife over items."""

from collections.abc import Sequence

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._labels.axis import in_order
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._table.lookup import Lookup
from fastcluster_metrics._table.scored import ScoredTable, destinations, noise_targets_of

from .deleted_sums import DeletedSums, Deletions, repeated_cells
from .jackknife import FEWEST_UNITS, Jackknife
from .replicates import MOST_UNITS, Replicates

BLOCK = 2**15  # cells, so that the temporary arrays stay in the cache


class ByItems(Jackknife):
    """The items of one cell have one replicate, which follows from the sums of the whole table."""

    def __init__(
        self,
        request: Request,
        table: Table,
        context: Context,
        is_paired: bool = False,
    ) -> None:
        self._as_given, self.findings = table.parts, table.findings
        # Label order settles which of several best matchings is kept. acc by itself has the same
        # replicates for each.
        matched = {name for name in request.metrics if METRICS[name].needs == "matching"}
        if matched - (set() if is_paired else {"acc"}):
            table.ordered(context)
        self._scored_parts = table.parts
        scored = ScoredTable.of(
            Table(*self._scored_parts, table.findings), request.policies, context
        )
        if table.n_items > MOST_UNITS:
            raise ValueError(
                f"Intervals over items take at most 2**40, and there are {table.n_items:,}. "
                "If the weights are not counts of independent items, choose another unit."
            )
        super().__init__(request, scored, table.n_items, "items", table.n_items)
        if scored.n_items < FEWEST_UNITS:
            raise self._too_few_left()

    def _replicates(self) -> Replicates:
        deletions, request = Deletions(self._sums), self.request
        values = self._first_column(n_cells := len(deletions.counts))

        def fill(span: slice) -> None:
            columns = request.formulas(request.metrics, DeletedSums(deletions, span)).values()
            for row, column in zip(values[:, 1:], columns, strict=True):
                row[span] = column

        # The first block computes what the others only read.
        first, *others = pool.spans(n_cells, BLOCK)
        pool.interruptibly(lambda: fill(first), n_cells)
        self._context.map(fill, others)
        n_dropped = self.n_units - self._sums.n_items()
        weights, apart = np.append(n_dropped, deletions.n_items), None
        if len(repeated := deletions.repeated):
            apart = np.zeros_like(weights)
            apart[1 + repeated] = 1 + len(self._sums.scored.counts) + np.arange(len(repeated))
        return Replicates(values, weights, self._context, apart)

    def lookup(self, codes: Sequence[Integers], n_items: int) -> Lookup:
        """From items to their replicates. `codes` are along the axes of the table as given."""
        cells, *axes = self._as_given
        places: list[Array] = [cells.rows, cells.columns]
        scored, found = self._sums.scored, np.arange(1, 1 + len(cells.counts))
        if was_moved := self._scored_parts is not self._as_given:
            for side, axis in enumerate(axes):
                ranks = in_order(axis)[1]
                places[side] = places[side] if ranks is None else ranks.take(places[side])
        if was_moved or scored.table_positions:
            found = self._replicates_of(*places)
        return Lookup(codes[TRUE].take(cells.rows), codes[PRED].take(cells.columns), found, n_items)

    def _replicates_of(self, rows: Array, columns: Array) -> Integers:
        """The replicates of cells before the policy. A dropped cell is `UNCHANGED`."""
        (cells, *axes), scored, policies = (
            self._scored_parts,
            self._sums.scored,
            self.request.policies,
        )
        out = [policy.positions(axis) for policy, axis in zip(policies, axes, strict=True)]
        rows, columns, is_isolated = destinations(
            rows, columns, noise_targets_of(cells, out), policies
        )
        found = is_isolated * (1 + len(scored.counts) + len(repeated_cells(scored)))
        if len(scored.counts):
            table_positions = scored.table_positions or (
                np.arange(len(axes[TRUE])),
                np.arange(len(axes[PRED])),
            )
            true, pred = (
                x.take(side.clusters) for x, side in zip(table_positions, scored.sides, strict=True)
            )
            listed = Lookup(true, pred, np.arange(1, 1 + len(true)), len(rows))
            listed.add(rows.astype(np.int64), columns.astype(np.int64), found)
        return found


def replicates_of(lookup: Lookup, true: Array, pred: Array) -> Integers:
    found = np.zeros(len(true), np.int64)
    lookup.add(as_input(true), as_input(pred), found)
    return found
