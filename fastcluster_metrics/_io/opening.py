"""Reading a file of labels to its end, and checking what was read."""

import re
from functools import partial
from typing import Any

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import shortened
from fastcluster_metrics._labels.layouts import are_one_hot
from fastcluster_metrics._labels.names import UNNAMED
from fastcluster_metrics._labels.runs import N_FIRST_ROWS

from .detection import content_of
from .files import File
from .header import NULLS, breaks_a_rule
from .layout import Doubt
from .lines import check_lines
from .options import IfPresent, Options
from .source import Source

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")
_FLAGS = {"": 0, "0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}


def open_file(source: Source, options: Options, context: Context, **changes: Any) -> File:
    options = options._replace(**changes)
    file = File(options, content_of(source, options), context)
    source.check_unchanged()
    file.check_unchanged = source.check_unchanged
    file.reopen = partial(open_file, source, options, context)
    if file.rows.has_range_ids or _has_row_numbers(file):
        file.drop_ids = partial(file.reopen, by_position=True, header=True)
    _check_columns(file)
    if file.rows.format == "labels" and not options.format:
        check_lines(file.sheet.distinct[0].cells, file.sheet.n_rows, options)
    if len(file.rows.columns) > 2 and not options.verbatim:
        _check_not_one_hot(file)
    if doubt := _about_last_row(file):
        file.rows = file.rows._replace(doubts=[*file.rows.doubts, doubt])
    return file


def _has_row_numbers(file: File) -> bool:
    """Whether the ids are the unnamed 0, 1, ... of pandas or the 1, 2, ... of R."""
    sheet, first = file.sheet, file.rows.first_row
    if not (first and first.reading == "header" and first.id in ("", *UNNAMED) and sheet.last_row):
        return False
    numbers = range(start := int(sheet.first_ids[0] == "1"), start + sheet.n_rows)
    ends = [*numbers[: len(sheet.first_ids)], numbers[-1]]
    return [*sheet.first_ids, sheet.last_row[0]] == list(map(str, ends))


def _check_columns(file: File) -> None:
    options, rows = file.options, file.rows
    if file.array is None and not file.sheet.n_rows and not rows.omits_singletons:
        raise ValueError("the file has no rows of data. Check the step that wrote it.")
    for option, is_read in (
        ("weight_column", rows.has_weights),
        ("group_column", rows.groups == "column"),
    ):
        if (name := getattr(options, option)) and not is_read and not isinstance(name, IfPresent):
            raise ValueError(f"no column is {name!r}. Check {options.advice(**{option: []})}.")


def _check_not_one_hot(file: File) -> None:
    first_rows = []
    for index in range(len(file.rows.columns)):
        cells = file.sheet.distinct[index].cells[: 1 + len(_FLAGS)].to_pylist()
        flags = [_FLAGS.get((cell or "").lower(), -1) for cell in cells]
        if -1 in flags:
            return
        first_rows.append(np.take(flags, file.sheet.some_codes(index, N_FIRST_ROWS), mode="clip"))
    if are_one_hot(np.array(first_rows, float).T):
        raise ValueError(
            "its columns look like the one-hot form of one clustering. Save a label for each item. "
            f"If each column is a run, pass {file.options.advice(verbatim=True)}."
        )


def _about_last_row(file: File) -> Doubt | None:
    """A total or a note: its id is unlike the others, or says so and has a label of its own."""
    options, sheet, rows = file.options, file.sheet, file.rows
    if options.skip_footer == 0 or not sheet.last_row or not rows.columns:
        return None
    (id_, label), others = sheet.last_row, sheet.first_ids[: sheet.n_rows - 1]
    is_total = bool(_TOTAL.fullmatch(id_))
    is_odd = len(others) > 2 and not re.search(r"^\S*\d\S*$", id_) and breaks_a_rule(id_, others)
    if not (is_total or is_odd):
        return None
    if not (is_total and is_odd) and label not in NULLS and sheet.count_label(label) > 1:
        return None
    skipping = options.advice_for_all(skip_footer=1 + (options.skip_footer or 0))
    return Doubt(
        f"the last row, {shortened(id_)}, looks like a total or a note. If so, "
        f"{f'pass {skipping}' if rows.first_row else 'remove it'}. If it is an item, pass "
        f"{options.advice_for_all(skip_footer=0)}.",
        id_,
    )
