"""The sums of a table once one item is deleted, for every cell that the item may be in.

n is that cell's count, and a and b are its clusters' sizes, all before the deletion. A matching is
kept as it is: only the weights of its cells change.
"""

from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._labels.numbering import ranked
from fastcluster_metrics._metrics.assignment import top_two
from fastcluster_metrics._metrics.chance import Chance
from fastcluster_metrics._metrics.exact import sums_by
from fastcluster_metrics._metrics.information import surprise
from fastcluster_metrics._metrics.sums import Number, Pairs, Term, choose, shared
from fastcluster_metrics._metrics.table_sums import BOTH, CellSums, TableSums, n_at_least
from fastcluster_metrics._table.scored import ScoredTable

from .deleted_chance import DeletedChance


def _loss(sizes: Integers) -> Floats:
    """x log x - (x - 1) log(x - 1), without the cancellation."""
    return np.log(sizes) + surprise(np.maximum(sizes - 1, 1), sizes)


_LOSSES = np.append(0, _loss(np.arange(1, 2**11)))


def repeated_cells(scored: ScoredTable) -> Integers:
    return np.flatnonzero([] if scored.repeats is None else scored.repeats > 1)


class Deletions:
    """The cells that an item can be deleted from, and what the sums of all of them share.

    They are those of the table, and then two kinds more. Of the equal cells that unassigned
    singletons make, only one can be matched, so that one is listed apart. Last come the items that
    are unassigned on both sides.
    """

    def __init__(self, sums: TableSums) -> None:
        self.sums, scored = sums, sums.scored
        self.memo: dict[Any, Any] = {}
        self.counts, self.repeats = scored.counts, scored.repeats
        self.clusters = [side.clusters for side in scored.sides]
        self.sizes = [side.sizes for side in scored.sides]
        self.repeated = repeated_cells(scored)
        if scored.repeats is not None:
            self.repeats = np.maximum(scored.repeats - 1, 1)
            self._append([x[self.repeated] for x in self.clusters], np.ones_like(self.repeated))
        if scored.n_isolated:
            self._append([[len(x)] for x in self.sizes], np.array([scored.n_isolated]))
            self.sizes = [np.append(x, 1) for x in self.sizes]
        self.n_cells = len(self.counts) if self.repeats is None else int(self.repeats.sum())

    def _append(self, clusters: list[Any], repeats: Integers) -> None:
        earlier = np.ones_like(self.counts) if self.repeats is None else self.repeats
        self.repeats = np.append(earlier, repeats)
        self.counts = np.append(self.counts, np.ones_like(repeats))
        pairs = zip(self.clusters, clusters, strict=True)
        self.clusters = [np.concatenate(pair, dtype=np.int32) for pair in pairs]

    @property
    def n_items(self) -> Integers:
        """How many items each cell stands for."""
        return self.counts if self.repeats is None else self.counts * self.repeats

    @shared
    def ranks(self, side: int) -> tuple[Array, Integers]:
        """The rank of each cluster's size among the distinct ones, and those."""
        return ranked(self.sizes[side], self.sums.scored.context)

    @shared
    def losses(self, side: int) -> Floats:
        """The `_loss` of each distinct size."""
        return _loss(self.ranks(side)[1])

    @shared
    def entropies(self, side: int) -> Floats:
        """What is left of the entropy, for each distinct size."""
        n_items, sizes = self.sums.n_items(), self.ranks(side)[1]
        totals = self.sums.entropy(side) * n_items - _loss(np.array(n_items)) + self.losses(side)
        return np.where(self.sums.n_clusters(side) - (sizes == 1) > 1, totals / (n_items - 1), 0.0)

    @shared
    def chance(self) -> DeletedChance:
        true, pred = map(self.sums.histogram, BOTH)
        return DeletedChance(true, pred, self.sums.n_items(), self.sums.scored.context)

    @shared
    def runners_up(self, side: int) -> Integers:
        """The second largest cell of each cluster."""
        seconds = top_two(self.clusters[side], self.counts, len(self.sizes[side]))[:, 1]
        return seconds * (self.sizes[side] > 1)

    @shared
    def is_matched(self, share: Term | None) -> Array:
        flags, n_listed = np.zeros(len(self.counts), bool), len(self.sums.scored.counts)
        flags[self.sums.matching(share)[0]] = True
        flags[n_listed:] = True
        flags[n_listed : n_listed + len(self.repeated)] = flags[self.repeated]
        flags[self.repeated] = False
        return flags

    @shared
    def total(self, term: Term, sides: tuple[int, ...]) -> float:
        return self.sums._over_cells(term, sides, 1)

    @shared
    def changes(self, term: Term, sides: tuple[int, ...], if_matched: bool) -> list[Floats]:
        """For each of the sides, what each cluster's terms gain if only its size falls by 1."""
        cells = np.flatnonzero(self.is_matched(term)) if if_matched else slice(None)
        counts, clusters = self.counts[cells], [self.clusters[x][cells] for x in sides]
        sizes = [self.sizes[x].take(own) for x, own in zip(sides, clusters, strict=True)]
        times = 1 if self.repeats is None else self.repeats[cells]
        old, new = _terms(term, counts, sizes)

        def by_cluster(place: int, terms: Floats) -> Floats:
            return sums_by(clusters[place], terms * times, len(self.sizes[sides[place]]))

        return [
            np.subtract(by_cluster(x, terms), by_cluster(x, old)) for x, terms in enumerate(new)
        ]


