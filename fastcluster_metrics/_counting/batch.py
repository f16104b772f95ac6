"""Counting two labellings that are in memory, by whichever way suits their codes."""

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.numbering import compact
from fastcluster_metrics._labels.pairing import WEIGHTS, Paired
from fastcluster_metrics._table.cells import Counted, Items, Window, nothing_counted
from fastcluster_metrics._table.counts import whole_counts
from fastcluster_metrics._table.sorting import count_by_sorting
from fastcluster_metrics._table.tally import Axis, Tally

from . import dense

WORTH_SAMPLING = 2**17  # items
_WIDEST = 2**30  # Two such ranges of codes still pack into one key.
_INT64 = np.iinfo(np.int64)
# Steps of the golden ratio spread a sample evenly without falling in with any period.
_SAMPLE_POINTS = np.sort(np.arange(512) * 0.6180339887498949 % 1)


def count(paired: Paired, n_threads: int) -> Tally:
    true, pred = paired.true, paired.pred
    items = Items(true.codes, pred.codes, paired.weights)
    if not len(items.true):
        return named(nothing_counted(), true, pred)
    if len(items.true) < WORTH_SAMPLING:
        items = _checked(items)
        counted = dense.count_small(items)
    else:
        counted, items = _count_by_guess(items, n_threads)
    if counted:
        return named(counted, true, pred)
    true, pred = true._replace(codes=items.true), pred._replace(codes=items.pred)
    return _count_by_range(true, pred, items.weights, n_threads)


def _count_by_range(
    true: Labelling, pred: Labelling, weights: Integers | None, n_threads: int
) -> Tally:
    n_items = len(true.codes)
    window = _window(true.codes, pred.codes, n_threads)
    if not dense.suits(window, n_items):
        scattered = (
            is_scattered(true.codes, window.height),
            is_scattered(pred.codes, window.width),
        )
        if any(scattered):
            true, pred = pool.run(
                lambda side: compact(side[0]) if side[1] else side[0],
                list(zip((true, pred), scattered, strict=True)),
                n_threads if n_items >= WORTH_SAMPLING else 1,
            )
            window = _window(true.codes, pred.codes, n_threads)
    items = Items(true.codes, pred.codes, weights)
    if result := dense.count_dense(items, window, n_threads, checked=True):
        return named(result[0].cells(), true, pred)
    return named(count_by_sorting(items, window, n_threads), true, pred)


def named(counted: Counted, true: Labelling, pred: Labelling) -> Tally:
    return Tally(
        counted.cells,
        Axis.of_codes(counted.row_codes, true.null, true.decode),
        Axis.of_codes(counted.column_codes, pred.null, pred.decode),
    )


def _sample_positions(n_items: int) -> Integers:
    return (_SAMPLE_POINTS * (n_items - 1)).astype(np.int64)


def _count_by_guess(items: Items, n_threads: int) -> tuple[Counted | None, Items]:
    """The count, if a sample shows how to take it in one pass; or else equal items, often fewer."""
    if result := dense.count_dense(items, guess_window(items), n_threads):
        counted, strays = result[0].cells(), result[1]
        if not strays:
            return counted, items
        cells, row_codes, column_codes = counted
        summary = Items(row_codes[cells.rows], column_codes[cells.columns], cells.counts)
        others = _checked(items.select(np.concatenate(strays)))
        return None, _checked(Items.concatenate([summary, others]))
    items = _checked(items)
    positions = _sample_positions(len(items.true))
    here, after = items.select(positions), items.select(positions + 1)
    repeated = (here.true == after.true) & (here.pred == after.pred)
    if repeated.mean() >= 0.8:  # as in images and volumes
        blocks = [items.select(span) for span in pool.spans(len(items.true), 2**17)]
        return None, Items.concatenate(pool.run(_collapse_streaks, blocks, n_threads))
    return None, items


def _checked(items: Items) -> Items:
    if items.weights is None:
        return items
    return items._replace(weights=whole_counts(items.weights, WEIGHTS)[0])


def guess_window(items: Items) -> Window:
    """Finding the exact range would cost almost as much as the dense count itself."""
    sample = items.select(_sample_positions(len(items.true)))
    return Window(*_padded_range(sample.true), *_padded_range(sample.pred))


def _padded_range(sample: Array) -> tuple[int, int]:
    low, high = int(sample.min()), int(sample.max())
    margin = 1 + (high - low) // 32
    return max(low - margin, _INT64.min), min(high + margin, _INT64.max)


def _collapse_streaks(items: Items) -> Items:
    starts = np.empty(len(items.true), np.int64)
    starts = starts[
        : _kernels.codes.find_streaks(as_input(items.true), as_input(items.pred), starts)
    ]
    if items.weights is None:
        weights = np.diff(starts, append=len(items.true))
    else:
        weights = np.add.reduceat(items.weights, starts)
    return Items(items.true[starts], items.pred[starts], weights)


def code_range(codes: Array, n_threads: int = 1) -> tuple[int, int]:
    blocks = pool.spans(len(codes), dense.BLOCK)
    bounds = pool.run(lambda span: _kernels.codes.bounds(as_input(codes[span])), blocks, n_threads)
    return min(low for low, _ in bounds), max(high for _, high in bounds)


def _window(true: Array, pred: Array, n_threads: int) -> Window:
    return Window(*code_range(true, n_threads), *code_range(pred, n_threads))


def is_scattered(codes: Array, n_codes: int) -> bool:
    """Whether the range of the codes is wide beside the items, or beside the codes in use."""
    if n_codes > min(2 * len(codes) + 256, _WIDEST):
        return True
    if len(codes) < WORTH_SAMPLING:
        return False
    _, times = np.unique(codes[_sample_positions(len(codes))], return_counts=True)
    # Labels seen only once in the sample hint at how many it has missed.
    return bool((times == 1).sum() < len(times) / 2 and n_codes > 8 * len(times))
