"""Reading tables: separated text and Parquet."""

import glob
import json
import os
import re
from collections.abc import Sequence

import duckdb

from .arguments import FileOptions
from .database import Database, csv_error_line, literal
from .errors import InputError
from .header import first_row_is_header, reads_as_header
from .layout import SEPARATORS, SPACES, Layout, ragged, table_layout
from .selection import Selection, names_a_column, select
from .sheet import Sheet, label_from
from .text import Text

_LEAST_BUFFER = 2**23  # bytes


def read_csv(text: Text, width: int, skip: int, separator: str | None) -> str:
    """SQL for the text cells c0, c1, ... With no separator, c0 is the whole line."""
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(width))
    quote = literal('"' if separator else "")
    return f"""read_csv({literal(glob.escape(str(text.copy)))}, columns = {{{columns}}},
        auto_detect = false,
        header = false, skip = {skip}, delim =
        {literal(separator) if separator else "chr(31) || chr(30)"},
        quote = {quote}, escape = {quote}, hive_partitioning = false,
        max_line_size = {text.line_bytes}, buffer_size =
        {max(_LEAST_BUFFER, 2 * text.line_bytes)})"""


def ask_about_header(options: FileOptions, line: int, cells: Sequence[str]) -> str:
    shown = ", ".join(f"{cell[:30]!r}" for cell in cells[:4])
    return (
        f"line {line} ({shown}) could be a header or data. "
        f"Pass {options.flag('header')} or {options.flag('no-header')}; remove it if it is a title."
    )


def read_table(database: Database, text: Text, options: FileOptions) -> Sheet:
    layout = table_layout(text, options)
    first = layout.rows[0]
    has_header = layout.has_header if options.header is None else options.header
    is_index = (
        not first[0] and all(first[1:]) and len(first) > 1 and all(x[0] for x in layout.rows[1:])
    )
    if has_header is None and (names_a_column(options, first) or reads_as_header(first)):
        has_header = True
    if has_header is None and is_index and not options.by_position:
        has_header = True
    is_guessed = has_header is None
    if is_guessed:
        # A column wanted by name is not in this row, and `read_cells` will say so.
        id_column, label_column = (
            x if x and x.isdecimal() else None for x in (options.id_column, options.label_column)
        )
        by_number = options._replace(is_truth=False, id_column=id_column, label_column=label_column)
        tentative = select(text.path, by_number, None, layout.rows)
        columns = list(zip(*layout.rows, strict=True))
        ids = None if tentative.id is None else columns[tentative.id]
        has_header = first_row_is_header(ids, [columns[place] for place in tentative.labels])
        if is_index and not has_header:
            has_header = None
    sheet = read_cells(database, text, options, layout, bool(has_header))
    question = ask_about_header(options, layout.lines[0], first)
    if has_header is None:
        return sheet._replace(header_question=question)
    return sheet._replace(guess=(first, question)) if has_header and is_guessed else sheet


def read_cells(
    database: Database,
    text: Text,
    options: FileOptions,
    layout: Layout,
    has_header: bool,
    nulls: bool = True,
) -> Sheet:
    names = [name.lstrip("# ") for name in layout.rows[0]] if has_header else None
    selection = select(text.path, options, names, layout.rows[has_header:])
    skip, width = layout.lines[0] - (not has_header), layout.width
    if layout.separator == SPACES and not any('"' in line for line in text.head[skip:]):
        cells = ", ".join(f"cells[{place + 1}] AS c{place}" for place in range(width))
        source = f"""(SELECT {cells} FROM (SELECT string_split_regex(trim(c0), '\\s+') AS cells
            FROM {read_csv(text, 1, skip, None)} WHERE trim(c0) != '') WHERE
            CASE WHEN len(cells) = {width} THEN true
            ELSE error('The row of ' || cells[1] ||
            ': Expected Number of Columns: {width} Found: ' || len(cells)) END)"""
    else:
        source = read_csv(text, width, skip, layout.separator)
    if text.may_have_spaces:  # Trimming takes as long as parsing.
        source = _trimmed(source, width)
    try:
        sheet = _load(database, text.path, source, selection, names, nulls)
    except duckdb.InvalidInputException as error:
        raise _explained(error, text.path, options) from None
    if names and selection.id is not None:
        id_name, run_name = (
            literal(layout.rows[0][x]) for x in (selection.id, selection.labels[0])
        )
        same = f"id = {id_name} AND label0 = {run_name}"
        if again := database.row(f"SELECT rowid + 1 FROM {sheet.table} WHERE {same}"):
            raise InputError(text.path, f"data row {again[0]} repeats the header. Remove it.")
    above = f" below {layout.lines[0] - 1} skipped lines" if layout.lines[0] > 1 else ""
    separator = SEPARATORS.get(layout.separator, "spaces")
    how = f"separated by {separator}, {'a' if names else 'no'} header{above}"
    return sheet._replace(summary=f"{how}; {sheet.summary}")


