"""Counting into a matrix that has a cell for every pair of codes in a window."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, prefetch, unsigned

BLOCK = 256
LOOKAHEAD = 512  # items


@kernel
def _is_plain(weight: float, heaviest: int) -> bool:
    """Whether a weight is whole and in range. NaN must not reach the conversion."""
    return int(weight if (weight >= 0) & (weight <= heaviest) else 0) == weight


@kernel
def count(
    true: Array,
    pred: Array,
    weights: Array | None,
    limits: tuple[int, int, int, int, int],
    matrix: Integers,
    strays: Integers,
) -> int:
    """Add the items to the flat matrix, and note the positions of those outside the limits.

    The limits are the window of codes and the heaviest weight: checking weights here saves a pass.
    Returns the number of strays, or -1 if there is no room to note them all.
    """
    true_low, true_high, pred_low, pred_high, heaviest = limits
    width = np.uint32(pred_high - pred_low + 1)
    cells = np.empty(BLOCK, np.uint32)
    n_strays = 0
    for start in range(0, len(true), BLOCK):
        if start + BLOCK <= len(true):
            # This loop has no branch and no increment, so it is vectorised.
            outside = False
            for offset in range(BLOCK):
                row, column = true[unsigned(start + offset)], pred[unsigned(start + offset)]
                outside |= (row < true_low) | (row > true_high)
                outside |= (column < pred_low) | (column > pred_high)
                if weights is not None:
                    outside |= not _is_plain(weights[unsigned(start + offset)], heaviest)
                cells[offset] = np.uint32(row - true_low) * width + np.uint32(column - pred_low)
            if not outside:
                for line in range(start, start + BLOCK, 8):
                    # The next blocks arrive from memory while this one is being counted.
                    prefetch(true, line + LOOKAHEAD)
                    prefetch(pred, line + LOOKAHEAD)
                    if weights is not None:
                        prefetch(weights, line + LOOKAHEAD)
                    for offset in range(8):
                        weight = 1 if weights is None else int(weights[unsigned(line + offset)])
                        matrix[cells[unsigned(line - start + offset)]] += weight
                continue
        for item in range(start, min(start + BLOCK, len(true))):
            row, column = true[unsigned(item)], pred[unsigned(item)]
            inside = true_low <= row <= true_high and pred_low <= column <= pred_high
            if inside and (True if weights is None else _is_plain(weights[item], heaviest)):
                cell = unsigned((row - true_low) * width + (column - pred_low))
                matrix[cell] += 1 if weights is None else int(weights[item])
            elif n_strays == len(strays):
                return -1
            else:
                strays[n_strays] = item
                n_strays += 1
    return n_strays


@kernel
def _drop_empty(indexes: Indexes, sizes: Integers, low: int) -> tuple[Integers, Integers]:
    """Renumber the indexes to skip the empty clusters. Returns the others' sizes and codes."""
    codes, ranks, n_used = np.empty(len(sizes), np.int64), np.empty(len(sizes), np.int32), 0
    for place in range(len(sizes)):
        if sizes[place]:
            sizes[n_used], codes[n_used], ranks[place] = sizes[place], low + place, n_used
            n_used += 1
    for cell in range(len(indexes)):
        indexes[cell] = ranks[unsigned(indexes[cell])]
    return sizes[:n_used], codes[:n_used]


@kernel
def list_cells(
    matrix: Integers, window: tuple[int, int, int, int]
) -> tuple[tuple[Indexes, Indexes, Integers, Integers, Integers, int], Integers, Integers]:
    """The fields of `Counted`: the non-zero cells, numbering only the rows and columns in use."""
    true_low, true_high, pred_low, pred_high = window
    height, width = true_high - true_low + 1, pred_high - pred_low + 1
    n_cells = 0
    for cell in range(len(matrix)):
        n_cells += matrix[cell] != 0
    rows, columns = np.empty(n_cells, np.int32), np.empty(n_cells + 1, np.int32)
    counts = np.empty(n_cells, np.int64)
    row_sizes, column_sizes = np.zeros(height, np.int64), np.zeros(width, np.int64)
    end = n_items = 0
    for row in range(height):
        start = end
        for column in range(width):
            # An empty cell is written too, and then overwritten: a branch would be mispredicted.
            columns[unsigned(end)] = column
            end += matrix[unsigned(row * width + column)] != 0
        for cell in range(start, end):
            at, used = unsigned(cell), unsigned(columns[unsigned(cell)])
            count = matrix[unsigned(row * width) + used]
            rows[at], counts[at] = row, count
            row_sizes[row] += count
            column_sizes[used] += count
        n_items += row_sizes[row]
    row_sizes, row_codes = _drop_empty(rows, row_sizes, true_low)
    column_sizes, column_codes = _drop_empty(columns[:-1], column_sizes, pred_low)
    return (rows, columns[:-1], counts, row_sizes, column_sizes, n_items), row_codes, column_codes
