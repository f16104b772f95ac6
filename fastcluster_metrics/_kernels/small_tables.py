"""Many small tables in one array: counting them, applying a policy, and taking their sums.

A table is its height and its width, the sizes of its rows and of its columns, and then its matrix.
Row 0 and column 0 have the unassigned items. Where those are singletons, that side is `lone`.
"""

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Indexes, Integers

from .assignment import COLUMN, NONE, UNREACHED, add_rows
from .compiler import costly_kernel, kernel, unsigned, widened
from .dense import bounds
from .emi import over_both, over_truth
from .sums import entropy, from_parts, in_parts, surprise

BLOCK = 1024  # items
MOST_JOINT_CELLS = 2**15
N_REMEMBERED = 2**10  # predicted sizes
RAISE, DROP, SINGLETONS, CLUSTER = range(4)  # in the order of `policy.RULES`
# `rules` has each side's rule and its lowest label, and the number of true noise labels. The noise
# labels of both sides follow.
RULE, LOWEST, N_TRUE_NOISE, NOISE = 0, 2, 4, 5

Table = tuple[Integers, Integers, Integers]  # the sizes on each side, and the flat matrix
Lone = tuple[int, int]  # 1 for a side that is lone, and so its first ordinary row or column
Totals = tuple[int, int, int, int, int, int, int, int, int]  # as `small.Totals` names them
_UNSUITED = 0, 0, 0, 0, 0, 0, 0, 0, 0


def _n_cells(packed: Integers, starts: Integers, *_: object) -> int:
    return int(packed[starts] @ packed[starts + 1])


def _n_terms(packed: Integers, starts: Integers, lone: Lone, most: int, *_: object) -> int:
    return int(np.minimum(packed[starts], most) @ np.minimum(packed[starts + 1], most))


@kernel
def _table_at(packed: Integers, start: int) -> Table:
    columns = start + 2 + packed[start]
    matrix = columns + packed[start + 1]
    end = matrix + packed[start] * packed[start + 1]
    return packed[start + 2 : columns], packed[columns:matrix], packed[matrix:end]


@kernel
def _new_table(packed: Integers, start: int, height: int, width: int) -> Table:
    packed[start], packed[start + 1] = height, width
    for place in range(start + 2, start + length_of(height, width)):
        packed[unsigned(place)] = 0
    return _table_at(packed, start)


@kernel
def length_of(height: int, width: int) -> int:
    return 2 + height + width + height * width


@kernel
def _side(low: int, high: int, lowest: int, most_cells: int) -> int:
    """The height or the width for these codes. Floats come first, as their range can overflow."""
    return most_cells if low < lowest or float(high) - float(low) > most_cells else high - low + 2


@kernel
def _count(true: Array, pred: Array, width: int, origin: int, cells: Array, matrix: Array) -> None:
    """`origin` is the cell of the codes 0 and 0. Like the codes, it may wrap around."""
    scale, shift = np.uint32(width), np.uint32(origin & 2**32 - 1)
    for start in range(0, len(true), BLOCK):
        length = min(BLOCK, len(true) - start)
        for offset in range(length):  # A loop of its own is vectorised.
            item = unsigned(start + offset)
            row, column = np.uint32(true[item]), np.uint32(pred[item])
            cells[offset] = np.uint32(np.uint32(row * scale) + np.uint32(column + shift))
        _increment(cells, length, matrix)


