"""The largest matching of rows and columns, by push-relabel.

A column's label is a lower bound on the number of rows that must move to free it.
"""

from typing import TypeAlias

from fastcluster_metrics._arrays import Indexes, Integers

from .assignment import NONE
from .compiler import costly_kernel, kernel, unsigned
from .memory import prefetch

Lists: TypeAlias = tuple[Integers, Indexes]  # where each one's neighbours start, and those

STUCK = 2**31 - 2  # the label of a column that cannot be freed
LABEL, HOLDER = 0, 1  # of a column
_AHEAD = 8


@kernel
def order_by(clusters: Indexes, ends: Integers, order: Integers) -> None:
    """Sort by counting. `ends` begins as the start of each cluster in the order."""
    for cell in range(len(clusters)):
        if cell + 4 * _AHEAD < len(clusters):
            prefetch(ends, clusters[unsigned(cell + 4 * _AHEAD)])
            prefetch(order, ends[unsigned(clusters[unsigned(cell + _AHEAD)])])
        cluster = unsigned(clusters[cell])
        order[unsigned(ends[cluster])] = cell
        ends[cluster] += 1


@kernel
def _push(by_row: Lists, state: Indexes, free: Indexes) -> tuple[int, int]:
    """Give each free row its column of lowest label, which rises to the second lowest plus 1.

    The rows that lose their column replace the free ones. Returns how many, and the cells read.
    """
    (starts, columns), n_waiting, n_read = by_row, 0, 0
    for place in range(len(free)):
        if place + 3 * _AHEAD < len(free):
            prefetch(starts, free[place + 3 * _AHEAD])
            prefetch(columns, starts[free[place + 2 * _AHEAD]])
            soon = free[place + _AHEAD]
            for cell in range(starts[soon], min(starts[soon + 1], starts[soon] + _AHEAD)):
                prefetch(state, 2 * columns[unsigned(cell)])
        row, lowest, second, best = free[place], STUCK, STUCK, NONE
        for cell in range(starts[row], starts[row + 1]):
            column = columns[unsigned(cell)]
            label = state[unsigned(column), LABEL]
            best = column if label < lowest else best
            lowest, second = min(lowest, label), min(second, max(lowest, label))
        n_read += 1 + starts[row + 1] - starts[row]
        if best != NONE:
            free[n_waiting] = state[best, HOLDER]
            n_waiting += state[best, HOLDER] != NONE
            state[best, LABEL], state[best, HOLDER] = min(second + 1, STUCK), row
    return n_waiting, n_read


@costly_kernel(3)
def push_for(by_row: Lists, state: Indexes, free: Indexes, budget: int) -> int:
    """Push until so many cells were read. Returns how many rows are still free."""
    n_free = len(free)
    while n_free and budget >= 0:
        n_free, n_read = _push(by_row, state, free[:n_free])
        budget -= n_read
    return n_free


@costly_kernel(3)
def relabel(by_column: Lists, state: Indexes, held: Indexes, queue: Indexes) -> None:
    """Make the labels exact, by a search backwards from the free columns.

    `held` starts as NONE for each row. It has a row's column until the search reaches that.
    """
    (starts, rows), n_queued = by_column, 0
    for column in range(len(state)):
        if state[column, HOLDER] == NONE:
            queue[n_queued], state[column, LABEL] = column, 0
            n_queued += 1
        else:
            held[state[column, HOLDER]], state[column, LABEL] = column, STUCK
    place = level = 0
    level_end = n_queued
    while place < n_queued:
        if place == level_end:
            level, level_end = level + 1, n_queued
        if place + 3 * _AHEAD < n_queued:
            prefetch(starts, queue[place + 3 * _AHEAD])
            prefetch(rows, starts[queue[place + 2 * _AHEAD]])
            soon = queue[place + _AHEAD]
            prefetch(state, 2 * soon)
            for cell in range(starts[soon], min(starts[soon + 1], starts[soon] + _AHEAD)):
                prefetch(held, rows[unsigned(cell)])
        column = queue[place]
        state[column, LABEL] = level
        for cell in range(starts[column], starts[column + 1]):
            row = unsigned(rows[unsigned(cell)])
            queue[unsigned(n_queued)] = held[row]
            n_queued += held[row] != NONE
            held[row] = NONE
        place += 1
