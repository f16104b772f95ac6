"""Counting two labellings that are in memory, by whichever way suits their codes."""

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.numbering import compact
from fastcluster_metrics._table.cells import Counted, Items, Window, nothing_counted
from fastcluster_metrics._table.sorting import count_by_sorting
from fastcluster_metrics._table.tally import Axis, Tally

from . import dense

WORTH_SAMPLING = 2**17  # items
_WIDEST = 2**30  # Two such ranges of codes still pack into one key.
_INT64 = np.iinfo(np.int64)
# Steps of the golden ratio spread a sample evenly without falling in with any period.
_SAMPLE_POINTS = np.sort(np.arange(512) * 0.6180339887498949 % 1)


def count(
    true: Labelling, pred: Labelling, n_threads: int, weights: Integers | None = None
) -> Tally:
    items = Items(true.codes, pred.codes, weights)
    if not len(true.codes):
        return _named(nothing_counted(), true, pred)
    if len(true.codes) < WORTH_SAMPLING:
        if counted := dense.count_small(items):
            return _named(counted, true, pred)
    else:
        reduced = _reduce(items, n_threads)
        if isinstance(reduced, Counted):
            return _named(reduced, true, pred)
        if reduced is not items:
            true, pred = true._replace(codes=reduced.true), pred._replace(codes=reduced.pred)
            weights = reduced.weights

    window = _window(true.codes, pred.codes, n_threads)
    if not dense.suits(window, len(true.codes)):
        sides = [(true, window.height), (pred, window.width)]
        n_helpers = n_threads if len(true.codes) >= WORTH_SAMPLING else 1
        compacted = pool.run(lambda side: _compact_if_scattered(*side), sides, n_helpers)
        if compacted[0] is not true or compacted[1] is not pred:
            true, pred = compacted
            window = _window(true.codes, pred.codes, n_threads)
    items = Items(true.codes, pred.codes, weights)
    if dense.suits(window, len(true.codes)) and (
        result := dense.count_dense(items, window, n_threads)
    ):
        return _named(result[0], true, pred)
    return _named(count_by_sorting([items], window, n_threads), true, pred)


def _named(counted: Counted, true: Labelling, pred: Labelling) -> Tally:
    return Tally(
        counted.cells,
        Axis.of_codes(counted.row_codes, true.null, true.decode),
        Axis.of_codes(counted.column_codes, pred.null, pred.decode),
    )


def _sample_positions(n_items: int) -> Integers:
    return (_SAMPLE_POINTS * (n_items - 1)).astype(np.int64)


def _reduce(items: Items, n_threads: int) -> Counted | Items:
    """Finish the count in one pass, or replace the items by fewer, if a sample shows a way."""
    positions = _sample_positions(len(items.true))
    true, pred = items.true[positions], items.pred[positions]
    # Finding the exact range would cost almost as much as the dense count itself.
    guess = Window(*_padded_range(true), *_padded_range(pred))
    if dense.suits(guess, len(items.true)) and (
        result := dense.count_dense(items, guess, n_threads)
    ):
        counted, strays = result
        if not strays:
            return counted
        cells, row_codes, column_codes = counted
        summary = Items(row_codes[cells.rows], column_codes[cells.columns], cells.counts)
        return _concatenate([summary, items.select(np.concatenate(strays))])
    repeated = (items.true[positions + 1] == true) & (items.pred[positions + 1] == pred)
    if repeated.mean() >= 0.8:  # as in images and volumes
        blocks = [items.select(span) for span in pool.spans(len(items.true), 2**17)]
        return _concatenate(pool.run(_collapse_streaks, blocks, n_threads))
    return items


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


def _concatenate(parts: list[Items]) -> Items:
    weights = [np.ones(len(p.true), np.int64) if p.weights is None else p.weights for p in parts]
    return Items(
        np.concatenate([part.true for part in parts]),
        np.concatenate([part.pred for part in parts]),
        np.concatenate(weights),
    )


def _window(true: Array, pred: Array, n_threads: int) -> Window:
    def of_block(span: slice) -> tuple[int, int, int, int]:
        bounds = _kernels.codes.bounds
        return *bounds(as_input(true[span])), *bounds(as_input(pred[span]))

    blocks = pool.run(of_block, pool.spans(len(true), dense.BLOCK), n_threads)
    true_lows, true_highs, pred_lows, pred_highs = zip(*blocks, strict=True)
    return Window(min(true_lows), max(true_highs), min(pred_lows), max(pred_highs))


def _compact_if_scattered(labelling: Labelling, n_codes: int) -> Labelling:
    """Renumber codes whose range is wide beside the items, or beside the codes in use."""
    n_items = len(labelling.codes)
    if n_codes > min(2 * n_items + 256, _WIDEST):
        return compact(labelling)
    if n_items >= WORTH_SAMPLING:
        _, times = np.unique(labelling.codes[_sample_positions(n_items)], return_counts=True)
        # Labels seen only once in the sample hint at how many it has missed.
        if (times == 1).sum() < len(times) / 2 and n_codes > 8 * len(times):
            return compact(labelling)
    return labelling
