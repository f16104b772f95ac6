"""A file's rows as a pandas DataFrame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.axis import by_position
from fastcluster_metrics._labels.labelling import Labelling

from .columns import Column
from .settling import settled_file
from .store import ROW_WEIGHTS


def frame_of(columns: Sequence[Column], details: bool) -> pd.DataFrame:
    file = columns[0].file
    settled_file(file, None)
    ids = pd.Index(file.ids().to_pandas(), name="id") if file.has_ids else None
    values = {column.name: _labels(column) for column in columns}
    if details and file.rows.has_weights:
        values["weight"] = np.asarray(file.sheet.column(ROW_WEIGHTS, file.whole))
    if details and file.rows.groups:
        values["group"] = _labels(Column.of_groups(file, columns[0].context))
    return pd.DataFrame(values, ids)


def _labels(column: Column) -> Array:
    labelling, part = column.labelling(column.file.whole), column.file.whole
    if not column.has_label_lists:
        return _decoded(labelling, column.context)
    rows, codes = column.memberships(part)
    labels = _decoded(replace(labelling, codes=codes), column.context)
    lists = np.split(labels, np.flatnonzero(np.diff(rows)) + 1)
    return np.fromiter(([x for x in own.tolist() if x is not None] for own in lists), object)


def _decoded(labelling: Labelling, context: Context) -> Array:
    """With None for a null, as NaN would make floats of large integers."""
    positions, axis = by_position(labelling, context)
    labels = np.array([None, *axis.labels.tolist()], object) if axis.has_nulls else axis.labels
    return labels.take(positions)
