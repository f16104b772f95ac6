"""The omega index (Collins and Dent, 1988), without visiting most pairs of items.

A pair shares x true clusters and y predicted ones. The totals of x, y and xy over all pairs follow
from the sizes and overlaps of the clusters. So only the pairs with x or y above 1 are visited, and
those totals then tell how many of the others have each value.
"""

import math
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.numbering import BLOCK, Keys, first_items, number

from .cover import Cover, Covers, as_lists
from .walks import walk_all, warn_if_long

_N_SAMPLED = 64


def _distinct_items(covers: Covers, context: Context) -> tuple[Integers, Integers]:
    """One item for each set of memberships, and how many have that set.

    A set's key is the sum of 128 random bits for each of its clusters.
    """
    rng, n_rows = np.random.default_rng(), covers.sides[TRUE].by_item.shape[0]
    keys = np.zeros((n_rows, 2), np.uint64)
    for cover in covers.sides:
        keys += cover.by_item @ rng.integers(2**64, size=(len(cover.sizes), 2), dtype=np.uint64)
    codes, distinct = number([Keys(n_rows, keys.view(np.int64).__getitem__)], context)
    return first_items(codes, len(distinct))[1:], np.bincount(codes)[1:]  # 0 is the empty set.


class _RepeatedPairs:
    """The pairs of items that share several clusters of the own cover."""

    def __init__(self, own: Cover, other: Cover, items: Integers, weights: Integers) -> None:
        is_in_several = np.diff(own.by_item.indptr).take(items) > 1
        items, weights = items[is_in_several], weights[is_in_several]
        rows = own.by_cluster[:, np.argsort(-own.sizes)].tocsr()[items]
        largest = rows.indices.take(rows.indptr[:-1])
        order, ends = largest.argsort(), np.bincount(largest).cumsum()
        ours, theirs = (
            (as_lists(x), as_lists(x.tocsc())) for x in (rows[order], other.by_item[items[order]])
        )
        n_members = np.diff(ours[1][0])
        self._reaches = (rows @ n_members - n_members.take(largest)).take(order)  # of each walk
        self._walk = partial(_kernels.covers.count_pairs, ours, theirs, weights[order], ends)
        self._n_rows, self._n_others = len(items), len(other.sizes)
        self._most_shared = int(np.diff(rows.indptr).max(initial=1))

    def _scratch(self) -> Any:
        lengths = *[self._n_rows] * 3, self._n_others
        histogram = np.zeros((1 + self._most_shared, 1 + _kernels.covers.TOTAL_SHARED), np.int64)
        return histogram, *(np.zeros(length, np.int32) for length in lengths)

    def n_steps(self) -> float:
        """An estimate. Rows are sampled by their reach, so that no dense core is missed."""
        n_sampled, scratch = min(_N_SAMPLED, self._n_rows // _N_SAMPLED), self._scratch()
        if not n_sampled:
            return 0
        totals = self._reaches.cumsum(dtype=float)
        stride = totals[-1] / n_sampled
        sample = Counter(totals.searchsorted(stride * (np.arange(n_sampled) + 0.5)).tolist())
        return sum(
            self._walk(scratch, row, row + 1, 0)[1] * float(times * stride / self._reaches[row])
            for row, times in pool.while_wanted(sample.items())
        )

    def histogram(self, context: Context) -> Array:
        """By the number of own clusters shared, with the kernel's columns, as Python's integers."""
        found = walk_all(self._walk, self._scratch, self._n_rows, "items", context)
        total: Array = sum((scratch[0] for scratch in found), self._scratch()[0])
        return total.astype(object)


class Omega:
    """The constructor forecasts the time and warns; `value` computes."""

    def __init__(self, covers: Covers, context: Context) -> None:
        self._covers, self._context = covers, context
        n_memberships = sum(cover.by_item.nnz for cover in covers.sides)
        items = pool.interruptibly(lambda: _distinct_items(covers, context), n_memberships)

        def prepare(side: int) -> tuple[_RepeatedPairs, float]:
            pairs = _RepeatedPairs(covers.sides[side], covers.sides[1 - side], *items)
            return pairs, pairs.n_steps()

        both = partial(context.map, prepare, [TRUE, PRED], n_memberships > BLOCK)
        self._pairs, n_steps = zip(*pool.interruptibly(both, n_memberships), strict=True)
        cause = "many items share large clusters. Leave it out of the metrics to save that."
        warn_if_long(sum(n_steps), "omega", cause)

    def value(self, total_xy: int) -> float:
        """`total_xy` counts the pairs within the overlap of each two clusters."""
        columns, n_pairs = _kernels.covers, math.comb(self._covers.n_items, 2)
        true, pred = (pairs.histogram(self._context) for pairs in self._pairs)
        x, y = (np.arange(len(found)).astype(object) for found in (true, pred))
        with_x, with_y = (
            _pairs_by_count(found[:, : columns.TOTAL_SHARED].sum(axis=1), cover, n_pairs)
            for found, cover in zip((true, pred), self._covers.sides, strict=True)
        )
        n_both_1 = total_xy - x @ true[:, columns.TOTAL_SHARED] - y @ pred[:, columns.ONE]
        n_x_1_y_0 = with_x[1] - n_both_1 - pred[:, columns.ONE].sum()
        n_both_0 = with_y[0] - n_x_1_y_0 - true[:, columns.NONE].sum()
        n_agreeing = n_both_0 + n_both_1 + true[:, columns.AS_MANY].sum()
        by_chance = sum(one * other for one, other in zip(with_x, with_y, strict=False))
        most = n_pairs**2 - by_chance
        return float((n_agreeing * n_pairs - by_chance) / most) if most else 1.0


def _pairs_by_count(visited: Array, cover: Cover, n_pairs: int) -> list[int]:
    """How many pairs share 0, 1, 2, ... clusters, given those for 2 and more."""
    total = int(cover.sizes @ (cover.sizes - 1)) // 2
    n_once = total - sum(count * n for count, n in enumerate(visited))
    return [n_pairs - n_once - sum(visited), n_once, *visited[2:]]
