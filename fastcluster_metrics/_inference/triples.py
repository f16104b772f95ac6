"""Counting for a comparison, which must find each item again in the tables of two runs."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import WORTH_SAMPLING, count, guess_range
from fastcluster_metrics._counting.counts import checked_in_blocks
from fastcluster_metrics._counting.dense import BLOCK, MOST_CELLS, code_range
from fastcluster_metrics._counting.sorting import RECORD_BITS, Batch, sorted_keys
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._kernels import as_input, pool
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.encoding import WEIGHTS
from fastcluster_metrics._labels.labelling import Labelling, Paired

_PIECE = 2**17  # cells of a matrix


class _Box(NamedTuple):
    """The ranges of three codes. A key is a place in the box, counted last code first."""

    lows: Any
    highs: Any

    @classmethod
    def of(cls, ranges: Iterable[tuple[int, int]]) -> "_Box":
        return cls(*zip(*ranges, strict=True))

    @property
    def lengths(self) -> list[int]:
        return [high - low + 1 for low, high in zip(self.lows, self.highs, strict=True)]

    def padded(self) -> "_Box":
        """With a power of two as its last length, as in the keys of a sort."""
        last = self.lows[2] + 2 ** (self.lengths[2] - 1).bit_length() - 1
        return _Box(self.lows, (*self.highs[:2], last))


def count_codes(paired: Paired, context: Context) -> tuple[Table, list[Integers]]:
    """The table, and for each side the items' code at each position of its axis."""
    plain = Paired(Labelling(paired.true.codes), Labelling(paired.pred.codes), paired.weights)
    cells, *axes = count(plain, context).ordered(context)
    codes = [axis.labels.astype(np.int64) for axis in axes]
    sides = zip(codes, (paired.true, paired.pred), strict=True)
    true, pred = (Axis.of_codes(own, side.null, side.decode) for own, side in sides)
    return Table(cells, true, pred, paired.findings), codes


def merge_equal_items(one: Paired, other: Paired, context: Context) -> tuple[Paired, Paired]:
    """Two runs against one truth, with equal items as one weighted item, and in order of the truth.

    The tables stay the same, and fewer items then read them from start to end.
    """
    codes = [one.true.codes, one.pred.codes, other.pred.codes]
    if len(codes[0]) < WORTH_SAMPLING:
        return one, other
    weights = None if one.weights is None else checked_in_blocks(one.weights, WEIGHTS, context)
    box = _Box.of(map(guess_range, codes))
    if not (batches := _by_matrix(codes, weights, box, context)):
        box = _Box.of(code_range(x, context) for x in codes)
        if not (batches := _by_matrix(codes, weights, box, context)):
            box = box.padded()
            batches = _by_sorting(codes, weights, box, context)
    if not batches:
        return one, other
    true, *runs, counts = _unpacked(batches, box, context)
    first, second = (
        Paired(replace(x.true, codes=true), replace(x.pred, codes=own), counts, x.findings)
        for x, own in zip((one, other), runs, strict=True)
    )
    return first, second


def _by_matrix(
    codes: list[Array], weights: Integers | None, box: _Box, context: Context
) -> list[Batch]:
    """Nothing if the matrix would be large, or some codes are outside the box."""
    n_items, n_cells = len(codes[0]), math.prod(box.lengths)
    if n_cells > min(MOST_CELLS, n_items):
        return []
    blocks = pool.spans(n_items, BLOCK)
    backlog, carried = pool.Backlog(blocks), list[Array]()

    def count_blocks(_: int) -> Array | None:
        matrix = np.zeros(n_cells + 1, np.uint8 if weights is None else np.int64)
        carries = np.empty(BLOCK, np.uint32)
        for span in backlog:
            own = None if weights is None else as_input(weights[span])
            sides: Any = tuple(as_input(side[span]) for side in codes)
            n_carries = _kernels.dense.count_three(sides, own, box[:], matrix, carries)
            if n_carries < 0:
                return None
            carried.append(carries[:n_carries].copy())
        return matrix

    n_matrices = min(context.n_threads, len(blocks), n_items // n_cells)
    matrices = [x for x in context.map(count_blocks, range(n_matrices)) if x is not None]
    if len(matrices) < n_matrices:
        return []
    kind = np.uint32 if weights is None and n_items < 2**32 else np.int64
    carries = np.concatenate(carried)

    def listed(span: slice) -> Batch:
        counts: Array = matrices[0][span].astype(kind)
        for matrix in matrices[1:]:
            counts += matrix[span]
        own = carries[(span.start <= carries) & (carries < span.stop)]
        np.add.at(counts, own - span.start, kind(256))
        places = np.flatnonzero(counts != 0)
        return places.astype(np.int32) + span.start, counts.take(places)

    return context.map(listed, pool.spans(n_cells, _PIECE))


class _Joint:
    """One code for the truth and the first run, made only for the items that are asked for."""

    def __init__(self, codes: list[Array], box: _Box) -> None:
        self._codes, self._box = codes, box

    def __len__(self) -> int:
        return len(self._codes[0])

    def __getitem__(self, which: slice | Array) -> Array:
        joint: Array = np.subtract(self._codes[0][which], self._box.lows[0], dtype=np.int64)
        joint *= self._box.lengths[1]
        joint += self._codes[1][which]
        joint -= self._box.lows[1]
        return joint


def _by_sorting(
    codes: list[Array], weights: Integers | None, box: _Box, context: Context
) -> list[Batch]:
    """Nothing if three codes do not fit in one key."""
    if math.prod(box.lengths) > 2 ** (RECORD_BITS - 1):
        return []
    joint: Any = _Joint(codes, box)
    bounds = 0, box.lengths[0] * box.lengths[1] - 1, box.lows[2], box.highs[2]
    return sorted_keys(joint, codes[2], weights, bounds, context)


def _unpacked(batches: list[Batch], box: _Box, context: Context) -> list[Array]:
    """The three codes of each key, and its count."""
    starts = [0, *accumulate(len(keys) for keys, _ in batches)]
    is_narrow = min(box.lows) >= -(2**31) and max(box.highs) < 2**31
    codes = np.empty((3, starts[-1]), np.int32 if is_narrow else np.int64)
    counts = np.empty(starts[-1], np.int64)

    def unpack(batch: int) -> None:
        span = slice(starts[batch], starts[batch + 1])
        keys, counts[span] = batches[batch]
        for side in 2, 1:
            rest = keys // box.lengths[side]
            keys -= rest * box.lengths[side]
            codes[side, span], keys = keys, rest
        codes[0, span] = keys
        codes[:, span] += np.array(box.lows, codes.dtype)[:, None]

    context.map(unpack, range(len(batches)))
    return [*codes, counts]
