"""A few entries of an image or a volume, by which it is judged without a pass over it.

The entries depend on the shape alone. So an array in memory and one that is read in blocks give the
same sample, and get the same verdict.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers

FEW_PLACES, MANY_PLACES = 2**8, 2**11  # in each sampled slice
_N_SLICE_PAIRS = 8
_LINE_ENTRIES, _FEWEST_LINES = 2**10, 3
_LONGEST_LINE, _LONGEST_LAST_LINE = 2**12, 2**16
_GOLDEN_RATIO = 0.6180339887498949


class Grid(NamedTuple):
    """Whole lines along an axis, or the same places in some neighbouring slices across it."""

    kind: Literal["lines", "slices"]
    axis: int
    n_places: int = 0


class Piece(NamedTuple):
    """The part of a grid that lies in one block."""

    grid: Grid
    where: tuple[slice, ...]
    values: Array


def spread_shares(count: int) -> Floats:
    """From 0 to 1. Steps of the golden ratio spread evenly, and fall in with no period."""
    return np.arange(count, dtype=np.float64) * _GOLDEN_RATIO % 1


def spread(length: int, most: int) -> Integers:
    """Ascending positions from all over a length."""
    if length <= most:
        return np.arange(length)
    return np.unique((spread_shares(most + 1)[1:] * length).astype(np.int64))


def neighbours(length: int) -> Integers:
    """Ascending positions, of which the first two are neighbours, and the next two, and so on."""
    firsts = 2 * spread(length // 2, _N_SLICE_PAIRS)
    return np.column_stack([firsts, firsts + 1]).ravel()


def long_axes(shape: Sequence[int]) -> list[int]:
    """The axes longer than 1, if there are several: a column vector is no image."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    return axes if len(axes) > 1 and all(shape) else []


def line_axes(shape: Sequence[int]) -> list[int]:
    """The axes that are short enough to hold classes or colours."""
    axes = long_axes(shape)
    return [x for x in axes if shape[x] <= (_LONGEST_LAST_LINE if x == axes[-1] else _LONGEST_LINE)]


def stack_axes(shape: Sequence[int]) -> list[int]:
    """The axes along which images may be stacked: the first, and the last if it is the shortest."""
    if not (axes := long_axes(shape)):
        return []
    is_shortest = all(shape[axes[-1]] < shape[axis] for axis in axes[:-1])
    return [axes[0], axes[-1]] if is_shortest else axes[:1]


@lru_cache(maxsize=64)
def _positions(shape: tuple[int, ...], grid: Grid) -> tuple[Integers, ...]:
    """Along each axis, shaped for indexing. The short axes pass their unused share on."""
    length = shape[grid.axis]
    chosen = {grid.axis: np.arange(length) if grid.kind == "lines" else neighbours(length)}
    n_left: float = grid.n_places or max(_FEWEST_LINES, _LINE_ENTRIES // length)
    for axis in sorted(set(range(len(shape))) - {grid.axis}, key=shape.__getitem__):
        chosen[axis] = spread(shape[axis], math.ceil(n_left ** (1 / (len(shape) - len(chosen)))))
        n_left /= len(chosen[axis])
    return np.ix_(*(chosen[axis] for axis in range(len(shape))))


class Sample:
    def __init__(self, shape: tuple[int, ...], entries: Callable[[Grid], Array]) -> None:
        self.shape, self._entries = shape, entries

    @classmethod
    def of(cls, array: Array) -> "Sample":
        array = np.asarray(array)
        return cls(array.shape, lambda grid: array[_positions(array.shape, grid)])

    @classmethod
    def of_pieces(cls, shape: tuple[int, ...], pieces: Iterable[Piece]) -> "Sample":
        """From the `pieces_in` all blocks of an array."""
        entries: dict[Grid, Array] = {}
        for grid, where, values in pieces:
            if grid not in entries:
                entries[grid] = np.empty([x.size for x in _positions(shape, grid)], values.dtype)
            entries[grid][where] = values
        return cls(shape, entries.__getitem__)

    def lines(self, axis: int) -> Array:
        """A row for each sampled line."""
        entries = self._entries(Grid("lines", axis))
        return entries.swapaxes(axis, -1).reshape(-1, self.shape[axis])

    def slices(self, axis: int, n_places: int) -> Array:
        """A row for each sampled slice. Rows 0 and 1 are neighbours, and so are 2 and 3."""
        entries = self._entries(Grid("slices", axis, n_places))
        return entries.swapaxes(axis, 0).reshape(entries.shape[axis], -1)


def pieces_in(
    blocks: Sequence[Any], origin: Sequence[int], shape: tuple[int, ...]
) -> list[list[Piece]]:
    """For arrays of this shape: what each one's sample needs from its block at `origin`."""
    found: list[list[Piece]] = [[] for _ in blocks]
    for grid, positions in _every_grid(shape):
        ends = zip(positions, origin, blocks[0].shape, strict=True)
        where = tuple(slice(bisect_left(x, at), bisect_left(x, at + size)) for x, at, size in ends)
        if all(span.start < span.stop for span in where):
            spans = zip(positions, where, origin, strict=True)
            inside = np.ix_(*(np.subtract(x[span], at) for x, span, at in spans))
            for pieces, block in zip(found, blocks, strict=True):
                pieces.append(Piece(grid, where, np.asarray(block)[inside]))
    return found


@lru_cache(maxsize=8)
def _every_grid(shape: tuple[int, ...]) -> list[tuple[Grid, list[list[int]]]]:
    """Each grid that a check may read, with its positions along each axis."""
    grids = [Grid("lines", axis) for axis in line_axes(shape)]
    grids += [Grid("slices", x, n) for x in stack_axes(shape) for n in (FEW_PLACES, MANY_PLACES)]
    return [(grid, [x.ravel().tolist() for x in _positions(shape, grid)]) for grid in grids]
