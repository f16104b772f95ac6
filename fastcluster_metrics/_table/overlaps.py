"""What the metrics read: a table under a policy, so that every item has a cluster on both sides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool

from .cells import PRED, TRUE, Cells, packed_length
from .contingency import Contingency
from .policy import Policy, check_rules
from .sorting import count_by_sorting

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(slots=True)
class Side:
    clusters: Indexes  # of each cell
    sizes: Integers  # of each listed cluster
    n_unlisted: int = 0  # further clusters, all singletons

    @property
    def n_clusters(self) -> int:
        return len(self.sizes) + self.n_unlisted


@dataclass(slots=True)
class Overlaps:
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
    origins: tuple[Integers, Integers] | None = None
    memo: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Contingency, policies: Sequence[Policy], context: Context) -> "Overlaps":
        cells, true, pred = table._parts
        out = policies[TRUE].positions(true), policies[PRED].positions(pred)
        if out[TRUE] or out[PRED]:
            return pool.interruptibly(
                lambda: _reassigned(table, policies, out, context), len(cells.counts)
            )
        sides = Side(cells.rows, cells.row_sizes), Side(cells.columns, cells.column_sizes)
        return cls(cells.counts, sides, cells.n_items, context)

    @property
    def identical(self) -> bool:
        """Whether the two sides are the same partition."""
        true, pred = self.sides
        return len(self.counts) == len(true.sizes) == len(pred.sizes) and (
            true.n_unlisted == pred.n_unlisted == self.n_isolated
        )


def shared(function: Function) -> Function:
    """Compute `function(overlaps, ...)` once, however many metrics ask for it."""

    @wraps(function)
    def remembering(overlaps: Overlaps, *arguments: Any) -> Any:
        key = function, arguments
        if (value := overlaps.memo.get(key)) is None:
            value = overlaps.memo[key] = function(overlaps, *arguments)
        return value

    return cast(Function, remembering)


def _reassigned(
    table: Contingency, policies: Sequence[Policy], out: Sequence[list[int]], context: Context
) -> Overlaps:
    """`out` has each side's positions of unassigned items."""
    whole, (true_out, pred_out) = table._parts[0], out
    height, width = len(whole.row_sizes), len(whole.column_sizes)
    packed = np.empty(packed_length(len(whole.counts), height + width), np.int64)
    shape, (*n_unassigned, n_assigned, n_covered) = _kernels.dense.drop_clusters(
        whole[:3],
        (height, width),
        (*_ends(true_out), *_ends(pred_out)),
        (policies[TRUE].rule == "drop", policies[PRED].rule == "drop"),
        packed,
    )
    cells, coverage = Cells.unpacked(packed, shape), n_covered / n_assigned if n_assigned else 1.0
    if not any(n_unassigned):
        sides = Side(cells.rows, cells.row_sizes), Side(cells.columns, cells.column_sizes)
        origins = cells.row_codes, cells.column_codes
        return Overlaps(cells.counts, sides, cells.n_items, context, coverage, None, 0, origins)
    check_rules(policies, n_unassigned, whole.n_items, table._findings.unmatched)
    rows, columns = cells.row_codes[cells.rows], cells.column_codes[cells.columns]
    no_true, no_pred = _is_among(rows, true_out), _is_among(columns, pred_out)

    # The nulls and the noise label of a side become one cluster.
    rows = np.where(no_true, true_out[0], rows) if true_out else rows
    columns = np.where(no_pred, pred_out[0], columns) if pred_out else columns
    # As singletons, they instead get a new cluster for each one that they meet on the other side.
    lone_true = no_true & (policies[TRUE].rule == "singletons")
    lone_pred = no_pred & (policies[PRED].rule == "singletons")
    new_rows = np.where(lone_true, height + columns, rows)
    new_columns = np.where(lone_pred, width + rows, columns)
    kept = ~(lone_true & lone_pred)
    n_isolated = int(cells.counts[~kept].sum())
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
    n_kept, origins = new.n_items + n_isolated, (new.row_codes, new.column_codes)
    return Overlaps(counts, sides, n_kept, context, coverage, repeats, n_isolated, origins)


def _ends(out: list[int]) -> tuple[int, int]:
    """A side has up to two unassigned positions: its nulls and its noise label."""
    return (out[0], out[-1]) if out else (-1, -1)


def _is_among(positions: Integers, out: list[int]) -> Array:
    first, last = _ends(out)
    return np.asarray((positions == first) | (positions == last))
