"""The sums of many tables as arrays, taken from the one table that holds them all."""

from abc import abstractmethod

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Floats, Integers, spans_of_work
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.sorting import count_by_sorting
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.numbering import ranked
from fastcluster_metrics._table.together import Together

from .assignment import heaviest_matching, largest_cells, matching_by_share
from .chance import N_NODES, Chance, Histogram, by_chance
from .exact import sums_by, totals_by
from .information import surprise
from .sums import Number, Pairs, Term, shared
from .table_sums import CellSums, as_floats, confusion, n_paired_by_size, squarable

_TERMS_PER_TASK = 2**14


class ManySums(CellSums):
    @abstractmethod
    def together(self) -> Together: ...

    @property
    def n_tables(self) -> int:
        return len(self.together().n_isolated)

    def _total(self, tables: Integers, values: Array) -> Array:
        return totals_by(tables, values, self.n_tables)

    def _over_clusters(self, side: int, values: Integers) -> Integers:
        """The total of a value that is 1 for a singleton."""
        together = self.together()
        return self._total(together.of_clusters[side], values) + together.n_unlisted[side]

    @shared
    def n_items(self) -> Integers:
        return self._over_clusters(TRUE, self.together().whole.sides[TRUE].sizes)

    @shared
    def n_clusters(self, side: int) -> Integers:
        return self._over_clusters(side, np.ones_like(self.together().of_clusters[side]))

    @shared
    def identical(self) -> Array:
        whole, of_cells, _, n_isolated, _ = self.together()
        ones = np.ones_like(whole.counts) if whole.repeats is None else whole.repeats
        n_cells = self._total(of_cells, ones) + n_isolated
        return np.asarray((n_cells == self.n_clusters(TRUE)) & (n_cells == self.n_clusters(PRED)))

    @shared
    def pairs(self) -> Pairs:
        (whole, of_cells, of_clusters, *_), most = self.together(), int(self.n_items().max())

        def within(tables: Integers, sizes: Integers) -> Array:
            return self._total(tables, squarable(sizes, most) * (sizes - 1)) // 2

        true, pred = (within(of_clusters[x], whole.sides[x].sizes) for x in (TRUE, PRED))
        n_items = squarable(self.n_items(), most)
        return as_floats(confusion(n_items, within(of_cells, whole.counts), true, pred))

    @shared
    def _histograms(self, side: int) -> tuple[Integers, Integers, Integers]:
        """By table, then by size: each distinct size's table, the size, and how many have it."""
        whole, _, of_clusters, _, n_unlisted = self.together()
        own, more = whole.sides[side].sizes, np.flatnonzero(n_unlisted[side])
        ranks, sizes = ranked(np.append(own, np.ones_like(more)), whole.context)
        times = np.append(np.ones_like(own), n_unlisted[side][more]) if len(more) else None
        tables, bounds = np.append(of_clusters[side], more), (0, self.n_tables, 0, len(sizes))
        cells = count_by_sorting(tables, ranks, times, bounds, whole.context)
        return cells.rows.astype(np.int64), sizes.take(cells.columns), cells.counts

    @shared
    def entropy(self, side: int) -> Floats:
        tables, sizes, times = self._histograms(side)
        terms = times * surprise(sizes, self.n_items().take(tables))
        return sums_by(tables, terms, self.n_tables) / self.n_items()

    def _over_cells(self, term: Term, sides: tuple[int, ...], divisor: Array) -> Floats:
        whole, tables, _, n_isolated, _ = self.together()
        sizes = [whole.sides[x].sizes.take(whole.sides[x].clusters) for x in sides]
        terms = term(whole.counts, *sizes) * (1 if whole.repeats is None else whole.repeats)
        if whole.n_isolated:
            isolated = n_isolated * term(*np.ones((1 + len(sides), 1), np.int64))
            tables, terms = np.append(tables, np.arange(self.n_tables)), np.append(terms, isolated)
        return np.asarray(sums_by(tables, terms, self.n_tables) / divisor)

    def _by_start(self, side: int) -> tuple[Integers, Integers, Integers]:
        """`_histograms`, with where each table starts in place of the tables."""
        tables, sizes, times = self._histograms(side)
        return tables.searchsorted(np.arange(self.n_tables + 1)), sizes, times

    @shared
    def chance(self) -> Chance:
        n_items, context = self.n_items(), self.together().whole.context
        true, pred = self._by_start(TRUE), self._by_start(PRED)
        heights, widths, totals = np.diff(true[0]), np.diff(pred[0]), np.empty((3, len(n_items)))
        is_condensed = np.maximum(heights, widths) > N_NODES
        few, n_terms = np.flatnonzero(~is_condensed), heights * widths
        tasks = [few[span] for span in spans_of_work(n_terms[few], _TERMS_PER_TASK)]
        context.map(lambda x: _kernels.emi.sum_by_group(x, true, pred, n_items, totals), tasks)
        for table in pool.while_wanted(np.flatnonzero(is_condensed).tolist()):
            found = by_chance(_own(table, *true), _own(table, *pred), int(n_items[table]), context)
            totals[:, table] = found.total, *found.without_singletons
        n_true, n_pred = (
            (times * (sizes == 1))[starts[:-1]] for starts, sizes, times in (true, pred)
        )
        return Chance(totals[0], (totals[1], totals[2]), (n_true, n_pred))

    def n_in_largest(self, side: int) -> Integers:
        return self._over_clusters(side, largest_cells(self.together().whole, side))

    @shared
    def n_matched(self) -> Integers:
        """No cell joins two tables, so the best matching of the whole is the best of each."""
        whole, of_cells, _, n_isolated, _ = self.together()
        cells = heaviest_matching(whole, whole.counts)
        return self._total(of_cells[cells], whole.counts[cells]) + n_isolated

    def matched(self, share: Term) -> Array:
        whole, of_cells, _, n_isolated, _ = self.together()
        cells, shares = matching_by_share(whole, share)
        return sums_by(of_cells[cells], shares, self.n_tables) + n_isolated

    def _n_paired_by_size(self) -> list[int]:
        true, pred = self._by_start(TRUE), self._by_start(PRED)
        tables = pool.while_wanted(range(self.n_tables))
        return [n_paired_by_size(_own(x, *true), _own(x, *pred)) for x in tables]

    def share_paired_by_size(self) -> Number:
        return np.divide(self._n_paired_by_size(), self.n_items())


def _own(table: int, starts: Integers, sizes: Integers, times: Integers) -> Histogram:
    span = slice(starts[table], starts[table + 1])
    return sizes[span], times[span]
