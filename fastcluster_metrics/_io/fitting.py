"""Checking that files fit each other."""

from collections.abc import Sequence

from fastcluster_metrics._labels.ids import Align, check_same_order
from fastcluster_metrics._messages import setting

from .axes import with_axes_alike
from .files import File
from .settling import settled_file


def fitted(files: Sequence[File], how: Align) -> Sequence[File]:
    """The truth, a file of runs, and any of weights or groups: all with ids, or all without."""
    if all(file.volume for file in files[:2]):
        files, how = [*with_axes_alike(files[0], files[1], how), *files[2:]], how and "position"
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
    truth = settled_file(truth, pred)
    pred = settled_file(pred, truth)
    files = [truth, pred, *files[2:]]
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
    its_first = shorter.rows.first_row
    if its_first and is_one_longer and its_first.reading == "guessed header":
        flag = shorter.options.advice(header=False)
        advice.append(f"If the first row of {shorter.path} is data, pass {flag}.")
    return " ".join(advice)
