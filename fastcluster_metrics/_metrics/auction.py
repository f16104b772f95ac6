"""The heaviest matching by auctions with ever smaller steps, for tables of many similar weights."""

import itertools

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Edges, Indexes, Integers
from fastcluster_metrics._kernels import pool

READS_PER_CELL = 2000  # Unrelated labels need a few hundred, but a long chain far more.
_SHRINKING = 8  # of the step, from one auction to the next


class _Side:
    """The rows or the columns, with the cells in their order."""

    def __init__(self, starts: Integers, offers: Indexes, weights: Integers) -> None:
        self.cells, length = (starts.copy(), offers, weights), len(starts) - 1
        self.values = np.zeros(length, np.int64)
        self.partners = np.full(length, _kernels.assignment.NONE, np.int32)

    def bid(self, other: "_Side", bidders: Integers, step: int, budget: int, most: int) -> int:
        """Returns the cells read, which are past the `most` if the bidding was cut short."""
        cells, waiting = self.cells, bidders.astype(np.int32)
        ours, theirs, n_read = (self.values, self.partners), (other.values, other.partners), 0
        for _ in pool.while_wanted(itertools.count()):
            if not len(waiting) or n_read > most:
                break
            n_waiting, more = _kernels.auction.bid(cells, ours, theirs, waiting, step, budget)
            waiting, n_read = waiting[:n_waiting], n_read + more
        return n_read

    def refine(self, fineness: int) -> None:
        starts, _, weights = self.cells
        weights[: starts[-1]] *= fineness
        self.values *= fineness


def auction(
    edges: Edges, starts: tuple[Integers, Integers], by_column: Integers, budget: int
) -> Integers | None:
    """The cells of a best matching, or None if that takes too many reads.

    `starts` are those of the rows and of the columns, and `by_column` has the cells in the order
    of the latter. A kernel call reads about `budget` cells.
    """
    rows = _Side(starts[0], edges[1].copy(), edges[2].copy())
    columns = _Side(starts[1], edges[0].take(by_column), edges[2].take(by_column))
    shape = len(rows.values), len(columns.values)
    step, n_pairs, reads_left = int(edges[2].max()), min(shape), READS_PER_CELL * len(by_column)
    # After a step of 1, each pair may still be 1 short. Finer units make the total exact.
    for fineness in 1, n_pairs + 1:
        step *= fineness
        rows.refine(fineness)
        columns.refine(fineness)
        while step > 1:
            step = max(1, step // _SHRINKING)
            reads_left -= rows.bid(columns, np.arange(shape[0]), step, budget, reads_left)
            # A column that was left has too high a price, and now bids for a row.
            is_left = (columns.partners == _kernels.assignment.NONE) & (columns.values > 0)
            reads_left -= columns.bid(rows, np.flatnonzero(is_left), step, budget, reads_left)
            if reads_left < 0:
                return None
            _cap_values(rows, columns, n_pairs * step + 1, fineness)
    return np.flatnonzero(rows.partners.take(edges[0]) == edges[1])


def _cap_values(rows: _Side, columns: _Side, limit: int, unit: int) -> None:
    """Take what each value has above the limit off that value, and off the weights of its cells.

    The best total is less than the limit above the present one. So a row or column with such a
    value is in every best matching, and those stay the best. This drops the hopeless cells, and
    keeps finer units from overflowing. Weights must stay multiples of the unit, or a step of 1
    would not be exact.
    """
    if limit < max(int(rows.values.max()), int(columns.values.max())):
        of_rows, of_columns = (
            np.maximum(x.values - limit, 0) // unit * unit for x in (rows, columns)
        )
        for side, own, other in (rows, of_rows, of_columns), (columns, of_columns, of_rows):
            side.values -= own
            _kernels.auction.lower(side.cells, own, other)
