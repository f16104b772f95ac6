"""The points that stand in for a truth, and each run as a labelling of them."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import shortened, warn
from fastcluster_metrics._io.files import File, read
from fastcluster_metrics._io.formats import FORMATS
from fastcluster_metrics._io.header import names_labels
from fastcluster_metrics._io.joining import Pairing
from fastcluster_metrics._io.meanings import as_stored, with_noise
from fastcluster_metrics._io.options import Options
from fastcluster_metrics._io.rows import Batch, Rows, Volume, as_text
from fastcluster_metrics._io.source import Source
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.labelling import Labelling, compact
from fastcluster_metrics._labels.pairing import encode
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._validity.partition import Partition, partition_of
from fastcluster_metrics._validity.points import Points

from .output import Outcome, RowName


class PointsFile(File):
    """It pairs with runs as a truth would whose labels are the numbers of the rows."""

    def __init__(self, source: Source, options: Options, memory: float, context: Context) -> None:
        if not FORMATS[options.format or "table"].is_table:  # It is meant for the runs.
            options = options._replace(format=None)
        content = read(source, options)
        matrix, ids = content if isinstance(content, Volume) else _matrix_of(content, options)
        matrix = matrix if hasattr(matrix, "tocsr") else np.asarray(matrix)
        self.points = Points(matrix[:, None] if matrix.ndim == 1 else matrix)
        rows = content if isinstance(content, Rows) else Rows([], "an array", [])
        rows = rows._replace(
            summary=f"each a point of {self.points.n_features:,} coordinates; {rows.summary}",
            meanings=[as_stored(pa.int64())],
            columns=[],
            if_ids_repeat="Each point needs an id of its own.",
        )
        rows = self._numbered(rows, None if options.by_position else ids)
        super().__init__(source, options, memory, context, rows)

    @cached_property
    def without_row_numbers(self) -> File:
        """A run with no ids has its labels in the order of the points."""
        rows = self._numbered(self.rows, None)
        return File(self._source, self.options, self.memory, self.context, rows)

    def _numbered(self, rows: Rows, ids: Any) -> Rows:
        batch = Batch(ids, [pa.array(np.arange(self.points.n_points))])
        return rows._replace(batches=[batch], has_ids=ids is not None)

    def partition(self, request: Request, pairing: Pairing, run: int) -> tuple[Partition, Request]:
        """The request that comes back has the noise label in the form that this run holds it."""
        if pairing.pred.samples[1:]:
            raise ValueError("it has several samples, but the points are one. Split it.")
        labels = compact(self._labelling(pairing, run), self.context)
        axis = Axis.of_codes(np.unique(labels.codes).astype(int), labels.null, labels.decode)
        policy = with_noise(request.policies[0], pairing.pred.options.noise, axis)
        as_flag = policy._replace(option="noise_pred")
        n_points, compares = self.points.n_points, request.compares_clusters
        partition = partition_of(labels, n_points, as_flag, self.context, compares)
        return partition, request._replace(policies=[policy])

    def score(self, request: Request, partitions: list[tuple[RowName, Any]]) -> list[Outcome]:
        """The runs that did not fail come together, so that they share each distance."""
        outcomes: list[Outcome] = list(partitions)
        good = {place: x for place, (_, x) in enumerate(partitions) if not isinstance(x, Exception)}
        every = request.score_points(self.points, [x for x, _ in good.values()], self.context)
        for (place, (_, own)), x in zip(good.items(), every, strict=True):
            outcomes[place] = outcomes[place][0], Scores(x, x.n_items, x.coverage, own.options)
        return outcomes

    def _labelling(self, pairing: Pairing, run: int) -> Labelling:
        """The label of each point."""
        file = pairing.pred
        if file.array is not None:
            return encode(np.asarray(file.array).reshape(-1), file.path, self.context)
        codes, legend = np.zeros(self.points.n_points, np.int64), file.legend(run)
        if not file.rows.has_ids:
            return replace(legend, codes=file.codes(run, file.sheet.column(run)), name=file.path)
        all_have_points = True
        for piece in pairing.joined(run):
            has_point, unmatched = piece.true.codes > 0, piece.findings.unmatched
            all_have_points &= bool(has_point.all())
            codes[self.legend(0).decode(piece.true.codes[has_point])] = piece.pred.codes[has_point]
        if not all_have_points:
            raise ValueError(f"every id needs a point. {unmatched}")
        if unmatched:
            warn(unmatched)
        return replace(legend, codes=codes, name=file.path)


def _matrix_of(rows: Rows, options: Options) -> Volume:
    if not FORMATS[rows.format].is_table:
        raise ValueError(f"points are a table or an array, but it is read as {rows.format}.")
    suspects = [name for name in rows.columns if len(name) > 1 and names_labels(name)]
    if suspects and not (options.part or options.label_column):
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
