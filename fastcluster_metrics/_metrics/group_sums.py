"""The sums of every group's table, taken from the one table that holds them all."""

from collections.abc import Sequence

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._table.groups import Grouped
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._table.scored import ScoredTable, reassigned
from fastcluster_metrics._table.together import Together

from .exact import totals_by
from .many_sums import ManySums
from .sums import ratio
from .table_sums import TableSums


class GroupSums(ManySums):
    """Only the groups in `scored` have sums: the others have no item left."""

    def __init__(
        self, grouped: Grouped, n_groups: int, policies: Sequence[Policy], context: Context
    ) -> None:
        for policy, axis in zip(policies, grouped.axes, strict=True):
            policy.check(axis, grouped.cells.n_items, grouped.findings)
        self._grouped, self._policies, self.memo = grouped, [x.for_a_part() for x in policies], {}
        cells, (row_groups, column_groups) = grouped.cells, grouped.groups
        noise_targets = (
            grouped.noise_targets(TRUE, policies[TRUE]),
            grouped.noise_targets(PRED, policies[PRED]),
        )
        whole = reassigned(cells, noise_targets, policies, grouped.findings, context)
        assert whole.table_positions

        def items_in(chosen: Array) -> Integers:
            groups = row_groups.take(cells.rows[chosen])
            return totals_by(groups, cells.counts[chosen], 1 + n_groups)

        self.n_counted = totals_by(row_groups, cells.row_sizes, 1 + n_groups)
        no_true = (noise_targets[TRUE] >= 0).take(cells.rows)
        no_pred = (noise_targets[PRED] >= 0).take(cells.columns)
        n_assigned = totals_by(
            row_groups, cells.row_sizes * (noise_targets[TRUE] < 0), 1 + n_groups
        )
        self.coverage: Floats = ratio(n_assigned - items_in(no_pred > no_true), n_assigned, 1.0)
        isolated = items_in(no_true & no_pred if whole.n_isolated else np.empty(0, np.int64))

        # A new singleton's origin is past the end of its side, by its partner's position.
        rows = np.concatenate([row_groups, column_groups]).take(whole.table_positions[TRUE])
        columns = np.concatenate([column_groups, row_groups]).take(whole.table_positions[PRED])
        is_scored = isolated > 0
        is_scored[rows] = True
        self.scored, places = np.flatnonzero(is_scored), is_scored.cumsum() - 1
        of_clusters, n_isolated = (places.take(rows), places.take(columns)), isolated[self.scored]
        of_cells, n_unlisted = of_clusters[TRUE].take(whole.sides[TRUE].clusters), [n_isolated] * 2
        if whole.repeats is not None:
            for side in (TRUE, PRED):
                is_new = whole.table_positions[side] >= len(grouped.groups[side])
                further = (whole.repeats - 1) * is_new.take(whole.sides[side].clusters)
                n_unlisted[side] = n_isolated + totals_by(of_cells, further, len(n_isolated))
        self._together = Together(whole, of_cells, of_clusters, n_isolated, n_unlisted)

    def together(self) -> Together:
        return self._together

    def one(self, place: int) -> TableSums:
        """The sums of one of the scored groups."""
        table = self._grouped.table(int(self.scored[place]))
        return TableSums(ScoredTable.of(table, self._policies, self._together.whole.context))
