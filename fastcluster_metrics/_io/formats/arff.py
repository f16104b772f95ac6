"""Weka's ARFF: a line for each attribute, and then the rows.

SciPy's reader refuses attributes of text and repeated names, and published files have both.
"""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from fastcluster_metrics._labels.names import names_labels

from ..options import IfPresent, Options
from ..rows import Rows
from ..selection import Columns
from ..source import Source
from ..tabular import selected_rows
from ..text import HEAD_LINES, blocks_of

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[^\s,{}%]++""")
_NUMERIC, _BATCH_CELLS = ("numeric", "real", "integer"), 2**20


class _Attribute(NamedTuple):
    name: str
    is_numeric: bool
    default: str  # of a sparse row


def read_arff(source: Source, options: Options) -> Rows:
    """Without a choice, the runs are the classes, and points are the numeric attributes."""
    lines = (x for block in blocks_of(source, options) for x in block.lines())
    attributes = list(_attributes(lines))
    rows = (_cells(*line, attributes) for line in lines if line[1].strip()[:1] not in "%")
    head, names = list(itertools.islice(rows, HEAD_LINES)), [x.name for x in attributes]
    columns = Columns(names, len(names), lambda place: [row[place] for row in head])
    # Weka numbers the rows as Instance_number, which is no id. Any other first column is a feature.
    ids = [x for x in columns.named_ids() if not options.is_only_file and names[1:]]
    if isinstance(wanted := options.label_column, IfPresent) or not wanted:
        usual = _coordinates(attributes, ids) if options.holds_points else _runs(attributes, ids)
        places = columns.find(wanted, "", required=False) or usual
        options = options._replace(label_column=",".join(str(1 + x) for x in places))

    def read(places: list[int]) -> Iterator[list[Any]]:
        every = itertools.chain(head, rows)
        while batch := list(itertools.islice(every, 1 + _BATCH_CELLS // len(names))):
            yield [pa.array([row[place] for row in batch], pa.string()) for place in places]

    options = options._replace(by_position=options.by_position or not (ids or options.id_column))
    return selected_rows(columns._replace(usual_id=ids[0] if ids else None), read, "ARFF", options)


def _runs(attributes: list[_Attribute], ids: list[int]) -> list[int]:
    """The attributes called class or cluster. Else the last, and any other that may have labels."""
    names = {place: x.name for place, x in enumerate(attributes) if place not in ids}
    named = [place for place, name in names.items() if name.lower() in ("class", "cluster")]
    return named or [
        place
        for place, name in names.items()
        if place == max(names)
        or not attributes[place].is_numeric
        or (name[1:] and names_labels(name))
    ]


def _coordinates(attributes: list[_Attribute], ids: list[int]) -> list[int]:
    return [
        place
        for place, (name, is_numeric, _) in enumerate(attributes)
        if is_numeric and place not in ids and name != "Instance_number"
        if len(name) == 1 or not names_labels(name)
    ]


def _tokens(line: str) -> list[str]:
    """An unquoted ? is a missing value, and an unquoted % starts a comment."""
    return [
        re.sub(r"\\(.)", r"\1", x[1:-1]) if x[0] in "'\"" else "" if x == "?" else x
        for x in _TOKEN.findall(line)
        if x[0] != "%"
    ]


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    for number, line in lines:
        keyword, name, kind, *_ = *_tokens(line), "", "", ""
        if keyword.lower() == "@data":
            return
        if keyword.lower() == "@attribute":
            is_nominal = "{" in line.partition("%")[0]
            if kind.lower() == "relational" and not is_nominal:
                raise ValueError(
                    f"line {number} declares a relational attribute, which is not read."
                )
            is_numeric = not is_nominal and kind.lower().startswith(_NUMERIC)
            yield _Attribute(name, is_numeric, kind if is_nominal else "0")
    raise ValueError("it has no line @data, as an ARFF file does. Check that it is whole.")


def _cells(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    cells = _tokens(line)
    if line.lstrip()[0] == "{" and len(cells) % 2 == 0:  # A sparse row has places and values.
        given = dict(zip(cells[::2], cells[1::2], strict=True))
        cells = [given.pop(str(place), x.default) for place, x in enumerate(attributes)] + [*given]
    if len(cells) != len(attributes):
        raise ValueError(
            f"line {number} has {len(cells):,} values, not one for each of the {len(attributes):,} "
            "attributes. Fix that row."
        )
    return cells
