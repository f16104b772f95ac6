"""The sums of every cut of a hierarchy, as running totals of what each merge changes.

A total that only grows is run from the first cut, and one that only falls from the last. So each
adds terms of one sign, and keeps its digits at the end where it is nearly zero.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._table.hierarchy import Hierarchy, Merges

from .assignment import largest_cells
from .chance import Curve
from .exact import sums_by, totals_by
from .information import surprise
from .sums import Function, Number, Pairs, ratio, shared
from .table_sums import TableSums, as_floats, confusion, squarable

BLOCK = 2**14  # merges or cuts, so that the temporary arrays stay in the cache


def of_every_cut(method: Function) -> Function:
    """The method computes all cuts, once, and each caller gets its own."""
    once = shared(method)

    @wraps(method)
    def selected(sums: "CutSums", *arguments: Any) -> Any:
        every = once(sums, *arguments)
        return every[..., sums.cuts] if isinstance(every, np.ndarray) else every

    return cast(Function, selected)


def mixing(sizes: Integers) -> Floats:
    """The entropy, in all, of which of two parts an item is in. The parts are the two rows."""
    parts = np.maximum(sizes, 1)
    terms = surprise(parts, parts[0] + parts[1])
    return np.asarray((terms[0] + terms[1]) * (np.minimum(sizes[0], sizes[1]) > 0))


def _of_joins(merges: Merges, values: Array) -> Array:
    """Each merge's total over its joins."""
    add = sums_by if values.dtype.kind == "f" else totals_by
    return add(merges.at, values, merges.sizes.shape[1])


def _truth_blurred(merges: Merges) -> Floats:
    """What each merge adds to the truth's conditional entropy, times N.

    It is the `mixing` of the clusters less that of the joined cells. That would cancel, so it is
    written as how far each row's shares of the two clusters diverge from the clusters' own.
    """
    counts, sizes = merges.counts, merges.sizes.take(merges.at, axis=1)
    parts, rests = counts.astype(float), (sizes - counts).astype(float)
    excess = (parts[0] * rests[1] - parts[1] * rests[0]) / (parts[0] + parts[1])
    logs = np.log1p(np.maximum(np.array([excess, -excess]) / sizes, -1 + 2.0**-53)) * parts
    alone = merges.sizes - np.array([_of_joins(merges, row) for row in counts])
    others = alone * np.log1p(merges.sizes[::-1] / np.maximum(merges.sizes, 1))
    return np.asarray(_of_joins(merges, np.maximum(logs[0] + logs[1], 0)) + others[0] + others[1])


