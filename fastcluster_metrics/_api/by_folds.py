"""The jackknife over true clusters or groups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.groups import count_groups
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._metrics.replicates import (
    Replicates,
)
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._table.cells import TRUE
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.folds import MOST_FOLDS, NO_FOLD, Folds, deal_groups
from fastcluster_metrics._table.grouping import pair_with_groups

from .groups import without_group
from .jackknife import Jackknife, Unit
from .request import Request


class ByFolds(Jackknife):
    """The units are true clusters or groups. Each fold of them is left out, and the rest scored."""

    def __init__(self, request: Request, folds: Folds, unit: Unit, context: Context) -> None:
        self._folds, self.findings, self._names = folds, folds.findings, folds.units
        whole = folds.overlaps(slice(None), request.policies, context)
        if n_left := folds.overlaps(folds.folds == NO_FOLD, request.policies, context).n_items:
            raise without_group(n_left) if unit == "groups" else _without_cluster(n_left)
        super().__init__(request, whole, int(folds.counts.sum()), unit, len(folds.units))

    def _replicates(self) -> Replicates:
        folds, n_folds = self._folds, min(self.n_units, MOST_FOLDS)
        values = self._first_column(n_folds)
        with self._context.bar(n_folds, "folds") as advance:
            for fold in pool.while_wanted(range(1, 1 + n_folds)):
                rest = folds.overlaps(folds.folds != fold, self.request.policies, self._context)
                if not rest.n_items:
                    raise self._all_in_one()
                values[:, fold] = self._values(TableSums(rest))
                advance(1)
        return Replicates(values, np.append(0, np.ones(n_folds, np.int64)), self._context)


def _without_cluster(n_items: int) -> ValueError:
    return ValueError(
        f"{n_items:,} of the items to score have no true cluster, so the true clusters cannot be "
        "the unit. Drop those items, or choose another unit."
    )


def by_clusters(request: Request, table: Contingency, context: Context) -> ByFolds:
    folds = Folds.of_clusters(table, request.policies[TRUE], context)
    return ByFolds(request, folds, "clusters", context)


def by_groups(request: Request, inputs: Sequence[Any], align: Align, context: Context) -> ByFolds:
    """`inputs` are the truth, the run, the weights and the groups."""
    true, pred, weights, groups = inputs
    paired, names = pair_with_groups(true, pred, weights, groups, align, context)
    assert paired.groups is not None
    weights, groups = paired.weights, paired.groups
    folds, units = deal_groups(groups if weights is None else groups[weights != 0], names)
    grouped = count_groups(replace(paired, groups=folds[groups]), MOST_FOLDS, context)
    return ByFolds(
        request, Folds.of_groups(grouped, np.arange(1 + MOST_FOLDS), units), "groups", context
    )
