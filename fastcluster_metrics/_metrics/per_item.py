"""How well each item's cluster holds together, summed over pairs of runs."""

import threading
from collections import defaultdict

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._table.lookup import Lookup
from fastcluster_metrics._table.scored import ScoredTable

from .set_matching import share_of_larger
from .sums import ratio

UNASSIGNED = 0  # the code of such an item in a run. Its clusters are numbered from 1.


class Agreement:
    """Each item's total of n/max(a, b). It is kept in fixed point, so no order changes a bit."""

    def __init__(self, n_items: int, n_pairs: int) -> None:
        self._unit = 2 ** (62 - n_pairs.bit_length())
        self._of_thread = defaultdict[int, Integers](lambda: np.zeros(n_items, np.int64))

    def add(
        self,
        codes: tuple[Array, Array],
        table: Table,
        scored: ScoredTable,
        ignored: Array | None,
    ) -> None:
        """`table` was counted from these codes, with the codes as its labels."""
        rows, columns = (_codes_of_cells(table, scored, side) for side in range(2))
        sizes = (side.sizes.take(side.clusters) for side in scored.sides)
        shares = np.rint(share_of_larger(scored.counts, *sizes) * self._unit).astype(np.int64)
        if scored.n_isolated:
            rows, columns = np.append(rows, UNASSIGNED), np.append(columns, UNASSIGNED)
            shares = np.append(shares, self._unit)
        totals = self._of_thread[threading.get_ident()]
        before = None if ignored is None else totals[ignored]
        Lookup(rows, columns, shares, len(totals)).add(*codes, totals)
        if before is not None:
            totals[ignored] = before

    def means(self, n_pairs: Integers) -> Floats:
        """NaN for an item that was scored in no pair."""
        totals = sum(self._of_thread.values(), np.zeros(1, np.int64)) / self._unit
        means: Floats = ratio(totals, n_pairs, np.nan)
        return means


def _codes_of_cells(table: Table, scored: ScoredTable, side: int) -> Integers:
    axis = (table.parts[1], table.parts[2])[side]
    codes, clusters = axis.labels, scored.sides[side].clusters
    if scored.table_positions:  # The nulls come before the labels, and new singletons after them.
        around = np.concatenate([[UNASSIGNED] * axis.has_nulls, codes, [UNASSIGNED]])
        codes = around.astype(np.int64).take(scored.table_positions[side], mode="clip")
    return codes.take(clusters)
