"""The jackknife over true clusters or groups."""

from dataclasses import replace

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import TRUE
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.labelling import Paired
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._results.error_bars import MOST_FOLDS
from fastcluster_metrics._scoring.groups import without_group
from fastcluster_metrics._scoring.pairs import HeldPair, Pair
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._table.groups import count_groups

from .folds import NO_FOLD, Folds, assign_group_folds
from .jackknife import FEWEST_UNITS, Jackknife
from .replicates import Replicates
from .units import Unit


class ByFolds(Jackknife):
    """The units are true clusters or groups. Each fold of them is left out, and the rest scored."""

    def __init__(self, request: Request, folds: Folds, unit: Unit, context: Context) -> None:
        self._folds, self.findings, self._names = folds, folds.findings, folds.units
        n_counted = int(folds.counts.sum())
        for policy, axis in zip(request.policies, folds.axes, strict=True):
            policy.check(axis, n_counted, folds.findings)
        whole = folds.scored(slice(None), request.policies, context)
        if n_left := folds.scored(folds.folds == NO_FOLD, request.policies, context).n_items:
            raise without_group(n_left) if unit == "groups" else _without_cluster(n_left)
        super().__init__(request, whole, n_counted, unit, len(folds.units))

    def _replicates(self) -> Replicates:
        folds, n_folds = self._folds, min(self.n_units, MOST_FOLDS)
        values, n_scored = self._first_column(n_folds), 0
        with self._context.bar(n_folds, "folds") as advance:
            for fold in pool.while_wanted(range(1, 1 + n_folds)):
                rest = folds.scored(folds.folds != fold, self.request.policies, self._context)
                if not rest.n_items:
                    break
                n_scored += rest.n_items < self.scores.n_items
                values[:, fold] = self._values(TableSums(rest))
                advance(1)
        if n_scored < FEWEST_UNITS:
            raise self._too_few_left()
        return Replicates(values, np.append(0, np.ones(n_folds, np.int64)), self._context)


def _without_cluster(n_items: int) -> ValueError:
    return ValueError(
        f"{n_items:,} of the items to score have no true cluster, so the true clusters cannot be "
        "the unit. Drop those items, or choose another unit."
    )


def by_clusters(request: Request, table: Table, context: Context) -> ByFolds:
    folds = Folds.of_clusters(table, request.policies[TRUE], context)
    return ByFolds(request, folds, "clusters", context)


def by_groups(request: Request, pair: Pair, context: Context) -> ByFolds:
    """A group is no unit if it has no weight, or if the truth's policy drops all its items."""
    if isinstance(pair, HeldPair):
        assert pair.group_names is not None
        return ByFolds(
            request,
            _counted_by_fold(request, pair.paired, pair.group_names, context),
            "groups",
            context,
        )
    grouped, policy = pair.grouped(context), request.policies[TRUE]
    in_use = grouped.groups[TRUE]
    in_use = in_use[grouped.noise_targets(TRUE, policy) < 0] if policy.rule == "drop" else in_use
    assert pair.group_names is not None
    folds = Folds.of_groups(grouped, *assign_group_folds(in_use, pair.group_names))
    return ByFolds(request, folds, "groups", context)


def _counted_by_fold(request: Request, paired: Paired, names: Array, context: Context) -> Folds:
    """Counting by fold keeps the table small however many groups there are."""
    assert paired.groups is not None
    is_kept = np.ones(1, bool) if paired.weights is None else paired.weights != 0
    if request.policies[TRUE].rule == "drop":
        positions, axis = by_position(paired.true, context)
        is_kept = is_kept & ~np.isin(positions, request.policies[TRUE].positions(axis))
    folds, units = assign_group_folds(
        paired.groups if is_kept.all() else paired.groups[is_kept], names
    )
    by_fold = count_groups(replace(paired, groups=folds[paired.groups]), MOST_FOLDS, context)
    return Folds.of_groups(by_fold, np.arange(1 + MOST_FOLDS), units)
