"""Checks on a file that was read as one label per line, since no separator split it evenly."""

import re
from collections.abc import Sequence
from typing import Any

from .cells import MOST_COLUMNS
from .header import is_numeric, pattern_of
from .options import SEPARATORS, Options
from .text import HEAD_LINES

_ANY_SEPARATOR = re.compile(r"[\s,;|]+")
WITH_TABS = "If the labels of a table hold spaces, save it with tabs."
_NEARLY_ALL = 0.9


def check_lines(distinct: Any, n_rows: int, options: Options) -> None:
    """Refuse lines that are no column of labels. `distinct` has the different ones, in order."""
    lines = [line for line in distinct[:HEAD_LINES].to_pylist() if line and line[0] != "#"]
    if not _ANY_SEPARATOR.search("".join(lines)):
        return
    rows = [_ANY_SEPARATOR.split(line, MOST_COLUMNS) for line in lines]
    several = [row for row in rows if row[1:]]
    are_numbered = len(patterns := set(map(pattern_of, lines))) == 1 == min(patterns).count("0")
    if len(distinct) > _NEARLY_ALL * n_rows and 10 * len(several) >= len(rows) and not are_numbered:
        cause = "hold separators, and nearly all differ"
    elif 2 * len(several) > len(rows) and _are_numbers(rows):
        cause = "hold several numbers each"
    elif (
        rows[1:] and _is_even(rows) and max(map(_n_different, zip(*rows, strict=True))) < len(rows)
    ):
        cause = f"split into {len(rows[0])} fields, which vary by themselves"
    else:
        return
    as_labels = f"If each line is one label, pass {options.advice_for_all(format='labels')}."
    raise ValueError(f"its lines {cause}. {other_readings(lines, options)} {as_labels}")


def other_readings(lines: Sequence[str], options: Options, is_table: bool = False) -> str:
    """Advice for lines that hold separators, only where it fits them."""
    lines = [line.strip() for line in lines if line.strip() and line[0] != "#"]
    rows, text = [_ANY_SEPARATOR.split(line, MOST_COLUMNS) for line in lines], "".join(lines)
    words, advise = [word for row in rows for word in row], options.advice_for_all
    if options.holds_points or len(words) == len(rows):
        return ""
    separator = next((name for name, mark in SEPARATORS.items() if mark in text), "space")
    have_ids, readings = _n_different([row[0] for row in rows]) == len(rows), {}
    is_even = len(rows) > 1 and _is_even(rows[len(rows) > 2 :])  # The first may be a title.
    if is_even and not is_table:
        readings["those are columns"] = advise(separator=separator)
    if options.overlap and have_ids:
        readings["each line is an id and its labels"] = advise(format="lfr")
    if rows[1:] and (options.overlap or _n_different(words) > 0.75 * len(words)):
        readings["each line lists a cluster's members"] = advise(format="members")
    elif not rows[1:] or (_are_numbers(rows) and _is_even(rows[:-1])):
        readings["each value is an item's label"] = advise(format="labels", separator=separator)
    advice = " ".join(f"If {condition}, pass {how}." for condition, how in readings.items())
    may_hold_spaces = len(rows[-1]) > 2 and not _are_numbers(rows) if is_even else not advice
    return f"{WITH_TABS} {advice}".strip() if separator == "space" and may_hold_spaces else advice


def _n_different(cells: Sequence[str]) -> int:
    return len(set(cells))


def _is_even(rows: Sequence[Sequence[str]]) -> bool:
    return len(set(map(len, rows))) == 1 and len(rows[0]) > 1


def _are_numbers(rows: Sequence[Sequence[str]]) -> bool:
    """The first row may be a header."""
    return all(is_numeric(word) for row in rows[len(rows) > 2 :] for word in row)
