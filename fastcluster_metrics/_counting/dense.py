"""The dense count: one pass, with a small matrix for each thread."""

from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Integers
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._table.cells import MOST_ITEMS, Cells, Counted, Items, Window

BLOCK = 2**19
MOST_CELLS = 2**21  # A larger matrix misses the cache so often that sorting is as fast.
MOST_STRAYS = 2**12  # in a block
_NO_ROOM = np.empty(0, np.int64)


class Matrix(NamedTuple):
    window: Window
    counts: Integers  # flat, row by row
    n_items: int

    def plus(self, other: "Matrix") -> "Matrix":
        return Matrix(self.window, self.counts + other.counts, self.n_items + other.n_items)

    def cells(self) -> Counted:
        return _list_cells(self.counts, self.window)


def suits(window: Window, n_items: int) -> bool:
    """Whether the matrix is small, both for the cache and beside the number of items."""
    return window.height * window.width <= min(MOST_CELLS, 4 * n_items + 2**14)


def count_dense(
    items: Items, window: Window, n_threads: int, checked: bool = False
) -> tuple[Matrix, list[Integers]] | None:
    """Count the items within the window, and list where the others are, if they are few.

    Unless the weights were `checked`, an item with a bad or very large one is a stray too.
    """
    n_items, n_cells = len(items.true), window.height * window.width
    if not suits(window, n_items):
        return None
    limits = (*window, MOST_ITEMS if checked else MOST_ITEMS // n_items)
    blocks = pool.spans(n_items, BLOCK)
    pending = iter(blocks)
    strays: list[Integers] = []

    def count_blocks(_: int) -> Integers | None:
        matrix, found = np.zeros(n_cells, np.int64), np.empty(MOST_STRAYS, np.int64)
        for block in pool.while_wanted(pending):
            true, pred, weights = items.select(block)
            weights = None if weights is None else as_input(weights)
            n_found = _kernels.dense.count(
                as_input(true), as_input(pred), weights, limits, matrix, found
            )
            if n_found < 0:
                list(pending)  # The other threads may stop too.
                return None
            if n_found:
                strays.append(found[:n_found] + block.start)
        return matrix

    # A thread must have enough items to pay for its own matrix.
    n_matrices = min(n_threads, len(blocks), 1 + n_items // (2 * n_cells))
    matrices = [m for m in pool.run(count_blocks, range(n_matrices), n_threads) if m is not None]
    if len(matrices) < n_matrices:
        return None
    for matrix in matrices[1:]:
        matrices[0] += matrix
    if strays or items.weights is not None:
        n_items = int(matrices[0].sum())
    return Matrix(window, matrices[0], n_items), strays


def count_small(items: Items) -> Counted | None:
    """The dense count of one block, if it suits. Here Python's overhead is most of the time."""
    true, pred = as_input(items.true), as_input(items.pred)
    window = Window(*_kernels.codes.bounds(true), *_kernels.codes.bounds(pred))
    if not suits(window, len(true)):
        return None
    matrix = np.zeros(window.height * window.width, np.int64)
    weights = None if items.weights is None else as_input(items.weights)
    _kernels.dense.count(true, pred, weights, (*window, MOST_ITEMS), matrix, _NO_ROOM)
    return _list_cells(matrix, window)


def _list_cells(matrix: Integers, window: Window) -> Counted:
    cells, row_codes, column_codes = _kernels.dense.list_cells(matrix, window[:])
    return Counted(Cells._make(cells), row_codes, column_codes)
