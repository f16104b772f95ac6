"""The non-zero cells of a table."""

from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Indexes, Integers

MOST_ITEMS = 2**62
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


def check_total(n_items: int, argument: str) -> None:
    if n_items > MOST_ITEMS:
        raise ValueError(
            f"{argument} would make {n_items:,} items, and a table holds at most 2**62. "
            "Scale the counts down."
        )
