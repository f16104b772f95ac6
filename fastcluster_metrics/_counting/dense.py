"""The dense count: one pass, with a small matrix for each thread."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import as_input, pool

from .cells import MOST_ITEMS, Cells, packed_length

BLOCK = 2**19
MOST_CELLS = 2**21  # A larger matrix misses the cache so often that sorting is as fast.
MOST_STRAYS = 2**12  # items outside the window, in one block
_INT64 = np.dtype(np.int64)


class Codes(NamedTuple):
    """Pairs of codes to be counted, each as often as its weight says, or once."""

    true: Array
    pred: Array
    weights: Integers | None = None

    @classmethod
    def concatenate(
        cls, parts: Sequence["Codes"], context: Context, parallel: bool = False
    ) -> "Codes":
        *sides, weights = zip(*parts, strict=True)
        true, pred = context.map(np.concatenate, sides, parallel)
        if all(part is None for part in weights):
            return cls(true, pred)
        filled = [np.ones(len(x.true), np.int64) if x.weights is None else x.weights for x in parts]
        return cls(true, pred, np.concatenate(filled))

    def select(self, which: slice | Array) -> "Codes":
        weights = None if self.weights is None else self.weights[which]
        return Codes(self.true[which], self.pred[which], weights)


class Window(NamedTuple):
    """The range of the codes on each side, ends included."""

    true_low: int
    true_high: int
    pred_low: int
    pred_high: int

    @property
    def height(self) -> int:
        return self.true_high - self.true_low + 1

    @property
    def width(self) -> int:
        return self.pred_high - self.pred_low + 1


class Matrix(NamedTuple):
    window: Window
    counts: Array  # flat, row by row
    n_items: int

    def plus(self, other: "Matrix") -> "Matrix":
        counts = np.add(self.counts, other.counts, dtype=np.int64)
        return Matrix(self.window, counts, self.n_items + other.n_items)

    def cells(self) -> Cells:
        return _list_cells(self.counts, self.window)


def suits(window: Window, n_items: int) -> bool:
    """Whether the matrix is small, both for the cache and beside the number of items."""
    return window.height * window.width <= _most_cells(n_items)


def _most_cells(n_items: int) -> int:
    return min(MOST_CELLS, 4 * n_items + 2**14)


def count_dense(
    items: Codes, window: Window, context: Context, checked: bool = False
) -> tuple[Matrix, list[Integers]] | None:
    """Count the items within the window, and list the positions of the others, the strays.

    Unless the weights were `checked`, an item with a bad or very large one is a stray too.
    Returns None if the window is too large, or the strays are many.
    """
    n_items, n_cells = len(items.true), window.height * window.width
    if not suits(window, n_items):
        return None
    limits = (*window, MOST_ITEMS if checked else MOST_ITEMS // n_items)
    blocks = pool.spans(n_items, BLOCK)
    backlog, is_long = pool.Backlog(blocks), n_items > BLOCK
    strays: list[Integers] = []
    # Narrow counts keep more of the matrix in the cache.
    count_type = np.uint32 if items.weights is None and BLOCK < n_items < 2**32 else np.int64

    def count_blocks(_: int) -> Array | None:
        matrix, found = np.zeros(n_cells, count_type), np.empty(MOST_STRAYS, np.int64)
        for block in backlog:
            true, pred, weights = items.select(block)
            weights = None if weights is None else as_input(weights)
            n_found = _kernels.dense.count(
                as_input(true, is_long), as_input(pred, is_long), weights, limits, matrix, found
            )
            if n_found < 0:
                backlog.clear()  # With no blocks left, the other threads stop too.
                return None
            if n_found:
                strays.append(found[:n_found] + block.start)
        return matrix

    # A thread must have enough items to pay for its own matrix.
    n_matrices = min(context.n_threads, len(blocks), 1 + 2 * n_items // n_cells)
    matrices = [m for m in context.map(count_blocks, range(n_matrices)) if m is not None]
    if len(matrices) < n_matrices:
        return None

    def add_up(span: slice) -> None:
        for matrix in matrices[1:]:
            matrices[0][span] += matrix[span]

    context.map(add_up, pool.spans(n_cells, max(2**12, 2**20 // n_matrices)))
    n_items = n_items - sum(map(len, strays)) if items.weights is None else int(matrices[0].sum())
    return Matrix(window, matrices[0], n_items), strays


def count_small(true: Array, pred: Array, weights: Integers | None) -> Cells | None:
    """The dense count of one block, if it suits. Here Python's overhead is most of the time."""
    packed = np.empty(_most_cells(len(true)), _INT64)
    weights = None if weights is None else as_input(weights)
    shape = _kernels.dense.count_and_list(as_input(true), as_input(pred), weights, packed)
    return Cells.unpacked(packed[: packed_length(*shape[:2])].copy(), shape) if shape[0] else None


def _list_cells(matrix: Array, window: Window) -> Cells:
    n_cells = _kernels.dense.count_nonzero(matrix)
    packed = np.empty(packed_length(n_cells, window.height + window.width), _INT64)
    return Cells.unpacked(packed, _kernels.dense.list_cells(matrix, window[:], n_cells, packed))


def code_range(codes: Array, context: Context) -> tuple[int, int]:
    blocks = pool.spans(len(codes), BLOCK)
    bounds = context.map(lambda span: _kernels.dense.bounds(as_input(codes[span])), blocks)
    return min(low for low, _ in bounds), max(high for _, high in bounds)
