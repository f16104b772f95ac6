"""Settling what a file leaves in doubt, by the rest of it or by the file that it is paired with."""

import numpy as np

from fastcluster_metrics._errors import InputError, shortened
from fastcluster_metrics._files import naming_file

from .counters import NumberedIds
from .files import File
from .header import is_numeric
from .layout import Doubt

_FEW_SINGLETONS = 0.2  # of the clusters


def settled_file(file: File, other: File | None) -> File:
    """The file, read again if its first row proves to be a header. What stays open is refused."""
    if other and file.reopen and _has_header(file, other):
        with naming_file(file.path):
            file = file.reopen(header=True)
    for doubt in file.rows.doubts:
        if not _is_surely_an_item(doubt, file, other):
            raise InputError(file.path, doubt.question)
    if file.rows.first_row:
        _check_first_row(file, other)
    if other and other.has_ids and (name := _ids_of(file).better_column(_ids_of(other))):
        advise, own = file.options.advice_for_all, _ids_of(file).name
        raise InputError(
            file.path,
            f"its ids only count the rows, and {name!r} would pair other items with {other.path}. "
            f"If that column has the ids, pass {advise(id_column=name)}; if not, "
            f"{file.options.advice(id_column=own or '1')}.",
        )
    return file


def _ids_of(file: File) -> NumberedIds:
    return file.rows.numbered_ids


def _has_header(file: File, other: File) -> bool:
    """Whether a first row in doubt is the one item that the other file lacks."""
    first, options = file.rows.first_row, file.options
    if not first or not all(first.cells) or file.rows.columns[1:]:
        return False
    if options.overlap or options.format == "pairs":  # Their rows are not their items.
        return False
    if file.shape != (1 + other.shape[0], *other.shape[1:]) or _doubts_of(other):
        return False
    if not (_starts_with_a_lone_number(file) or any(x.may_be_header for x in file.rows.doubts)):
        return False
    is_lacking = first.id is None or (other.has_ids and not other.sheet.count_id(first.id))
    return is_lacking and not _n_as_label(first.label, file) > 1


def _n_as_label(cell: str, file: File) -> int:
    """A number may be a run's name as well as a label, so only a word's recurring is evidence."""
    return 0 if is_numeric(cell) else file.sheet.count_label(cell)


def _doubts_of(file: File) -> list[Doubt]:
    return [doubt for doubt in file.rows.doubts if not _recurs(doubt, file)]


def _recurs(doubt: Doubt, file: File) -> bool:
    first = file.rows.first_row
    return bool(doubt.may_be_header and first and _n_as_label(first.label, file) > 1)


def _is_surely_an_item(doubt: Doubt, file: File, other: File | None) -> bool:
    if _recurs(doubt, file):
        return True
    if not other or file.options.holds_points:  # A header 0,1 would go with the header 0 of a run.
        return False
    its_ids = [x.id for x in _doubts_of(other)]
    if doubt.is_on_every_line and any(x.is_on_every_line for x in other.rows.doubts):
        return False
    if doubt.id is None or not other.has_ids:
        return file.shape == other.shape and not its_ids and not _start_alike(file, other)
    return other.sheet.count_id(doubt.id) > its_ids.count(doubt.id)


def _start_alike(file: File, other: File | None) -> bool:
    """Whether the other file starts with the same number, which may be no data there either."""
    first, its_first = file.rows.first_row, other.rows.first_row if other else None
    if not (first and other and its_first) or other.options.header is not None:
        return False
    return (
        its_first.cells == first.cells
        and is_numeric(first.label)
        and not its_first.reading.endswith("header")
    )


def _starts_with_a_lone_number(file: File) -> bool:
    """pandas writes 0 above an unnamed column, and other programs the number of items."""
    first, sheet = file.rows.first_row, file.sheet
    if not first or first.reading != "data" or file.options.header is not None:
        return False
    if first.cells not in (["0"], [str(sheet.n_rows - 1)]) or sheet.count_label(first.label) > 1:
        return False
    counts = sheet.label_counts()
    return bool(np.sum(counts == 1) - 1 < _FEW_SINGLETONS * (np.count_nonzero(counts) - 1))


def _check_first_row(file: File, other: File | None) -> None:
    first, options = file.rows.first_row, file.options
    assert first
    if first.reading == "guessed header":
        recurs = any(x and _n_as_label(x, file) for x in first.cells[:8])
        if recurs or (other and other.sheet.count_id(first.cells[0])):
            raise InputError(file.path, first.question)
    if _start_alike(file, other) and _starts_with_a_lone_number(file):
        raise InputError(file.path, first.question)
    is_given = first.reading == "given header" and options.header_rows is None
    if is_given and first.id and other and other.sheet.count_id(first.id):
        raise InputError(
            file.path,
            f"its header has {shortened(first.id)}, which is an id in {other.path}. If that row is "
            f"data, pass {options.advice(header=False)}; if not, {options.advice(header_rows=1)}.",
        )
