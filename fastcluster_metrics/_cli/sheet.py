"""A file's rows in the database, checked."""

from typing import NamedTuple

from fastcluster_metrics._errors import warn

from .arguments import FileOptions
from .database import Database, literal
from .errors import InputError
from .header import NULLS


class Sheet(NamedTuple):
    """A table with the text columns label0, label1, ..., and perhaps id and weight."""

    path: str
    table: str
    runs: list[str]  # the name of each label column
    has_ids: bool
    has_weights: bool = False
    n_rows: int = 0
    summary: str = ""  # what was understood
    header_question: str = ""  # to ask, if the first row was read as data without evidence
    guess: tuple[list[str], str] | None = None  # a row taken for the header, and that question


def label_from(cell: str) -> str:
    """SQL for a cell's label, or NULL."""
    return f"CASE WHEN {cell} NOT IN ({', '.join(map(literal, NULLS))}) THEN {cell} END"


def checked(database: Database, sheet: Sheet, options: FileOptions) -> Sheet:
    """The sheet with its rows counted: each id once, or else without the blank rows at its end."""
    table, path = sheet.table, sheet.path
    labels = [f"label{run}" for run in range(len(sheet.runs))]
    if sheet.has_weights:
        # A cast to an integer would round, and one to a float loses large weights.
        bad = database.row(f"""SELECT rowid + 1, weight FROM {table} WHERE weight IS NULL
            OR NOT regexp_full_match(weight, '\\+?\\d{{1,18}}(\\.0*)?|\\d(\\.\\d+)?[eE]\\+?\\d\\d?')
            OR weight::DOUBLE % 1 != 0 OR weight::DOUBLE > 9e18""")
        if bad:
            raise InputError(
                path,
                f"the weight in data row {bad[0]} is {bad[1] or ''!r}. Weights are repeat counts: "
                "whole numbers from 0.",
            )
    if sheet.has_ids:
        n_rows, n_ids = database.row(f"SELECT count(*), count(id) FROM {table}")
        if n_ids < n_rows:
            (row,) = database.row(f"SELECT min(rowid) + 1 FROM {table} WHERE id IS NULL")
            raise InputError(
                path, f"data row {row} has a label but no id. Give it one, or remove it."
            )
        is_total = "regexp_full_match(id, '(?i)(grand )?(total|sum):?')"
        if total := database.row(
            f"SELECT id FROM {table} WHERE rowid = {n_rows - 1} AND {is_total}"
        ):
            warn(
                f"{path}: the last row, {total[0]!r}, is read as an item. Remove it if it is a sum."
            )
        (n_hashes,) = database.row(f"SELECT count(*) FROM (SELECT DISTINCT hash(id) FROM {table})")
        # Distinct ids can share a hash, so the ids themselves have the last word.
        if n_hashes < n_rows > database.row(f"SELECT count(DISTINCT id) FROM {table}")[0]:
            return _without_repeats(
                database, sheet, labels + ["weight"] * sheet.has_weights, options
            )
    else:
        (n_rows,) = database.row(
            f"SELECT coalesce(max(rowid) + 1, 0) FROM {table} WHERE NOT is_blank"
        )
    if not n_rows:
        raise InputError(path, "the file has no rows of data. Check the step that wrote it.")
    return sheet._replace(n_rows=n_rows)


def _other_readings(options: FileOptions, n_runs: int) -> str:
    """How a file whose ids repeat may have been meant."""
    if options.format not in (None, "table"):
        return f"; if it is not a {options.format} file, pass {options.flag('format')} table"
    hint = "; if it has no ids, pass --align position"
    if options.format == "table" and n_runs == 1:
        flag = options.flag("format")
        hint += f"; if its first column is a cluster's representative, pass {flag} mmseqs"
        hint += "" if options.is_truth else " (and --truth-format table for a plain truth)"
    return hint


def _without_repeats(
    database: Database, sheet: Sheet, columns: list[str], options: FileOptions
) -> Sheet:
    table = sheet.table
    distinct = database.create(f"SELECT DISTINCT id, {', '.join(columns)} FROM {table}")
    repeated = "SELECT id FROM {} GROUP BY id HAVING count(*) > 1 ORDER BY id"
    if conflict := database.row(repeated.format(distinct)):
        remedy = f"Keep one row for each id{_other_readings(options, len(sheet.runs))}"
        different = "labels or weights" if sheet.has_weights else "labels"
        raise InputError(
            sheet.path, f"the id {conflict[0]!r} is repeated with different {different}. {remedy}."
        )
    n_rows, n_before = database.row(
        f"SELECT count(*), (SELECT count(*) FROM {table}) FROM {distinct}"
    )
    warn(
        f"{sheet.path}: {n_before - n_rows:,} rows repeat an id with the same label, such as "
        f"{database.row(repeated.format(table))[0]!r}. Each id counts once. If each line is one "
        f"label, pass {options.flag('format')} labels."
    )
    if sheet.header_question:  # The new table has no first row, so it could not be settled later.
        raise InputError(sheet.path, sheet.header_question)
    database.drop(table)
    return sheet._replace(table=distinct, n_rows=n_rows)
