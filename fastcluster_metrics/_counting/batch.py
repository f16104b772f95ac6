"""Counting two labellings that are in memory, by whichever way suits their codes."""

from dataclasses import replace

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.encoding import WEIGHTS
from fastcluster_metrics._labels.labelling import Labelling, Paired, compact
from fastcluster_metrics._labels.samples import spread_shares

from . import dense
from .cells import NO_CELLS, Cells
from .counts import checked_in_blocks, whole_counts
from .dense import Codes, Window, code_range
from .sorting import count_by_sorting
from .table import Table

WORTH_SAMPLING = 2**17  # items
_WIDEST = 2**30  # Two such ranges of codes still pack into one key.
_INT64 = np.iinfo(np.int64)
_SAMPLE_POINTS = np.sort(spread_shares(512))


def count(paired: Paired, context: Context) -> Table:
    true, pred, weights = paired.true.codes, paired.pred.codes, paired.weights
    if len(true) < WORTH_SAMPLING:
        weights = None if weights is None else whole_counts(weights, WEIGHTS)[0]
        if cells := dense.count_small(true, pred, weights) if len(true) else NO_CELLS:
            return table_of(cells, paired)
        return _count_by_range(Codes(true, pred, weights), paired, context)
    cells, items = _count_by_guess(Codes(true, pred, weights), context)
    return table_of(cells, paired) if cells else _count_by_range(items, paired, context)


def table_of(cells: Cells, paired: Paired) -> Table:
    """The cells that were counted from these labellings, with their labels."""
    true = Axis.of_codes(cells.row_codes, paired.true.null, paired.true.decode)
    pred = Axis.of_codes(cells.column_codes, paired.pred.null, paired.pred.decode)
    return Table(cells, true, pred, paired.findings)


def _count_by_range(items: Codes, paired: Paired, context: Context) -> Table:
    """Find the exact ranges of the codes, and close their gaps if those are wide."""
    window = Window(*code_range(items.true, context), *code_range(items.pred, context))
    if not dense.suits(window, len(items.true)):
        true, pred = replace(paired.true, codes=items.true), replace(paired.pred, codes=items.pred)
        true, pred = (
            without_gaps(true, window.height, context),
            without_gaps(pred, window.width, context),
        )
        if true.codes is not items.true or pred.codes is not items.pred:
            paired = replace(paired, true=true, pred=pred)
            items = Codes(true.codes, pred.codes, items.weights)
            window = Window(*code_range(items.true, context), *code_range(items.pred, context))
    if result := dense.count_dense(items, window, context, checked=True):
        return table_of(result[0].cells(), paired)
    return table_of(count_by_sorting(*items, window, context), paired)


def _sample_positions(n_items: int) -> Integers:
    return (_SAMPLE_POINTS * (n_items - 1)).astype(np.int64)


def _count_by_guess(items: Codes, context: Context) -> tuple[Cells | None, Codes]:
    """Count in one pass, if a sample gives the range of all codes.

    Otherwise there are no cells yet. The items returned then make the same table, and are often
    far fewer.
    """
    if result := dense.count_dense(items, guess_window(items), context):
        cells, strays = result[0].cells(), result[1]
        if not strays:
            return cells, items
        true, pred = cells.row_codes[cells.rows], cells.column_codes[cells.columns]
        others = _checked(items.select(np.concatenate(strays)), context)
        items = Codes.concatenate([Codes(true, pred, cells.counts), others], context)
        return None, _checked(items, context)
    items = _checked(items, context)
    positions = _sample_positions(len(items.true))
    here, after = items.select(positions), items.select(positions + 1)
    repeated = (here.true == after.true) & (here.pred == after.pred)
    if repeated.mean() >= 0.8:  # as in images and volumes
        blocks = [items.select(span) for span in pool.spans(len(items.true), 2**17)]
        return None, Codes.concatenate(context.map(_collapse_streaks, blocks), context)
    return None, items


def _checked(items: Codes, context: Context) -> Codes:
    if items.weights is None:
        return items
    return items._replace(weights=checked_in_blocks(items.weights, WEIGHTS, context))


def guess_window(items: Codes) -> Window:
    """Finding the exact range would cost almost as much as the dense count itself."""
    return Window(*guess_range(items.true), *guess_range(items.pred))


def guess_range(codes: Array) -> tuple[int, int]:
    sample = codes[_sample_positions(len(codes))]
    low, high = int(sample.min()), int(sample.max())
    margin = 1 + (high - low) // 32
    return max(low - margin, _INT64.min), min(high + margin, _INT64.max)


def _collapse_streaks(items: Codes) -> Codes:
    starts = np.empty(len(items.true), np.int64)
    n_streaks = _kernels.dense.find_streaks(as_input(items.true), as_input(items.pred), starts)
    starts = starts[:n_streaks]
    if items.weights is None:
        weights = np.diff(starts, append=len(items.true))
    else:
        weights = np.add.reduceat(items.weights, starts)
    return Codes(items.true[starts], items.pred[starts], weights)


def without_gaps(labelling: Labelling, n_codes: int, context: Context) -> Labelling:
    """Renumber codes whose range, `n_codes`, is wide beside the items or the codes in use."""
    codes = labelling.codes.reshape(-1)
    is_scattered = n_codes > min(2 * len(codes) + 256, _WIDEST)
    if not is_scattered and len(codes) >= WORTH_SAMPLING:
        _, times = np.unique(codes[_sample_positions(len(codes))], return_counts=True)
        # Labels seen only once in the sample hint at how many it has missed.
        is_scattered = bool((times == 1).sum() < len(times) / 2 and n_codes > 8 * len(times))
    return compact(labelling, context) if is_scattered else labelling


def for_reuse(labelling: Labelling, context: Context) -> Labelling:
    """Do once what each count of this labelling would repeat."""
    if labelling.spare_codes is not None:  # New codes could meet those.
        return labelling
    codes = np.ascontiguousarray(labelling.codes)
    low, high = code_range(codes.reshape(-1), context) if codes.size else (0, 0)
    return without_gaps(replace(labelling, codes=codes), high - low + 1, context)
