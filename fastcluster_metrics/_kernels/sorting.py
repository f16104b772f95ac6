"""Counting by sorting. A pair of codes is packed into one key, the row in the high bits."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import kernel, unsigned, widened
from .memory import add_atomically, prefetch

BLOCK = 512
_MOST_DIGIT_BITS, _MOST_SLOT_BITS = 11, 13
_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
# The lowest code of each side, the bits of a column, and the bits of a key below its bucket's.
Packing = tuple[int, int, int, int]


@kernel
def _fill_keys(true: Array, pred: Array, packing: Packing, keys: Integers) -> None:
    """A loop of its own is vectorised."""
    true_low, pred_low, column_bits, _ = packing
    for item in range(len(true)):
        row, column = widened(true[item]) - true_low, widened(pred[item]) - pred_low
        keys[item] = row << column_bits | column


@kernel
def count_buckets(true: Array, pred: Array, packing: Packing, sizes: Integers) -> None:
    """Count the items by the top bits of their keys."""
    keys, shift = np.empty(BLOCK, np.int64), packing[3] & 63
    for start in range(0, len(true), BLOCK):
        _fill_keys(true[start : start + BLOCK], pred[start : start + BLOCK], packing, keys)
        for offset in range(min(BLOCK, len(true) - start)):
            sizes[unsigned(keys[offset] >> shift)] += 1


@kernel
def scatter(
    sides: tuple[Array, Array],
    weights: Integers | None,
    packing: Packing,
    weight_bits: int,
    places: Integers,
    records: Array,
) -> None:
    """Write each item at its bucket's next place, as the rest of its key and then its weight."""
    (true, pred), keys, shift = sides, np.empty(BLOCK, np.int64), packing[3] & 63
    for start in range(0, len(true), BLOCK):
        _fill_keys(true[start : start + BLOCK], pred[start : start + BLOCK], packing, keys)
        for offset in range(min(BLOCK, len(true) - start)):
            bucket, record = unsigned(keys[offset] >> shift), keys[offset] & (1 << shift) - 1
            if weights is not None:
                weight = weights[unsigned(start + offset)] & (1 << weight_bits) - 1
                record = record << weight_bits | weight
            at = places[bucket]
            records[unsigned(at)], places[bucket] = record, at + 1
            prefetch(records, at + 16)


