"""From pairs of codes to cells, by sorting: the sparse count, and any regrouping of a table."""

from collections.abc import Sequence
from itertools import accumulate, islice, pairwise

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers, bucket_layout
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import as_input, pool

from .cells import NO_CELLS, Cells

Bounds = tuple[int, int, int, int]  # the lowest and highest true code, then predicted code
Batch = tuple[Integers, Integers]  # ascending distinct keys, and their counts

WORTH_THREADS = 2**17  # items or cells
LONGEST_TASK = 2**19  # items
PIECE = 2**17  # About this many cells are merged at a time, within the cache.
_MOST_BUCKET_BITS = 8  # More write streams than this slow the split down.
RECORD_BITS = 63  # for a key and its weight, as in the sums of `sum_buckets`


def count_by_sorting(
    true: Array, pred: Array, weights: Integers | None, bounds: Bounds, context: Context
) -> Cells:
    """Memory follows the items and the two ranges of codes, never the product of those."""
    if not len(true):
        return NO_CELLS
    context = context if len(true) > WORTH_THREADS else Context(1)
    return _unpack(sorted_keys(true, pred, weights, bounds, context), bounds, context)


def merge_cells(tables: Sequence[Cells], bounds: Bounds, context: Context) -> Cells:
    """Add tables by code. Their cells are in order already, so nothing needs sorting."""
    true_low, _, pred_low, pred_high = bounds
    column_bits = (pred_high - pred_low).bit_length()
    context = context if sum(len(x.counts) for x in tables) > WORTH_THREADS else Context(1)

    def packed(cells: Cells) -> Batch:
        codes = cells.row_codes - true_low, cells.column_codes - pred_low
        keys = np.empty(len(cells.counts), np.int64)
        _kernels.sorting.pack((cells.rows, cells.columns), codes, column_bits, keys)
        return keys, cells.counts

    pieces = context.map(_merge, _cut_by_key(context.map(packed, tables)))
    return _unpack(pieces, bounds, context)


def sorted_keys(
    true: Array, pred: Array, weights: Integers | None, bounds: Bounds, context: Context
) -> list[Batch]:
    """Split the items into buckets by their keys' top bits, and sort each bucket within the cache.

    A key is the offset of the true code, above that of the predicted one in as few bits as will do.
    An item's record is the rest of its key above its weight, which often fits 32 bits.
    """
    kernels, n_items = _kernels.sorting, len(true)
    true_low, true_high, pred_low, pred_high = bounds
    column_bits = (pred_high - pred_low).bit_length()
    key_bits = (true_high - true_low).bit_length() + column_bits
    bucket_bits = min(key_bits, _MOST_BUCKET_BITS, (n_items // 4096).bit_length())
    packing = true_low, pred_low, column_bits, (low_bits := key_bits - bucket_bits)
    task = min(LONGEST_TASK, max(WORTH_THREADS, n_items // (4 * context.n_threads)))
    blocks = pool.spans(n_items, task)
    sizes = np.zeros((len(blocks), 1 << bucket_bits), np.int64)

    def survey(block: int) -> int:
        span = blocks[block]
        kernels.count_buckets(as_input(true[span]), as_input(pred[span]), packing, sizes[block])
        return 0 if weights is None else int(weights[span].max())

    heaviest = max(context.map(survey, range(len(blocks))))
    weight_bits = min(heaviest.bit_length(), RECORD_BITS - max(1, low_bits))
    records = np.empty(n_items, np.uint32 if low_bits + weight_bits <= 32 else np.int64)
    edges, places = bucket_layout(sizes)

    def scatter(block: int) -> None:
        span = blocks[block]
        sides = as_input(true[span]), as_input(pred[span])
        own = None if weights is None else as_input(weights[span])
        kernels.scatter(sides, own, packing, weight_bits, places[block], records)

    context.map(scatter, range(len(blocks)))
    bits = low_bits, None if weights is None else weight_bits
    pieces = _sort_buckets(records, edges, bits, task, context)
    if weights is None or not heaviest >> weight_bits:
        return pieces
    # The weights' high bits did not fit, and are counted in a round of their own.
    heavy = np.flatnonzero(weights >> weight_bits)
    rest = sorted_keys(true[heavy], pred[heavy], weights[heavy] >> weight_bits, bounds, context)
    pieces += [(keys, counts << weight_bits) for keys, counts in rest]
    return context.map(_merge, _cut_by_key(pieces))


def _sort_buckets(
    records: Array, edges: Integers, bits: tuple[int, int | None], task: int, context: Context
) -> list[Batch]:
    """Small buckets share a task. A giant one is sorted in parts, which are then merged."""

    def sort(span: slice) -> Batch:
        own_edges = np.minimum(np.maximum(edges, span.start), span.stop)
        keys, counts = (np.empty(span.stop - span.start, np.int64) for _ in range(2))
        length = _kernels.sorting.sum_buckets(records, own_edges, *bits, (keys, counts))
        # Shrinking in place hands the rest of the memory back without a copy.
        keys.resize(length, refcheck=False)
        counts.resize(length, refcheck=False)
        return keys, counts

    if len(records) <= task:
        return [sort(slice(0, len(records)))]
    cuts = np.unique(edges[edges.searchsorted([*range(0, len(records), task), len(records)])])
    groups = [
        [slice(start + x.start, start + x.stop) for x in pool.spans(stop - start, 2 * task)]
        for start, stop in pairwise(cuts.tolist())
    ]
    batches = iter(context.map(sort, [span for group in groups for span in group]))
    overlapping = [list(islice(batches, len(group))) for group in groups]
    return context.map(_merge, [cut for group in overlapping for cut in _cut_by_key(group)])


def _cut_by_key(batches: list[Batch]) -> list[list[Batch]]:
    """Cut all batches at the same keys, so that each range of keys can be merged by itself."""
    if len(batches) == 1:
        return [batches]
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


def _unpack(pieces: list[Batch], bounds: Bounds, context: Context) -> Cells:
    true_low, true_high, pred_low, pred_high = bounds
    kernels, shift = _kernels.sorting, (pred_high - pred_low).bit_length()
    sizes = (
        np.zeros(true_high - true_low + 1, np.int64),
        np.zeros(pred_high - pred_low + 1, np.int64),
    )
    context.map(lambda piece: kernels.add_sizes(piece, shift, sizes), pieces)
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

    n_items = sum(context.map(unpack, range(len(pieces))))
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
