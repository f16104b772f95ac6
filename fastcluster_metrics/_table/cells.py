"""The non-zero cells of a table, before its rows and columns have names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._kernels import pool

MOST_ITEMS = 2**62


class Cells(NamedTuple):
    """Sorted by row, then column. No row or column is empty, and nothing is ever modified."""

    rows: Indexes
    columns: Indexes
    counts: Integers
    row_sizes: Integers
    column_sizes: Integers
    n_items: int


class Counted(NamedTuple):
    """Cells, with the ascending codes that their rows and columns stand for."""

    cells: Cells
    row_codes: Integers
    column_codes: Integers


class Items(NamedTuple):
    """Pairs of codes to be counted, each as often as its weight says, or once."""

    true: Array
    pred: Array
    weights: Integers | None = None

    @classmethod
    def concatenate(cls, parts: Sequence["Items"], n_threads: int = 1) -> "Items":
        *sides, weights = zip(*parts, strict=True)
        true, pred = pool.run(np.concatenate, sides, n_threads)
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


def nothing_counted() -> Counted:
    indexes, integers = np.empty(0, np.int32), np.empty(0, np.int64)
    return Counted(Cells(indexes, indexes, integers, integers, integers, 0), integers, integers)


def check_total(n_items: int, argument: str) -> None:
    if n_items > MOST_ITEMS:
        raise ValueError(
            f"{argument} would make {n_items:,} items, and a table holds at most 2**62. "
            "Scale the counts down."
        )
