"""Checking that files fit each other, which may also settle what a first row is."""

from collections.abc import Sequence

from fastcluster_metrics._errors import InputError, shortened, warn
from fastcluster_metrics._labels.ids import Align, check_same_order
from fastcluster_metrics._messages import setting

from .files import File
from .header import is_numeric
from .layout import FirstRow


def fitted(files: Sequence[File], how: Align) -> Sequence[File]:
    """The truth, a file of runs, and any of weights or groups: all with ids, or all without."""
    # Only a mapping or a file asks for a join. Otherwise indexes must be equal, as in memory.
    asks = how == "id" or any(file.has_ids and file.index is None for file in files)
    can_join = all(file.has_ids and (asks or file.index.is_unique) for file in files)
    if how != "id" and not can_join:
        files = [file.without_ids() for file in files]
    if not asks or not any(file.has_ids for file in files):
        check_same_order([(file.path, file.index) for file in files], how).warn()
    truth, pred = files[:2]
    lacking = [file.path for file in files if not file.has_ids]
    if lacking and (overlapping := [file for file in files if file.options.overlap]):
        option = overlapping[0].options.advice_for_all(overlap=[])
        raise ValueError(f"{option} needs ids in both files, and {lacking[0]} has none.")
    if lacking and (len(lacking) < len(files) or how == "id"):
        by_position = f"; or, if both have one order, pass {setting(align='position')}"
        are_tables = all(file.is_table for file in files if file.has_ids)
        other = truth if truth.has_ids or pred.has_ids else max(files, key=lambda x: x.has_ids)
        raise ValueError(
            f"it cannot be joined by id with {other.path}, as {lacking[0]} has no ids. Add "
            f"them{f'{by_position} and choose columns' if are_tables else ''}."
        )
    settle(truth, pred)
    settle(pred, truth)
    for options in (
        (pred.options, truth.options) if not any(x.rows.has_weights for x in files) else ()
    ):
        if name := options.weight_column:
            option = options.advice_for_all(weight_column=[])
            raise ValueError(f"neither it nor the truth has {name!r}. Check {option}.")
    for file in files[1:] if lacking else ():
        if file.shape != truth.shape:
            sizes = [" x ".join(f"{side:,}" for side in x.shape) for x in (file, truth)]
            own = f"it has {sizes[0]} labels" if file is pred else f"{file.path} has {sizes[0]}"
            raise ValueError(
                f"{own} and {truth.path} has {sizes[1]}, but they pair by position. Check that "
                f"both are whole. {_advice_on_lengths(truth, file)}".rstrip()
            )
    return files


def settle(file: File, other: File | None) -> None:
    """Refuse a first row that may be a header or data, unless the rest or the other file tells."""
    if not (first := file.rows.first_row):
        return
    if first.reading == "unclear" and not _is_surely_data(first, file, other):
        raise InputError(file.path, first.question)
    if first.reading == "guessed header":
        recurs = any(x and _n_as_label(x, file) for x in first.cells[:8])
        if recurs or (other and other.sheet.count_id(first.cells[0])):
            raise InputError(file.path, first.question)
    if first.reading == "given header" and first.id and other and other.sheet.count_id(first.id):
        warn(
            f"{file.path}: its header has {shortened(first.id)}, which is an id in {other.path}. "
            f"If that row is data, pass {file.options.advice(header=False)}."
        )
    if first.warning:
        warn(f"{file.path}: {first.warning}")


def _n_as_label(cell: str, file: File) -> int:
    """A number may be a run's name as well as a label, so only a word's recurring is evidence."""
    return 0 if is_numeric(cell) else file.sheet.count_label(cell)


def _is_surely_data(first: FirstRow, file: File, other: File | None) -> bool:
    """Whether its label recurs, or the other file has its item beyond doubt."""
    if _n_as_label(first.label, file) > 1:
        return True
    if not other or file.options.holds_points:  # A header 0,1 would go with the header 0 of a run.
        return False
    others = other.rows.first_row
    unclear_ids = [others.id] if others and others.reading == "unclear" else []
    if first.id is None or not other.rows.has_ids:
        return file.shape == other.shape and not unclear_ids
    return other.sheet.count_id(first.id) > unclear_ids.count(first.id)


def _advice_on_lengths(*files: File) -> str:
    """For two files that pair by position, but differ in length."""
    shorter, longer = sorted(files, key=lambda file: file.shape)
    first = longer.rows.first_row
    is_one_longer = shorter.shape and longer.shape == (shorter.shape[0] + 1,)
    advice = []
    if shorter.rows.first_row:
        advice.append("A blank line at the end is no item: write NA there.")
    if first and is_one_longer and (first.reading, first.label) == ("data", "0"):
        flag = longer.options.advice(header=True)
        advice.append(f"If the first 0 of {longer.path} is pandas' header, pass {flag}.")
    return " ".join(advice)
