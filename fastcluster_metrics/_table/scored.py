"""What the metrics read: a table under a policy, so that every item has a cluster on both sides."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE, Cells, packed_length
from fastcluster_metrics._counting.sorting import count_by_sorting
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._files import naming_file
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.findings import Findings

from .policy import Policy, check_rules, noise_targets


@dataclass(slots=True)
class Side:
    clusters: Indexes  # of each cell
    sizes: Integers  # of each listed cluster
    n_unlisted: int = 0  # further clusters, all singletons

    @property
    def n_clusters(self) -> int:
        return len(self.sizes) + self.n_unlisted


@dataclass(slots=True)
class ScoredTable:
    """Cells sorted by true cluster, with the sizes on both sides.

    Unassigned items scored as singletons are never expanded. Those within one cluster of the other
    side are listed as one singleton, whose cell stands for `repeats` equal cells. Those unassigned
    on both sides are not listed at all: they are the `n_isolated` further cells.
    """

    counts: Integers
    sides: tuple[Side, Side]
    n_items: int
    context: Context
    coverage: float = 1.0
    repeats: Integers | None = None
    n_isolated: int = 0
    # On each side, every listed cluster's position in the table; past its end for a new singleton.
    # None if the policy moved nothing.
    table_positions: tuple[Integers, Integers] | None = None

    @classmethod
    def of(cls, table: Table, policies: Sequence[Policy], context: Context) -> "ScoredTable":
        cells, true, pred = table.parts
        if not (true.is_plain and pred.is_plain):
            with naming_file(path) if (path := table.findings.truth_file) else nullcontext():
                policies[TRUE].check(true, cells.n_items, table.findings)
            policies[PRED].check(pred, cells.n_items, table.findings)
        out = policies[TRUE].positions(true), policies[PRED].positions(pred)
        if out[TRUE] or out[PRED]:
            return pool.interruptibly(
                lambda: reassigned(
                    cells, noise_targets_of(cells, out), policies, table.findings, context
                ),
                len(cells.counts),
            )
        return cls.of_cells(cells, context)

    @classmethod
    def of_cells(cls, cells: Cells, context: Context) -> "ScoredTable":
        sides = Side(cells.rows, cells.row_sizes), Side(cells.columns, cells.column_sizes)
        return cls(cells.counts, sides, cells.n_items, context)

    @property
    def identical(self) -> bool:
        """Whether the two sides are the same partition."""
        true, pred = self.sides
        return len(self.counts) == len(true.sizes) == len(pred.sizes) and (
            true.n_unlisted == pred.n_unlisted == self.n_isolated
        )


def noise_targets_of(cells: Cells, out: Sequence[list[int]]) -> tuple[Indexes, Indexes]:
    """`out` has the positions of each side's unassigned clusters."""
    return noise_targets(out[TRUE], len(cells.row_sizes)), noise_targets(
        out[PRED], len(cells.column_sizes)
    )


def destinations(
    rows: Array, columns: Array, both: tuple[Indexes, Indexes], policies: Sequence[Policy]
) -> tuple[Array, Array, Array]:
    """The `table_positions` of the clusters that these cells end in, and which are isolated."""
    true_targets, pred_targets = both[TRUE].take(rows), both[PRED].take(columns)
    no_true, no_pred = true_targets >= 0, pred_targets >= 0
    # The nulls and the noise labels of a side become one cluster.
    rows, columns = np.where(no_true, true_targets, rows), np.where(no_pred, pred_targets, columns)
    # As singletons, they instead get a new cluster for each one that they meet on the other side.
    lone_true = no_true & (policies[TRUE].rule == "singletons")
    lone_pred = no_pred & (policies[PRED].rule == "singletons")
    new_rows = np.where(lone_true, len(both[TRUE]) + columns, rows)
    new_columns = np.where(lone_pred, len(both[PRED]) + rows, columns)
    return new_rows, new_columns, lone_true & lone_pred


def reassigned(
    whole: Cells,
    both: tuple[Indexes, Indexes],
    policies: Sequence[Policy],
    findings: Findings,
    context: Context,
) -> ScoredTable:
    """`both` are the `noise_targets` of the rows and of the columns."""
    height, width = len(whole.row_sizes), len(whole.column_sizes)
    packed = np.empty(packed_length(len(whole.counts), height + width), np.int64)
    drops = policies[TRUE].rule == "drop", policies[PRED].rule == "drop"
    shape, totals = _kernels.dense.drop_clusters(whole[:3], both, drops, packed)
    *n_unassigned, n_assigned, n_covered = totals
    cells, coverage = Cells.unpacked(packed, shape), n_covered / n_assigned if n_assigned else 1.0
    if not any(n_unassigned):
        scored = ScoredTable.of_cells(cells, context)
        scored.coverage, scored.table_positions = coverage, (cells.row_codes, cells.column_codes)
        return scored
    if findings.truth_file and not findings.n_unmatched[PRED]:
        with naming_file(findings.truth_file):
            check_rules(policies[:1], n_unassigned[:1], whole.n_items)
    check_rules(policies, n_unassigned, whole.n_items, findings.unmatched)
    rows, columns = cells.row_codes[cells.rows], cells.column_codes[cells.columns]
    new_rows, new_columns, is_isolated = destinations(rows, columns, both, policies)
    kept, n_isolated = ~is_isolated, int(cells.counts[is_isolated].sum())
    bounds = 0, height + width, 0, height + width
    new = count_by_sorting(new_rows[kept], new_columns[kept], cells.counts[kept], bounds, context)

    # Each new cluster then shrinks to one singleton, and its cell gets a repeat count.
    def side(clusters: Indexes, sizes: Integers, lone: Array) -> Side:
        return Side(clusters, np.where(lone, 1, sizes), int((sizes[lone] - 1).sum()) + n_isolated)

    lone_rows, lone_columns = new.row_codes >= height, new.column_codes >= width
    true = side(new.rows, new.row_sizes, lone_rows)
    sides = true, side(new.columns, new.column_sizes, lone_columns)
    lone, counts, repeats = lone_rows[new.rows] | lone_columns[new.columns], new.counts, None
    if lone.any():
        counts, repeats = np.where(lone, 1, counts), np.where(lone, counts, 1)
    n_kept, table_positions = new.n_items + n_isolated, (new.row_codes, new.column_codes)
    return ScoredTable(
        counts, sides, n_kept, context, coverage, repeats, n_isolated, table_positions
    )
