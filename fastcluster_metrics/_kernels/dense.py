"""Counting into a matrix that has a cell for every pair of codes in a window."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, prefetch, unsigned, widened

BLOCK = 256
LOOKAHEAD = 512  # items
JOINT_BLOCK = 1024
MOST_JOINT_CELLS = 2**15


@kernel
def bounds(codes: Array) -> tuple[int, int]:
    low = high = codes[0]
    for item in range(len(codes)):
        low = min(low, codes[item])
        high = max(high, codes[item])
    return int(low), int(high)


@kernel
def find_streaks(true: Array, pred: Array, starts: Integers) -> int:
    """Write where each streak of equal neighbouring items starts. Returns how many."""
    starts[0] = 0
    n_streaks = 1
    for previous in range(len(true) - 1):
        item = unsigned(previous + 1)
        starts[unsigned(n_streaks)] = item
        n_streaks += (true[item] != true[previous]) | (pred[item] != pred[previous])
    return n_streaks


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
    """Add the items to the flat matrix, and list the strays: those outside the limits.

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
                at = unsigned(start + offset)
                row, column = widened(true[at]), widened(pred[at])
                outside |= (row < true_low) | (row > true_high)
                outside |= (column < pred_low) | (column > pred_high)
                if weights is not None:
                    outside |= not _is_plain(weights[at], heaviest)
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
            row, column = widened(true[unsigned(item)]), widened(pred[unsigned(item)])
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
def _drop_empty(indexes: Indexes, sizes: Integers, codes: Integers, low: int) -> int:
    """Renumber the indexes to skip the empty clusters, whose sizes and codes are left out too."""
    ranks, n_used = np.empty(len(sizes), np.int32), 0
    for place in range(len(sizes)):
        if sizes[place]:
            sizes[n_used], codes[n_used], ranks[place] = sizes[place], low + place, n_used
            n_used += 1
    for cell in range(len(indexes)):
        indexes[cell] = ranks[unsigned(indexes[cell])]
    return n_used


@kernel
def list_cells(
    matrix: Integers,
    window: tuple[int, int, int, int],
    rows: Indexes,
    columns: Indexes,
    counts: Integers,
    sizes: Integers,
    codes: Integers,
) -> tuple[int, int, int]:
    """Write the non-zero cells. Returns the numbers of rows and columns in use, and of items.

    `columns` has one spare place. `sizes`, which starts as zeros, and `codes` have a place for each
    row of the window, and then for each column.
    """
    true_low, true_high, pred_low, pred_high = window
    height, width = true_high - true_low + 1, pred_high - pred_low + 1
    row_sizes, column_sizes = sizes[:height], sizes[height:]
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
    n_rows = _drop_empty(rows, row_sizes, codes, true_low)
    return n_rows, _drop_empty(columns[:-1], column_sizes, codes[height:], pred_low), int(n_items)


@kernel
def _count_jointly(
    true: Array, one: Array, other: Array, scales: tuple[int, int], joint: Array
) -> None:
    """Count the items by `true * scales[0] + one * scales[1] + other`."""
    true_scale, one_scale = np.uint16(scales[0]), np.uint16(scales[1])
    cells = np.empty(JOINT_BLOCK, np.uint16)
    for cell in range(len(joint)):
        joint[cell] = 0
    for start in range(0, len(true), JOINT_BLOCK):
        length = min(JOINT_BLOCK, len(true) - start)
        for offset in range(length):
            item = unsigned(start + offset)
            cells[offset] = true[item] * true_scale + one[item] * one_scale + other[item]
        for line in range(length // 8):
            for offset in range(8):
                joint[cells[unsigned(8 * line + offset)]] += 1
        for offset in range(length - length % 8, length):
            joint[cells[offset]] += 1


@kernel
def count_stacked(
    codes: Array, rows: tuple[int, int], items: tuple[int, int], width: int, matrices: Integers
) -> None:
    """Add the table of row `rows[0]` against row `rows[1] + k` to `matrices[k]`, for every k.

    Most of the time goes into incrementing counters. So where a three-way table is small, two runs
    are counted into it together, and it is then summed into their two tables.
    """
    (true_row, first), (start, stop) = rows, items
    true = codes[true_row][start:stop]
    in_twos = width**3 <= min(MOST_JOINT_CELLS, (stop - start) // 4)
    joint = np.empty(width**3 if in_twos else width**2, np.uint32)
    run = 0
    while run < len(matrices):
        one = codes[first + run][start:stop]
        if in_twos and run + 1 < len(matrices):
            other = codes[first + run + 1][start:stop]
            _count_jointly(true, one, other, (width * width, width), joint)
            for cell in range(width * width):
                total, row_start = 0, cell - cell % width
                for code in range(width):
                    count = joint[unsigned(cell * width + code)]
                    total += count
                    matrices[run + 1, unsigned(row_start + code)] += count
                matrices[run, cell] += total
            run += 2
        else:
            _count_jointly(true, one, one, (width, 0), joint)
            for cell in range(width * width):
                matrices[run, cell] += joint[cell]
            run += 1
