"""Counting for a comparison, which must find each item again in the tables of two runs."""

from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._table.cells import Axis
from fastcluster_metrics._table.contingency import Contingency

from .batch import count
from .dense import Items, Window, count_dense


class Triples(NamedTuple):
    """The codes of the truth and of two runs. Each counts as often as its weight says, or once."""

    true: Array
    one: Array
    other: Array
    weights: Array | None


def count_codes(paired: Paired, context: Context) -> tuple[Contingency, list[Integers]]:
    """The table, and for each side the items' code at each position of its axis."""
    plain = Paired(Labelling(paired.true.codes), Labelling(paired.pred.codes), paired.weights)
    cells, *axes = count(plain, context)._ordered(context)
    codes = [axis.labels.astype(np.int64) for axis in axes]
    sides = zip(codes, (paired.true, paired.pred), strict=True)
    true, pred = (Axis.of_codes(own, side.null, side.decode) for own, side in sides)
    return Contingency(cells, true, pred, paired.findings), codes


class _Joint:
    """One code from 0 for each pair of codes, made a block at a time."""

    def __init__(self, true: Array, one: Array, window: Window) -> None:
        self._true, self._one, self._window = true, one, window

    def __len__(self) -> int:
        return len(self._true)

    def __getitem__(self, span: slice) -> Array:
        # The codes may wrap around in 32 bits, as the result fits.
        window, narrow = self._window, {"dtype": np.uint32, "casting": "unsafe"}
        codes: Array = np.multiply(self._true[span], window.width, **narrow)  # type: ignore[call-overload]
        np.add(codes, self._one[span], out=codes, **narrow)  # type: ignore[call-overload]
        codes -= (window.true_low * window.width + window.pred_low) % 2**32
        return codes.view(np.int32)


def thinned(items: Triples, codes: list[Integers], context: Context) -> Triples:
    """Each distinct triple once, if that takes one pass. `codes` are those in use on each side."""
    true, one, other = ((int(x[0]), int(x[-1])) for x in codes)
    inner = Window(*true, *one)
    joint: Any = _Joint(items.true, items.one, inner)
    window = Window(0, inner.height * inner.width - 1, *other)
    # Only items of weight 0 can have other codes, so no stray counts.
    result = count_dense(Items(joint, items.other, items.weights), window, context, checked=True)
    if not result:
        return items
    cells = result[0].cells()
    trues, ones = np.divmod(cells.row_codes, inner.width)
    rows, others = cells.rows, cells.column_codes.take(cells.columns)
    return Triples((trues + true[0]).take(rows), (ones + one[0]).take(rows), others, cells.counts)
