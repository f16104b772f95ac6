"""The sums of small tables, with the bits that `TableSums` gives each.

Kernels take the usual sums straight from the matrices. For any other, the cells are listed.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._table.scored import ScoredTable
from fastcluster_metrics._table.small import (
    Lone,
    Rules,
    SmallTables,
    Totals,
    Where,
    listed,
    most_places,
)
from fastcluster_metrics._table.together import Together

from .assignment import matching_by_share
from .chance import N_NODES, Chance
from .exact import UNIT, exact_sums_by
from .many_sums import ManySums
from .sums import Number, Pairs, Term, ratio, shared
from .table_sums import TableSums, confusion

_MOST_IN_FLOATS = 11_000  # items. Twice the square of their pairs is still below 2**53.
_MOST_ALONE = 2**16  # items of a single table. More are worth the other threads.
_FIRST, _INT32, _INT64 = np.zeros(1, np.int64), np.dtype(np.int32), np.dtype(np.int64)


def _entropies(packed: Integers, starts: Integers, lone: Lone) -> Floats:
    sums = np.empty((4, len(starts)))
    _kernels.small_tables.sum_entropies(packed, starts, lone, sums)
    return sums


def _chances(packed: Integers, starts: Integers, lone: Lone) -> Floats:
    sums = np.empty((5, len(starts)))
    _kernels.small_tables.sum_chances(packed, starts, lone, N_NODES, sums)
    return sums


def _matched(packed: Integers, starts: Integers, lone: Lone, most_cells: int) -> Integers:
    sums = np.empty(len(starts), _INT64)
    _kernels.small_tables.sum_matched(packed, starts, lone, most_cells, sums)
    return sums


def coverage_of(totals: Totals) -> Number:
    return ratio(totals.n_covered, totals.n_covered + totals.n_uncovered, 1.0)


class SmallSums(TableSums):
    """For one table. Each object that is made here would show in the time of a short call."""

    _entropies: Sequence[float] = ()
    _scored: ScoredTable | None = None

    def __init__(self, where: Where, totals: Totals, context: Context | None) -> None:
        self._where, self.totals, self._context, self.memo = where, totals, context, {}

    @property
    def scored(self) -> ScoredTable:  # type: ignore[override]
        self._scored = self._scored or self._listed()
        return self._scored

    def _listed(self) -> ScoredTable:
        totals, context = self.totals, self._context or Context()
        if any(self._where[2]):
            return SmallTables(*self._where, totals).together(context).whole
        return listed(self._where, totals.n_cells, totals.n_items, context)[0]

    def n_items(self) -> Number:
        return self.totals.n_items

    def n_clusters(self, side: int) -> Number:
        return self.totals.n_pred if side else self.totals.n_true

    def identical(self) -> Number:
        totals = self.totals
        return totals.n_cells == totals.n_true == totals.n_pred

    def pairs(self) -> Pairs:
        totals = self.totals
        return confusion(totals[0], totals[1], totals[2], totals[3])

    def entropy(self, side: int) -> float:
        return (self._entropies or self._find_entropies())[side]

    def conditional_entropy(self, side: int) -> float:
        return (self._entropies or self._find_entropies())[2 + side]

    def _find_entropies(self) -> Sequence[float]:
        self._entropies = _entropies(*self._where).ravel().tolist()
        return self._entropies

    @shared
    def chance(self) -> Chance:
        total, true, pred, n_true, n_pred = _chances(*self._where).ravel().tolist()
        if math.isnan(total):
            return super().chance()
        return Chance(total, (true, pred), (n_true, n_pred))

    @shared
    def n_matched(self) -> Number:
        return _matched(*self._where, self.totals.n_cells).item()


def small_sums(
    true: Any, pred: Any, rules: Rules | None, context: Context | None = None
) -> SmallSums | None:
    """None unless both are short, flat arrays of integers, which need no check and no sorting."""
    true, pred = _short_integers(true), _short_integers(pred)
    if true is None or pred is None or rules is None or len(true) != len(pred):
        return None
    packed = np.empty(most_places(len(true)), _INT64)
    totals = _kernels.small_tables.count_one(true, pred, rules.numbers, packed)
    if not totals[0]:
        return None
    return SmallSums((packed, _FIRST, rules.lone), tuple.__new__(Totals, totals), context)


def _short_integers(labels: Any) -> Array | None:
    """The kernel takes writable arrays, as most are, and a short one is soon copied."""
    if type(labels) is not np.ndarray or labels.ndim != 1 or not 0 < len(labels) <= _MOST_ALONE:
        return None
    dtype = labels.dtype
    if (dtype is _INT32 or dtype is _INT64) and labels.flags.carray:
        return labels
    return as_input(labels).copy() if is_integral(dtype) else None


def is_integral(dtype: np.dtype[Any]) -> bool:
    """Whether all its values fit an int64."""
    return dtype.kind in "iub" and np.can_cast(dtype, _INT64)


class BlockSums(ManySums):
    """For many. Pairs and shares stay exact, as in Python's integers and fractions."""

    def __init__(self, tables: SmallTables, context: Context) -> None:
        self._tables, self._context, self.totals, self.memo = tables, context, tables.totals, {}
        self._where = tables.packed, tables.starts, tables.lone

    @shared
    def together(self) -> Together:
        return self._tables.together(self._context)

    def one(self, place: int) -> SmallSums:
        (packed, starts, lone), totals = self._where, Totals(*(int(x[place]) for x in self.totals))
        return SmallSums((packed, starts[place : place + 1], lone), totals, self._context)

    def n_items(self) -> Integers:
        return np.asarray(self.totals.n_items)

    def n_clusters(self, side: int) -> Integers:
        return np.asarray(self.totals.n_pred if side else self.totals.n_true)

    def identical(self) -> Array:
        totals = self.totals
        return np.asarray((totals.n_cells == totals.n_true) & (totals.n_cells == totals.n_pred))

    @shared
    def pairs(self) -> Pairs:
        both, split, merged, neither = counts = confusion(*self.totals[:4])
        if self.totals.n_items.max() > _MOST_IN_FLOATS:
            both, split, merged, neither = (x.astype(object) for x in counts)
        return both, split, merged, neither

    @shared
    def _entropies(self) -> Floats:
        return _entropies(*self._where)

    def entropy(self, side: int) -> Floats:
        return np.asarray(self._entropies()[side])

    def conditional_entropy(self, side: int) -> Floats:
        return np.asarray(self._entropies()[2 + side])

    @shared
    def chance(self) -> Chance:
        sums = _chances(*self._where)
        for place in pool.while_wanted(np.flatnonzero(np.isnan(sums[0])).tolist()):
            total, without_singletons, n_singletons = self.one(place).chance()
            sums[:, place] = total, *without_singletons, *n_singletons
        return Chance(sums[0], (sums[1], sums[2]), (sums[3], sums[4]))

    @shared
    def n_matched(self) -> Integers:
        return _matched(*self._where, int(self.totals.n_cells.max()))

    def matched(self, share: Term) -> Array:
        whole, of_cells, _, n_isolated, _ = self.together()
        cells, shares = matching_by_share(whole, share)
        totals = exact_sums_by(of_cells[cells], shares, self.n_tables)
        return _fractions(totals + n_isolated.astype(object) * UNIT, UNIT)

    def share_paired_by_size(self) -> Array:
        return _fractions(np.array(self._n_paired_by_size(), object), self.n_items().astype(object))


def _fractions(parts: Array, wholes: Number) -> Array:
    return np.asarray(np.frompyfunc(Fraction, 2, 1)(parts, wholes))
