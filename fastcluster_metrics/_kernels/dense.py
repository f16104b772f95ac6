"""Counting into a matrix that has a cell for every pair of codes in a window, and listing cells."""

import numpy as np

from fastcluster_metrics._arrays import Array, Edges, Indexes, Integers

from .compiler import kernel, unsigned, widened
from .memory import prefetch

BLOCK = 256
LOOKAHEAD = 512  # items

Four = tuple[int, int, int, int]
Box = tuple[tuple[int, int, int], tuple[int, int, int]]  # the lowest codes, and the highest
Parts = tuple[Indexes, Indexes, Integers, Integers, Integers]  # rows, columns, counts, sizes, codes
Shape = tuple[int, int, int, int, int]  # as `Cells.unpacked` takes it


@kernel
def bounds(codes: Array) -> tuple[int, int]:
    low = high = codes[0]
    for item in range(len(codes)):
        low = min(low, codes[item])
        high = max(high, codes[item])
    return int(widened(low)), int(widened(high))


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
    matrix: Array,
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
def _parts(packed: Integers, n_cells: int, n_codes: int) -> Parts:
    """The layout that `Cells.unpacked` reads. The columns have a spare place."""
    indexes = np.frombuffer(packed[n_cells : 2 * n_cells + 1], np.int32)
    clusters = packed[2 * n_cells + 1 :]
    return (
        indexes[:n_cells],
        indexes[n_cells:],
        packed[:n_cells],
        clusters[:n_codes],
        clusters[n_codes : 2 * n_codes],
    )


@kernel
def _drop_empty(parts: Parts, height: int, lows: tuple[int, int]) -> Shape:
    """Sum the sizes, and renumber the rows and then the columns to skip the empty ones."""
    rows, columns, counts, sizes, codes = parts
    ranks, n_rows, n_used, n_items = np.empty(len(sizes), np.int32), 0, 0, 0
    for place in range(len(sizes)):
        sizes[place] = 0
    start = n_before = 0
    for cell in range(len(counts)):
        sizes[unsigned(height + columns[cell])] += counts[cell]
        n_items += counts[cell]
        if cell + 1 == len(counts) or rows[unsigned(cell + 1)] != rows[cell]:
            sizes[unsigned(rows[cell])], n_before = n_items - n_before, n_items
    for place in range(len(sizes)):
        if place == height:
            n_rows = start = n_used
        if sizes[place]:
            sizes[n_used], ranks[place] = sizes[place], n_used - start
            codes[n_used] = lows[0] + place if place < height else lows[1] + (place - height)
            n_used += 1
    for cell in range(len(counts)):
        rows[cell] = ranks[unsigned(rows[cell])]
        columns[cell] = ranks[unsigned(height + columns[cell])]
    return len(counts), len(sizes), n_rows, n_used, int(n_items)


@kernel
def count_nonzero(matrix: Array) -> int:
    n_cells = 0
    for cell in range(len(matrix)):
        n_cells += matrix[cell] != 0
    return n_cells


@kernel
def list_cells(matrix: Array, window: Four, n_cells: int, packed: Integers) -> Shape:
    """Write the non-zero cells of a flat matrix."""
    true_low, true_high, pred_low, pred_high = window
    height, width = true_high - true_low + 1, pred_high - pred_low + 1
    parts, end = _parts(packed, n_cells, height + width), 0
    rows, columns, counts, _, _ = parts
    for row in range(height):
        start = end
        for column in range(width):
            # An empty cell is written too, and then overwritten: a branch would be mispredicted.
            columns[unsigned(end)] = column
            end += matrix[unsigned(row * width + column)] != 0
        for cell in range(start, end):
            at = unsigned(cell)
            rows[at], counts[at] = row, matrix[unsigned(row * width + columns[at])]
    return _drop_empty(parts, height, (true_low, pred_low))