class CutSums:
    """A cut goes by the number of merges before it. Those with one `memo` share their totals."""

    def __init__(self, tree: Hierarchy, cuts: range | Integers, memo: dict[Any, Any]) -> None:
        self._tree, self.memo = tree, memo
        self.cuts: slice | Integers = _as_slice(cuts) if isinstance(cuts, range) else cuts

    @shared
    def _first(self) -> TableSums:
        return TableSums(self._tree.first)

    @shared
    def _last(self) -> TableSums:
        return TableSums(self._tree.after(self._tree.n_merges))

    def _by_merge(self, change: Callable[[Merges], Any], n_totals: int, kind: Any = float) -> Array:
        """A row of changes for each total, with a place to spare at both ends."""
        tree = self._tree
        changes = np.empty((n_totals, tree.n_merges + 2), kind)
        tree.merges(slice(0, 0))  # This computes what the threads share, before they start.

        def fill(span: slice) -> None:
            changes[:, span.start + 1 : span.stop + 1] = change(tree.merges(span))

        tree.context.map(fill, pool.spans(tree.n_merges, BLOCK))
        return changes

    def _by_node(self, values: Array) -> Array:
        """The changes in the total of a value that each cluster has."""
        tree, changes = self._tree, np.empty(self._tree.n_merges + 2, values.dtype)
        one, other = values.take(tree.children.T)
        changes[1:-1] = values[tree.n_leaves :] - np.maximum(one, other) - np.minimum(one, other)
        return changes

    def n_items(self) -> int:
        return self._tree.first.n_items

    def n_clusters(self, side: int) -> Number:
        if side == TRUE:
            return self._first().n_clusters(TRUE)
        return np.subtract(self._first().n_clusters(PRED), self._n_united(), dtype=np.int64)

    @of_every_cut
    def _n_united(self) -> Array:
        """The merges so far in which both clusters have items."""
        unites = np.zeros(self._tree.n_merges + 2, np.int32)
        self._tree.sizes.all(axis=0, out=unites[1:-1])
        return _rising(unites, 0)

    def identical(self) -> Array:
        first = self._tree.first
        n_listed = len(first.counts) if first.repeats is None else int(first.repeats.sum())
        n_cells = np.subtract(n_listed + first.n_isolated, self._n_joined(), dtype=np.int64)
        return np.asarray((n_cells == self.n_clusters(TRUE)) & (n_cells == self.n_clusters(PRED)))

    def _n_joined(self) -> Array:
        return self._tree.joins.starts[self.cuts]

    @of_every_cut
    def _pairs_within(self) -> Array:
        """The pairs within cells, and the pairs within predicted clusters."""
        n_items, (both, _, merged, _) = self.n_items(), self._first().pairs()

        def change(merges: Merges) -> tuple[Array, Array]:
            counts, sizes = squarable(merges.counts, n_items), squarable(merges.sizes, n_items)
            return _of_joins(merges, counts[0] * counts[1]), sizes[0] * sizes[1]

        changes = self._by_merge(change, 2, squarable(np.empty(0, np.int64), n_items).dtype)
        _rising(changes[0], both)
        _rising(changes[1], both + merged)
        return changes[:, :-1]

    def pairs(self) -> Pairs:
        (in_both, in_pred), (both, split, _, _) = self._pairs_within(), self._first().pairs()
        return as_floats(confusion(self.n_items(), in_both, both + split, in_pred))

    @of_every_cut
    def entropy(self, side: int) -> Number:
        if side == TRUE:
            return self._first().entropy(TRUE)
        (changes,) = self._by_merge(lambda x: mixing(x.sizes) / self.n_items(), 1)
        return _falling(changes, self._last().entropy(PRED))

    @of_every_cut
    def conditional_entropy(self, side: int) -> Floats:
        if side == TRUE:
            (changes,) = self._by_merge(lambda x: _truth_blurred(x) / self.n_items(), 1)
            return _rising(changes, self._first().conditional_entropy(TRUE))
        (changes,) = self._by_merge(lambda x: _of_joins(x, mixing(x.counts)) / self.n_items(), 1)
        return _falling(changes, self._last().conditional_entropy(PRED))

    @shared
    def _curve(self) -> Curve:
        return Curve(self._first().histogram(TRUE), self.n_items(), self._tree.context)

    def _expected_losses(self, curve: Curve, merges: Merges) -> Floats:
        """What each merge takes from the expected MI: in all, and apart from true singletons."""
        one, other = merges.sizes
        larger, smaller = np.maximum(one, other), np.minimum(one, other)
        return (curve.at(larger) - curve.at(one + other) + curve.at(smaller)) / self.n_items()

    @of_every_cut
    def expected_mi(self) -> Floats:
        curve = self._curve()
        (losses,) = self._by_merge(lambda x: self._expected_losses(curve, x)[0], 1)
        return _falling(losses, self._last().expected_mi())

    @shared
    def _expected_entropies(self) -> tuple[Floats, Floats]:
        first, last, curve, n_items = self._first(), self._last(), self._curve(), self.n_items()
        grouped = (n_items - first.chance().n_singletons[TRUE]) / n_items

        def change(merges: Merges) -> tuple[Floats, Floats]:
            lost, of_grouped = self._expected_losses(curve, merges)
            return lost, mixing(merges.sizes) * (grouped / n_items) - of_grouped

        true, pred = self._by_merge(change, 2)
        true = _rising(true, first.expected_entropy(TRUE))
        return true, _falling(pred, last.expected_entropy(PRED))

    def expected_entropy(self, side: int) -> Floats:
        return self._expected_entropies()[side][self.cuts]

    @shared
    def _largest(self) -> Integers:
        """The largest cell of each node."""
        tree = self._tree
        values = tree.of_leaves(tree.first.counts, np.maximum)
        merges = tree.merges(slice(0, tree.n_merges))
        np.maximum.at(values, tree.n_leaves + merges.at, merges.counts.sum(axis=0))
        tree.fold(values, takes_largest=True)
        return values

    @of_every_cut
    def n_in_largest(self, side: int) -> Integers:
        tree, first = self._tree, self._first().n_in_largest(side)
        if side == PRED:
            return _rising(self._by_node(self._largest()), first)
        merges, records = tree.merges(slice(0, tree.n_merges)), largest_cells(tree.first, TRUE)
        gains = merges.counts.sum(axis=0)
        _kernels.trees.raise_records(tree.joined_rows, gains, records.copy())
        return _rising(np.pad(_of_joins(merges, gains), 1), first)

    @shared
    def _squares(self) -> tuple[Integers, Floats, Integers]:
        """The parts of the sum of n², each with its node and its row's size.

        A leaf's cell adds its own square, and a join adds twice the product of its two cells.
        """
        tree, (leaves, inside), true = self._tree, self._tree.cells, self._tree.first.sides[TRUE]
        merges = tree.merges(slice(0, tree.n_merges))
        rows = np.append(true.clusters[inside], tree.joined_rows)
        own = (1.0 * tree.first.counts * tree.weights)[inside]
        parts = np.append(own, 2.0 * merges.counts[0] * merges.counts[1])
        return np.append(leaves, tree.n_leaves + merges.at), parts, true.sizes.take(rows)

    def _over_size(self, nodes: Integers, parts: Floats) -> Floats:
        """The changes in the total over clusters of the parts below each, over its size."""
        values = np.bincount(nodes, parts, self._tree.n_nodes + 1)[:-1].astype(float, copy=False)
        self._tree.fold(values)
        return self._by_node(ratio(values, self._tree.node_sizes, 0.0))

    def _at_merges(self, nodes: Integers, parts: Floats) -> Floats:
        """The changes in a total to which each node adds its parts when it is made."""
        places = np.maximum(nodes - (self._tree.n_leaves - 1), 0)
        return sums_by(places, parts, self._tree.n_merges + 2)

    @of_every_cut
    def mean_share(self, side: int) -> Floats:
        nodes, parts, sizes = self._squares()
        if side == TRUE:
            changes = self._at_merges(nodes, parts / sizes)
        else:
            changes = self._over_size(nodes, parts)
        return _rising(changes / self.n_items(), self._first().mean_share(side))

    @of_every_cut
    def mean_share_of_larger(self) -> Floats:
        """A part is divided by its row's size, until its cluster grows as large."""
        tree, (nodes, parts, sizes) = self._tree, self._squares()
        grown = nodes.copy()
        _kernels.trees.climb(tree.children, tree.node_sizes, grown, sizes)
        changes = self._at_merges(nodes, parts / sizes) - self._at_merges(grown, parts / sizes)
        changes += self._over_size(grown, parts)
        return _rising(changes / self.n_items(), self._first().mean_share_of_larger())

    @of_every_cut
    def n_recovered(self) -> Integers:
        tree, true = self._tree, self._tree.first.sides[TRUE]
        rows = tree.of_leaves(true.sizes.take(true.clusters), np.maximum)
        tree.fold(rows, takes_largest=True)
        is_exact = (rows > 0) & (rows == self._largest()) & (rows == tree.node_sizes)
        return _rising(self._by_node(is_exact.astype(np.int64)), round(self._first().n_recovered()))


def _as_slice(cuts: range) -> slice:
    return slice(cuts.start, cuts.stop if cuts.stop >= 0 else None, cuts.step)


def _rising(changes: Array, first: Number) -> Array:
    """The total at each cut, written over the changes, from that at the first cut."""
    totals = changes[:-1]
    totals[0] = first
    if totals.dtype.kind != "f":
        return totals.cumsum(dtype=totals.dtype, out=totals)
    _kernels.sums.accumulate(totals, 0, 1)
    return totals


def _falling(losses: Floats, last: float) -> Floats:
    totals = losses[1:]
    totals[-1] = last
    _kernels.sums.accumulate(totals, len(totals) - 1, -1)
    return totals
