"""Counting by sorting. A pair of codes is packed into one key, the row in the high bits."""

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers

from .compiler import add_atomically, kernel, prefetch, unsigned, widened

DIGIT_BITS = 11  # A digit's counters fit the first-level cache.


@kernel
def partition(
    true: Array,
    pred: Array,
    weights: Integers | None,
    packing: tuple[int, int, int, int],
    ends: Integers,
    batch: tuple[Integers, Integers],
) -> bool:
    """Write the keys, and any weights, into buckets by their top bits; `ends` starts as zeros.

    Returns whether the keys came in order already.
    """
    true_low, pred_low, column_bits, bucket_shift = packing
    keys, counts = batch
    previous, ascending = 0, True
    for item in range(len(true)):
        key = (widened(true[item]) - true_low) << column_bits | (widened(pred[item]) - pred_low)
        ends[unsigned(key >> bucket_shift)] += 1
        ascending &= previous <= key
        previous = key
    start = 0
    for bucket in range(len(ends)):
        ends[bucket], start = start, start + ends[bucket]
    for item in range(len(true)):
        key = (widened(true[item]) - true_low) << column_bits | (widened(pred[item]) - pred_low)
        at = ends[unsigned(key >> bucket_shift)]
        ends[unsigned(key >> bucket_shift)] = at + 1
        keys[unsigned(at)] = key
        prefetch(keys, at + 16)
        if weights is not None:
            counts[unsigned(at)] = weights[item]
            prefetch(counts, at + 16)
    return ascending


@kernel
def sort_and_sum(
    batch: tuple[Integers, Integers],
    ends: Integers,
    n_bits: int,
    spare_keys: Integers,
    spare_weights: Integers | None,
) -> int:
    """Radix-sort each bucket by its low bits, and move each key with its total to the front.

    Without `spare_weights` every key counts once. Returns the number of distinct keys.
    """
    keys, counts = batch
    places = np.empty(1 << DIGIT_BITS, np.uint32)
    last, start = -1, 0
    for end in ends:
        source, target = keys[start:end], spare_keys[: end - start]
        weights = counts[start:end]
        moved_weights = weights if spare_weights is None else spare_weights[: end - start]
        most_bits = DIGIT_BITS if end - start > 256 else 6
        n_passes = (n_bits + most_bits - 1) // most_bits if end - start > 1 else 0
        for step in range(n_passes):
            digit_bits = (n_bits + n_passes - 1) // n_passes
            shift, mask = step * digit_bits, (1 << digit_bits) - 1
            for digit in range(mask + 1):
                places[digit] = 0
            for item in range(len(source)):
                places[unsigned(source[item] >> shift & mask)] += 1
            place = 0
            for digit in range(mask + 1):
                places[digit], place = place, place + places[digit]
            for item in range(len(source)):
                key = source[item]
                at = places[unsigned(key >> shift & mask)]
                places[unsigned(key >> shift & mask)] = at + 1
                target[at] = key
                if spare_weights is not None:
                    moved_weights[at] = weights[item]
            source, target = target, source
            weights, moved_weights = moved_weights, weights
        previous, total = -1, 0
        for item in range(len(source)):
            key = source[item]
            last += key != previous
            total = total * (key == previous) + (1 if spare_weights is None else weights[item])
            keys[unsigned(last)], counts[unsigned(last)] = key, total
            previous = key
        start = end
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
