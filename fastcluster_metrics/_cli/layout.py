"""What the first lines of a text file say about its layout.

DuckDB's sniffer is never asked: it splits ids on "|" and takes headerless text for a header.
"""

import csv
import re
from collections import Counter
from typing import NamedTuple

from .arguments import FileOptions
from .errors import InputError
from .header import first_row_is_header, names_labels, reads_as_header
from .text import LONGEST_LINE, Text

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons"}
SPACES = " "
_MOST_TITLES = 10


class Layout(NamedTuple):
    separator: str
    rows: list[list[str]]  # the top ones that are not blank, all of one width
    lines: list[int]  # the number of each, from 1
    has_header: bool | None = None  # where the layout alone shows it

    @property
    def width(self) -> int:
        return len(self.rows[0])


def format_of(text: Text, options: FileOptions) -> str:
    if options.format:
        return options.format
    filled = [line for line in text.head if line.strip()]
    if re.match(r">Cluster \d+", filled[0]):
        return "cdhit"
    if any(line.upper().startswith("@@SEQUENCEID") for line in filled):
        return "cami"
    if separator_of(text) or options.id_column:
        return "table"
    rows = [line.split() for line in filled if line[0] != "#"] or [x.split() for x in filled]
    width, n_rows = Counter(map(len, rows)).most_common(1)[0]
    # A title or one ragged row must not turn a table into labels, each different from the others.
    has_ids = n_rows >= max(4, 0.7 * len(rows)) and len({x[0] for x in rows}) >= 0.9 * len(rows)
    if width > 1 and (n_rows == len(rows) or has_ids):
        flag = options.flag("format")
        raise InputError(
            text.path,
            f"its lines split on spaces into {width} fields. Pass {flag} table if "
            f"those are columns, or {flag} labels if each line is one label.",
        )
    return "labels"


def cells_of(line: str, separator: str) -> list[str]:
    if separator == SPACES and '"' not in line:
        return line.split()
    csv.field_size_limit(LONGEST_LINE)
    line = line.strip() if separator == SPACES else line
    return [
        x.strip() for x in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def separator_of(text: Text) -> str | None:
    """The character that splits most of the lines alike."""
    lines = [line for line in text.head if line.strip()]
    lines = [line for line in lines if line[0] != "#"] or lines
    votes = {}
    for separator in SEPARATORS:
        widths = Counter(n for line in lines if (n := len(cells_of(line, separator))) > 1)
        if 2 * widths.total() > len(lines) or (
            separator == "\t" and len(lines) < 3 * widths.total()
        ):
            votes[separator] = max(widths.values())
    if "\t" in votes or len(votes) < 2:
        return next(iter(votes), None)
    if votes[","] == votes[";"]:
        raise InputError(
            text.path,
            "every line has both commas and semicolons, so either could separate "
            "the columns. Add a header, quote the cells or save it with tabs.",
        )
    return max(votes, key=votes.__getitem__)


def table_layout(text: Text, options: FileOptions, separator: str | None = None) -> Layout:
    separator = separator or separator_of(text) or SPACES
    numbered = [(line, cells_of(x, separator)) for line, x in enumerate(text.head, 1)]
    # By position, a row of empty cells is an unassigned item.
    numbered = [(line, x) for line, x in numbered if any(x) or (options.by_position and len(x) > 1)]
    if not any(any(row) for _, row in numbered):
        raise InputError(text.path, "the file has only empty cells. Check the step that wrote it.")
    usual = Counter(len(row) for _, row in reversed(numbered)).most_common(1)[0][0]
    numbered = numbered[_n_titles(text, options, numbered, usual) :]
    lines, rows = [line for line, _ in numbered], [row for _, row in numbered]

    has_header = None
    is_short = len(rows[0]) == usual - 1 and any(row[-1] for row in rows if len(row) == usual)
    if is_short and (options.header or any(map(names_labels, rows[0]))):
        rows[0], has_header = ["", *rows[0]], True  # R gives its row names no name.
    # A separator at the end of each line makes no column.
    regular = [row[:usual] for row in rows if any(row)]
    width = max(max(place for place, cell in enumerate(row, 1) if cell) for row in regular)
    for line, row in zip(lines, rows, strict=True):
        if len(row) < width or any(row[width:]):
            if is_short and line == lines[0] and len(row) > 1:
                flag = options.flag("header")
                raise InputError(
                    text.path,
                    f"line {line} has one cell too few. Pass {flag} if it is R's header above row "
                    "names, or else remove it.",
                )
            raise ragged(text.path, options, f"line {line}", len(row), width)
    return Layout(separator, [row[:width] for row in rows], lines, has_header)


def _n_titles(
    text: Text, options: FileOptions, rows: list[tuple[int, list[str]]], width: int
) -> int:
    """How many rows lie above the table: comments, and titles over what is clearly a header."""
    marked = [row[0].startswith("#") for _, row in rows]
    n_comments = marked.index(False) if False in marked else 0
    if any(marked[n_comments:]) or options.header is False:  # Ids may start with "#".
        n_comments = next((n for n in range(n_comments) if len(rows[n][1]) == width), n_comments)
    elif n_comments and not reads_as_header(rows[n_comments][1]):
        while n_comments and _is_full_row(rows[n_comments - 1][1], width):
            n_comments -= 1
    if options.header is False:
        return n_comments

    top = rows[n_comments : n_comments + _MOST_TITLES]
    for place, (line, row) in enumerate(top):
        only_titles = all(sum(map(bool, above)) <= 1 for _, above in top[:place])
        is_header = reads_as_header(row) or (
            place > 0 and _heads_columns(rows[n_comments + place :])
        )
        if is_header or (options.header and only_titles and sum(map(bool, row)) > 1):
            if place and not options.header and not only_titles:
                raise InputError(
                    text.path,
                    f"line {line} looks like the header, but has rows above it. "
                    f"Remove those, or pass {options.flag('no-header')} if all are data.",
                )
            is_index = place and not top[0][1][0] and any(top[0][1])  # pandas: ",label"
            return n_comments + (0 if is_index or not only_titles else place)
    return n_comments


def _is_full_row(row: list[str], width: int) -> bool:
    return len(row) == width and all(row) and " " not in row[0].lstrip("# ")


def _heads_columns(rows: list[tuple[int, list[str]]]) -> bool:
    ids, *labels = zip(
        *(row[:8] for _, row in rows[:50] if len(row) == len(rows[0][1])), strict=True
    )
    return (
        len(ids) > 3
        and bool(labels)
        and all(rows[0][1][:2])
        and bool(first_row_is_header(ids, labels))
    )


def ragged(
    path: str, options: FileOptions, place: str, found: object, expected: object
) -> InputError:
    return InputError(
        path,
        f"{place} is ragged: the number of its cells is {found}, not {expected}. Fix that "
        f"row, or remove it if it is a title or a note; pass {options.flag('format')} labels if "
        "each line is one label.",
    )
