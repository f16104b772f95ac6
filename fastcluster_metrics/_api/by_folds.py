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
    PairedSums,
    Replicates,
)
from fastcluster_metrics._metrics.table_sums import TableSums
from fastcluster_metrics._table.cells import TRUE
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.folds import MOST_FOLDS, NO_FOLD, Folds, deal
from fastcluster_metrics._table.grouping import pair_with_groups
from fastcluster_metrics._table.groups import NO_GROUP

from .error_bars import Difference, Intervals
from .groups import without_group
from .jackknife import Jackknife, Unit
from .request import Request


class ByFolds(Jackknife):
    """The units are true clusters or groups. Each fold of them is left out, and the rest scored."""

    def __init__(self, request: Request, folds: Folds, unit: Unit, context: Context) -> None:
        self._folds, self.findings = folds, folds.findings
        whole = folds.overlaps(slice(None), request.policies, context)
        if n_left := folds.overlaps(folds.folds == NO_FOLD, request.policies, context).n_items:
            raise (
                without_group(n_left)
                if unit == "groups"
                else ValueError(
                    f"{n_left:,} of the items to score have no true cluster, so the true clusters "
                    "cannot be the unit. Drop those items, or choose another unit."
                )
            )
        super().__init__(request, whole, int(folds.counts.sum()), unit, folds.n_units)

    def replicates(self) -> Replicates:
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

    def less(self, other: "ByFolds", sums: PairedSums, level: float) -> Intervals[Difference]:
        if not np.array_equal(self._folds.is_unit, other._folds.is_unit):
            raise ValueError(
                f"The runs have items in different {self.unit}, as one has ids that the truth and "
                "the other lack. Leave those ids out."
            )
        folds = np.arange(1, 1 + min(self.n_units, MOST_FOLDS))
        errors, n_folds = sums.standard_errors([sums.of_block((folds, folds, np.ones_like(folds)))])
        return self._differences(other, errors, n_folds, self.n_units, level)


def by_clusters(request: Request, table: Contingency, context: Context) -> ByFolds:
    folds = Folds.of_clusters(table, request.policies[TRUE], context)
    return ByFolds(request, folds, "clusters", context)


def by_groups(request: Request, inputs: Sequence[Any], align: Align, context: Context) -> ByFolds:
    """`inputs` are the truth, the run, the weights and the groups."""
    true, pred, weights, groups = inputs
    paired, names = pair_with_groups(true, pred, weights, groups, align, context)
    assert paired.groups is not None
    is_unit = np.zeros(1 + len(names), bool)
    is_unit[paired.groups if paired.weights is None else paired.groups[paired.weights != 0]] = True
    is_unit[NO_GROUP] = False
    grouped = count_groups(
        replace(paired, groups=deal(is_unit)[paired.groups]), MOST_FOLDS, context
    )
    return ByFolds(request, Folds.of_groups(grouped, is_unit), "groups", context)
