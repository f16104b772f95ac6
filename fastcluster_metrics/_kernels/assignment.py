"""The heaviest one-to-one matching of a sparse table's rows and columns.

Cells come sorted by row. Weights are integers: in floats, the search can cycle for ever.
"""

import numpy as np

from fastcluster_metrics._arrays import Array, Edges, Indexes, Integers

from .compiler import costly_kernel, kernel, unsigned
from .memory import prefetch

NONE = -1
UNREACHED = 2**63 - 1
_FIELDS = (
    "price",  # what a row must give up to take this column
    "cell",  # the cell that holds it now
    "loss",  # the shortest distance to it in the current search
    "via",  # the last cell on that path
    "previous",  # the column that this cell's row would leave
)
COLUMN = np.dtype((np.record, [(field, np.int64) for field in _FIELDS]))
_ROW_FIELDS = "column", "earning", "loss"  # the last is that of its column, kept close at hand
ROW = np.dtype((np.record, [(field, np.int64) for field in _ROW_FIELDS]))


@kernel
def find_top_two(clusters: Indexes, weights: Integers, top: Integers) -> None:
    """Write the largest and the second largest weight of each cluster; `top` starts as zeros."""
    for cell in range(len(weights)):
        if cell + 32 < len(weights):
            prefetch(top, 2 * clusters[unsigned(cell + 32)])
        cluster, weight = unsigned(clusters[cell]), weights[cell]
        largest = top[cluster, 0]
        top[cluster, 0] = max(largest, weight)
        top[cluster, 1] = max(top[cluster, 1], min(largest, weight))


@kernel
def take_dominant(edges: Edges, shape: tuple[int, int], taken: Array, chosen: Integers) -> int:
    """Choose each cell that outweighs its row's and its column's best other cells together.

    Swapping such a cell into a best matching loses nothing. Returns how many were chosen.
    `taken` has a place for each row, and then for each column.
    """
    rows, columns, weights = edges
    row_top, column_top = np.zeros((shape[0], 2), np.int64), np.zeros((shape[1], 2), np.int64)
    find_top_two(rows, weights, row_top)
    find_top_two(columns, weights, column_top)
    row_taken, column_taken = taken[: shape[0]], taken[shape[0] :]
    n_chosen = 0
    for cell in range(len(weights)):
        if cell + 32 < len(weights):
            prefetch(column_top, 2 * columns[unsigned(cell + 32)])
        row, column, weight = unsigned(rows[cell]), unsigned(columns[cell]), weights[cell]
        # A cell below the largest fails the test whichever of the two is its rival.
        leads = (weight == row_top[row, 0]) & (weight == column_top[column, 0])
        dominant = leads & (weight - row_top[row, 1] >= column_top[column, 1])
        take = dominant & (not row_taken[row]) & (not column_taken[column])
        row_taken[row] |= take
        column_taken[column] |= take
        chosen[unsigned(n_chosen)] = cell
        n_chosen += take
    return n_chosen


@kernel
def list_open(edges: Edges, taken: tuple[Array, Array], cells: Integers) -> int:
    """Write the cells whose row and column are both still free. Returns how many."""
    rows, columns, _ = edges
    row_taken, column_taken = taken
    n_open = 0
    for cell in range(len(rows)):
        cells[unsigned(n_open)] = cell
        n_open += not (row_taken[unsigned(rows[cell])] | column_taken[unsigned(columns[cell])])
    return n_open


@kernel
def renumber(clusters: Indexes, numbers: Indexes) -> int:
    """Number the clusters in place as they appear; `numbers` starts as zeros. Returns how many."""
    n_clusters = 0
    for cell in range(len(clusters)):
        if numbers[clusters[cell]] == 0:
            n_clusters += 1
            numbers[clusters[cell]] = n_clusters
        clusters[cell] = numbers[clusters[cell]] - 1
    return n_clusters


@kernel
def _push(heap: Integers, size: int, loss: int, column: int) -> None:
    place = size
    while place > 0 and heap[(place - 1) >> 1, 0] > loss:
        parent = (place - 1) >> 1
        heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
        place = parent
    heap[place, 0], heap[place, 1] = loss, column


@kernel
def _drop_first(heap: Integers, size: int) -> None:
    """Remove the smallest entry, so that `size` remain."""
    loss, column = heap[size, 0], heap[size, 1]
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heap[child + 1, 0] < heap[child, 0]
        if heap[child, 0] >= loss:
            break
        heap[place, 0], heap[place, 1] = heap[child, 0], heap[child, 1]
        place = child
    heap[place, 0], heap[place, 1] = loss, column


