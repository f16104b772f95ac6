"""From a value for each cell of a table, back to the items. A cell that is not there has 0."""

from fastcluster_metrics._arrays import Array, Integers

from .compiler import kernel, unsigned, widened


@kernel
def _place(code: int, low: int, last: int) -> int:
    """A code below the lowest wraps around, and so takes the last place too."""
    return min(unsigned(widened(code) - low), unsigned(last))


@kernel
def add_from_matrix(
    true: Array, pred: Array, lows: tuple[int, int], matrix: Integers, totals: Integers
) -> None:
    """The last row and the last column are zeros, and stand for all codes outside the others."""
    for item in range(len(totals)):
        row = _place(true[item], lows[0], matrix.shape[0] - 1)
        totals[item] += matrix[row, _place(pred[item], lows[1], matrix.shape[1] - 1)]


@kernel
def add_from_cells(
    true: Array,
    pred: Array,
    lowest: int,
    cells: tuple[Integers, Integers, Integers],
    totals: Integers,
) -> None:
    """`cells` has where each row starts, the ascending columns, and the values.

    The last row is empty, and stands for all codes outside the others.
    """
    starts, columns, values = cells
    for item in range(len(totals)):
        row = widened(_place(true[item], lowest, len(starts) - 2))
        low, length = starts[row], starts[row + 1] - starts[row]
        while length > 1:
            half = length >> 1
            low += half * (columns[unsigned(low + half)] <= pred[item])
            length -= half
        if length and columns[unsigned(low)] == pred[item]:
            totals[item] += values[unsigned(low)]


@kernel
def find_changed(
    codes: tuple[Array, Array], lows: tuple[int, int], events: tuple[Array, Array], items: Integers
) -> int:
    """Write the items whose two codes differ in their events. Returns how many."""
    (old, new), n_changed = codes, 0
    for item in range(len(old)):
        items[unsigned(n_changed)] = item
        before = events[0][_place(old[item], lows[0], len(events[0]) - 1)]
        n_changed += before != events[1][_place(new[item], lows[1], len(events[1]) - 1)]
    return n_changed
