"""The sums of every group's table, taken from the one table that holds them all."""

from collections.abc import Sequence

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.sorting import count_by_sorting
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.numbering import ranked
from fastcluster_metrics._table.groups import Grouped
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._table.scored import ScoredTable, reassigned

from .assignment import heaviest_matching, largest_cells, matching_by_share
from .chance import Chance, Histogram, by_chance
from .exact import sums_by, totals_by
from .information import surprise
from .sums import Number, Pairs, Term, ratio, shared
from .table_sums import CellSums, as_floats, confusion, n_paired_by_size, squarable

_MOST_TERMS = 2**12  # of one group's expected MI. More are worth condensing.
_TERMS_PER_TASK = 2**14


class GroupSums(CellSums):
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
        self._whole = whole = reassigned(cells, noise_targets, policies, grouped.findings, context)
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
        self._of_clusters = places.take(rows), places.take(columns)
        self._of_cells = self._of_clusters[TRUE].take(whole.sides[TRUE].clusters)
        self._n_isolated = isolated[self.scored]

    def table(self, place: int) -> ScoredTable:
        """The table of one of the scored groups."""
        table = self._grouped.table(int(self.scored[place]))
        return ScoredTable.of(table, self._policies, self._whole.context)

    def _total(self, groups: Integers, values: Array) -> Array:
        return totals_by(groups, values, len(self.scored))

    @shared
    def _n_unlisted(self, side: int) -> Integers:
        whole = self._whole
        if whole.repeats is None or not whole.table_positions:
            return self._n_isolated
        is_new = whole.table_positions[side] >= len(self._grouped.groups[side])
        further = (whole.repeats - 1) * is_new.take(whole.sides[side].clusters)
        return self._n_isolated + self._total(self._of_cells, further)

    def _over_clusters(self, side: int, values: Integers) -> Integers:
        """The total of a value that is 1 for a singleton."""
        return self._total(self._of_clusters[side], values) + self._n_unlisted(side)

    @shared
    def n_items(self) -> Integers:
        return self._over_clusters(TRUE, self._whole.sides[TRUE].sizes)

    @shared
    def n_clusters(self, side: int) -> Integers:
        return self._over_clusters(side, np.ones_like(self._whole.sides[side].sizes))

    @shared
    def identical(self) -> Array:
        repeats = self._whole.repeats
        ones = np.ones_like(self._whole.counts) if repeats is None else repeats
        n_cells = self._total(self._of_cells, ones) + self._n_isolated
        return np.asarray((n_cells == self.n_clusters(TRUE)) & (n_cells == self.n_clusters(PRED)))

    @shared
    def pairs(self) -> Pairs:
        whole, most = self._whole, int(self.n_items().max())

        def within(groups: Integers, sizes: Integers) -> Array:
            return self._total(groups, squarable(sizes, most) * (sizes - 1)) // 2

        true, pred = (within(self._of_clusters[x], whole.sides[x].sizes) for x in (TRUE, PRED))
        n_items = squarable(self.n_items(), most)
        return as_floats(confusion(n_items, within(self._of_cells, whole.counts), true, pred))

    @shared
    def _histograms(self, side: int) -> tuple[Integers, Integers, Integers]:
        """By group, then by size: each distinct size's group, the size, and how many have it."""
        own, context, n_unlisted = self._whole.sides[side], self._whole.context, self._n_unlisted
        more = np.flatnonzero(n_unlisted(side))
        ranks, sizes = ranked(np.append(own.sizes, np.ones_like(more)), context)
        times = np.append(np.ones_like(own.sizes), n_unlisted(side)[more]) if len(more) else None
        groups, bounds = np.append(self._of_clusters[side], more), (len(self.scored), len(sizes))
        cells = count_by_sorting(groups, ranks, times, (0, bounds[0], 0, bounds[1]), context)
        return cells.rows.astype(np.int64), sizes.take(cells.columns), cells.counts

    @shared
    def entropy(self, side: int) -> Floats:
        groups, sizes, times = self._histograms(side)
        terms = times * surprise(sizes, self.n_items().take(groups))
        return sums_by(groups, terms, len(self.scored)) / self.n_items()

    def _over_cells(self, term: Term, sides: tuple[int, ...], divisor: Array) -> Floats:
        whole = self._whole
        sizes = [whole.sides[x].sizes.take(whole.sides[x].clusters) for x in sides]
        terms = term(whole.counts, *sizes) * (1 if whole.repeats is None else whole.repeats)
        isolated = self._n_isolated * term(*np.ones((1 + len(sides), 1), np.int64))
        return np.asarray((sums_by(self._of_cells, terms, len(self.scored)) + isolated) / divisor)

    def _by_start(self, side: int) -> tuple[Integers, Integers, Integers]:
        """`_histograms`, with where each group starts in place of the groups."""
        groups, sizes, times = self._histograms(side)
        return groups.searchsorted(np.arange(len(self.scored) + 1)), sizes, times

    @shared
    def chance(self) -> Chance:
        n_items, context = self.n_items(), self._whole.context
        true, pred = self._by_start(TRUE), self._by_start(PRED)
        n_terms, totals = np.diff(true[0]) * np.diff(pred[0]), np.empty((3, len(n_items)))
        few = np.flatnonzero(n_terms <= _MOST_TERMS)
        tasks = np.split(few, 1 + np.flatnonzero(np.diff(n_terms[few].cumsum() // _TERMS_PER_TASK)))
        context.map(lambda x: _kernels.emi.sum_by_group(x, true, pred, n_items, totals), tasks)
        for group in np.flatnonzero(n_terms > _MOST_TERMS).tolist():
            found = by_chance(_own(group, *true), _own(group, *pred), int(n_items[group]), context)
            totals[:, group] = found.total, *found.without_singletons
        n_true, n_pred = (
            (times * (sizes == 1))[starts[:-1]] for starts, sizes, times in (true, pred)
        )
        return Chance(totals[0], (totals[1], totals[2]), (n_true, n_pred))

    def n_in_largest(self, side: int) -> Integers:
        return self._over_clusters(side, largest_cells(self._whole, side))

    @shared
    def n_matched(self) -> Integers:
        """No cell joins two groups, so the best matching of the whole is the best of each."""
        cells = heaviest_matching(self._whole, self._whole.counts)
        return self._total(self._of_cells[cells], self._whole.counts[cells]) + self._n_isolated

    def matched(self, share: Term) -> Floats:
        cells, shares = matching_by_share(self._whole, share)
        return sums_by(self._of_cells[cells], shares, len(self.scored)) + self._n_isolated

    def share_paired_by_size(self) -> Number:
        true, pred = self._by_start(TRUE), self._by_start(PRED)
        groups = pool.while_wanted(range(len(self.scored)))
        return np.divide(
            [n_paired_by_size(_own(x, *true), _own(x, *pred)) for x in groups], self.n_items()
        )


def _own(group: int, starts: Integers, sizes: Integers, times: Integers) -> Histogram:
    span = slice(starts[group], starts[group + 1])
    return sizes[span], times[span]
