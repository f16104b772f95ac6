"""Reading counts that a user already has."""

from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.containers import as_container, as_numbers, library_of
from fastcluster_metrics._labels.encoding import encode
from fastcluster_metrics._labels.labelling import Decoder, Labelling, compact, n_distinct
from fastcluster_metrics._labels.values import label_array

from .cells import MOST_ITEMS, Cells, check_total
from .sorting import count_by_sorting


def whole_counts(values: Array, argument: str) -> tuple[Integers, int]:
    """The values as int64, and their total. They must be whole, not negative and not too many."""
    if values.dtype.kind == "f":
        values = _as_integers_if_whole(values, argument)
    if values.min(initial=0) < 0:
        raise ValueError(f"{argument} holds the negative count {values.min()}. Counts start at 0.")
    largest = int(values.max(initial=0))
    check_total(largest, argument)
    counts = values.astype(np.int64, copy=False)
    if largest * len(counts) <= MOST_ITEMS:
        return counts, int(counts.sum())
    total = (int((counts >> 31).sum()) << 31) + int((counts & 2**31 - 1).sum())
    check_total(total, argument)
    return counts, total


def checked_in_blocks(values: Array, argument: str, context: Context) -> Integers:
    """`whole_counts` of a long array, on every thread and within the cache."""
    counts = values if values.dtype == np.int64 else np.empty(len(values), np.int64)

    def check(span: slice) -> int:
        block, total = whole_counts(values[span], argument)
        if counts is not values:
            counts[span] = block
        return total

    check_total(sum(context.map(check, pool.spans(len(values), 2**16))), argument)
    return counts


def _as_integers_if_whole(floats: Array, argument: str) -> Array:
    """Whole floats beyond int64 are returned as they are, for the caller to refuse."""
    with np.errstate(invalid="ignore"):
        integers = floats.astype(np.int64)
    if (integers == floats).all():
        return integers
    wrong = ~np.isfinite(floats) | (floats != np.floor(floats))
    if wrong.any():
        raise ValueError(
            f"{argument} holds {floats[wrong.argmax()]}, but counts are whole numbers, not "
            "fractional, NaN or infinite. Scale and round them."
        )
    return floats


def read_counts(
    matrix: Any, argument: str, true_clusters: Any = None, pred_clusters: Any = None
) -> tuple[Cells, Axis, Axis]:
    """Read a dense or SciPy sparse matrix, with the true clusters in its rows."""
    (height, width), rows, columns, values = _entries(matrix, argument)
    name_rows = _names(true_clusters, height, "true_clusters", "rows")
    name_columns = _names(pred_clusters, width, "pred_clusters", "columns")
    counts, _ = whole_counts(values, argument)
    # Only the rows and columns in use are numbered: a sparse matrix may be of any shape.
    used = counts > 0
    context = Context()
    true, pred = (
        compact(Labelling(indexes[used], decode), context)
        for indexes, decode in [(rows, name_rows), (columns, name_columns)]
    )
    bounds = 0, int(true.codes.max(initial=0)), 0, int(pred.codes.max(initial=0))
    cells = count_by_sorting(true.codes, pred.codes, counts[used], bounds, context)
    return (
        cells,
        Axis(cells.row_codes, False, true.decode),
        Axis(cells.column_codes, False, pred.decode),
    )


def _entries(matrix: Any, argument: str) -> tuple[tuple[int, ...], Array, Array, Array]:
    is_sparse = library_of(matrix) == "scipy"
    if not is_sparse:
        matrix = as_numbers(matrix, argument)
    if matrix.ndim != 2:
        raise ArgumentError(
            f"{argument} must be a 2-D matrix with a row for each true cluster, but has shape "
            f"{matrix.shape}."
        )
    if is_sparse:
        entries = matrix.tocoo()
        return matrix.shape, entries.row, entries.col, as_numbers(entries.data, argument)
    rows, columns = np.nonzero(matrix != 0)
    return matrix.shape, rows, columns, matrix[rows, columns]


def _names(clusters: Any, expected: int, argument: str, parts: str) -> Decoder:
    if clusters is None:
        return label_array
    names = encode(as_container(clusters, argument), argument, Context())
    if names.codes.shape != (expected,):
        raise ValueError(
            f"{argument} has shape {names.codes.shape}, but counts has {expected} {parts}. "
            "Give one label for each."
        )
    if names.null is not None and (names.codes == names.null).any():
        raise ValueError(f"{argument} holds a null. Give every cluster a label.")
    if n_distinct(names, Context()) < expected:
        raise ValueError(f"{argument} has a repeated label. Sum those {parts}, or rename them.")
    return names.labels_at
