"""Finding the heaviest one-to-one matching among a table's cells."""

import itertools
import math

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Edges, Floats, Indexes, Integers, starts_of
from fastcluster_metrics._context import Advance, Context
from fastcluster_metrics._errors import warn
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._table.scored import ScoredTable

from .auction import auction
from .sums import Term

BUDGET = 2**21  # cells read in one call of the search, so that Ctrl-C is answered
READS_PER_REPRICING = 3  # times the cells, so that repricing is a small share of the work
FEWEST_TIED = 2**15  # cells, from which `_add_tied` pays
REPRICINGS = 2  # after which an auction is likely to end sooner than the search
SLOW = 15  # seconds, past which the caller is warned
_SECONDS_PER_CELL = 3e-6  # of an auction, roughly
_WORTH_A_BAR = 2**17  # cells
_SCALE = 2.0**60  # The search adds up to three weights in an int64.


def top_two(clusters: Indexes, weights: Integers, n_clusters: int) -> Integers:
    """The largest and the second largest weight of each cluster."""
    top = np.zeros((n_clusters, 2), np.int64)
    for span in pool.while_wanted(pool.spans(len(weights), BUDGET)):
        _kernels.assignment.find_top_two(clusters[span], weights[span], top)
    return top


def largest_cells(scored: ScoredTable, side: int) -> Integers:
    """The count of each listed cluster's largest cell."""
    own = scored.sides[side]
    return top_two(own.clusters, scored.counts, len(own.sizes))[:, 0]


def heaviest_matching(scored: ScoredTable, weights: Integers) -> Integers:
    """The cells of a matching with the largest total weight."""
    true, pred = scored.sides
    edges, shape = (true.clusters, pred.clusters, weights), (len(true.sizes), len(pred.sizes))
    return match_cells(edges, shape, scored.context)


def match_cells(edges: Edges, shape: tuple[int, int], context: Context) -> Integers:
    """As `heaviest_matching`, for any cells that are sorted by row."""
    return pool.interruptibly(lambda: _match(edges, shape, context), len(edges[0]))


def matching_by_share(scored: ScoredTable, share: Term) -> tuple[Integers, Floats]:
    """The cells of the matching with the largest total of `share(n, a, b)`, and their shares.

    Those are rounded as in the search, so each of several best matchings has the same total.
    """
    true, pred = scored.sides
    shares = share(scored.counts, true.sizes.take(true.clusters), pred.sizes.take(pred.clusters))
    weights = np.rint(shares * _SCALE)
    cells = heaviest_matching(scored, weights.astype(np.int64))
    return cells, weights.take(cells) / _SCALE


def _match(edges: Edges, shape: tuple[int, int], context: Context) -> Integers:
    """Take the cells that need no search. In a good clustering they are nearly all."""
    kernels = _kernels.assignment
    rows, columns, weights = edges
    taken, chosen = np.zeros(sum(shape), bool), np.empty(min(shape) + 1, np.int64)
    chosen = chosen[: kernels.take_dominant(edges, shape, taken, chosen)]
    if len(chosen) == min(shape):
        return chosen

    cells = np.empty(len(weights), np.int64)
    cells = cells[: kernels.list_open(edges, (taken[: shape[0]], taken[shape[0] :]), cells)]
    rest = rows[cells], columns[cells], weights[cells]
    height = kernels.renumber(rest[0], np.zeros(shape[0], np.int32))
    width = kernels.renumber(rest[1], np.zeros(shape[1], np.int32))
    # Each cell taken may leave others dominant. Looking again pays while the table keeps shrinking.
    if len(cells) <= 0.75 * len(weights):
        return np.concatenate([chosen, cells[_match(rest, (height, width), context)]])
    # A short search needs no bar, and groups or folds would show one each.
    with (context if len(cells) >= _WORTH_A_BAR else Context()).bar(height, "clusters") as advance:
        return np.concatenate([chosen, cells[_search(rest, (height, width), advance)]])