@kernel
def sum_buckets(
    records: Array,
    edges: Integers,
    key_bits: int,
    weight_bits: int | None,
    batch: tuple[Integers, Integers],
) -> int:
    """Write the distinct keys in order, with their non-zero totals. Returns how many there are."""
    (keys, counts), largest, length = batch, 0, 0
    for bucket in range(len(edges) - 1):
        largest = max(largest, edges[bucket + 1] - edges[bucket])
    sums, spare = np.empty(largest + 1, np.int64), np.empty(largest + 1, np.int64)
    recent = np.zeros(min(1 << _MOST_SLOT_BITS, largest), np.int64)
    count_bits = 63 - max(1, key_bits)
    for bucket in range(len(edges) - 1):
        own = records[edges[bucket] : edges[bucket + 1]]
        if not len(own):
            continue
        # With one slot, the sums stay in the order of the records.
        is_sorted, n_slots = _is_sorted(own, weight_bits), 1
        while not is_sorted and n_slots < min(len(recent), len(own) // 4):
            n_slots *= 2
        n_sums = _add_repeats(own, weight_bits, count_bits, recent[:n_slots], sums)
        ordered = sums[:n_sums]
        if not is_sorted:
            ordered = _radix_sort(ordered, spare[:n_sums], count_bits)
        length += _add_equal(
            ordered, count_bits, bucket << key_bits, keys[length:], counts[length:]
        )
    return length


@kernel
def _is_sorted(records: Array, weight_bits: int | None) -> bool:
    shift = 0 if weight_bits is None else weight_bits & 63
    for item in range(1, len(records)):
        if widened(records[item]) >> shift < widened(records[item - 1]) >> shift:
            return False
    return True


@kernel
def _add_repeats(
    records: Array, weight_bits: int | None, count_bits: int, recent: Integers, sums: Integers
) -> int:
    """Most repeats of a key meet in a small table, which leaves far less to sort.

    A sum is a key above a count. It leaves the table when another key needs its slot, or its count
    would overflow. The table starts and ends as zeros. Returns the number of sums.
    """
    count_bits, n_sums, mask = count_bits & 63, 0, (1 << count_bits) - 1
    for item in range(len(records)):
        key, weight = widened(records[item]), 1
        if weight_bits is not None:
            key, weight = key >> (weight_bits & 63), key & (1 << (weight_bits & 63)) - 1
        slot = unsigned(key) * _ODD >> unsigned(64 - _MOST_SLOT_BITS) & unsigned(len(recent) - 1)
        old, empty = recent[slot], key << count_bits
        leaves = unsigned(old - empty) > unsigned(mask - weight)
        recent[slot] = (empty if leaves else old) + weight
        # A sum that stays is written too, and then overwritten: a branch would be mispredicted.
        sums[unsigned(n_sums)] = old
        n_sums += leaves & (old & mask != 0)
    for place in range(len(recent)):
        sums[unsigned(n_sums)] = recent[place]
        n_sums += recent[place] & mask != 0
        recent[place] = 0
    return n_sums


@kernel
def _radix_sort(source: Integers, target: Integers, low_bit: int) -> Integers:
    """Sort by the bits from `low_bit` up. Returns the one of the two arrays that is sorted."""
    widest = _MOST_DIGIT_BITS if len(source) > 2**10 else 8 if len(source) > 2**6 else 5
    n_digits = -(-(63 - low_bit) // widest)
    digit_bits = -(-(63 - low_bit) // n_digits)
    places, mask = np.empty(1 << digit_bits, np.uint32), (1 << digit_bits) - 1
    for step in range(n_digits):
        shift, total = (low_bit + step * digit_bits) & 63, 0
        for digit in range(len(places)):
            places[digit] = 0
        for item in range(len(source)):
            places[unsigned(source[item] >> shift & mask)] += 1
        for digit in range(len(places)):
            places[digit], total = total, total + places[digit]
        for item in range(len(source)):
            own = unsigned(source[item] >> shift & mask)
            at = places[own]
            target[at], places[own] = source[item], at + 1
        source, target = target, source
    return source


@kernel
def _add_equal(sums: Integers, count_bits: int, base: int, keys: Integers, counts: Integers) -> int:
    last, previous, total, shift = -1, -1, 0, count_bits & 63
    for item in range(len(sums)):
        key = sums[item] >> shift
        # The last of the equal keys leaves the right total: a branch would be mispredicted.
        last += key != previous
        total = total * (key == previous) + (sums[item] & (1 << shift) - 1)
        keys[unsigned(last)], counts[unsigned(last)], previous = base | key, total, key
    return last + 1


@kernel
def pack(
    cells: tuple[Indexes, Indexes], codes: tuple[Integers, Integers], shift: int, keys: Integers
) -> None:
    """Write the keys of a table's cells, given the code of each of its rows and columns."""
    (rows, columns), (row_codes, column_codes) = cells, codes
    for cell in range(len(keys)):
        keys[cell] = (
            row_codes[unsigned(rows[cell])] << shift | column_codes[unsigned(columns[cell])]
        )


@kernel
def merge(
    left: tuple[Integers, Integers],
    right: tuple[Integers, Integers],
    merged: tuple[Integers, Integers],
) -> int:
    """Merge two sorted batches, adding the counts of a shared key. Returns the merged length."""
    (left_keys, left_counts), (right_keys, right_counts) = left, right
    keys, counts = merged
    i = j = length = 0
    while i < len(left_keys) and j < len(right_keys):
        left_key, right_key = left_keys[unsigned(i)], right_keys[unsigned(j)]
        # All ones where that side is taken, since a branch here would be mispredicted.
        from_left, from_right = ~(right_key - left_key) >> 63, ~(left_key - right_key) >> 63
        keys[unsigned(length)] = min(left_key, right_key)
        counts[unsigned(length)] = (left_counts[unsigned(i)] & from_left) + (
            right_counts[unsigned(j)] & from_right
        )
        i, j, length = i - from_left, j - from_right, length + 1
    for rest in range(i, len(left_keys)):
        keys[length], counts[length] = left_keys[rest], left_counts[rest]
        length += 1
    for rest in range(j, len(right_keys)):
        keys[length], counts[length] = right_keys[rest], right_counts[rest]
        length += 1
    return length


@kernel
def add_sizes(
    batch: tuple[Integers, Integers], shift: int, sizes: tuple[Integers, Integers]
) -> None:
    """Add each count to the size of its row and of its column, while other threads do too."""
    (keys, counts), (row_sizes, column_sizes), mask = batch, sizes, (1 << shift) - 1
    for cell in range(len(keys)):
        prefetch(column_sizes, keys[unsigned(min(cell + 24, len(keys) - 1))] & mask)
        add_atomically(column_sizes, keys[cell] & mask, counts[cell])
    for cell in range(len(keys)):
        row = keys[cell] >> shift
        if row == keys[0] >> shift or row == keys[-1] >> shift:  # Only these are in other batches.
            add_atomically(row_sizes, row, counts[cell])
        else:
            row_sizes[unsigned(row)] += counts[cell]


@kernel
def drop_empty(
    sizes: Integers, firsts: tuple[int, int], ranks: Indexes, used: tuple[Integers, Integers]
) -> None:
    """Write the non-zero sizes and their codes, and each code's rank. Both count from `firsts`."""
    (first_code, first_rank), (used_sizes, codes), n_used = firsts, used, 0
    for code in range(len(sizes)):
        if n_used == len(codes):
            return
        # An empty one is written too, and then overwritten: a branch would be mispredicted.
        ranks[code] = first_rank + n_used
        used_sizes[unsigned(n_used)], codes[unsigned(n_used)] = sizes[code], first_code + code
        n_used += sizes[code] != 0


@kernel
def unpack(
    keys: Integers, shift: int, ranks: tuple[Indexes, Indexes], cells: tuple[Indexes, Indexes]
) -> None:
    (row_ranks, column_ranks), (rows, columns), mask = ranks, cells, (1 << shift) - 1
    for cell in range(len(keys)):
        rows[cell] = row_ranks[unsigned(keys[cell] >> shift)]
        columns[cell] = column_ranks[unsigned(keys[cell] & mask)]
