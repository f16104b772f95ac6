"""Counting into a matrix that has a cell for every pair of codes in a window."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, prefetch, unsigned

BLOCK = 256
LOOKAHEAD = 512  # items


@kernel
def count(
    true: Array,
    pred: Array,
    weights: Integers | None,
    window: tuple[int, int, int, int],
    matrix: Integers,
    strays: Integers,
) -> int:
    """Add the items to the flat matrix, and note the positions of those outside the window.

    Returns the number of strays, or -1 if there is no room to note them all.
    """
    true_low, true_high, pred_low, pred_high = window
    width = np.uint32(pred_high - pred_low + 1)
    cells = np.empty(BLOCK, np.uint32)
    n_strays = 0
    for start in range(0, len(true), BLOCK):
        if weights is None and start + BLOCK <= len(true):
            # Apart from the increments this loop has no branch, so it is vectorised.
            outside = False
            for offset in range(BLOCK):
                row, column = true[unsigned(start + offset)], pred[unsigned(start + offset)]
                outside |= (row < true_low) | (row > true_high)
                outside |= (column < pred_low) | (column > pred_high)
                cells[offset] = np.uint32(row - true_low) * width + np.uint32(column - pred_low)
            if not outside:
                for line in range(0, BLOCK, 8):
                    # The next blocks arrive from memory while this one is being counted.
                    prefetch(true, start + line + LOOKAHEAD)
                    prefetch(pred, start + line + LOOKAHEAD)
                    for offset in range(8):
                        matrix[cells[unsigned(line + offset)]] += 1
                continue
        for item in range(start, min(start + BLOCK, len(true))):
            row, column = true[unsigned(item)], pred[unsigned(item)]
            if true_low <= row <= true_high and pred_low <= column <= pred_high:
                cell = unsigned((row - true_low) * width + (column - pred_low))
                matrix[cell] += 1 if weights is None else weights[unsigned(item)]
            elif n_strays == len(strays):
                return -1
            else:
                strays[n_strays] = item
                n_strays += 1
    return n_strays


@kernel
def add_margins(matrix: Integers, row_sizes: Integers, column_sizes: Integers) -> int:
    """Sum the rows and the columns, and return the number of non-zero cells."""
    n_cells = 0
    for row in range(len(row_sizes)):
        size = 0
        for column in range(len(column_sizes)):
            count = matrix[unsigned(row * len(column_sizes) + column)]
            size += count
            column_sizes[column] += count
            n_cells += count != 0
        row_sizes[row] = size
    return n_cells


@kernel
def list_cells(
    matrix: Integers,
    width: int,
    used_rows: Integers,
    used_columns: Integers,
    cells: tuple[Indexes, Indexes, Integers],
) -> None:
    """Write the non-zero cells, numbering only the rows and columns in use."""
    rows, columns, counts = cells
    cell = 0
    for row in range(len(used_rows)):
        for column in range(len(used_columns)):
            if cell == len(counts):
                return
            # An empty cell is written too, and overwritten: a branch would be mispredicted.
            count = matrix[unsigned(used_rows[row] * width + used_columns[column])]
            at = unsigned(cell)
            rows[at], columns[at], counts[at] = row, column, count
            cell += count != 0
