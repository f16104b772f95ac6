"""Counting by sorting. A pair of codes is packed into one key, the row in the high bits."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import add_atomically, kernel, prefetch, unsigned, widened

BLOCK = 512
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
def sum_equal(
    records: Array,
    edges: Integers,
    key_bits: int,
    weight_bits: int | None,
    batch: tuple[Integers, Integers],
) -> int:
    """Write each distinct key of the sorted buckets with its total. Returns how many there are."""
    (keys, counts), last, running = batch, -1, 0
    for bucket in range(len(edges) - 1):
        previous, own = -1, records[edges[bucket] : edges[bucket + 1]]
        for item in range(len(own)):
            key = widened(own[item])
            if weight_bits is None:
                running += 1
            else:
                running += key & (1 << weight_bits) - 1
                key >>= weight_bits
            # The last of the equal keys leaves the right total: a branch would be mispredicted.
            last += key != previous
            keys[unsigned(last)], counts[unsigned(last)] = bucket << key_bits | key, running
            previous = key
    for cell in range(last, 0, -1):
        counts[cell] -= counts[cell - 1]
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
