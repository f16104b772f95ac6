"""Sums over cells and clusters that no order, relabelling or thread count can change."""

from collections.abc import Callable

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._table.scored import ScoredTable, Side

UNIT = 2**64  # `exact_sum` counts in steps of 1/UNIT.
_BLOCK = 2**15
_SMALL_SIZE = 2**12


def exact_sum(terms: Floats) -> int:
    """The sum of non-negative terms, times UNIT."""
    total = 0
    for start in range(0, len(terms), _BLOCK):
        high, middle, low = _kernels.sums.fixed_point_sum(terms[start : start + _BLOCK])
        total += (high << 88) + (middle << 44) + low
    return total


def as_float(total: int) -> float:
    """An `exact_sum`, rounded as `sums_by` rounds it."""
    return _kernels.sums.from_parts(total >> 88, total >> 44 & 2**44 - 1, total & 2**44 - 1)


def sums_by(groups: Array, terms: Floats, n_groups: int) -> Floats:
    """The sum of each group's non-negative terms."""
    _kernels.sums.fill_from_parts(_parts_by(groups, terms, n_groups), totals := np.empty(n_groups))
    return totals


def exact_sums_by(groups: Array, terms: Floats, n_groups: int) -> Array:
    """Each group's `exact_sum`, as Python's integers."""
    high, middle, low = _parts_by(groups, terms, n_groups).astype(object).T
    return np.asarray((high << 88) + (middle << 44) + low)


def _parts_by(groups: Array, terms: Floats, n_groups: int) -> Integers:
    parts = np.zeros((n_groups, 3), np.int64)
    _kernels.sums.fixed_point_sums(groups, terms, parts)
    return parts


def totals_by(groups: Array, values: Array, n_groups: int) -> Array:
    """The total of each group's values, in their own type."""
    totals = np.zeros(n_groups, values.dtype)
    np.add.at(totals, groups, values)
    return totals


def sum_over_cells(scored: ScoredTable, term: Callable[..., Floats], *sides: int) -> int:
    """The sum of `term(count, size, ...)`, times UNIT, with a cell's cluster size on each side."""
    chosen = [scored.sides[side] for side in sides]

    def of_block(span: slice) -> int:
        terms = term(scored.counts[span], *[x.sizes.take(x.clusters[span]) for x in chosen])
        return exact_sum(terms if scored.repeats is None else terms * scored.repeats[span])

    total = sum(scored.context.map(of_block, pool.spans(len(scored.counts), _BLOCK)))
    if scored.n_isolated:
        total += scored.n_isolated * exact_sum(term(*np.ones((1 + len(sides), 1), np.int64)))
    return total


def size_histogram(own: Side) -> tuple[Integers, Integers]:
    """The distinct cluster sizes, ascending, and the number of clusters that have each."""
    # Counting is faster than sorting, and among many clusters nearly all are small.
    small = np.empty((2, min(len(own.sizes) + 1, _SMALL_SIZE)), np.int64)
    n_small, n_large = _kernels.sums.small_sizes(own.sizes, own.n_unlisted, _SMALL_SIZE, small)
    distinct, times = small[0, :n_small], small[1, :n_small]
    if not n_large:
        return distinct, times
    large, more = np.unique(own.sizes[own.sizes >= _SMALL_SIZE], return_counts=True)
    return np.concatenate([distinct, large]), np.concatenate([times, more])
