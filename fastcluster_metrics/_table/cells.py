"""The parts of a table: its non-zero cells, and the labels along each of its two axes."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._labels.labelling import Decoder, as_text_decoder
from fastcluster_metrics._labels.values import Label, label_array

MOST_ITEMS = 2**62
_MOST_SCANS = 64  # of all labels. For more, one dict is faster.
TRUE, PRED = 0, 1  # the sides: a table's rows and its columns


class Cells(NamedTuple):
    """Sorted by row, then column. No row or column is empty, and nothing is ever modified."""

    rows: Indexes
    columns: Indexes
    counts: Integers
    row_sizes: Integers
    column_sizes: Integers
    row_codes: Integers  # the ascending codes that the rows were counted from
    column_codes: Integers
    n_items: int

    @classmethod
    def unpacked(cls, packed: Integers, shape: tuple[int, int, int, int, int]) -> "Cells":
        """Cells that a kernel wrote to one array, as allocating seven would slow a small call.

        It needs `packed_length` places. Of the rows and columns together, `n_codes` have a place
        and `n_used` are not empty. The first `n_rows` of those are the rows.
        """
        n_cells, n_codes, n_rows, n_used, n_items = shape
        start = 2 * n_cells + 1
        indexes, codes = packed[n_cells:start].view(_INT32), start + n_codes
        return tuple.__new__(cls, (
            indexes[:n_cells],
            indexes[n_cells : 2 * n_cells],
            packed[:n_cells],
            packed[start : start + n_rows],
            packed[start + n_rows : start + n_used],
            packed[codes : codes + n_rows],
            packed[codes + n_rows : codes + n_used],
            n_items,
        ))  # fmt: skip


def packed_length(n_cells: int, n_codes: int) -> int:
    return 2 * (n_cells + n_codes) + 1


_INT32 = np.dtype(np.int32)
_NO_INDEXES, _NO_INTEGERS = np.empty(0, np.int32), np.empty(0, np.int64)
NO_CELLS = Cells._make([*[_NO_INDEXES] * 2, *[_NO_INTEGERS] * 5, 0])


class Axis:
    """The clusters of one side. If any item's label is null, those items come first."""

    __slots__ = ("_state", "has_nulls", "is_plain", "is_text")

    def __init__(
        self,
        values: Array,
        has_nulls: bool = False,
        decode: Decoder | None = None,
        is_plain: bool = False,
        is_text: bool = False,
    ) -> None:
        """`values` are the labels, or codes that `decode` turns into labels when needed."""
        self._state, self.has_nulls = (values, decode), has_nulls
        # What is known without reading the labels: that they are integers from 0, or all text.
        self.is_plain, self.is_text = is_plain, is_text

    @classmethod
    def of_codes(cls, codes: Integers, null: int | None, decode: Decoder) -> "Axis":
        """The codes are ascending, unless they need decoding."""
        has_nulls = null is not None and len(codes) > 0 and bool(codes[0] == null)
        codes = codes[1:] if has_nulls else codes
        if decode is label_array:
            return cls(codes, has_nulls, None, len(codes) > 0 and codes.item(0) >= 0)
        return cls(codes, has_nulls, decode, False, as_text_decoder(decode) is not None)

    @property
    def labels(self) -> Array:
        values, decode = self._state  # One tuple, so that two threads may both decode it.
        if decode:
            values = decode(values) if len(values) else label_array([])
            self._state = values, None
        return values

    def may_have_noise(self) -> bool:
        """False only where -1 is ruled out without decoding, which is slow for text."""
        text = as_text_decoder(self._state[1]) if self.is_text else None
        return text is None or text.may_have_noise()

    def __len__(self) -> int:
        return len(self._state[0]) + self.has_nulls

    def at(self, positions: Integers) -> "Axis":
        """The axis of some of the clusters, by their ascending positions."""
        null = 0 if self.has_nulls else None
        return Axis.of_codes(
            positions, null, lambda x: label_array(self.labels[x - self.has_nulls])
        )

    def same_as(self, other: "Axis") -> bool:
        return self.has_nulls == other.has_nulls and np.array_equal(self.labels, other.labels)

    def positions(self, wanted: Sequence[Label]) -> list[int | None]:
        """Where each of these labels is, or None."""
        if len(wanted) <= _MOST_SCANS:
            return list(map(self.position, wanted))
        known = dict(zip(self.labels.tolist(), itertools.count(self.has_nulls), strict=False))
        return list(map(known.get, wanted))

    def position(self, label: Label) -> int | None:
        labels = self.labels
        if labels.dtype == object:
            (found,) = (labels == np.array(label, dtype=object)).nonzero()
        elif isinstance(label, int):
            (found,) = (labels == label).nonzero()
        else:
            return None
        return int(found[0]) + self.has_nulls if len(found) else None


def check_total(n_items: int, argument: str) -> None:
    if n_items > MOST_ITEMS:
        raise ValueError(
            f"{argument} would make {n_items:,} items, and a table holds at most 2**62. "
            "Scale the counts down."
        )