def _search(edges: Edges, shape: tuple[int, int], advance: Advance) -> Integers:
    kernels = _kernels.assignment
    (rows, columns, weights), (height, width) = edges, shape
    starts, state = starts_of(rows, height), np.zeros(width, kernels.COLUMN)
    state["cell"], state["loss"] = kernels.NONE, kernels.UNREACHED
    heap = np.empty((len(rows) + width, 2), np.int64)
    scratch = heap, np.empty(width, np.int64), np.empty(width, np.int64)
    # In their own order, a giant first row or a chain of falling weights takes quadratic time.
    roots = np.random.default_rng(0).permutation(height)
    if len(rows) >= FEWEST_TIED:
        roots = _add_tied(edges, starts, roots, state, advance)
    period = 1 + int(READS_PER_REPRICING * (len(rows) + 4 * height)) // BUDGET
    by_column, n_repricings = None, 0
    for n_calls in pool.while_wanted(range(1, height + 1)):
        n_added = kernels.add_rows(edges, starts, roots, state, scratch, BUDGET)
        roots = roots[n_added:]
        advance(n_added)
        if not len(roots):
            break
        # Repricing cannot pay if, at this pace, the search ends within another period.
        if n_calls % period or len(roots) <= period * n_added:
            continue
        if by_column is None:
            column_starts, order = _by_column(columns, width)
            by_column = column_starts, rows[order], weights[order]
        if n_repricings == REPRICINGS:
            _warn_if_long(len(rows))
            if (cells := auction(edges, (starts, column_starts), order, BUDGET)) is not None:
                advance(len(roots))
                return cells
        kernels.raise_prices(edges, by_column, state, np.zeros(height, kernels.ROW), scratch)
        roots, n_repricings = _add_tied(edges, starts, roots, state, advance), n_repricings + 1
    held: Integers = state["cell"]
    return held.compress(held != kernels.NONE)


def _add_tied(
    edges: Edges, starts: Integers, roots: Integers, state: Array, advance: Advance
) -> Integers:
    """Add all rows that need no change of a price, at once. Returns the rows that are left.

    Among many equal cells, a search for each row would read much of the table each time.
    """
    (rows, columns, weights), held, none = edges, state["cell"], _kernels.assignment.NONE
    gains = weights - np.ascontiguousarray(state["price"]).take(columns)
    earnings = np.maximum.reduceat(gains, starts[:-1])
    tied = np.flatnonzero(gains == np.maximum(earnings, 1).take(rows))
    rows, columns = rows.take(tied), columns.take(tied)
    # A row that earns nothing may as well have no column.
    holders = np.where((held != none) & (gains.take(held) > 0), edges[0].take(held), none)
    holders = _largest_matching(rows, columns, len(earnings), holders, roots)
    cells = np.flatnonzero(holders.take(columns) == rows)
    held[columns.take(cells)], earnings[rows.take(cells)] = tied.take(cells), 0
    left = np.flatnonzero(earnings > 0)
    advance(len(roots) - len(left))
    return np.random.default_rng(0).permutation(left)


def _largest_matching(
    rows: Indexes, columns: Indexes, height: int, holders: Indexes, free: Integers
) -> Indexes:
    """Each column's row, once as many `free` rows as can be have joined the `holders`."""
    kernels, width = _kernels.bipartite, len(holders)
    column_starts, order = _by_column(columns, width)
    by_row, by_column = (starts_of(rows, height), columns), (column_starts, rows.take(order))
    state, queue = np.zeros((width, 2), np.int32), np.empty(width + 1, np.int32)
    state[:, kernels.HOLDER], waiting = holders, np.sort(free).astype(np.int32)
    for _ in pool.while_wanted(itertools.count()):
        if not len(waiting):
            break
        kernels.relabel(
            by_column, state, np.full(height, _kernels.assignment.NONE, np.int32), queue
        )
        waiting = waiting[: kernels.push_for(by_row, state, waiting, len(rows) + height)]
    return state[:, kernels.HOLDER].copy()


def _warn_if_long(n_cells: int) -> None:
    if (seconds := n_cells * _SECONDS_PER_CELL) > SLOW:
        warn(
            f"Matching the clusters may take about {math.ceil(seconds / 60):,} min, as many of "
            "them have no clear partner. To save that, leave out psi, matched_iou, nca or acc."
        )


def _by_column(columns: Indexes, width: int) -> tuple[Integers, Integers]:
    """The columns' starts, and the cells in their order."""
    starts, order = starts_of(columns, width), np.empty(len(columns), np.int64)
    _kernels.bipartite.order_by(columns, starts.copy(), order)
    return starts, order
