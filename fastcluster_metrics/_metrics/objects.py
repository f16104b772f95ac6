"""Objects found and missed, by the overlap of their masks.

With nothing to judge, nothing is wrong: no predicted object gives a precision of 1, and so on.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import Cells

from .assignment import match_cells
from .exact import UNIT, exact_sum, totals_by
from .sums import ratio


class Found(NamedTuple):
    """At one threshold."""

    tp: int
    fp: int
    fn: int
    total_iou: int  # of the matches, times UNIT

    @classmethod
    def pooled(cls, images: Iterable["Found"]) -> "Found":
        return cls(*map(sum, zip(*images, strict=True)))


def precision(found: Found) -> float:
    return float(ratio(found.tp, found.tp + found.fp, 1))


def recall(found: Found) -> float:
    return float(ratio(found.tp, found.tp + found.fn, 1))


def f1(found: Found) -> float:
    return float(ratio(2 * found.tp, 2 * found.tp + found.fp + found.fn, 1))


def threat_score(found: Found) -> float:
    return float(ratio(found.tp, found.tp + found.fp + found.fn, 1))


def sq(found: Found) -> float:
    """The segmentation quality of Kirillov and others (2019). With no match, it equals f1."""
    return float(ratio(found.total_iou, found.tp * UNIT, f1(found)))


def pq(found: Found) -> float:
    """Their panoptic quality, sq times f1, with tp cancelled."""
    return float(ratio(2 * found.total_iou, (2 * found.tp + found.fp + found.fn) * UNIT, 1))


def find_objects(
    cells: Cells,
    is_object: Sequence[Array],
    is_ignored: Array,
    thresholds: Sequence[float],
    context: Context,
) -> list[Found]:
    """`is_object` has a flag for each row and for each column, and `is_ignored` for each row."""
    rows, columns, counts, true_sizes, pred_sizes = cells[:5]
    if is_ignored.any():
        pred_sizes = totals_by(columns, counts * ~is_ignored[rows], len(pred_sizes))
    is_true, is_pred = is_object[0] & ~is_ignored, is_object[1] & (pred_sizes > 0)
    n_true, n_pred = int(is_true.sum()), int(is_pred.sum())
    shared = np.flatnonzero(is_true[rows] & is_pred[columns])
    rows, columns, counts = rows[shared], columns[shared], counts[shared]
    ious = counts / (true_sizes[rows] - counts + pred_sizes[columns])
    found = {}
    for threshold in sorted(thresholds):
        reach = ious >= threshold
        rows, columns, ious = rows[reach], columns[reach], ious[reach]
        # An object can have only one partner with over half of their union.
        matches = ious if threshold > 0.5 else _matched(rows, columns, ious, context)
        tp = len(matches)
        found[threshold] = Found(tp, n_pred - tp, n_true - tp, exact_sum(matches))
    return [found[threshold] for threshold in thresholds]


def _matched(rows: Array, columns: Array, ious: Floats, context: Context) -> Floats:
    """The IoUs in the matching with the most pairs, and among those the largest total."""
    has_rival = (np.bincount(rows)[rows] > 1) | (np.bincount(columns)[columns] > 1)
    if not (n_contested := int(has_rival.sum())):
        return ious
    # One more pair outweighs any total of IoU. Those are rounded as in the search, so that each of
    # several best matchings has the same total.
    unit = 2.0 ** (59 - n_contested.bit_length())
    weights = np.rint(ious[has_rival] * unit).astype(np.int64)
    edges = rows[has_rival], columns[has_rival], weights + 2**59
    chosen = match_cells(edges, (1 + int(rows.max()), 1 + int(columns.max())), context)
    return np.append(ious[~has_rival], weights[chosen] / unit)