@kernel
def count_and_list(true: Array, pred: Array, weights: Array | None, packed: Integers) -> Shape:
    """The whole dense count in one call. It gives no items if the matrix outgrows `packed`."""
    (true_low, true_high), (pred_low, pred_high) = bounds(true), bounds(pred)
    # In floats first, as the range of int64 codes can overflow.
    if max(float(true_high) - float(true_low), float(pred_high) - float(pred_low)) > 2**30:
        return 0, 0, 0, 0, 0
    height, width = true_high - true_low + 1, pred_high - pred_low + 1
    if height * width > len(packed):
        return 0, 0, 0, 0, 0
    matrix, limits = np.zeros(height * width, np.int64), (true_low, true_high, pred_low, pred_high)
    count(true, pred, weights, (*limits, 2**62), matrix, matrix[:0])
    n_cells = count_nonzero(matrix)
    if 2 * (n_cells + height + width) >= len(packed):
        return 0, 0, 0, 0, 0
    return list_cells(matrix, limits, n_cells, packed)


@kernel
def drop_clusters(
    edges: Edges, noise_targets: tuple[Indexes, Indexes], drops: tuple[bool, bool], packed: Integers
) -> tuple[Shape, Four]:
    """Copy a table without the rows or columns that have `noise_targets`, for each side that drops.

    Also returns four totals: the items kept in those rows, and in those columns; and all the items
    in other rows, and in other rows and columns.
    """
    rows, columns, counts = edges
    shape = len(noise_targets[0]), len(noise_targets[1])
    n_cells = kept_rows = kept_columns = other_rows = others = 0
    for cell in range(len(counts)):
        in_rows, in_columns = _is_out(rows[cell], columns[cell], noise_targets)
        is_kept = not ((in_rows & drops[0]) | (in_columns & drops[1]))
        n_cells += is_kept
        kept_rows += counts[cell] * (is_kept & in_rows)
        kept_columns += counts[cell] * (is_kept & in_columns)
        other_rows += counts[cell] * (not in_rows)
        others += counts[cell] * (not (in_rows | in_columns))
    parts, end = _parts(packed, n_cells, shape[0] + shape[1]), 0
    for cell in range(len(counts)):
        in_rows, in_columns = _is_out(rows[cell], columns[cell], noise_targets)
        if not ((in_rows & drops[0]) | (in_columns & drops[1])):
            parts[0][end], parts[1][end], parts[2][end] = rows[cell], columns[cell], counts[cell]
            end += 1
    return _drop_empty(parts, shape[0], (0, 0)), (kept_rows, kept_columns, other_rows, others)


@kernel
def _is_out(row: int, column: int, noise_targets: tuple[Indexes, Indexes]) -> tuple[bool, bool]:
    return noise_targets[0][unsigned(row)] >= 0, noise_targets[1][unsigned(column)] >= 0


@kernel
def count_three(
    codes: tuple[Array, Array, Array],
    weights: Integers | None,
    box: Box,
    matrix: Array,
    carries: Array,
) -> int:
    """Add the items to a flat three-way table, whose spare last cell pads the last block.

    Without weights it has bytes, so that it fits the cache. A cell is listed in `carries` each time
    that it passes 255. Returns their number, or -1 if an item is outside the box.
    """
    (true, one, other), (lows, highs), n_carries = codes, box, 0
    height, width = np.uint32(highs[1] - lows[1] + 1), np.uint32(highs[2] - lows[2] + 1)
    cells = np.empty(BLOCK, np.uint32)
    for start in range(0, len(true), BLOCK):
        length, outside = min(BLOCK, len(true) - start), False
        for offset in range(length):
            at = unsigned(start + offset)
            layer, row, column = widened(true[at]), widened(one[at]), widened(other[at])
            outside |= (layer < lows[0]) | (layer > highs[0]) | (row < lows[1]) | (row > highs[1])
            outside |= (column < lows[2]) | (column > highs[2])
            line = np.uint32(np.uint32(layer - lows[0]) * height + np.uint32(row - lows[1]))
            cells[offset] = np.uint32(line * width + np.uint32(column - lows[2]))
        if outside:
            return -1
        if weights is not None:
            for offset in range(length):
                matrix[cells[offset]] += weights[unsigned(start + offset)]
            continue
        for offset in range(length, BLOCK):
            cells[offset] = len(matrix) - 1
        for first in range(0, BLOCK, 16):
            prefetch(true, start + first + LOOKAHEAD)
            prefetch(one, start + first + LOOKAHEAD)
            prefetch(other, start + first + LOOKAHEAD)
            for offset in range(16):
                cell = cells[unsigned(first + offset)]
                count = matrix[cell] = np.uint8(matrix[cell] + np.uint8(1))
                if count == 0:
                    carries[unsigned(n_carries)] = cell
                    n_carries += 1
    return n_carries