@kernel
def _increment(cells: Array, length: int, matrix: Array) -> None:
    for line in range(length // 8):
        for offset in range(8):
            matrix[cells[unsigned(8 * line + offset)]] += 1
    for offset in range(length - length % 8, length):
        matrix[cells[offset]] += 1


@kernel
def _move_line(matrix: Integers, start: int, step: int, length: int) -> None:
    """Add a row or a column to the first, and empty it."""
    for place in range(length):
        matrix[place * step] += matrix[start + place * step]
        matrix[start + place * step] = 0


@kernel
def _gather_noise(table: Table, lows: tuple[int, int], rules: Integers) -> None:
    height, width, matrix = len(table[0]), len(table[1]), table[2]
    for place in range(NOISE, len(rules)):
        is_true = place < NOISE + rules[N_TRUE_NOISE]
        low, length = (lows[0], height) if is_true else (lows[1], width)
        if rules[place] >= low and unsigned(rules[place] - low) < unsigned(length - 1):
            line = 1 + rules[place] - low
            if is_true:
                _move_line(matrix, line * width, 1, width)
            else:
                _move_line(matrix, line, width, height)


@kernel
def _under_policy(table: Table, rules: Integers) -> Totals:
    """Apply the rules, and write the sizes. A table that they refuse has no items."""
    (row_sizes, column_sizes, matrix), height, width = table, len(table[0]), len(table[1])
    true_rule, pred_rule, n_uncovered = rules[RULE], rules[RULE + 1], 0
    for row in range(height):
        n_uncovered += matrix[row * width] * (row > 0)
        matrix[row * width] *= pred_rule != DROP
    for column in range(width):
        matrix[column] *= true_rule != DROP

    n_cells = in_both = n_items = 0
    for row in range(height):
        size = 0
        for column in range(width):
            count = matrix[unsigned(row * width + column)]
            column_sizes[column] += count
            size, in_both, n_cells = size + count, in_both + count * count, n_cells + (count > 0)
        row_sizes[row], n_items = size, n_items + size
    if (true_rule == RAISE and row_sizes[0]) or (pred_rule == RAISE and column_sizes[0]):
        return _UNSUITED
    n_covered = n_items - row_sizes[0] - column_sizes[0] + matrix[0]

    # A lone cell stands for as many cells of one item.
    is_true_lone, is_pred_lone = true_rule == SINGLETONS, pred_rule == SINGLETONS
    for place in range(width * is_true_lone + (height - is_true_lone) * is_pred_lone):
        beyond = place - width * is_true_lone
        count = matrix[place if beyond < 0 else (beyond + is_true_lone) * width]
        in_both, n_cells = in_both - count * (count - 1), n_cells + count - (count > 0)
    in_true, n_true = _over_clusters(row_sizes, is_true_lone)
    in_pred, n_pred = _over_clusters(column_sizes, is_pred_lone)
    in_both = (in_both - n_items) >> 1
    return n_items, in_both, in_true, in_pred, n_true, n_pred, n_cells, n_covered, n_uncovered


@kernel
def _over_clusters(sizes: Integers, is_lone: bool) -> tuple[int, int]:
    """The pairs within them, and their number."""
    twice, n_clusters = 0, sizes[0] * is_lone
    for cluster in range(1 if is_lone else 0, len(sizes)):
        size = sizes[unsigned(cluster)]
        twice, n_clusters = twice + size * (size - 1), n_clusters + (size > 0)
    return twice >> 1, n_clusters


@kernel
def _count_table(
    true: Array, pred: Array, true_bounds: tuple[int, int], rules: Integers, packed: Integers
) -> Totals:
    """The table has no items if it outgrows `packed`, or a label is below its side's lowest."""
    (true_low, true_high), (pred_low, pred_high) = true_bounds, bounds(pred)
    height = _side(true_low, true_high, rules[LOWEST], len(packed))
    width = _side(pred_low, pred_high, rules[LOWEST + 1], len(packed))
    if length_of(height, width) > len(packed):
        return _UNSUITED
    table, cells = _new_table(packed, 0, height, width), np.empty(BLOCK, np.uint32)
    origin = widened(1 - (true_low & 2**32 - 1)) * width + (1 - (pred_low & 2**32 - 1))
    _count(true, pred, width, origin, cells, table[2])
    _gather_noise(table, (true_low, pred_low), rules)
    return _under_policy(table, rules)


@kernel
def count_one(true: Array, pred: Array, rules: Integers, packed: Integers) -> Totals:
    return _count_table(true, pred, bounds(true), rules, packed)


@kernel
def _record(found: Totals, start: int, place: int, totals: Integers) -> None:
    for which in range(len(found)):
        totals[which, place] = found[which]
    totals[len(found), place] = start


@kernel
def count_runs(
    true: Array, runs: Array, rules: Integers, most: int, packed: Integers, totals: Integers
) -> int:
    """Write each run's table and its totals, and then its start. A table has up to `most` places.

    Stops when `packed` may be too full for another, and returns the number of runs done.
    """
    true_bounds, start = bounds(true), 0
    for run in range(len(runs)):
        if start + most > len(packed):
            return run
        found = _count_table(true, runs[run], true_bounds, rules, packed[start : start + most])
        _record(found, start, run, totals)
        start += length_of(packed[start], packed[start + 1]) if found[0] else 0
    return len(runs)


@kernel
def _count_jointly(
    codes: tuple[Array, Array, Array], weights: Array | None, scales: tuple[int, int], joint: Array
) -> None:
    """Count the items by `true * scales[0] + one * scales[1] + other`."""
    (true, one, other), cells = codes, np.empty(BLOCK, np.uint16)
    true_scale, one_scale = np.uint16(scales[0]), np.uint16(scales[1])
    for cell in range(len(joint)):
        joint[cell] = 0
    for start in range(0, len(true), BLOCK):
        length = min(BLOCK, len(true) - start)
        for offset in range(length):
            item = unsigned(start + offset)
            cells[offset] = true[item] * true_scale + one[item] * one_scale + other[item]
        if weights is None:
            _increment(cells, length, joint)
        else:
            for offset in range(length):
                joint[cells[offset]] += weights[unsigned(start + offset)]


@costly_kernel(2)
def count_stacked(
    true: Array, runs: Array, weights: Array | None, items: tuple[int, int], tables: Integers
) -> None:
    """Add these items to each run's square table, which is a row of `tables` with its sides set.

    The codes are the rows and the columns themselves. Most of the time goes into incrementing
    counters. So where a three-way table is small, two runs are counted into it together, and it is
    then summed into their two tables.
    """
    span, width, run = slice(*items), tables[0, 0], 0
    first, own = 2 + 2 * width, None if weights is None else weights[span]
    in_twos = width**3 <= min(MOST_JOINT_CELLS, (items[1] - items[0]) // 4)
    joint = np.empty(width**3 if in_twos else width**2, np.uint32)
    while run < len(runs):
        one, matrix = runs[run][span], tables[run][first:]
        if in_twos and run + 1 < len(runs):
            codes, second = (true[span], one, runs[run + 1][span]), tables[run + 1][first:]
            _count_jointly(codes, own, (width * width, width), joint)
            for cell in range(width * width):
                total, row_start = 0, cell - cell % width
                for code in range(width):
                    count = widened(joint[unsigned(cell * width + code)])
                    total += count
                    second[unsigned(row_start + code)] += count
                matrix[cell] += total
            run += 2
        else:
            _count_jointly((true[span], one, one), own, (width, 0), joint)
            for cell in range(width * width):
                matrix[cell] += joint[cell]
            run += 1


@kernel
def apply_rules(packed: Integers, length: int, rules: Integers, totals: Integers) -> None:
    """As `count_runs` does, for counted tables of one length."""
    for place in range(totals.shape[1]):
        _record(
            _under_policy(_table_at(packed, place * length), rules), place * length, place, totals
        )


@kernel
def _histogram(sizes: Integers, lone: int, found: Integers) -> tuple[Integers, Integers]:
    """The distinct sizes in ascending order, and how many clusters have each."""
    distinct, times, length = found[0], found[1], 0
    for cluster in range(len(sizes)):
        size, n_clusters = (1, sizes[0]) if cluster < lone else (sizes[cluster], 1)
        if not (size and n_clusters):
            continue
        place = length  # N items have under sqrt(2N) distinct sizes, so inserting is fast.
        while place and distinct[place - 1] >= size:
            place -= 1
        if place == length or distinct[place] != size:
            for later in range(length, place, -1):
                distinct[later], times[later] = distinct[later - 1], times[later - 1]
            distinct[place], times[place], length = size, 0, length + 1
        times[place] += n_clusters
    return distinct[:length], times[:length]


@kernel
def _widest(packed: Integers, starts: Integers) -> int:
    widest = 0
    for start in starts:
        widest = max(widest, packed[start], packed[start + 1])
    return widest


@kernel
def _total(sizes: Integers) -> int:
    total = 0
    for cluster in range(len(sizes)):
        total += sizes[cluster]
    return total


@kernel
def _conditional_entropy(table: Table, lone: Lone, side: int) -> float:
    """N times that of a side. A cell's term is of its share of its cluster on the other side."""
    (row_sizes, column_sizes, matrix), width = table, len(table[1])
    high = middle = low = 0
    for row in range(lone[0] * side, len(row_sizes)):
        for column in range(lone[1] * (1 - side), width):
            count = matrix[unsigned(row * width + column)]
            if count:
                size = row_sizes[row] if side else column_sizes[column]
                is_lone = row < lone[0] or column < lone[1]
                parts = in_parts(surprise(1, size) * count if is_lone else surprise(count, size))
                high, middle, low = high + parts[0], middle + parts[1], low + parts[2]
    return from_parts(high, middle, low)


@costly_kernel(4, _n_cells)
def sum_entropies(packed: Integers, starts: Integers, lone: Lone, sums: Floats) -> None:
    """Write each table's entropy on both sides, and then its conditional entropies."""
    scratch = np.empty((2, _widest(packed, starts)), np.int64)
    for place in range(len(starts)):
        table = _table_at(packed, starts[place])
        n_items = _total(table[0])
        for side in range(2):
            sizes, times = _histogram(table[1] if side else table[0], lone[side], scratch)
            sums[side, place] = entropy(sizes, times, n_items)
            sums[2 + side, place] = _conditional_entropy(table, lone, side) / n_items


@kernel
def _are_equal(one: tuple[Integers, Integers], other: Integers, length: int) -> bool:
    are_equal = len(one[0]) == length
    for place in range(length if are_equal else 0):
        are_equal &= (one[0][place] == other[0, place]) & (one[1][place] == other[1, place])
    return are_equal


@costly_kernel(60, _n_terms)
def sum_chances(packed: Integers, starts: Integers, lone: Lone, most: int, sums: Floats) -> None:
    """Write `over_both` for each table, and then the numbers of its singletons on both sides.

    A table with more than `most` distinct sizes on a side gets NaN. Runs against one truth share
    the terms of each predicted size.
    """
    widest, n_slots = _widest(packed, starts), N_REMEMBERED if len(starts) > 1 else 1
    scratch, rows = np.empty((3, 2, widest), np.int64), np.empty((widest, 2))
    keys, known, truth, n_sizes = np.zeros((n_slots, 2), np.int64), np.empty((n_slots, 2)), 0, 0
    for place in range(len(starts)):
        table = _table_at(packed, starts[place])
        true, pred = (
            _histogram(table[0], lone[0], scratch[0]),
            _histogram(table[1], lone[1], scratch[1]),
        )
        if max(len(true[0]), len(pred[0])) > most:
            sums[0, place] = np.nan
            continue
        if not _are_equal(true, scratch[2], n_sizes):
            truth, n_sizes = truth + 1, len(true[0])
            for size in range(n_sizes):
                scratch[2, 0, size], scratch[2, 1, size] = true[0][size], true[1][size]
        n_items = _total(table[0])
        for row in range(len(pred[0])):
            size, slot = pred[0][row], pred[0][row] & (n_slots - 1)
            if keys[slot, 0] != size or keys[slot, 1] != truth:
                keys[slot, 0], keys[slot, 1] = size, truth
                known[slot, 0], known[slot, 1] = over_truth(size, true, n_items)
            rows[row, 0], rows[row, 1] = known[slot, 0], known[slot, 1]
        sums[0, place], sums[1, place], sums[2, place] = over_both(pred, rows)
        sums[3, place] = true[1][0] * (true[0][0] == 1)
        sums[4, place] = pred[1][0] * (pred[0][0] == 1)


@kernel
def _new_cluster(clusters: Integers, n_clusters: int, size: int, table: int) -> int:
    clusters[0, n_clusters], clusters[1, n_clusters] = size, table
    return n_clusters + 1


@costly_kernel(3, _n_cells)
def list_cells(
    packed: Integers,
    starts: Integers,
    lone: Lone,
    places: Indexes,
    cells: Integers,
    clusters: Integers,
) -> tuple[int, int, int]:
    """List all tables as one, as `ScoredTable` has it. Returns its cells, rows and columns.

    `places` gets each cell's row and column, and `cells` its count, its repeats and its table.
    For each side, `clusters` gets each one's size and its table.
    """
    n_cells = n_rows = n_columns = 0
    numbers, true, pred = np.empty(_widest(packed, starts), np.int64), clusters[0], clusters[1]
    for table in range(len(starts)):
        row_sizes, column_sizes, matrix = _table_at(packed, starts[table])
        for column in range(lone[1], len(column_sizes)):
            if column_sizes[column]:
                numbers[column] = n_columns
                n_columns = _new_cluster(pred, n_columns, column_sizes[column], table)
        for row in range(len(row_sizes)):
            if row >= lone[0] and row_sizes[row]:
                n_rows = _new_cluster(true, n_rows, row_sizes[row], table)
            for column in range(lone[1] * (row < lone[0]), len(column_sizes)):
                count = matrix[unsigned(row * len(column_sizes) + column)]
                if not count:
                    continue
                number, repeats = numbers[column], 1
                if row < lone[0]:
                    n_rows, count, repeats = _new_cluster(true, n_rows, 1, table), 1, count
                elif column < lone[1]:
                    number, count, repeats = n_columns, 1, count
                    n_columns = _new_cluster(pred, n_columns, 1, table)
                at, n_cells = unsigned(n_cells), n_cells + 1
                places[0, at], places[1, at] = n_rows - 1, number
                cells[0, at], cells[1, at], cells[2, at] = count, repeats, table
    return n_cells, n_rows, n_columns


@costly_kernel(10, _n_cells)
def sum_matched(packed: Integers, starts: Integers, lone: Lone, most: int, sums: Integers) -> None:
    """Write the items in the best matching of each table, which has up to `most` cells."""
    places, cells = np.empty((2, most), np.int32), np.empty((3, most), np.int64)
    clusters, state = np.empty((2, 2, most), np.int64), np.empty(most, COLUMN)
    firsts, roots, ties, touched = np.empty((4, most + 1), np.int64)
    edges, scratch = (
        (places[0], places[1], cells[0]),
        (np.empty((most, 2), np.int64), ties, touched),
    )
    for table in range(len(starts)):
        own = starts[table : table + 1]
        n_cells, height, width = list_cells(packed, own, lone, places, cells, clusters)
        firsts[0] = 0
        for cell in range(n_cells):
            row = places[0, cell]
            firsts[row + 1], roots[row] = cell + 1, row
        for column in range(width):
            state[column].price, state[column].cell, state[column].loss = 0, NONE, UNREACHED
        add_rows(edges, firsts, roots[:height], state, scratch, UNREACHED)
        total = _table_at(packed, own[0])[2][0] * lone[0] * lone[1]
        for column in range(width):
            total += 0 if state[column].cell == NONE else cells[0, state[column].cell]
        sums[table] = total


@kernel
def add_by_cell(true: Array, runs: Array, values: Integers, totals: Integers) -> None:
    """Add to each item's total the value of its cell in each run's square matrix."""
    for run in range(len(runs)):
        pred, own = runs[run], values[run]
        for item in range(len(totals)):
            totals[item] += own[unsigned(true[item]), unsigned(pred[item])]


@kernel
def pack_items(runs: Array, start: int, numbers: Indexes, keys: Integers) -> None:
    """Write two words for each item from `start` on: 1 more than its number, and up to 12 codes."""
    words = np.empty((2, BLOCK), np.int64)
    for first in range(0, len(keys) // 2, BLOCK):
        length, low, high = min(BLOCK, len(keys) // 2 - first), words[0], words[1]
        for offset in range(length):
            low[offset], high[offset] = numbers[unsigned(start + first + offset)] + 1, 0
        for run in range(len(runs)):
            word, codes = low if run < 4 else high, runs[run][start + first :]
            for offset in range(length):
                word[offset] = word[offset] << 8 | widened(codes[offset])
        for offset in range(length):
            at = 2 * (first + offset)
            keys[unsigned(at)], keys[unsigned(at + 1)] = low[offset], high[offset]
