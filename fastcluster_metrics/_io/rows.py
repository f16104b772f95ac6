"""What a reader gives: rows of ids and labels, or an array."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._labels.labelling import Labelling

from .counters import NumberedIds
from .layout import Doubt, FirstRow
from .selection import Selection

# From a column's distinct cells and its name, to the label of each cell.
LabelParser = Callable[[Any, str], Labelling]


class Batch(NamedTuple):
    """Some rows, as Arrow columns of any plain type."""

    ids: Any  # or None
    labels: Sequence[Any]
    weights: Any = None

    @classmethod
    def of(cls, selection: Selection, columns: Sequence[Any]) -> "Batch":
        n_coded = len(selection.coded)
        ids = None if selection.id is None else columns[n_coded]
        return cls(ids, columns[:n_coded], None if selection.weight is None else columns[-1])


class AlteredIds(NamedTuple):
    """A tool may change ids as it writes them, so that they match no other file's."""

    sign: str  # a pattern that some id then has
    cause: str
    sign_against: str = ""  # a pattern that no id then has


class Rows(NamedTuple):
    batches: Iterable[Batch]
    summary: str  # what was understood
    parsers: Sequence[LabelParser]  # of each label column
    columns: Sequence[str] = ()  # their names
    has_ids: bool = True
    has_weights: bool = False
    format: str = ""  # if it was guessed
    separator: str = ""  # its name
    first_row: FirstRow | None = None
    doubts: Sequence[Doubt] = ()
    numbered_ids: NumberedIds = NumberedIds()
    if_ids_repeat: str = ""  # what that may mean in this format
    altered_ids: AlteredIds | None = None
    omits_singletons: bool = False
    has_range_ids: bool = False  # Its ids are known to count the rows, and so can be left out.
    groups: Literal["", "column", "samples"] = ""  # If it has any, they follow the label columns.
    are_coded: bool = False  # The labels are NumPy codes, and the weights were checked.


class Volume(NamedTuple):
    """An array of any dimension, which may be on disk."""

    array: Any
    ids: Any = None  # of its rows, where it holds points
    axes: Sequence[str] = ()  # their names, each after a "-" if it is stored backwards
    coordinates: Mapping[str, Array] = {}  # by the name of an axis


def batch_of(clusters: Iterable[tuple[str | None, Iterable[str]]]) -> Batch:
    """From each cluster's label and members. An id listed twice in one counts once."""
    labels, sizes, ids = [], [], list[str]()
    for label, members in clusters:
        n_before = len(ids)
        ids += dict.fromkeys(members)
        labels.append(label)
        sizes.append(len(ids) - n_before)
    rows = np.repeat(np.arange(len(labels)), sizes)
    return Batch(pa.array(ids, pa.string()), [pa.array(labels, pa.string()).take(rows)])


def batch_by_id(items: Iterable[tuple[str, list[str]]]) -> Batch:
    """From each id and its labels. An id with none gets a row with an empty cell."""
    ids, labels = list[str](), list[str]()
    for id_, own in items:
        labels += own or [""]
        ids += [id_] * (len(labels) - len(ids))
    return Batch(pa.array(ids, pa.string()), [pa.array(labels, pa.string())])


def as_text(column: Any) -> Any:
    """An Arrow column as text, in chunks."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if getattr(column.type, "unit", "") == "ns" and pa.types.is_timestamp(column.type):
        try:  # Python's own times have no nanoseconds.
            column = column.cast(pa.timestamp("us", column.type.tz))
        except pa.ArrowInvalid:
            column = column.cast(pa.string())
    # Python writes times and UUIDs as they stand in a CSV file.
    if not isinstance(column.type, pa.TimestampType | pa.BaseExtensionType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            column = column.cast(pa.string())
    if column.type != pa.string():
        column = pa.array([x if x is None else str(x) for x in column.to_pylist()], pa.string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def is_empty(column: Any) -> Any:
    return pc.equal(pc.binary_length(column), 0).fill_null(True)
