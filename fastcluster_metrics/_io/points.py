"""Reading points: a table of coordinates, an array or a sparse matrix."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import shortened
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.names import names_labels
from fastcluster_metrics._labels.spelling import NUMBER

from .detection import content_of
from .files import File
from .formats import FORMATS
from .options import Options
from .rows import Batch, Rows, Volume, as_text
from .source import Source


def open_points(source: Source, options: Options, context: Context) -> File:
    """The file's labels are the numbers of its rows, so that it pairs with runs as a truth does."""
    if not FORMATS[options.format or "table"].is_table:  # That format is meant for the runs.
        options = options._replace(format=None)
    content = content_of(source, options)
    matrix, ids, *_ = content if isinstance(content, Volume) else _matrix_of(content, options)
    matrix = matrix if hasattr(matrix, "tocsr") else np.asarray(matrix)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2:
        raise ValueError(f"points have a row each, but its shape is {matrix.shape}.")
    ids, numbers = None if options.by_position else ids, np.arange(1, 1 + matrix.shape[0])
    rows = content if isinstance(content, Rows) else Rows([], "an array", [])
    rows = rows._replace(
        batches=[Batch(ids, [numbers])],
        summary=f"each a point of {matrix.shape[1]:,} coordinates; {rows.summary}",
        parsers=[lambda *_: Labelling(numbers, null=0)],
        columns=[],
        has_ids=ids is not None,
        are_coded=True,
    )
    file = File(options._replace(memory_limit=math.inf), rows, context)
    file.points = matrix
    source.check_unchanged()
    return file


def _matrix_of(rows: Rows, options: Options) -> Volume:
    if not FORMATS[rows.format].is_table:
        raise ValueError(f"points are a table or an array, but it is read as {rows.format}.")
    suspects = [name for name in rows.columns if len(name) > 1 and names_labels(name)]
    if suspects and not (options.part or options.label_column):
        raise ValueError(
            f"its column {suspects[0]!r} looks like labels, not a coordinate. Choose the columns, "
            "as in FILE:x,y or FILE:PC*; FILE:* takes them all."
        )
    blocks, ids, n_above = [np.empty((0, len(rows.parsers)))], list[Any](), 0
    for batch in rows.batches:
        columns = zip(batch.labels, rows.columns or ["1"], strict=True)
        blocks.append(np.column_stack([_coordinates(*column, n_above) for column in columns]))
        ids += as_text(batch.ids).chunks if rows.has_ids else []
        n_above += len(blocks[-1])
    return Volume(
        np.concatenate(blocks), pa.chunked_array(ids, pa.string()) if rows.has_ids else None
    )


def _coordinates(cells: Any, name: str, n_above: int) -> Array:
    try:
        numbers = np.asarray(cells.cast(pa.float64(), safe=False))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        text = as_text(cells)
        is_number = pc.match_substring_regex(text, f"^{NUMBER}$")
        numbers = np.asarray(pc.if_else(is_number, text, "nan").cast(pa.float64()))
    if len(bad := np.flatnonzero(~np.isfinite(numbers))):
        raise ValueError(
            f"data row {n_above + bad[0] + 1} has {shortened(cells[bad[0]].as_py())} in column "
            f"{name!r}, but a coordinate is a finite number, with a point for decimals. Fix that, "
            "or choose the columns, as in FILE:x,y or FILE:PC*."
        )
    return numbers