@costly_kernel(10)
def add_rows(
    edges: Edges,
    starts: Integers,
    roots: Integers,
    state: Array,
    scratch: tuple[Integers, Integers, Integers],
    budget: int,
) -> int:
    """Add rows to the best matching, each by a shortest augmenting path (Dijkstra's search).

    A path ends at a free column, or at a row that gives its column up and stays unmatched.
    Stops once `budget` cells were read, and returns the number of rows added.
    """
    rows, columns, weights = edges
    heap, ties, touched = scratch
    for n_added in range(len(roots)):
        if budget < 0:
            return n_added
        row = roots[n_added]
        worth = 0  # the distance to `row`, plus what it earns
        for cell in range(starts[row], starts[row + 1]):
            worth = max(worth, weights[cell] - state[columns[cell]].price)
        shortest, end = worth, NONE
        loss, column = 0, NONE
        n_heap = n_ties = next_tie = n_touched = 0
        while loss < shortest:
            budget -= 8 + starts[row + 1] - starts[row]
            for cell in range(starts[row], starts[row + 1]):
                reached = state[unsigned(columns[cell])]
                distance = worth - weights[cell] + reached.price
                if distance >= min(shortest, reached.loss):
                    continue
                if reached.loss == UNREACHED:
                    touched[n_touched] = columns[cell]
                    n_touched += 1
                reached.loss, reached.via, reached.previous = distance, cell, column
                if reached.cell == NONE:
                    shortest, end = distance, columns[cell]
                    if shortest == loss:
                        break
                elif distance == loss:  # Ties are common, and need no heap.
                    ties[n_ties] = columns[cell]
                    n_ties += 1
                else:
                    _push(heap, n_heap, distance, columns[cell])
                    n_heap += 1

            column = NONE
            if next_tie < n_ties:
                column = ties[next_tie]
                next_tie += 1
            while column == NONE and n_heap > 0 and heap[0, 0] < shortest:
                if heap[0, 0] == state[heap[0, 1]].loss:  # Otherwise a shorter path came since.
                    loss, column = heap[0, 0], heap[0, 1]
                n_heap -= 1
                _drop_first(heap, n_heap)
            if column == NONE:
                break
            held = state[column].cell
            row, worth = rows[held], loss + weights[held] - state[column].price
            if worth < shortest:
                shortest, end = worth, column

        while end != NONE:
            state[end].cell = state[end].via
            end = state[end].previous
        for place in range(n_touched):
            reached = state[touched[place]]
            reached.price += max(0, shortest - reached.loss)
            reached.loss = UNREACHED
    return len(roots)


@kernel
def raise_prices(
    edges: Edges,
    by_column: tuple[Integers, Indexes, Integers],
    state: Array,
    holders: Array,
    scratch: tuple[Integers, Integers, Integers],
) -> None:
    """Add to each price the length of the shortest path from its column to an end.

    The matching stays the best, and later searches head straight for an end, as in A*.
    This is Dijkstra's search backwards from all ends. `holders` starts as zeros, one for each row.
    """
    (rows, _, weights), (starts, column_rows, column_weights) = edges, by_column
    heap, ties, _ = scratch
    n_heap = n_ties = loss = 0
    for column in range(len(state)):
        held = state[column].cell
        earning = state[column].loss = 0 if held == NONE else weights[held] - state[column].price
        if earning:
            holder = holders[rows[held]]
            holder.column, holder.earning, holder.loss = column, earning, earning
            _push(heap, n_heap, earning, column)
            n_heap += 1
        else:
            ties[n_ties] = column
            n_ties += 1

    for _ in range(len(state)):
        while not n_ties:
            if heap[0, 0] == state[heap[0, 1]].loss:  # Otherwise a shorter path came since.
                loss, ties[0], n_ties = heap[0, 0], heap[0, 1], 1
            n_heap -= 1
            _drop_first(heap, n_heap)
        n_ties -= 1
        column = ties[n_ties]
        price = state[column].price + loss
        state[column].price, state[column].loss = price, UNREACHED
        for cell in range(starts[column], starts[column + 1]):
            holder = holders[unsigned(column_rows[cell])]
            distance = holder.earning - column_weights[cell] + price
            if max(distance, loss) >= holder.loss:
                continue
            holder.loss = state[holder.column].loss = distance
            prefetch(column_rows, starts[holder.column])
            prefetch(column_weights, starts[holder.column])
            if distance == loss:
                ties[n_ties] = holder.column
                n_ties += 1
            else:
                _push(heap, n_heap, distance, holder.column)
                n_heap += 1
