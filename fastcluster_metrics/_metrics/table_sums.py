"""The sums of one table, each computed when a metric first asks for it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._table.cells import PRED, TRUE
from fastcluster_metrics._table.overlaps import Overlaps

from .assignment import heaviest_matching, largest_cells
from .chance import Chance, Histogram, by_chance
from .exact import UNIT, size_histogram, sum_over_cells
from .information import surprise
from .sums import Number, Pairs, shared

MOST_SQUARED = 3 * 10**9  # items, whose square still fits an int64


def share_of_larger(n: Integers, a: Integers, b: Integers) -> Floats:
    shares: Floats = n / np.maximum(a, b)
    return shares


def squarable(counts: Integers, most: int) -> Array:
    """Counts up to `most`, as Python's integers if their products need that."""
    return counts if most < MOST_SQUARED else counts.astype(object)


def as_floats(pairs: Pairs) -> Pairs:
    both, split, merged, neither = (np.asarray(count, np.float64) for count in pairs)
    return both, split, merged, neither


def confusion(n_items: Number, in_both: Number, in_true: Number, in_pred: Number) -> Pairs:
    """The four counts of `Sums.pairs`, from the pairs within cells and within clusters."""
    split, merged = in_true - in_both, in_pred - in_both
    return in_both, split, merged, n_items * (n_items - 1) // 2 - in_true - merged


class CellSums(ABC):
    """The sums that are defined alike for one table and for the tables of groups."""

    memo: dict[Any, Any]

    @abstractmethod
    def n_items(self) -> Number: ...

    @abstractmethod
    def entropy(self, side: int) -> Number: ...

    @abstractmethod
    def _over_cells(self, term: Callable[..., Floats], sides: list[int], divisor: Number) -> Number:
        """The total of `term(n, size, ...)` with the cell's cluster size on each side, divided."""

    @abstractmethod
    def chance(self) -> Chance: ...

    @shared
    def conditional_entropy(self, side: int) -> Number:
        return self._over_cells(surprise, [1 - side], self.n_items())

    @shared
    def mean_share(self, side: int) -> Number:
        return self._over_cells(lambda n, size: n * (n / size), [side], self.n_items())

    @shared
    def mean_share_of_larger(self) -> Number:
        sides = [TRUE, PRED]
        return self._over_cells(lambda n, *x: n * share_of_larger(n, *x), sides, self.n_items())

    @shared
    def n_recovered(self) -> Number:
        return self._over_cells(lambda n, a, b: ((n == a) & (n == b)) * 1.0, [TRUE, PRED], 1)

    @shared
    def expected_mi(self) -> Number:
        return self.chance().total / self.n_items()

    @shared
    def expected_entropy(self, side: int) -> Number:
        """A singleton on the other side leaves no entropy.

        Keeping singletons out of both terms avoids the cancellation in entropy - expected_mi.
        """
        chance, n_items = self.chance(), self.n_items()
        n_grouped = n_items - chance.n_singletons[1 - side]
        return (self.entropy(side) * n_grouped - chance.without_singletons[1 - side]) / n_items


class TableSums(CellSums):
    def __init__(self, overlaps: Overlaps) -> None:
        self.overlaps, self.memo = overlaps, {}

    def n_items(self) -> int:
        return self.overlaps.n_items

    def n_clusters(self, side: int) -> int:
        return self.overlaps.sides[side].n_clusters

    def identical(self) -> bool:
        return self.overlaps.identical

    @shared
    def pairs(self) -> Pairs:
        overlaps = self.overlaps
        n_items, (true, pred) = overlaps.n_items, overlaps.sides
        if n_items < MOST_SQUARED:
            within = _kernels.sums.pairs_within(overlaps.counts, true.sizes, pred.sizes)
            return confusion(n_items, *within)
        return confusion(n_items, *map(_pairs_within, (overlaps.counts, true.sizes, pred.sizes)))

    @shared
    def histogram(self, side: int) -> Histogram:
        return size_histogram(self.overlaps.sides[side])

    @shared
    def entropy(self, side: int) -> float:
        (sizes, times), n_items = self.histogram(side), self.overlaps.n_items
        total = math.fsum((times * surprise(sizes, n_items)).tolist())
        return total / n_items if total else 0.0

    @shared
    def chance(self) -> Chance:
        histograms = self.histogram(TRUE), self.histogram(PRED)
        return by_chance(*histograms, self.overlaps.n_items, self.overlaps.context)

    def _over_cells(self, term: Callable[..., Floats], sides: list[int], divisor: int) -> float:
        total = sum_over_cells(self.overlaps, term, *sides)
        return total / (divisor * UNIT) if total else 0.0

    def n_in_largest(self, side: int) -> int:
        return int(largest_cells(self.overlaps, side).sum()) + self.overlaps.sides[side].n_unlisted

    @shared
    def n_matched(self) -> int:
        counts = self.overlaps.counts
        cells = heaviest_matching(self.overlaps, counts)
        return int(np.add.reduce(counts.take(cells))) + self.overlaps.n_isolated


def _pairs_within(sizes: Integers) -> int:
    distinct, times = np.unique(sizes, return_counts=True)
    return sum(k * math.comb(n, 2) for n, k in zip(distinct.tolist(), times.tolist(), strict=True))
