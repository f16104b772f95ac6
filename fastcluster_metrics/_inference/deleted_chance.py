"""The expected mutual information once an item is deleted, for any sizes of its two clusters.

The sum is over pairs of clusters. So it changes by an amount for the item's true cluster, one for
its predicted cluster, and a tiny one for the pair of them, which the first two both counted.
"""

import math

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._metrics.chance import Chance, Histogram, condense, expand, pair_terms

# The pair's amount is about log(N)/N of the others. Past the first sizes, neighbours share it.
_N_EXACT, _N_SHARED = 256, 64


class _SizeClasses:
    """One side's arrays, with an entry for each distinct size that the item's cluster may have."""

    def __init__(self, histogram: Histogram, n_left: int) -> None:
        sizes, times = histogram
        # A cluster of all items has no terms, before or after.
        self._before, self._after, self._n_left = np.minimum(sizes, n_left), sizes - 1, n_left
        self._sizes = np.union1d(self._before, self._after)
        spread = np.zeros_like(self._sizes)
        spread[self._sizes.searchsorted(self._before)] = times
        self.nodes, self.weights = condense(self._sizes, spread, n_left)
        self.n_clusters = times.sum() - (sizes == 1)
        self.n_singletons = times[0] * (sizes[0] == 1) - (sizes == 1) + (sizes == 2)
        ranks, step = np.arange(len(sizes)), 1 + max(0, len(sizes) - _N_EXACT) // _N_SHARED
        self.classes = np.minimum(ranks, _N_EXACT + (ranks - _N_EXACT).clip(0) // step)
        self.leaders = np.flatnonzero(np.diff(self.classes, prepend=-1))

    def changes(self, known: Floats, chosen: Integers | slice = slice(None)) -> Floats:
        """By how much functions of the size, `known` at the nodes, change as it falls by 1."""
        wanted = np.append(self._after[chosen], self._before[chosen])
        after, before = np.split(expand(self._sizes, self.nodes, self._n_left, known, wanted), 2, 1)
        return after - before


class _ExpectedTotal:
    """N times the expected MI, or only the part of it that is in these `terms`."""

    def __init__(
        self, terms: Floats, true: _SizeClasses, pred: _SizeClasses, zeros: tuple[Array, Array]
    ) -> None:
        of_rows, of_columns = (terms * pred.weights).sum(1), (terms.T * true.weights).sum(1)
        before = math.fsum((of_rows * true.weights).tolist())
        self._of_true = before + true.changes(of_rows[None])[0]
        self._of_pred = pred.changes(of_columns[None])[0]
        self._of_pair = pred.changes(true.changes(terms.T, true.leaders).T, pred.leaders).ravel()
        self._zeros = zeros if zeros[0].any() or zeros[1].any() else None

    def at(self, true: Array, pred: Array, pair: Integers) -> Floats:
        totals: Floats = self._of_true.take(true)
        totals += self._of_pred.take(pred)
        totals += self._of_pair.take(pair)
        if self._zeros:  # The formulas test for these, so no rounding error may be left.
            totals[self._zeros[0].take(true) | self._zeros[1].take(pred)] = 0
        return totals


class DeletedChance:
    def __init__(self, true: Histogram, pred: Histogram, n_items: int, context: Context) -> None:
        n_left = n_items - 1
        self._sides = rows, columns = _SizeClasses(true, n_left), _SizeClasses(pred, n_left)
        self._row_starts = rows.classes * len(columns.leaders)
        terms = pair_terms(rows.nodes, columns.nodes, n_left, context)
        no_rows, no_columns = rows.n_clusters == 1, columns.n_clusters == 1
        self._whole = _ExpectedTotal(terms, rows, columns, (no_rows, no_columns))
        self._without_true = self._without_pred = None
        if 1 in rows.nodes:
            zeros = no_rows | (rows.n_clusters == n_left), no_columns
            self._without_true = _ExpectedTotal(
                terms * (rows.nodes > 1)[:, None], rows, columns, zeros
            )
        if 1 in columns.nodes:
            zeros = no_rows, no_columns | (columns.n_clusters == n_left)
            self._without_pred = _ExpectedTotal(terms * (columns.nodes > 1), rows, columns, zeros)

    def at(self, true: Array, pred: Array) -> Chance:
        """For each deleted item, from the ranks of its clusters' sizes among the distinct ones."""
        rows, columns = self._sides
        pair = self._row_starts.take(true) + columns.classes.take(pred)
        total = self._whole.at(true, pred, pair)
        without_true, without_pred = (
            part.at(true, pred, pair) if part else total
            for part in (self._without_true, self._without_pred)
        )
        n_singletons = rows.n_singletons.take(true), columns.n_singletons.take(pred)
        return Chance(total, (without_true, without_pred), n_singletons)
