"""Settling a file's first row by the rest of it, and by the file that it is paired with."""

from fastcluster_metrics._errors import shortened, warn

from .errors import InputError
from .files import File
from .header import is_number
from .layout import FirstRow


def settle(file: File, other: File) -> None:
    if not (first := file.rows.first_row):
        return
    if first.reading == "unclear" and not _is_surely_data(first, file, other):
        raise InputError(file.path, first.question)
    if first.reading == "guessed header":
        recurs = any(x and _n_as_label(x, file) for x in first.cells[:8])
        if recurs or other.sheet.count_id(first.cells[0]):
            raise InputError(file.path, first.question)
    if first.reading == "given header" and first.id and other.sheet.count_id(first.id):
        warn(
            f"{file.path}: its header has {shortened(first.id)}, which is an id in {other.path}. "
            f"If that row is data, pass {file.options.flag('no-header')}."
        )
    if first.warning:
        warn(f"{file.path}: {first.warning}")


def _n_as_label(cell: str, file: File) -> int:
    """A number may be a run's name as well as a label, so only a word's recurring is evidence."""
    return 0 if is_number(cell) else file.sheet.count_label(cell)


def _is_surely_data(first: FirstRow, file: File, other: File) -> bool:
    """Whether its label recurs, or the other file has its item beyond doubt."""
    others = other.rows.first_row
    unclear_ids = [others.id] if others and others.reading == "unclear" else []
    if _n_as_label(first.label, file) > 1:
        return True
    if file.options.role == "points":  # Its header 0,1 would go with the header 0 of a run.
        return False
    if first.id is None or not other.rows.has_ids:
        return file.shape == other.shape and not unclear_ids
    return other.sheet.count_id(first.id) > unclear_ids.count(first.id)


def advice_on_lengths(*files: File) -> str:
    """For two files that pair by position, but differ in length."""
    shorter, longer = sorted(files, key=lambda file: file.shape)
    first = longer.rows.first_row
    is_one_longer = shorter.shape and longer.shape == (shorter.shape[0] + 1,)
    advice = ["A blank line at the end is no item: write NA there."] * bool(shorter.rows.first_row)
    if first and is_one_longer and (first.reading, first.label) == ("data", "0"):
        flag = longer.options.flag("header")
        advice.append(f"If the first 0 of {longer.path} is pandas' header, pass {flag}.")
    return " ".join(advice)
