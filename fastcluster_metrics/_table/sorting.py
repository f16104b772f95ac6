"""From pairs of codes to cells, by sorting: the sparse count, and any regrouping of a table."""

from collections.abc import Sequence

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Indexes, Integers
from fastcluster_metrics._kernels import as_input, pool

from .cells import Cells, Counted, Items, Window, nothing_counted

Run = tuple[Integers, Integers]  # ascending distinct keys, and their counts

SLAB = 6_000_000  # The most items in one kernel call: under 0.1 s, and a bound on the scratch.
SMALLEST_SLAB = 2**15  # Less is not worth a thread.
PIECE = 2**17  # About this many cells are merged at a time, within the cache.
_MOST_BUCKET_BITS = 8  # More write streams than this slow the partition down.


def count_by_sorting(items: Items, window: Window, n_threads: int) -> Counted:
    """Memory follows the items and the window's sides, never its area."""
    n_items = len(items.true)
    if not n_items:
        return nothing_counted()
    n_slabs = n_threads * -(-n_items // (n_threads * SLAB))
    slabs = pool.spans(n_items, max(-(-n_items // n_slabs), SMALLEST_SLAB))
    n_threads = min(n_threads, len(slabs))
    runs = pool.run(lambda slab: _sort(items.select(slab), window), slabs, n_threads)
    pieces = pool.run(_merge, _cut_by_key(runs), n_threads)
    del runs
    return _unpack(pieces, window, n_threads)


def merge_tables(tables: Sequence[Counted], window: Window, n_threads: int) -> Counted:
    """Add tables by code. Their cells are in order already, so nothing needs sorting."""

    def run_of(table: Counted) -> Run:
        cells, row_codes, column_codes = table
        codes = row_codes - window.true_low, column_codes - window.pred_low
        keys = np.empty(len(cells.counts), np.int64)
        _kernels.sparse.pack((cells.rows, cells.columns), codes, _bits(window.width), keys)
        return keys, cells.counts

    pieces = pool.run(_merge, _cut_by_key(pool.run(run_of, tables, n_threads)), n_threads)
    return _unpack(pieces, window, n_threads)


def _bits(n_codes: int) -> int:
    return (n_codes - 1).bit_length()


def _sort(items: Items, window: Window) -> Run:
    n_items = len(items.true)
    key_bits = _bits(window.height) + _bits(window.width)
    bucket_bits = min(key_bits, _MOST_BUCKET_BITS, _bits(1 + n_items // 4096))
    low_bits = key_bits - bucket_bits
    packing = window.true_low, window.pred_low, _bits(window.width), low_bits
    weights = None if items.weights is None else as_input(items.weights)
    keys, counts = run = np.empty(n_items, np.int64), np.empty(n_items, np.int64)
    ends = np.zeros(1 << bucket_bits, np.int64)
    ascending = _kernels.sparse.partition(
        as_input(items.true), as_input(items.pred), weights, packing, ends, run
    )
    largest = 0 if ascending else int(np.diff(ends, prepend=0).max())
    spare_weights = None if weights is None else np.empty(largest, np.int64)
    length = _kernels.sparse.sort_and_sum(
        run, ends, 0 if ascending else low_bits, np.empty(largest, np.int64), spare_weights
    )
    if weights is not None and not counts[:length].all():
        kept = np.flatnonzero(counts[:length])
        return keys[kept], counts[kept]
    # Shrinking in place hands the rest of the memory back without a copy.
    keys.resize(length, refcheck=False)
    counts.resize(length, refcheck=False)
    return run


def _cut_by_key(runs: list[Run]) -> list[list[Run]]:
    """Cut all runs at the same keys, so that each range of keys can be merged by itself."""
    step = max(1, PIECE // 64)
    pivots = np.sort(np.concatenate([keys[step::step] for keys, _ in runs]))[64::64]
    cuts = [[0, *keys.searchsorted(pivots).tolist(), len(keys)] for keys, _ in runs]
    return [
        [
            (keys[cut[piece] : cut[piece + 1]], counts[cut[piece] : cut[piece + 1]])
            for (keys, counts), cut in zip(runs, cuts, strict=True)
        ]
        for piece in range(len(pivots) + 1)
    ]


def _merge(runs: list[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    left, right = _merge(runs[: len(runs) // 2]), _merge(runs[len(runs) // 2 :])
    keys, counts = np.empty((2, len(left[0]) + len(right[0])), np.int64)
    length = _kernels.sparse.merge(left, right, (keys, counts))
    return keys[:length], counts[:length]


def _unpack(pieces: list[Run], window: Window, n_threads: int) -> Counted:
    n_cells = sum(len(keys) for keys, _ in pieces)

    def unpack_side(side: tuple[int, int, int]) -> tuple[Indexes, Integers, Integers]:
        low, n_codes, shift = side
        mask = (1 << _bits(n_codes)) - 1
        sizes = np.zeros(n_codes, np.int64)
        for piece in pool.while_wanted(pieces):
            _kernels.sparse.add_sizes(piece, shift, mask, sizes)
        ranks, codes = np.empty(n_codes, np.int32), np.empty(n_codes, np.int64)
        n_used = _kernels.sparse.drop_empty(sizes, ranks, codes)
        sizes.resize(n_used, refcheck=False)
        codes.resize(n_used, refcheck=False)
        codes += low
        indexes, start = np.empty(n_cells, np.int32), 0
        for keys, _ in pool.while_wanted(pieces):
            _kernels.sparse.unpack(keys, shift, mask, ranks, indexes[start:])
            start += len(keys)
        return indexes, sizes, codes

    sides = [
        (window.true_low, window.height, _bits(window.width)),
        (window.pred_low, window.width, 0),
    ]
    (rows, row_sizes, row_codes), (columns, column_sizes, column_codes) = pool.run(
        unpack_side, sides, n_threads
    )
    counts = np.concatenate([counts for _, counts in pieces])
    cells = Cells(rows, columns, counts, row_sizes, column_sizes, int(row_sizes.sum()))
    return Counted(cells, row_codes, column_codes)
