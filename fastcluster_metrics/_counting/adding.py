"""The sum of tables, by label value."""

from collections.abc import Sequence

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.labelling import Decoder
from fastcluster_metrics._labels.values import label_array, label_order

from .cells import Cells
from .sorting import WORTH_THREADS, merge_cells

# For several axes: ascending codes that are equal where their labels are; the code of the nulls,
# which is the lowest; the highest code; and the way back to labels.
SharedCodes = tuple[list[Integers], int, int, Decoder]


def merged(
    tables: Sequence[Cells], trues: Sequence[Axis], preds: Sequence[Axis], context: Context
) -> tuple[Cells, Axis, Axis]:
    """The sum of tables that are each in label order."""
    parallel = sum(len(cells.counts) for cells in tables) > WORTH_THREADS
    shared = context.map(_shared_codes, (trues, preds), parallel)
    codes, nulls, highs, decoders = zip(*shared, strict=True)
    recoded = [
        cells._replace(row_codes=rows, column_codes=columns)
        for cells, rows, columns in zip(tables, *codes, strict=True)
    ]
    cells = merge_cells(recoded, (nulls[0], highs[0], nulls[1], highs[1]), context)
    true, pred = map(Axis.of_codes, (cells.row_codes, cells.column_codes), nulls, decoders)
    return cells, true, pred


def _shared_codes(axes: Sequence[Axis]) -> SharedCodes:
    parts = [axis.labels for axis in axes]
    codes, null, high, decode = _labels_as_codes(parts) or _ranks_as_codes(parts)
    pairs = zip(axes, codes, strict=True)
    return [np.insert(x, 0, null) if axis.has_nulls else x for axis, x in pairs], null, high, decode


def _labels_as_codes(parts: list[Array]) -> SharedCodes | None:
    if not all(part.dtype == np.int64 and len(part) for part in parts):
        return None
    null, high = min(int(part[0]) for part in parts) - 1, max(int(part[-1]) for part in parts)
    is_compact = null >= -(2**63) and high - null <= min(4 * sum(map(len, parts)), 2**30)
    return (parts, null, high, label_array) if is_compact else None


def _ranks_as_codes(parts: list[Array]) -> SharedCodes:
    if len({part.dtype for part in parts}) > 1:  # NumPy would join int64 and uint64 as floats.
        parts = [part.astype(object) for part in parts]
    labels = np.concatenate(parts)
    order = label_order(labels, is_partly_sorted=True)
    labels = labels if order is None else labels[order]
    is_new = np.ones(len(labels), bool)
    is_new[1:] = labels[1:] != labels[:-1]
    ranks = np.empty(len(labels), np.int64)
    ranks[slice(None) if order is None else order] = is_new.cumsum() - 1
    distinct = label_array(labels[is_new])
    codes = np.split(ranks, np.cumsum([len(part) for part in parts[:-1]]))
    return codes, -1, len(distinct), distinct.take
