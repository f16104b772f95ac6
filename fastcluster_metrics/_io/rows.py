"""What a reader gives: rows of ids and labels, or an array."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._labels.labelling import Labelling

from .layout import FirstRow
from .selection import Selection

# From a column's distinct cells, its name and the noise labels, to the label of each cell.
LabelParser = Callable[[Any, str, Sequence[str]], Labelling]


class Batch(NamedTuple):
    """Some rows, as Arrow columns of any plain type."""

    ids: Any  # or None
    labels: Sequence[Any]
    weights: Any = None


class Rows(NamedTuple):
    batches: Iterable[Batch]
    summary: str  # what was understood
    parsers: Sequence[LabelParser]  # of each label column
    columns: Sequence[str] = ()  # their names
    has_ids: bool = True
    has_weights: bool = False
    format: str = ""  # if it was guessed
    first_row: FirstRow | None = None
    if_ids_repeat: str = ""  # what that may mean in this format
    if_unmatched: str = ""  # why its ids may differ from those of another file
    omits_singletons: bool = False
    first_number: int | None = None  # if its ids only count the rows, and so can be left out
    groups: Literal["", "column", "samples"] = ""  # If it has any, they follow the label columns.
    are_coded: bool = False  # The labels are NumPy codes, and the weights were checked.

    @classmethod
    def of(
        cls,
        selection: Selection,
        batches: Iterable[Batch],
        summary: str,
        parser: Callable[[int], LabelParser],
        names: Sequence[str],
        of_groups: LabelParser | None = None,
    ) -> "Rows":
        """The rows of a table. `parser` and `names` go by a column's place in it."""
        id_, labels, weight, group = selection
        parsers = list(map(parser, labels))
        parsers += [] if group is None else [of_groups or parser(group)]
        rows = cls(batches, summary, parsers, [names[x] for x in labels], id_ is not None)
        rows = rows._replace(has_weights=weight is not None)
        return rows if group is None else rows._replace(groups="column")


class Volume(NamedTuple):
    """An array of any dimension, which may be on disk."""

    array: Any
    ids: Any = None  # of its rows, where it holds points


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
    # Python writes times and UUIDs as they stand in a CSV file.
    if not isinstance(column.type, pa.TimestampType | pa.BaseExtensionType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            column = column.cast(pa.string())
    if column.type != pa.string():
        column = pa.array([x if x is None else str(x) for x in column.to_pylist()], pa.string())
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def is_empty(column: Any) -> Any:
    return pc.equal(pc.binary_length(column), 0).fill_null(True)
