"""A table whose units, true clusters or groups, are put into folds to be left out in turn."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.sorting import count_by_sorting
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.findings import Findings
from fastcluster_metrics._results.error_bars import MOST_FOLDS
from fastcluster_metrics._table.groups import NO_GROUP, Grouped
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._table.scored import ScoredTable, noise_targets_of, reassigned

NO_FOLD = 0  # Folds are numbered from 1.


def assign_folds(is_unit: Array) -> Array:
    """The fold of each unit. Neighbours in label order are often alike, so they are shuffled."""
    n_units = int(np.count_nonzero(is_unit))
    mixed = np.arange(1, n_units + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):  # splitmix64
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    folds = np.zeros(len(is_unit), np.uint8)
    folds[np.flatnonzero(is_unit)[mixed.argsort()]] = 1 + np.arange(n_units) % MOST_FOLDS
    return folds


def assign_group_folds(in_use: Array, names: Array) -> tuple[Array, Array]:
    """The fold of each group's number, and the names of those that have items, which are units."""
    is_unit = np.zeros(1 + len(names), bool)
    is_unit[in_use] = True
    is_unit[NO_GROUP] = False
    return assign_folds(is_unit), names[is_unit[1:]]


class Folds(NamedTuple):
    """The counts before any policy, by fold and by position on each axis."""

    folds: Array
    rows: Array
    columns: Array
    counts: Integers
    axes: tuple[Axis, Axis]
    findings: Findings
    units: Array  # their labels

    @classmethod
    def of_clusters(cls, table: Table, policy: Policy, context: Context) -> "Folds":
        cells, true, pred = table.ordered(context)
        is_unit = np.ones(len(true), bool)
        is_unit[policy.positions(true)] = False
        folds = assign_folds(is_unit).take(cells.rows)
        return cls(
            folds, *cells[:3], (true, pred), table.findings, true.labels[is_unit[true.has_nulls :]]
        )

    @classmethod
    def of_groups(cls, grouped: Grouped, fold_of_group: Array, units: Array) -> "Folds":
        cells = grouped.cells
        folds = fold_of_group.astype(np.uint8).take(grouped.groups[TRUE]).take(cells.rows)
        rows, columns = cells.row_codes.take(cells.rows), cells.column_codes.take(cells.columns)
        return cls(folds, rows, columns, cells.counts, grouped.axes, grouped.findings, units)

    def scored(
        self, chosen: Array | slice, policies: Sequence[Policy], context: Context
    ) -> ScoredTable:
        """Some of the counts, under the policies."""
        bounds = 0, len(self.axes[TRUE]), 0, len(self.axes[PRED])
        entries = self.rows[chosen], self.columns[chosen], self.counts[chosen]
        cells = count_by_sorting(*entries, bounds, context)
        sides = zip((cells.row_codes, cells.column_codes), policies, self.axes, strict=True)
        out = [
            np.flatnonzero(np.isin(x, policy.positions(axis))).tolist() for x, policy, axis in sides
        ]
        if not any(out):
            return ScoredTable.of_cells(cells, context)
        return reassigned(cells, noise_targets_of(cells, out), policies, self.findings, context)
