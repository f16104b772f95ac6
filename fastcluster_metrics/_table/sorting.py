"""From pairs of codes to cells, by sorting: the sparse count, and any regrouping of a table."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import as_input, pool

from .cells import NO_CELLS, Cells

Bounds = tuple[int, int, int, int]  # the lowest and highest true code, then predicted code
Batch = tuple[Integers, Integers]  # ascending distinct keys, and their counts

SLAB = 6_000_000  # The most items in one kernel call: under 0.1 s, and a bound on the scratch.
SMALLEST_SLAB = 2**15  # Less is not worth a thread.
PIECE = 2**17  # About this many cells are merged at a time, within the cache.
_MOST_BUCKET_BITS = 8  # More write streams than this slow the partition down.


def count_by_sorting(
    true: Array, pred: Array, weights: Integers | None, bounds: Bounds, context: Context
) -> Cells:
    """Memory follows the items and the two ranges of codes, never the product of those."""
    n_items = len(true)
    if not n_items:
        return NO_CELLS
    parallel = n_items > SMALLEST_SLAB
    n_threads = context.n_threads if parallel else 1
    n_slabs = n_threads * -(-n_items // (n_threads * SLAB))

    def sort(slab: slice) -> Batch:
        return _sort(true[slab], pred[slab], None if weights is None else weights[slab], bounds)

    batches = context.map(sort, pool.spans(n_items, max(-(-n_items // n_slabs), SMALLEST_SLAB)))
    pieces = context.map(_merge, _cut_by_key(batches))
    del batches
    return _unpack(pieces, bounds, context, parallel)


def merge_cells(tables: Sequence[Cells], bounds: Bounds, context: Context) -> Cells:
    """Add tables by code. Their cells are in order already, so nothing needs sorting."""
    true_low, _, pred_low, pred_high = bounds
    column_bits = (pred_high - pred_low).bit_length()
    parallel = sum(len(cells.counts) for cells in tables) > SMALLEST_SLAB

    def packed(cells: Cells) -> Batch:
        codes = cells.row_codes - true_low, cells.column_codes - pred_low
        keys = np.empty(len(cells.counts), np.int64)
        _kernels.sorting.pack((cells.rows, cells.columns), codes, column_bits, keys)
        return keys, cells.counts

    pieces = context.map(_merge, _cut_by_key(context.map(packed, tables, parallel)))
    return _unpack(pieces, bounds, context, parallel)


def _sort(true: Array, pred: Array, weights: Array | None, bounds: Bounds) -> Batch:
    n_items, (true_low, true_high, pred_low, pred_high) = len(true), bounds
    column_bits = (pred_high - pred_low).bit_length()
    key_bits = (true_high - true_low).bit_length() + column_bits
    bucket_bits = min(key_bits, _MOST_BUCKET_BITS, (n_items // 4096).bit_length())
    low_bits = key_bits - bucket_bits
    packing = true_low, pred_low, column_bits, low_bits
    weights = None if weights is None else as_input(weights)
    keys, counts = batch = np.empty(n_items, np.int64), np.empty(n_items, np.int64)
    ends = np.zeros(1 << bucket_bits, np.int64)
    ascending = _kernels.sorting.partition(
        as_input(true), as_input(pred), weights, packing, ends, batch
    )
    largest = 0 if ascending else int(np.diff(ends, prepend=0).max())
    spare_weights = None if weights is None else np.empty(largest, np.int64)
    length = _kernels.sorting.sort_and_sum(
        batch, ends, 0 if ascending else low_bits, np.empty(largest, np.int64), spare_weights
    )
    if weights is not None and not counts[:length].all():
        kept = np.flatnonzero(counts[:length])
        return keys[kept], counts[kept]
    # Shrinking in place hands the rest of the memory back without a copy.
    keys.resize(length, refcheck=False)
    counts.resize(length, refcheck=False)
    return batch


def _cut_by_key(batches: list[Batch]) -> list[list[Batch]]:
    """Cut all batches at the same keys, so that each range of keys can be merged by itself."""
    step = max(1, PIECE // 64)
    pivots = np.sort(np.concatenate([keys[step::step] for keys, _ in batches]))[64::64]
    cuts = [[0, *keys.searchsorted(pivots).tolist(), len(keys)] for keys, _ in batches]
    return [
        [
            (keys[cut[piece] : cut[piece + 1]], counts[cut[piece] : cut[piece + 1]])
            for (keys, counts), cut in zip(batches, cuts, strict=True)
        ]
        for piece in range(len(pivots) + 1)
    ]


def _merge(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    left, right = _merge(batches[: len(batches) // 2]), _merge(batches[len(batches) // 2 :])
    keys, counts = np.empty((2, len(left[0]) + len(right[0])), np.int64)
    length = _kernels.sorting.merge(left, right, (keys, counts))
    return keys[:length], counts[:length]


def _unpack(pieces: list[Batch], bounds: Bounds, context: Context, parallel: bool) -> Cells:
    true_low, true_high, pred_low, pred_high = bounds
    kernels, shift = _kernels.sorting, (pred_high - pred_low).bit_length()
    sizes = (
        np.zeros(true_high - true_low + 1, np.int64),
        np.zeros(pred_high - pred_low + 1, np.int64),
    )
    context.map(lambda piece: kernels.add_sizes(piece, shift, sizes), pieces, parallel)
    row_ranks, row_sizes, row_codes = _without_empty(sizes[0], true_low, context)
    column_ranks, column_sizes, column_codes = _without_empty(sizes[1], pred_low, context)
    starts = [0, *accumulate(len(keys) for keys, _ in pieces)]
    rows, columns = np.empty((2, starts[-1]), np.int32)
    counts = np.empty(starts[-1], np.int64)

    def unpack(piece: int) -> int:
        span = slice(starts[piece], starts[piece + 1])
        keys, counts[span] = pieces[piece]
        kernels.unpack(keys, shift, (row_ranks, column_ranks), (rows[span], columns[span]))
        return int(counts[span].sum())

    n_items = sum(context.map(unpack, range(len(pieces)), parallel))
    return Cells(rows, columns, counts, row_sizes, column_sizes, row_codes, column_codes, n_items)


def _without_empty(
    sizes: Integers, low: int, context: Context
) -> tuple[Indexes, Integers, Integers]:
    """Each code's rank among those in use, and the sizes and codes of those."""
    spans = pool.spans(len(sizes), PIECE)
    starts = [0, *accumulate(context.map(lambda x: _kernels.dense.count_nonzero(sizes[x]), spans))]
    ranks, used = np.empty(len(sizes), np.int32), np.empty((2, starts[-1]), np.int64)

    def fill(part: int) -> None:
        span, own = spans[part], slice(starts[part], starts[part + 1])
        firsts = low + span.start, own.start
        _kernels.sorting.drop_empty(sizes[span], firsts, ranks[span], (used[0, own], used[1, own]))

    context.map(fill, range(len(spans)))
    return ranks, used[0], used[1]
