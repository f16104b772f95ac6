"""What the first lines of a text file say about its layout. Nothing here reads a file."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fastcluster_metrics._errors import listed
from fastcluster_metrics._labels.names import names_ids, names_labels

from .cells import SPACES, Dialect, Row, about_footer
from .header import (
    MOST_TITLES,
    breaks_a_rule,
    first_row_is_header,
    is_numeric,
    n_odd_rows,
    pattern_of,
    reads_as_header,
)
from .lines import WITH_TABS, other_readings
from .options import SEPARATOR_NAMES, Options
from .selection import Columns, Selection, check_width, select
from .separators import WHOLE_LINE, separator_of, split
from .text import HEAD_LINES

_MOST_IN_ONE_ROW = 20  # cells, where that row is the whole file
_MOST_COMPARED = 8  # columns

Reading = Literal["data", "unclear", "guessed header", "given header", "header"]


class FirstRow(NamedTuple):
    """The row that may be a header. The rest of the file, or the other file, can settle that."""

    reading: Reading  # An unclear row is read as data.
    cells: list[str]
    id: str | None
    label: str
    question: str  # to ask if it is not settled


class Doubt(NamedTuple):
    """Something that was read as an item. It is refused, unless the other file surely has it."""

    question: str
    id: str | None
    may_be_header: bool = False
    is_on_every_line: bool = False  # Then `id` is an example.


class Layout(NamedTuple):
    dialect: Dialect
    columns: Columns
    selection: Selection
    line: int  # of the first item, from 1
    first_row: FirstRow
    doubts: list[Doubt]
    summary: str


def guess_layout(head: Sequence[str], options: Options, separator: str | None = None) -> Layout:
    """`head` is the file's first lines, below those that `options` skips."""
    separator = separator or separator_of(head, options)
    rows, is_table = split(head, options, separator), separator != WHOLE_LINE
    if is_table:
        rows, width, reading = _table(head, rows, options, separator)
    else:
        rows, width, reading = _single_column(rows, options)
    if options.header is not None:
        reading = (reading or "given header") if options.header else "data"
    reading = reading or _judge_first_row(rows, width, options)
    n_header = (options.header_rows or 1) if reading.endswith("header") else 0
    top, first, items = rows[0].line, rows[0].cells[:width], rows[n_header:]
    columns = _columns([x.lstrip("# ") for x in first] if n_header else None, width, items)
    selection = select(columns, options) if is_table else Selection(None, [0])

    question = (
        f"line {top} ({listed(first)}) could be a header or data. Pass "
        f"{options.advice_for_all(header=True)} or {options.advice(header=False)}; or "
        f"{options.advice(skip=top)} if it is a title."
    )
    id_ = None if selection.id is None else first[selection.id]
    first_row = FirstRow(reading, first, id_, first[selection.labels[0]], question)
    doubts = _odd_rows(columns, selection.id, items, n_header, options)
    if reading == "unclear" and not doubts:
        doubts = [Doubt(question, id_, may_be_header=True)]

    header = {0: "no header", 1: "a header"}.get(n_header, f"a header of {n_header} rows")
    header += f" below {top - 1} skipped lines" if top > 1 else ""
    summary = f"one label per line, {header}; by position"
    if is_table:
        how, which = f"{SEPARATOR_NAMES[separator]}s", selection.described(columns, options)
        summary = f"separated by {how}, {header}; {which}"
    line = rows[:n_header][-1].next_line if n_header else top
    return Layout(Dialect(separator, width), columns, selection, line, first_row, doubts, summary)


def _columns(names: list[str] | None, width: int, rows: list[Row]) -> Columns:
    return Columns(names, width, lambda place: tuple([row.cells[place] for row in rows]))


def _single_column(rows: list[Row], options: Options) -> tuple[list[Row], int, Reading | None]:
    """Every line is an item, even a blank one, so nothing above the labels is skipped unasked."""
    cells, wanted = [row.cells[0] for row in rows], options.label_column
    if wanted not in (None, "1", cells[0]) and not options.may_lack_label_column:
        raise ValueError(f"it has one label per line, and no column {wanted!r}. Name it as FILE:1.")
    if options.header is not None:
        n_blank = next((place for place, cell in enumerate(cells) if cell and options.header), 0)
        return rows[n_blank:], 1, None
    if wanted == cells[0] and not wanted.isdecimal():
        return rows, 1, "header"
    n_above = next((place for place, cell in enumerate(cells) if not cell.startswith("# ")), 0)
    if n_above:
        line = options.skip + n_above
        raise ValueError(
            f"it seems to have comments up to line {line}, but each line is an item. "
            f"Pass {options.advice_for_all(skip=line)}, or {options.advice(header=False)} if all "
            "are."
        )
    return rows, 1, None