def _terms(term: Term, counts: Integers, sizes: list[Integers]) -> tuple[Floats, list[Floats]]:
    """The cells' terms, and those with each of the sizes in turn 1 smaller, if the cell allows."""
    smaller = [
        term(counts, *sizes[:place], np.maximum(own - 1, counts), *sizes[place + 1 :])
        for place, own in enumerate(sizes)
    ]
    return term(counts, *sizes), smaller


class DeletedSums(CellSums):
    """Each sum is an array over a span of the cells."""

    def __init__(self, deletions: Deletions, span: slice) -> None:
        self._all, self._whole, self._span, self.memo = deletions, deletions.sums, span, {}
        self._counts = deletions.counts[span]

    def _of_cluster(self, side: int, values: Array) -> Array:
        return values.take(self._all.clusters[side][self._span])

    @shared
    def _ranks(self, side: int) -> Integers:
        return self._of_cluster(side, self._all.ranks(side)[0]).astype(np.intp)

    @shared
    def _sizes(self, side: int) -> Integers:
        return self._all.ranks(side)[1].take(self._ranks(side))

    def n_items(self) -> int:
        return self._whole.n_items() - 1

    def n_clusters(self, side: int) -> Number:
        return self._whole.n_clusters(side) - (self._sizes(side) == 1)

    @shared
    def _is_unsplit(self, side: int) -> Number:
        """Whether each cluster of this side is left with one cell."""
        if self._all.n_cells > self._whole.n_clusters(side) + 1:
            return False
        return self._all.n_cells - (self._counts == 1) == self.n_clusters(side)

    def identical(self) -> Number:
        return self._is_unsplit(TRUE) & self._is_unsplit(PRED)

    @shared
    def pairs(self) -> Pairs:
        both, split, merged, neither = map(float, self._whole.pairs())
        n, a, b = (x.astype(float) for x in (self._counts, self._sizes(TRUE), self._sizes(PRED)))
        only_a, only_b = a - n, b - n
        others = self._whole.n_items() - a - only_b
        return both - (n - 1), split - only_a, merged - only_b, neither - others

    @shared
    def entropy(self, side: int) -> Floats:
        return self._all.entropies(side).take(self._ranks(side))

    @shared
    def _losses(self) -> Floats:
        losses = _LOSSES.take(self._counts, mode="clip")
        large = np.flatnonzero(self._counts >= len(_LOSSES))
        losses[large] = _loss(self._counts[large])
        return losses

    @shared
    def conditional_entropy(self, side: int) -> Number:
        lost = self._all.losses(1 - side).take(self._ranks(1 - side)) - self._losses()
        total = self._whole.conditional_entropy(side) * self._whole.n_items() - lost
        return choose(self._is_unsplit(1 - side), 0.0, total / self.n_items())

    @shared
    def chance(self) -> Chance:
        return self._all.chance().at(self._ranks(TRUE), self._ranks(PRED))

    def _gain(self, term: Term, sides: tuple[int, ...], if_matched: bool = False) -> Floats:
        """What a sum over cells gains: in the item's clusters, and then in its own cell."""
        counts, sizes = self._counts, [self._sizes(side) for side in sides]
        old, counted = _terms(term, counts, sizes)
        left = term(np.maximum(counts - 1, 1), *(np.maximum(x - 1, 1) for x in sizes))
        gain: Floats = left * (counts > 1) - old - sum(terms - old for terms in counted)
        if if_matched:
            gain *= self._all.is_matched(term)[self._span]
        for side, changes in zip(sides, self._all.changes(term, sides, if_matched), strict=True):
            gain += self._of_cluster(side, changes)
        return gain

    def _over_cells(self, term: Term, sides: tuple[int, ...], divisor: int) -> Floats:
        return (self._all.total(term, sides) + self._gain(term, sides)) / divisor

    def n_in_largest(self, side: int) -> Integers:
        is_largest = self._counts > self._of_cluster(side, self._all.runners_up(side))
        return self._whole.n_in_largest(side) - is_largest

    def n_matched(self) -> Integers:
        return self._whole.n_matched() - self._all.is_matched(None)[self._span]

    def matched(self, share: Term) -> Floats:
        return float(self._whole.matched(share)) + self._gain(share, BOTH, True)

    def share_paired_by_size(self) -> Number:
        """A side has one cluster fewer that reaches its item's size. Is that a pair fewer?"""
        histograms, whole = list(map(self._whole.histogram, BOTH)), self._whole

        def is_scarcer(side: int) -> Array:
            own, sizes = histograms[side], histograms[side][0]
            flags = n_at_least(own, sizes) <= n_at_least(histograms[1 - side], sizes)
            return flags.take(self._ranks(side))

        lost = np.where(
            self._sizes(TRUE) == self._sizes(PRED), 1, 1 * is_scarcer(TRUE) + is_scarcer(PRED)
        )
        return (int(whole.share_paired_by_size() * whole.n_items()) - lost) / self.n_items()
