"""The sums of one table, each computed when a metric first asks for it."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._table.scored import ScoredTable

from .assignment import heaviest_matching, largest_cells, matching_by_share
from .chance import Chance, Histogram, by_chance
from .exact import UNIT, as_float, exact_sum, size_histogram, sum_over_cells
from .information import surprise
from .set_matching import share_of_larger
from .sums import Number, Pairs, Term, shared

BOTH = TRUE, PRED
MOST_SQUARED = 3 * 10**9  # items, whose square still fits an int64


def _squared_share(n: Integers, size: Integers) -> Floats:
    return n * (n / size)


def _squared_share_of_larger(n: Integers, a: Integers, b: Integers) -> Floats:
    return n * share_of_larger(n, a, b)


def _is_recovered(n: Integers, a: Integers, b: Integers) -> Floats:
    found: Floats = ((n == a) & (n == b)) * 1.0
    return found


def n_at_least(histogram: Histogram, limits: Integers) -> Integers:
    """How many clusters have at least each of these sizes."""
    sizes, times = histogram
    return np.append(times[::-1].cumsum()[::-1], 0).take(sizes.searchsorted(limits))


def n_paired_by_size(true: Histogram, pred: Histogram) -> int:
    """The total of min(a, b) over the pairs. Each adds 1 for every size that both reach."""
    steps = np.sort(np.concatenate([[0], true[0], pred[0]]))
    n_pairs = np.minimum(n_at_least(true, steps[1:]), n_at_least(pred, steps[1:]))
    return int(n_pairs @ (steps[1:] - steps[:-1]))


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
    """The sums that are defined alike for one table and for many."""

    memo: dict[Any, Any]

    @abstractmethod
    def n_items(self) -> Number: ...

    @abstractmethod
    def entropy(self, side: int) -> Number: ...

    @abstractmethod
    def _over_cells(self, term: Term, sides: tuple[int, ...], divisor: Number) -> Number:
        """The total of `term(n, size, ...)` with the cell's cluster size on each side, divided."""

    @abstractmethod
    def chance(self) -> Chance: ...

    @shared
    def conditional_entropy(self, side: int) -> Number:
        return self._over_cells(surprise, (1 - side,), self.n_items())

    @shared
    def mean_share(self, side: int) -> Number:
        return self._over_cells(_squared_share, (side,), self.n_items())

    @shared
    def mean_share_of_larger(self) -> Number:
        return self._over_cells(_squared_share_of_larger, BOTH, self.n_items())

    @shared
    def n_recovered(self) -> Number:
        return self._over_cells(_is_recovered, BOTH, 1)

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
    def __init__(self, scored: ScoredTable) -> None:
        self.scored, self.memo = scored, {}

    def n_items(self) -> int:
        return self.scored.n_items

    def n_clusters(self, side: int) -> int:
        return self.scored.sides[side].n_clusters

    def identical(self) -> bool:
        return self.scored.identical

    @shared
    def pairs(self) -> Pairs:
        scored = self.scored
        n_items, (true, pred) = scored.n_items, scored.sides
        if n_items < MOST_SQUARED:
            within = _kernels.sums.pairs_within(scored.counts, true.sizes, pred.sizes)
            return confusion(n_items, *within)
        return confusion(n_items, *map(_pairs_within, (scored.counts, true.sizes, pred.sizes)))

    @shared
    def histogram(self, side: int) -> Histogram:
        return size_histogram(self.scored.sides[side])

    @shared
    def entropy(self, side: int) -> float:
        (sizes, times), n_items = self.histogram(side), self.scored.n_items
        return _kernels.sums.entropy(sizes, times, n_items) if n_items else 0.0

    @shared
    def chance(self) -> Chance:
        histograms = self.histogram(TRUE), self.histogram(PRED)
        return by_chance(*histograms, self.scored.n_items, self.scored.context)

    def _over_cells(self, term: Term, sides: tuple[int, ...], divisor: int) -> float:
        total = sum_over_cells(self.scored, term, *sides)
        return as_float(total) / divisor if total else 0.0

    @shared
    def n_in_largest(self, side: int) -> int:
        return int(largest_cells(self.scored, side).sum()) + self.scored.sides[side].n_unlisted

    @shared
    def matching(self, share: Term | None) -> tuple[Integers, Array]:
        """The matched cells, and their weights: the counts, or else these shares."""
        if share:
            return matching_by_share(self.scored, share)
        cells = heaviest_matching(self.scored, self.scored.counts)
        return cells, self.scored.counts.take(cells)

    @shared
    def n_matched(self) -> int:
        return int(np.add.reduce(self.matching(None)[1])) + self.scored.n_isolated

    def matched(self, share: Term) -> Fraction:
        return Fraction(exact_sum(self.matching(share)[1]) + self.scored.n_isolated * UNIT, UNIT)

    @shared
    def share_paired_by_size(self) -> Fraction:
        n_paired = n_paired_by_size(self.histogram(TRUE), self.histogram(PRED))
        return Fraction(n_paired, self.scored.n_items)


def _pairs_within(sizes: Integers) -> int:
    distinct, times = np.unique(sizes, return_counts=True)
    return sum(k * math.comb(n, 2) for n, k in zip(distinct.tolist(), times.tolist(), strict=True))
