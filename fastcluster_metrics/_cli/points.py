"""The points that stand in for a truth, and each run as a labelling of them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import shortened, warn
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.pairing import encode
from fastcluster_metrics._labels.values import label_array
from fastcluster_metrics._validity.points import Points

from .files import File, read
from .header import names_labels
from .joining import Pairing
from .meanings import as_stored
from .options import Options
from .rows import Batch, Rows, Volume, as_text
from .source import Source

_TABLES = "table", "labels", "parquet"


class PointsFile(File):
    """It pairs with runs as a truth would whose labels are the numbers of the rows."""

    def __init__(self, source: Source, options: Options, context: Context) -> None:
        # Any other --format is meant for the runs.
        content = read(
            source, options if options.format in _TABLES else options._replace(format=None)
        )
        matrix, ids = content if isinstance(content, Volume) else _matrix_of(content, options)
        matrix = matrix if hasattr(matrix, "tocsr") else np.asarray(matrix)
        self.points = Points(matrix[:, None] if matrix.ndim == 1 else matrix)
        summary = f"each a point of {self.points.n_features:,} coordinates"
        rows = content if isinstance(content, Rows) else Rows([], "an array", [])
        self._numbered = rows._replace(
            batches=[
                Batch(None if options.by_position else ids, [pa.array(range(matrix.shape[0]))])
            ],
            summary=f"{summary}; {rows.summary}",
            meanings=[as_stored(pa.int64())],
            columns=[],
            has_ids=ids is not None and not options.by_position,
            if_ids_repeat="Each point needs an id of its own.",
        )
        super().__init__(source, options, self._numbered, math.inf, context)
        # A run with no ids has its labels in the order of the points.
        batches = [batch._replace(ids=None) for batch in self._numbered.batches]
        unnamed = self._numbered._replace(batches=batches, has_ids=False)
        self.without_row_numbers = File(source, options, unnamed, math.inf, context)

    def labelling_by(self, pairing: Pairing, run: int) -> Labelling:
        """The label of each point."""
        file = pairing.pred
        if file.array is not None:
            return encode(file.array, file.path, self.context)
        codes, legend = np.zeros(self.points.n_points, np.int64), file.legend(run)
        if not file.rows.has_ids:
            return replace(legend, codes=file.codes(run, file.sheet.column(run)), name=file.path)
        n_pointless, unmatched = 0, ""
        for piece in pairing.joined(run):
            has_point, unmatched = piece.true.codes > 0, piece.findings.unmatched
            n_pointless += int(np.count_nonzero(~has_point))
            codes[self.legend(0).decode(piece.true.codes[has_point])] = piece.pred.codes[has_point]
        if n_pointless:
            raise ValueError(f"every id needs a point. {unmatched}")
        if unmatched:
            warn(unmatched)
        decode = label_array if file.rows.omits_singletons else legend.decode
        return replace(legend, codes=codes, decode=decode, name=file.path)


def _matrix_of(rows: Rows, options: Options) -> Volume:
    if rows.format not in _TABLES:
        raise ValueError(f"points are a table or an array, but it is read as {rows.format}.")
    suspects = [name for name in rows.columns if len(name) > 1 and names_labels(name)]
    if suspects and not options.part:
        raise ValueError(
            f"its column {suspects[0]!r} looks like labels, not a coordinate. Choose the columns, "
            "as in FILE:x,y or FILE:PC*; FILE:* takes them all."
        )
    blocks, ids, n_above = [np.empty((0, len(rows.meanings)))], list[Any](), 0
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
        is_number = pc.match_substring_regex(text, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
        numbers = np.asarray(pc.if_else(is_number, text, "nan").cast(pa.float64()))
    if len(bad := np.flatnonzero(~np.isfinite(numbers))):
        raise ValueError(
            f"data row {n_above + bad[0] + 1} has {shortened(cells[bad[0]].as_py())} in column "
            f"{name!r}, but a coordinate is a finite number, with a point for decimals. Fix that, "
            "or choose the columns, as in FILE:x,y or FILE:PC*."
        )
    return numbers
