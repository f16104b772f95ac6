"""Cells that list several labels, as LFR writes them for a node."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import shortened, warn

from .header import NULLS

_BLANKS, _MARKS = r"\s+", r"\s*[,;|]\s*"
_EITHER = r"[\s,;|]+"
_WHOLE = r"^(0|-?[1-9]\d*)$"
_BRACKETS = r"^[\[{](.*)[\]}]$"  # as Python writes a list or a set
_QUOTES = r"(['\"],? ?['\"]|^['\"]|['\"]$)"  # between the texts of such a list, and at its ends


class LabelLists(NamedTuple):
    """The labels in each of a column's distinct cells. An empty cell has one, which is null."""

    starts: Array  # of each cell's entries
    entries: Array  # positions in `texts`
    texts: Any  # the distinct labels as written

    @classmethod
    def of(cls, lists: Any) -> "LabelLists":
        coded = lists.flatten().dictionary_encode()
        return cls(np.asarray(lists.offsets), np.asarray(coded.indices), coded.dictionary)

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


def _filled(cells: Any, noise: Sequence[str]) -> Any:
    return cells.filter(pc.invert(pc.is_in(cells, pa.array([*NULLS, "", *noise]))))


def numbers_between_blanks(cells: Any, noise: Sequence[str]) -> LabelLists | None:
    """Whole numbers, alone in some cells and several in others, can hardly be anything else."""
    if not pc.any(pc.match_substring(cells, " ")).as_py():
        return None
    filled = _filled(cells := cells.fill_null(""), noise)
    is_single = _matches(filled, _WHOLE)
    if is_single.any() and not is_single.all():
        pieces = _split(filled, _BLANKS).flatten()
        return LabelLists.of(_split(cells, _BLANKS)) if _matches(pieces, _WHOLE).all() else None
    return None


def any_lists(cells: Any, name: str, noise: Sequence[str]) -> LabelLists | None:
    """For a user who says that clusters overlap. A name such as "T cell" must still stay whole."""
    filled = _filled(cells := cells.fill_null(""), noise)
    if has_brackets := bool(len(filled) and _matches(filled, _BRACKETS).all()):
        cells = pc.replace_substring_regex(cells, _BRACKETS, r"\1")
        filled = _filled(cells, noise)
    elif not _matches(filled, _EITHER).any():
        return None
    if _matches(_split(filled, _EITHER).flatten(), _WHOLE).all():
        return LabelLists.of(_split(cells, _EITHER))
    if has_brackets:
        return LabelLists.of(_split(cells, _QUOTES if _matches(cells, "^['\"]").any() else _MARKS))
    texts = set(filled.to_pylist())
    for separator, enough in (_MARKS, any), (_BLANKS, all):
        lists = [x for text in texts if (x := re.split(separator, text))[1:]]
        if lists and enough(map(texts.issuperset, lists)):
            return LabelLists.of(_split(cells, separator))
    if marked := min((text for text in texts if re.search("[,;|]", text)), default=""):
        warn(
            f"{name}: {shortened(marked)} is read as one label. If it lists several, give each a "
            "row of its own, or read the file as lfr:FILE."
        )
    return None