def _trimmed(source: str, width: int) -> str:
    cells = ", ".join(f"nullif(trim(c{place}), '') AS c{place}" for place in range(width))
    return f"(SELECT {cells} FROM {source})"


def _explained(error: duckdb.Error, path: str, options: FileOptions) -> InputError:
    named = re.search(r"The row of (.*): Expected", str(error))
    place = f"the row of {named[1][:40]!r}" if named else csv_error_line(error)
    if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error)):
        return ragged(path, options, place, counts[2], counts[1])
    return InputError(
        path,
        f"{place} has a quote that is not closed, or text after a closing one. Fix the quotes.",
    )


def read_parquet(database: Database, path: str, options: FileOptions) -> Sheet:
    # An absolute, escaped path is neither a pattern nor an address.
    source_path = literal(glob.escape(os.path.abspath(path)))
    file = f"read_parquet({source_path}, hive_partitioning = false)"
    open(path, "rb").close()  # The system's own message, if it is missing.
    try:
        names, types, *_ = zip(*database.rows(f"DESCRIBE SELECT * FROM {file}"), strict=True)
        cells = ", ".join(f"#{place + 1}::VARCHAR AS c{place}" for place in range(len(names)))
        source = f"(SELECT {cells} FROM {file})"
        top = [[cell or "" for cell in row] for row in database.rows(f"FROM {source} LIMIT 1000")]
        if options.id_column is None and not options.by_position:
            options = options._replace(id_column=_pandas_index(database, source_path))
        selection = select(path, options, names, top)
        for place in selection.labels:
            if types[place].endswith(("]", ")")) and not types[place].startswith(
                ("DECIMAL", "ENUM")
            ):
                raise InputError(
                    path,
                    f"column {names[place]!r} is nested. Choose the labels with "
                    f"{options.flag('label-column')}.",
                )
        sheet = _load(
            database, path, _trimmed(source, len(names)), selection, names, True, keeps_blanks=True
        )
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            path, f"the Parquet file is empty, truncated or corrupt ({cause}). Write it again."
        ) from None
    return sheet._replace(summary=f"Parquet; {sheet.summary}")


def _pandas_index(database: Database, path: str) -> str | None:
    """pandas stores a named index as the last column, and says so in the file's metadata."""
    found = database.row(f"SELECT value FROM parquet_kv_metadata({path}) WHERE key = 'pandas'")
    index = json.loads(found[0]).get("index_columns", []) if found else []
    is_named = len(index) == 1 and isinstance(index[0], str) and not index[0].startswith("__")
    return index[0] if is_named else None


def _load(
    database: Database,
    path: str,
    source: str,
    selection: Selection,
    names: Sequence[str] | None,
    nulls: bool,
    keeps_blanks: bool = False,
) -> Sheet:
    id_, labels, weight = selection
    used = [place for place in (id_, *labels, weight) if place is not None]
    is_blank = (
        "false" if keeps_blanks else f"coalesce({', '.join(f'c{place}' for place in used)}) IS NULL"
    )
    columns = [
        f"{label_from(f'c{x}') if nulls else f'c{x}'} AS label{run}" for run, x in enumerate(labels)
    ]
    columns.append(f"{is_blank} AS is_blank" if id_ is None else f"c{id_} AS id")
    if weight is not None:
        columns.append(f"c{weight} AS weight")
    where = "" if id_ is None else f"WHERE NOT ({is_blank})"
    table = database.create(f"SELECT {', '.join(columns)} FROM {source} {where}")

    def name(place: int) -> str:
        return (
            names[place]
            if names and names[place] and names.count(names[place]) == 1
            else str(place + 1)
        )

    def listed(places: list[int]) -> str:
        shown = [repr(name(x)) if name(x) != str(x + 1) else f"column {x + 1}" for x in places[:8]]
        return ", ".join(shown) + (f" and {len(places) - 8} more" if len(places) > 8 else "")

    parts = [
        "by position" if id_ is None else f"ids in {listed([id_])}",
        f"labels in {listed(labels)}",
    ]
    parts += [] if weight is None else [f"weights in {listed([weight])}"]
    runs = [f"{path}:{name(place)}" for place in labels] if len(labels) > 1 else [path]
    return Sheet(path, table, runs, id_ is not None, weight is not None, summary=", ".join(parts))
