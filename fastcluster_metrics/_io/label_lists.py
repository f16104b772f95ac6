"""Cells that list several labels, as LFR writes them for a node."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import shortened

from .header import NULLS
from .options import Options

STORED_SEPARATOR = "\x1f"  # A reader puts it between the labels of a list that the file stores.
_BLANKS, _MARKS, _EITHER = r"\s+", r"\s*[,;|]\s*", r"[\s,;|]+"
_NUMBERS, _NUMBER_AT_END = r"^-?\d+(\s+-?\d+)*$", r"-?\d+(\.0)?$"
_LIST = r"^(?:[\[{](.*)[\]}]|set\(\))$"  # as Python writes a list or a set
_LIST_OR_TUPLE = r"^(?:[\[{(](.*)[\]})]|set\(\))$"
_QUOTES = r"(['\"],? ?['\"]|^['\"]|['\"],?$)"  # between the texts of such a list, and at its ends
_ANY_SIGN = rf"[\s,;|\[{{({STORED_SEPARATOR}]"  # of a list
_N_INSPECTED = 100_000  # cells


class LabelLists(NamedTuple):
    """The labels in each of a column's distinct cells. An empty cell has one, which is null."""

    starts: Array  # of each cell's entries
    entries: Array  # positions in `texts`
    texts: Any  # the distinct labels as written

    @classmethod
    def of(cls, cells: Any, separator: str, noise: Sequence[str]) -> "LabelLists":
        """A noise label such as "not assigned" stays whole."""
        whole = pa.ListArray.from_arrays(np.arange(len(cells) + 1, dtype=np.int32), cells)
        is_noise = pc.is_in(cells, pa.array(noise, pa.string()))
        lists = pc.if_else(is_noise, whole, _split(cells, separator))
        coded = lists.flatten().dictionary_encode()
        return cls(np.asarray(lists.offsets), np.asarray(coded.indices), coded.dictionary)

    @property
    def has_several(self) -> bool:
        return len(self.entries) >= len(self.starts)

    def expand(self, cells: Array) -> tuple[Array, Array]:
        """For each label in these cells: the position of its cell, and that of its text."""
        lengths = np.diff(self.starts).take(cells)
        rows = np.repeat(np.arange(len(cells)), lengths)
        shifts = self.starts.take(cells) - (lengths.cumsum() - lengths)
        return rows, self.entries.take(np.arange(len(rows)) + shifts.take(rows))


def _matches(cells: Any, pattern: str) -> Array:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def _split(cells: Any, separator: str) -> Any:
    """A separator at either end makes no label."""
    trimmed = pc.replace_substring_regex(cells, f"^{separator}|{separator}$", "")
    return pc.split_pattern_regex(trimmed, separator)


class _Reading:
    """What a separator makes of the cells: which have several pieces, and which of those recur."""

    def __init__(self, filled: Any, separator: str) -> None:
        has_it = _matches(filled, separator)
        self.cells = pa.concat_arrays([filled.filter(x)[:_N_INSPECTED] for x in (has_it, ~has_it)])
        lists = _split(self.cells, separator)
        self._pieces, starts = lists.flatten(), np.asarray(lists.offsets)
        self.has_several = (lengths := np.diff(starts)) > 1
        alone = lists.filter(~self.has_several).flatten()
        n_known = np.add.reduceat(np.asarray(pc.is_in(self._pieces, alone), int), starts[:-1])
        # A piece is known if it is a label by itself in another cell.
        self.knows_some = self.has_several & (n_known > 0)
        self.knows_all = self.has_several & (n_known == lengths)

    def is_numbered(self) -> bool:
        """Whether the pieces are like 1 and 2, or C1 and C2."""
        stems = pc.replace_substring_regex(self._pieces, _NUMBER_AT_END, "#").unique().to_pylist()
        return len(stems) == 1 and stems[0].endswith("#")


def label_lists(
    cells: Any, options: Options, noise: Sequence[str], has_ids: bool
) -> LabelLists | None:
    """None if each cell is one label. A name such as "T cell" must stay whole."""
    cells = cells.fill_null("")
    if not options.label_separator and not _matches(cells, _ANY_SIGN).any():
        return None
    if has_ids and _matches(cells, STORED_SEPARATOR).any():
        return LabelLists.of(cells, STORED_SEPARATOR, noise)
    if options.label_separator is not None:
        literal = "".join(rf"\x{{{ord(x):x}}}" for x in options.label_separator)
        return LabelLists.of(cells, rf"\s*{literal}\s*", noise) if literal else None
    if not options.overlap and (options.verbatim or options.format == "labels"):
        return None
    filled, brackets = _filled(cells, noise), _LIST_OR_TUPLE if options.overlap else _LIST
    if are_lists := bool(len(filled) and _matches(filled, brackets).all()):
        _check_no_strengths(filled)
        filled = _filled(cells := pc.replace_substring_regex(cells, brackets, r"\1"), noise)
    if not len(filled):
        return None
    separator, example = _guess(filled, are_lists)
    if separator and has_ids:
        return LabelLists.of(cells, separator, noise)
    if example and (separator or options.overlap):
        mark = re.search("[,;|]", example)
        as_list = f"pass {options.advice(label_separator=mark[0] if mark else ' ')}"
        raise ValueError(
            f"{shortened(example)} could be one label or several. If one, pass "
            f"{options.advice(label_separator='')}. If several, "
            f"{as_list if has_ids else 'give the rows ids, which overlapping clusters need'}."
        )
    return None


def _filled(cells: Any, noise: Sequence[str]) -> Any:
    return cells.filter(pc.invert(pc.is_in(cells, pa.array([*NULLS, "", *noise]))))


def _check_no_strengths(cells: Any) -> None:
    if example := _first((cells, _matches(cells, r"^\{.*: *[\d.]+\}$"))):
        raise ValueError(
            f"{shortened(example)} gives strengths, but a membership has none. Choose a threshold, "
            "and list the labels that reach it."
        )


def _first(*choices: tuple[Any, Array]) -> str:
    """The first of the cells that their flags choose."""
    return next((cells[int(flags.argmax())].as_py() for cells, flags in choices if flags.any()), "")


def _guess(filled: Any, are_lists: bool) -> tuple[str, str]:
    """The separator, if the cells are evidently lists; and any cell that may list several."""
    marks, blanks, either = (_Reading(filled, x) for x in (_MARKS, _BLANKS, _EITHER))
    has_marks = marks.has_several.any()
    example = _first((marks.cells, marks.has_several), (blanks.cells, blanks.knows_some))
    # Numbers between commas may name a cluster and its part, and then do not occur alone.
    if either.is_numbered() and (are_lists or either.knows_all.any() or not has_marks):
        return _EITHER, _first((either.cells, either.has_several))
    if are_lists and _matches(filled, "^['\"]").any():
        return _QUOTES, example
    if marks.knows_all.any() or (are_lists and (has_marks or not example)):
        return _MARKS, example
    are_known = blanks.knows_all.any() and np.array_equal(blanks.knows_all, blanks.has_several)
    return _BLANKS if are_known and not has_marks else "", example
