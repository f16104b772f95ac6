"""From the columns of any table to `Rows`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .counters import NumberedIds
from .label_lists import STORED_SEPARATOR
from .options import Options
from .parsers import as_written
from .rows import Batch, LabelParser, Rows, as_text
from .selection import Columns, Selection, select

Parsers = Callable[[int], LabelParser]  # by a column's place


def table_rows(
    columns: Columns,
    selection: Selection,
    batches: Iterable[Batch],
    summary: str,
    options: Options,
    parsers: Parsers = lambda _: as_written,
) -> Rows:
    titles, has_groups = columns.titles(), selection.group is not None
    return Rows(
        batches,
        summary,
        [*map(parsers, selection.labels), *([as_written] if has_groups else [])],
        [titles[place] for place in selection.labels],
        has_ids=selection.id is not None,
        has_weights=selection.weight is not None,
        numbered_ids=NumberedIds.of(columns, selection, options),
        groups="column" if has_groups else "",
    )


def selected_rows(
    columns: Columns,
    read: Callable[[list[int]], Iterable[Sequence[Any]]],
    kind: str,
    options: Options,
    parsers: Parsers = lambda _: as_written,
) -> Rows:
    """For a format that names its columns. `read` gives batches of those at some places."""
    selection = select(columns, options)
    batches = (Batch.of(selection, cells) for cells in read(selection.places))
    summary = f"{kind}; {selection.described(columns, options)}"
    rows = table_rows(columns, selection, batches, summary, options, parsers)
    return rows._replace(if_ids_repeat=selection.if_ids_repeat(columns, options))


def is_list(kind: Any) -> bool:
    is_any_list = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_any_list and not pa.types.is_nested(kind.value_type)


def as_listed(labels: Iterable[object]) -> str:
    """The cell for a list that a file stores."""
    return STORED_SEPARATOR.join(str(x) for x in labels if x is not None) + STORED_SEPARATOR


def plain_cells(cells: Any) -> Any:
    """Typed cells as numbers, or as the text that a CSV file would have."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return plain_cells(cells.dictionary_decode())
    if is_list(kind):
        return pa.array([as_listed(own or ()) for own in cells.to_pylist()], pa.string())
    if pa.types.is_decimal(kind):  # Arrow would write 0E-9.
        numbers = (x if x is None else f"{x:f}" for x in cells.to_pylist())
        return pc.replace_substring_regex(pa.array(numbers, pa.string()), r"\.0+$", "")
    if pa.types.is_boolean(kind):
        return cells.cast(pa.int8())
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return cells if is_number else pc.utf8_trim_whitespace(as_text(cells))
