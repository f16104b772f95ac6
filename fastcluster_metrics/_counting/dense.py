"""The dense count: one pass, with a small matrix for each thread."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._table.cells import MOST_ITEMS, Cells

BLOCK = 2**19
MOST_CELLS = 2**21  # A larger matrix misses the cache so often that sorting is as fast.
MOST_STRAYS = 2**12  # items outside the window, in one block
MOST_STACKED_CODES = 2**7
_NO_STRAYS = np.empty(0, np.int64)


class Items(NamedTuple):
    """Pairs of codes to be counted, each as often as its weight says, or once."""

    true: Array
    pred: Array
    weights: Integers | None = None

    @classmethod
    def concatenate(
        cls, parts: Sequence["Items"], context: Context, parallel: bool = False
    ) -> "Items":
        *sides, weights = zip(*parts, strict=True)
        true, pred = context.map(np.concatenate, sides, parallel)
        if all(part is None for part in weights):
            return cls(true, pred)
        filled = [np.ones(len(x.true), np.int64) if x.weights is None else x.weights for x in parts]
        return cls(true, pred, np.concatenate(filled))

    def select(self, which: slice | Array) -> "Items":
        weights = None if self.weights is None else self.weights[which]
        return Items(self.true[which], self.pred[which], weights)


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
    counts: Integers  # flat, row by row
    n_items: int

    def plus(self, other: "Matrix") -> "Matrix":
        return Matrix(self.window, self.counts + other.counts, self.n_items + other.n_items)

    def cells(self) -> Cells:
        return _list_cells(self.counts, self.window)


def suits(window: Window, n_items: int) -> bool:
    """Whether the matrix is small, both for the cache and beside the number of items."""
    return window.height * window.width <= min(MOST_CELLS, 4 * n_items + 2**14)


def count_dense(
    items: Items, window: Window, context: Context, checked: bool = False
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
    pending, is_long = iter(blocks), n_items > BLOCK
    strays: list[Integers] = []

    def count_blocks(_: int) -> Integers | None:
        matrix, found = np.zeros(n_cells, np.int64), np.empty(MOST_STRAYS, np.int64)
        for block in pool.while_wanted(pending):
            true, pred, weights = items.select(block)
            weights = None if weights is None else as_input(weights)
            n_found = _kernels.dense.count(
                as_input(true, is_long), as_input(pred, is_long), weights, limits, matrix, found
            )
            if n_found < 0:
                list(pending)  # With no blocks left, the other threads stop too.
                return None
            if n_found:
                strays.append(found[:n_found] + block.start)
        return matrix

    # A thread must have enough items to pay for its own matrix.
    n_matrices = min(context.n_threads, len(blocks), 1 + n_items // (2 * n_cells))
    matrices = [m for m in context.map(count_blocks, range(n_matrices)) if m is not None]
    if len(matrices) < n_matrices:
        return None
    for matrix in matrices[1:]:
        matrices[0] += matrix
    if strays or items.weights is not None:
        n_items = int(matrices[0].sum())
    return Matrix(window, matrices[0], n_items), strays


def count_small(items: Items) -> Cells | None:
    """The dense count of one block, if it suits. Here Python's overhead is most of the time."""
    kernels, true, pred = _kernels.dense, as_input(items.true), as_input(items.pred)
    window = Window(*kernels.bounds(true), *kernels.bounds(pred))
    if not suits(window, len(true)):
        return None
    matrix = np.zeros(window.height * window.width, np.int64)
    weights = None if items.weights is None else as_input(items.weights)
    kernels.count(true, pred, weights, (*window, MOST_ITEMS), matrix, _NO_STRAYS)
    return _list_cells(matrix, window)


def _list_cells(matrix: Integers, window: Window) -> Cells:
    n_cells = np.count_nonzero(matrix)
    rows, columns = np.empty(n_cells, np.int32), np.empty(n_cells + 1, np.int32)
    counts = np.empty(n_cells, np.int64)
    height, n_codes = window.height, window.height + window.width
    sizes, codes = np.zeros(n_codes, np.int64), np.empty(n_codes, np.int64)
    used = _kernels.dense.list_cells(matrix, window[:], rows, columns, counts, sizes, codes)
    true, pred = slice(used[0]), slice(height, height + used[1])
    clusters = sizes[true], sizes[pred], codes[true], codes[pred]
    return Cells(rows, columns[:-1], counts, *clusters, used[2])


def code_range(codes: Array, context: Context) -> tuple[int, int]:
    blocks = pool.spans(len(codes), BLOCK)
    bounds = context.map(lambda span: _kernels.dense.bounds(as_input(codes[span])), blocks)
    return min(low for low, _ in bounds), max(high for _, high in bounds)


class Stack(NamedTuple):
    """Labellings with few clusters, a byte for each item, counted many in one kernel call."""

    codes: Array  # a row for each labelling, from 0
    lows: Sequence[int]  # the code that each row's 0 stands for
    width: int

    @classmethod
    def of(cls, labellings: Sequence[Array], context: Context) -> "Stack | None":
        """None unless the codes, which are flat and of one length, have narrow ranges."""
        if not len(labellings[0]):
            return None
        lows, highs = zip(*(code_range(codes, context) for codes in labellings), strict=True)
        width = 1 + max(high - low for low, high in zip(lows, highs, strict=True))
        if width > MOST_STACKED_CODES or max(lows) + width > 2**63:
            return None
        stacked = np.empty((len(labellings), len(labellings[0])), np.uint8)
        for row, codes, low in zip(stacked, labellings, lows, strict=True):
            np.subtract(codes, np.int64(low), out=row, casting="unsafe")
        return cls(stacked, lows, width)

    def cells(self, true: int, preds: range) -> Iterator[Cells]:
        """One labelling against some consecutive ones."""
        width, true_low = self.width, self.lows[true]
        matrices = np.zeros((len(preds), width * width), np.int64)
        for span in pool.while_wanted(pool.spans(self.codes.shape[1], BLOCK)):
            limits = span.start, span.stop
            _kernels.dense.count_stacked(self.codes, (true, preds.start), limits, width, matrices)
        for matrix, low in zip(matrices, self.lows[preds.start :], strict=False):
            yield _list_cells(matrix, Window(true_low, true_low + width - 1, low, low + width - 1))
