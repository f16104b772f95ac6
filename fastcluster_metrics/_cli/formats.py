"""Reading a file of any supported format."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array

from .arguments import FileOptions
from .database import Database, literal
from .errors import InputError
from .header import first_row_is_header, names_labels, reads_as_header
from .layout import Layout, cells_of, format_of, table_layout
from .sheet import Sheet, checked, label_from
from .tables import ask_about_header, read_cells, read_csv, read_parquet, read_table
from .text import Text, copy_text

_CDHIT_CLUSTER = r">Cluster (\d+)"
_CDHIT_MEMBER = r"\d+\s+\d+[a-z]*, >(.+)\.\.\. +(\*|at .*%)"


class ArrayFile(NamedTuple):
    path: str
    labels: Array

    @property
    def runs(self) -> list[str]:
        return [self.path]


def read_file(database: Database, path: str, options: FileOptions) -> Sheet | ArrayFile:
    suffix = Path(path).suffix.lower()
    if suffix in (".npy", ".npz"):
        return _read_array(path)
    if suffix in (".parquet", ".pq"):
        return checked(database, read_parquet(database, path, options), options)
    copy = database.new_file()
    try:
        text = copy_text(path, copy)
        options = options._replace(format=format_of(text, options))
        if options.by_position and options.format not in ("labels", "table"):
            raise InputError(
                path, f"a {options.format} file lists its items by id. Leave out --align position."
            )
        return checked(database, _READERS[str(options.format)](database, text, options), options)
    finally:
        copy.unlink(missing_ok=True)


def _read_array(path: str) -> ArrayFile:
    os.stat(path)  # The system's own message, if it is missing.
    try:
        if path.lower().endswith(".npy"):
            return ArrayFile(path, _without_column_axis(np.lib.format.open_memmap(path, "r")))
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as loaded:
            if len(loaded.files) == 1:
                return ArrayFile(path, _without_column_axis(np.asarray(loaded[loaded.files[0]])))
    except (MemoryError, PermissionError):
        raise
    except Exception:  # Damaged bytes make zipfile and NumPy raise a dozen types.
        raise InputError(
            path,
            "the array is empty, truncated, corrupt or of Python objects. Save it again "
            "with np.save, as numbers or fixed-width text.",
        ) from None
    raise InputError(
        path,
        f"it holds {len(loaded.files)} arrays ({', '.join(loaded.files[:5])}). Save the labels "
        "alone.",
    )


def _without_column_axis(labels: Array) -> Array:
    return labels[:, 0] if labels.shape[1:] == (1,) else labels


def _lines(database: Database, text: Text, skip: int = 0) -> str:
    """A new table of the lines in order, blank ones included."""
    return database.create(
        f"SELECT coalesce(trim(c0), '') AS line FROM {read_csv(text, 1, skip, None)}"
    )


def _read_labels(database: Database, text: Text, options: FileOptions) -> Sheet:
    cells = [re.sub(r'^"(.*)"$', r"\1", line.strip()) for line in text.head]
    has_header = options.header
    if has_header is None and cells[0] == options.label_column and not cells[0].isdecimal():
        has_header = True
    if options.label_column not in (None, "1", cells[0]):
        raise InputError(
            text.path,
            f"it has one label per line, and no column {options.label_column!r}. "
            f"Pass {options.flag('label-column')} 1.",
        )
    if has_header is None:
        _refuse_titles(text, cells, options)
        has_header = first_row_is_header(None, [cells])
    skip = (
        1 + next(line for line, cell in enumerate(text.head) if cell.strip()) if has_header else 0
    )
    unquoted = """CASE WHEN line LIKE '"%"' THEN trim(line[2:-2]) ELSE line END"""
    lines = (
        f"SELECT coalesce(trim(trim(c0), chr(9)), '') AS line FROM {read_csv(text, 1, skip, None)}"
    )
    table = database.create(f"""SELECT {label_from("cell")} AS label0, line = '' AS is_blank
        FROM (SELECT line, {unquoted} AS cell FROM ({lines}))""")
    summary = f"one label per line, {'a' if has_header else 'no'} header; by position"
    question = ask_about_header(options, 1, cells[:1])
    header_question = question if has_header is None else ""
    guess = (cells[:1], question) if has_header and options.header is None else None
    return Sheet(
        text.path,
        table,
        [text.path],
        has_ids=False,
        summary=summary,
        header_question=header_question,
        guess=guess,
    )


def _refuse_titles(text: Text, cells: list[str], options: FileOptions) -> None:
    """Every line is an item, so nothing above the labels can be skipped safely."""
    for line, cell in enumerate(cells[:6], 1):
        is_comment = cell.startswith("# ") and line == 1
        is_late_header = (
            line > 1 and len(cell) > 1 and names_labels(cell) and cells.count(cell) == 1
        )
        if is_comment or (is_late_header and all(cells.count(x) == 1 for x in cells[:line] if x)):
            found = "a comment" if is_comment else "a header below other lines"
            raise InputError(
                text.path,
                f"line {line} looks like {found}, but each line is an item. Remove what is "
                f"no label, or pass {options.flag('no-header')} if all are labels, or "
                f"{options.flag('header')} to skip line 1.",
            )


def _read_mmseqs(database: Database, text: Text, options: FileOptions) -> Sheet:
    has_header = (
        reads_as_header(cells_of(text.head[0], "\t")) if options.header is None else options.header
    )
    options = options._replace(
        header=has_header, id_column="2", label_column="1", weight_column=None
    )
    layout = table_layout(text, options, "\t")
    if layout.width != 2:
        raise InputError(
            text.path,
            f"line {layout.lines[0]} is not a representative, a tab and a member. "
            f"Check {options.flag('format')}, which is mmseqs for this file.",
        )
    # A representative is an id, so one named NA is a cluster like any other.
    return read_cells(database, text, options, layout, has_header, nulls=False)


def _read_members(database: Database, text: Text, options: FileOptions) -> Sheet:
    lines = _lines(database, text, int(bool(options.header)))
    table = database.create(
        f"""SELECT (rowid + 1)::VARCHAR AS label0, unnest(regexp_extract_all(line, '\\S+')) AS id
            FROM {lines}"""
    )
    database.drop(lines)
    summary = "a cluster's members on each line, labelled by the line's number"
    return Sheet(text.path, table, [text.path], has_ids=True, summary=summary)


def _read_cdhit(database: Database, text: Text, options: FileOptions) -> Sheet:
    lines = _lines(database, text)
    cluster, member = literal(_CDHIT_CLUSTER), literal(_CDHIT_MEMBER)
    clusters = database.create(f"""SELECT rowid AS place, regexp_extract(line, {cluster},
        1) AS label0
        FROM {lines} WHERE regexp_full_match(line, {cluster})""")
    (bad,) = database.row(f"""SELECT min(rowid) + 1 FROM {lines} WHERE line != ''
            AND NOT regexp_full_match(line, {cluster})
        AND (NOT regexp_full_match(line, {member}) OR rowid < coalesce((SELECT min(place)
        FROM {clusters}), rowid + 1))""")
    if bad:
        raise InputError(
            text.path,
            f"line {bad} is neither '>Cluster N' nor a member below one, as CD-HIT writes them. "
            f"Check that the file is whole, and {options.flag('format')}.",
        )
    if again := database.row(f"SELECT label0 FROM {clusters} GROUP BY label0 HAVING count(*) > 1"):
        raise InputError(
            text.path,
            f"'>Cluster {again[0]}' appears twice, as if two files were joined. Renumber the "
            "clusters.",
        )
    table = database.create(f"""SELECT regexp_extract(line, {member}, 1) AS id, label0
        FROM (SELECT rowid AS place, line FROM {lines} WHERE line != ''
        AND line[1] != '>') AS members
        ASOF JOIN {clusters} ON members.place > {clusters}.place""")
    database.drop(lines)
    return Sheet(
        text.path, table, [text.path], has_ids=True, summary="CD-HIT clusters and their members"
    )


def _read_cami(database: Database, text: Text, options: FileOptions) -> Sheet:
    line = next(
        (
            n
            for n, x in enumerate(text.head, 1)
            if x.strip()[:1] not in ("", "#", "@") or x.startswith("@@")
        ),
        1,
    )
    names = [name.upper() for name in cells_of(text.head[line - 1].removeprefix("@@"), "\t")]
    while names and not names[-1]:
        names.pop()
    if not text.head[line - 1].startswith("@@") or not {
        "SEQUENCEID",
        options.label_column or "BINID",
    } & set(names):
        raise InputError(
            text.path,
            f"line {line} is not the CAMI header @@SEQUENCEID<TAB>BINID. Add it, or check "
            f"{options.flag('format')}.",
        )
    samples, headers = database.row(f"""SELECT count(*) FILTER (c0 ILIKE '@SampleID%'),
            count(*) FILTER (c0 LIKE '@@%')
        FROM {read_csv(text, 1, 0, None)} WHERE c0 LIKE '@%'""")
    if max(samples, headers) > 1:
        raise InputError(
            text.path,
            f"it has {max(samples, headers)} @SampleID blocks. Put each sample in a file of its "
            "own.",
        )
    options = options._replace(id_column="SEQUENCEID", label_column=options.label_column or "BINID")
    return read_cells(database, text, options, Layout("\t", [names], [line]), has_header=True)


_READERS = {
    "labels": _read_labels,
    "table": read_table,
    "mmseqs": _read_mmseqs,
    "members": _read_members,
    "cdhit": _read_cdhit,
    "cami": _read_cami,
}