def _table(
    head: Sequence[str], rows: list[Row], options: Options, separator: str
) -> tuple[list[Row], int, Reading | None]:
    """The rows from the header or the first item on, their width, and what their names show."""
    # By position, a row of empty cells is an unassigned item.
    rows = [x for x in rows if any(x.cells) or (options.by_position and len(x.cells) > 1)]
    if not any(any(row.cells) for row in rows):
        raise ValueError("the file has only empty cells. Check the step that wrote it.")
    usual = Counter([len(row.cells) for row in reversed(rows)]).most_common(1)[0][0]
    check_width(usual)
    if len(rows) == 1 and usual > _MOST_IN_ONE_ROW and not options.label_column:
        raise ValueError(f"it is a single row of {usual:,} cells. {other_readings(head, options)}")
    wanted = _wanted_names(options)
    rows = _below_titles(_below_comments(rows, usual, wanted, options), options)
    line, first = rows[0]
    is_short = len(first) == usual - 1 and any(x[-1] for _, x in rows if len(x) == usual)
    if is_short and (options.header or wanted & set(first) or _tops_row_names(rows, head, options)):
        seconds = [cells[1] for _, cells in rows[1:] if cells[1:]]
        if (
            separator == SPACES
            and '"' not in head[line - options.skip - 1]
            and names_ids(first[0])
            and len(set(seconds)) < len(seconds)
        ):
            raise ValueError(f"its rows have more cells than its header. {WITH_TABS}")
        rows[0] = Row(line, first := ["", *first])  # R gives its row names no name.
    # A separator at the end of each line makes no column.
    width = next((n for n in range(usual, 1, -1) if any(any(x[n - 1 : n]) for _, x in rows)), 1)
    dialect = Dialect(separator, width)
    for row in [row for row in rows if len(row.cells) != width and not dialect.fits(row.cells)]:
        if row is rows[-1] and row.next_line > row.line + 1 and rows[1:]:
            rows.pop()  # The head ends within a quoted cell.
            continue
        remedy = "Fix that row."
        if row is rows[0]:
            as_r = f", or {options.advice_for_all(header=True)} if it is R's header above row names"
            remedy = f"Pass {options.advice_for_all(skip=line)} if it is a title"
            remedy += f"{as_r}." if is_short else "."
        elif len(head) < HEAD_LINES and row in (last := rows[-MOST_TITLES:]):
            remedy = about_footer(len(last) - last.index(row), options)
        raise dialect.ragged(row, f"{remedy} {other_readings(head, options, is_table=True)}")
    is_named = is_short or wanted & {x.lstrip("# ") for x in first} or reads_as_header(first)
    is_named = is_named or (_tops_an_index(rows, width) and not options.by_position)
    has_pattern = "*" in (options.label_column or "") and not options.may_lack_label_column
    return rows, width, "header" if is_named or has_pattern else None


def _wanted_names(options: Options) -> set[str]:
    flags = options.id_column, options.label_column, options.weight_column, options.group_column
    wanted = filter(None, flags)
    pieces = (text.split(",") for text in wanted)
    return {
        x for each in pieces if not all(map(str.isdecimal, each)) for x in (",".join(each), *each)
    }


def _tops_row_names(rows: list[Row], head: Sequence[str], options: Options) -> bool:
    """Whether a first row that lacks one cell is R's header, and no item that lacks a label."""
    (line, first), ids = rows[0], [row.cells[0] for row in rows[1:]]
    if head[line - options.skip - 1].startswith('"') or any(map(names_labels, first)):
        return True
    are_words = not any(map(is_numeric, first)) and " " not in first[0]
    return are_words and breaks_a_rule(first[0], ids) and pattern_of(first[0]) != pattern_of(ids[0])


def _tops_an_index(rows: list[Row], width: int) -> bool:
    """pandas leaves the first cell of its header empty."""
    corner, *names = rows[0].cells[:width]
    return not corner and width > 1 and all(names) and all(row.cells[0] for row in rows[1:])


