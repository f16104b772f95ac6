"""Records, as JSON has them: a mapping from the names of columns to cells, for each item."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from fastcluster_metrics._errors import shortened
from fastcluster_metrics._labels.names import names_ids, names_labels

from ..options import Options
from ..parsers import as_names
from ..rows import Rows, batch_of
from ..selection import Columns
from ..tabular import as_listed, selected_rows
from ..text import HEAD_LINES

Record = dict[str, Any]


def cell_of(value: Any) -> str | None:
    """The text that a CSV file would have. 1.0 and true are the number 1, as in Python."""
    if value is None or type(value) is str:
        return value and value.strip()
    if isinstance(value, list):
        return as_listed(map(cell_of, value))
    if isinstance(value, dict):
        raise ValueError(
            f"it has {shortened(value)} as a cell. Choose a column that is not nested."
        )
    return str(int(value) if isinstance(value, bool) or value % 1 == 0 else value)


def text_column(values: Iterable[Any]) -> Any:
    return pa.array(list(map(cell_of, values)), pa.string())


def record_rows(batches: Iterable[Sequence[Record]], kind: str, options: Options) -> Rows:
    """The first records give the columns. A record that lacks a key has a null there."""
    rest = iter(batches)
    first = next(rest)
    head, every = first[:HEAD_LINES], itertools.chain([first], rest)
    names = list(dict.fromkeys(itertools.chain.from_iterable(first)))

    def top(place: int) -> list[str]:
        values = (record.get(names[place]) for record in head)
        return [str(x) if isinstance(x, dict | list) else cell_of(x) or "" for x in values]

    def read(places: list[int]) -> Iterator[list[Any]]:
        for records in every:
            yield [text_column([x.get(names[place]) for x in records]) for place in places]

    columns = Columns(names, len(names), top)
    if members := _key_of_members(head[0], columns, options):
        return _clusters(every, members, columns, kind)
    named = columns.named_ids()  # Keys have no order, so the first is no likelier than the others.
    if (
        named
        and names[1:]
        and not (options.is_only_file or options.label_column == names[named[0]])
    ):
        columns = columns._replace(usual_id=named[0])
    return selected_rows(columns, read, kind, options)


def _key_of_members(record: Record, columns: Columns, options: Options) -> str | None:
    """Where each record is a cluster, as in {"cluster": 3, "members": ["a", "b"]}."""
    names = list(columns.names or ())
    has_items = any(names_labels(name) and columns.repeats(x) for x, name in enumerate(names))
    for key, value in record.items():
        is_chosen = options.label_column in (None, key) or options.may_lack_label_column
        may_be_members = key == "members" or (names_ids(key.removesuffix("s")) and not has_items)
        if isinstance(value, list) and is_chosen and may_be_members and not options.id_column:
            return key
    return None


def _clusters(batches: Iterable[Sequence[Record]], key: str, columns: Columns, kind: str) -> Rows:
    """Each record is a cluster of its own. A key names it, if that tells the first ones apart."""
    telling = (columns.name(x) for x in range(columns.width) if not columns.repeats(x))
    name = next((x for x in telling if names_labels(x) or x == "id"), "")
    numbers, known = itertools.count(1), set[str | None]()

    def cluster(record: Record) -> tuple[str | None, list[str]]:
        label = cell_of(record.get(name, number := next(numbers)))
        label = f"{label} record {number}" if label and label in known else label
        known.add(label)
        return label, id_texts(record.get(key) or [])

    summary = f"{kind}, with a cluster's members in {key!r}"
    return Rows((batch_of(map(cluster, records)) for records in batches), summary, [as_names])


def id_texts(members: Any) -> list[str]:
    if odd := [x for x in members if type(x) not in (str, int)]:
        raise ValueError(f"a list holds {shortened(odd[0])}, but an id is text or a whole number.")
    return list(map(str, members))
