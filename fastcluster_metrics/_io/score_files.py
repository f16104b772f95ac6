"""Reading scores back: the command's CSV, TSV and JSON, or a table that another program wrote."""

import csv
import io
import json
import re
from contextlib import ExitStack
from typing import Any

from fastcluster_metrics._files import naming_file, rereadable

_GUARDED = re.compile(r"^'(?=\s*[=+@-])")  # The command writes that, for a spreadsheet's sake.
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+([eE][-+]?\d+)?")


def read_scores(path: str) -> dict[str, list[Any]]:
    """The file's columns. Those of CSV are text."""
    with naming_file(path), ExitStack() as cleanup:
        try:
            text = rereadable(path, cleanup).read_text("utf-8-sig").lstrip("\n")
        except UnicodeError:
            raise ValueError("it is not UTF-8 text. Save the scores as CSV in UTF-8.") from None
        records = _of_json(text) if text.lstrip().startswith("[") else _of_table(text)
        if not records:
            raise ValueError("it has no rows of scores. Check the step that wrote it.")
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _of_json(text: str) -> list[dict[str, Any]]:
    records = json.loads(text)
    if not all(isinstance(record, dict) for record in records):
        raise ValueError("it is not a list with an object for each row.")
    return [record | (record.get("scores") or {}) for record in records]


def _of_table(text: str) -> list[dict[str, Any]]:
    separator = max(",\t;", key=text.partition("\n")[0].count)
    try:
        lines = csv.reader(
            io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True
        )
        rows = [(lines.line_num, row) for row in lines if "".join(row).strip()]
    except csv.Error as error:
        raise ValueError(f"it is no table of scores: {error}.") from None
    header = [name.strip() for name in rows[0][1]] if rows else []
    if len(set(named := list(filter(None, header)))) < len(named):
        raise ValueError("its first line must name each column once.")
    for line, row in rows:
        if len(row) != len(header):
            raise ValueError(f"line {line} has {len(row)} cells, not {len(header)}. Fix that row.")
    return [
        {name: _cell(x, separator) for name, x in zip(header, row, strict=True) if name}
        for _, row in rows[1:]
    ]


def _cell(text: str, separator: str) -> str:
    text = _GUARDED.sub("", text).strip()
    return text.replace(",", ".") if separator == ";" and _DECIMAL_COMMA.fullmatch(text) else text
