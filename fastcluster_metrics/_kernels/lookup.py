"""From a value for each cell of a table, back to the items. A cell that is not there has 0."""

from fastcluster_metrics._arrays import Array, Integers

from .compiler import kernel, unsigned


@kernel
def add_from_matrix(true: Array, pred: Array, matrix: Integers, totals: Integers) -> None:
    """The last row and the last column are zeros, and stand for all codes past them."""
    last_row, last_column = matrix.shape[0] - 1, matrix.shape[1] - 1
    for item in range(len(totals)):
        row, column = min(true[item], last_row), min(pred[item], last_column)
        totals[item] += matrix[unsigned(row), unsigned(column)]


@kernel
def add_from_cells(
    true: Array, pred: Array, cells: tuple[Integers, Integers, Integers], totals: Integers
) -> None:
    """`cells` has where each row starts, the ascending columns, and the values.

    The last row is empty, and stands for all codes past it.
    """
    starts, columns, values = cells
    for item in range(len(totals)):
        row = min(true[item], len(starts) - 2)
        low, length = starts[row], starts[row + 1] - starts[row]
        while length > 1:
            half = length >> 1
            low += half * (columns[unsigned(low + half)] <= pred[item])
            length -= half
        if length and columns[unsigned(low)] == pred[item]:
            totals[item] += values[unsigned(low)]