def _below_comments(rows: list[Row], width: int, wanted: set[str], options: Options) -> list[Row]:
    """A header, or an id, may start with "#" too."""
    n_marked = next((n for n, row in enumerate(rows) if not row.cells[0].startswith("#")), 0)
    if not n_marked:
        return rows
    line, (mark, *names) = rows[n_marked - 1]
    if mark == "#" and len(names) == width and wanted & set(names):  # as Infomap writes it
        return [Row(line, names), *rows[n_marked:]]
    if options.header is False or any(row.cells[0].startswith("#") for row in rows[n_marked:]):
        return rows[next((n for n in range(n_marked) if len(rows[n].cells) == width), n_marked) :]
    while n_marked and not reads_as_header(rows[n_marked].cells):
        cells = rows[n_marked - 1].cells
        if len(cells) != width or not all(cells) or " " in cells[0].lstrip("# "):
            break
        n_marked -= 1
    return rows[n_marked:]


def _below_titles(rows: list[Row], options: Options) -> list[Row]:
    """Titles are skipped only above what is clearly a header."""
    for place, (line, cells) in enumerate([] if options.header is False else rows[:MOST_TITLES]):
        only_titles = all(sum(map(bool, above.cells)) <= 1 for above in rows[:place])
        by_patterns = _heads_columns(rows[place : place + 50]) if place else None
        may_be_header = only_titles and sum(map(bool, cells)) > 1 and by_patterns is not False
        if reads_as_header(cells) or by_patterns or (options.header and may_be_header):
            if not options.header and not only_titles:
                raise ValueError(
                    f"line {line} looks like the header, but has rows above it. Pass "
                    f"{options.advice_for_all(skip=line - 1)}, or "
                    f"{options.advice(header=False)} if all are data."
                )
            is_index = not rows[0].cells[0] and any(rows[0].cells)  # pandas: ",label"
            return rows if is_index or not only_titles else rows[place:]
    return rows


def _heads_columns(rows: list[Row]) -> bool | None:
    alike = (cells[:_MOST_COMPARED] for _, cells in rows if len(cells) == len(rows[0].cells))
    ids, *labels = zip(*alike, strict=True)
    is_table = len(ids) > 3 and labels and all(rows[0].cells[:2])
    return first_row_is_header(ids, labels) if is_table else None


def _judge_first_row(rows: list[Row], width: int, options: Options) -> Reading:
    """By the patterns of the cells, where no flag and no name tells."""
    columns = _columns(None, width, rows)
    # A column that is wanted by name is not in this row, and `select` will say so later.
    by_number = options._replace(
        id_column=options.id_column if (options.id_column or "").isdecimal() else None,
        label_column=None
        if options.label_column in _wanted_names(options)
        else options.label_column,
    )
    id_, labels, *_ = select(columns, by_number) if width > 1 else Selection(None, [0])
    ids = None if id_ is None else columns.top(id_)
    is_header = first_row_is_header(ids, list(map(columns.top, labels)))
    if is_header is None or (not is_header and _tops_an_index(rows, width)):
        return "unclear"
    return "guessed header" if is_header else "data"


def _odd_rows(
    columns: Columns, id_: int | None, items: list[Row], n_header: int, options: Options
) -> list[Doubt]:
    """The last of any rows at the top that are unlike the others, such as a second header."""
    if options.header is False or options.header_rows is not None:
        return []
    if not (n_odd := n_odd_rows(list(map(columns.top, range(min(columns.width, _MOST_COMPARED)))))):
        return []
    line, cells = items[n_odd - 1]
    if n_header and columns.width > 1:
        remedy = f"{options.advice_for_all(header_rows=n_header + n_odd)} if the header ends there"
    elif n_header or n_odd > 1:
        flags = options.advice_for_all(skip=line, **({"header": False} if options.header else {}))
        remedy = f"{flags} if the items begin below it"
    else:
        flags, skip = options.advice_for_all(header=True), options.advice(skip=line)
        remedy = f"{flags} if it is a header, or {skip} if a title"
    as_item = options.advice(header_rows=1) if n_header else options.advice(header=False)
    question = f"line {line} ({listed(cells, 50)}) is unlike the rows below. Pass {remedy}"
    question = f"{question}; {as_item} keeps it as an item."
    return [Doubt(question, None if id_ is None else cells[id_], (n_header, n_odd) == (0, 1))]
