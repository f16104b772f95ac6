"""Cutting arrays and iterators into chunks that hold the same items on every side."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.alignment import check_samples, encode_and_pair, pair, pair_blocks
from fastcluster_metrics._labels.containers import as_container, as_numbers, library_of, values_of
from fastcluster_metrics._labels.encoding import NAMES, WEIGHTS, encode, encode_both, encode_weights
from fastcluster_metrics._labels.ids import Align, asks_for_join, check_same_order, ids_of
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.samples import Piece, Sample, pieces_in
from fastcluster_metrics._labels.shapes import common_shape, memory_order, shape_of

from .views import StoredView

CHUNK_SIZE = 2**22  # items

Stream = Iterator[list[Labelling]]  # each step has a chunk of one or two arguments


def is_stored(labels: Any) -> bool:
    """Whether this is a memory map, an HDF5 dataset, a Zarr array or a view of one."""
    if library_of(labels) in ("h5py", "zarr"):
        if not getattr(labels, "shape", None):
            raise TypeError(f"{labels!r} is no array of labels. Pass one of the file's arrays.")
        return True
    return isinstance(labels, np.memmap | StoredView) and labels.ndim > 0


def sliceable(source: Any, argument: str) -> Any:
    """The source in a form that `read` takes, without loading a stored one."""
    if is_stored(source):
        return source
    return (as_numbers if argument == WEIGHTS else as_container)(values_of(source), argument)


def read(source: Any, where: tuple[slice, ...]) -> Any:
    return getattr(source, "iloc", source)[where[0] if len(where) == 1 else where]


def of_arrays(
    sources: Mapping[str, Any], size: int, context: Context
) -> tuple[int, Iterator[Paired]]:
    """The number of items, and blocks that cover them once, by position."""
    arrays = {name: sliceable(source, name) for name, source in sources.items()}
    shape = common_shape({name: shape_of(array) for name, array in arrays.items()})
    block = block_shape(shape, list(arrays.values()), size)

    def paired() -> Iterator[Paired]:
        sampled: tuple[list[Piece], list[Piece]] = [], []
        for where in itertools.product(*map(pool.spans, shape, block)):
            true, pred, weights, *_ = *(read(array, where) for array in arrays.values()), None
            yield pair_blocks(true, pred, weights, "position", context)
            found = pieces_in((true, pred), [span.start for span in where], shape)
            for pieces, new in zip(sampled, found, strict=True):
                pieces += new
        check_samples([Sample.of_pieces(shape, pieces) for pieces in sampled])

    return math.prod(shape), paired()


def block_shape(shape: tuple[int, ...], sources: Sequence[Any], size: int) -> list[int]:
    """Whole stored chunks, so that each is decoded once, and as many as fit in `size` items."""
    stored = list(filter(None, map(stored_chunks, sources)))
    block = [1] * len(shape)
    for whole_chunks in sorted(stored, key=math.prod, reverse=True):
        chunks = [max(1, min(sides)) for sides in zip(whole_chunks, shape, strict=True)]
        block = _common_block(block, chunks, shape, 16 * size)
    arrays = [source for source in sources if isinstance(source, np.ndarray)]
    if differ_in_layout(arrays):  # Read whole cache lines of each.
        for axis in (memory_order(array)[-1] for array in arrays):
            block[axis] *= max(1, min(shape[axis], 256, math.isqrt(size)) // block[axis])
    axes = memory_order(max(arrays, key=is_stored)) if arrays else range(len(shape))
    for axis in reversed(axes):
        block[axis] = max(1, min(shape[axis], block[axis] * max(1, size // math.prod(block))))
    return block


def _common_block(one: list[int], other: list[int], shape: Sequence[int], most: int) -> list[int]:
    """Two grids share their common multiple. If that is huge, the chunks of both are cut."""
    most = max(most, math.prod(one), math.prod(other))
    for combine in math.lcm, max:
        sides = zip(one, other, shape, strict=True)
        block = [max(1, min(combine(x, y), whole)) for x, y, whole in sides]
        if math.prod(block) <= most:
            return block

    def n_decodings(block: list[int]) -> float:
        grids = (zip(chunks, block, strict=True) for chunks in (one, other))
        return sum(math.prod(max(1, chunk / side) for chunk, side in grid) for grid in grids)

    while math.prod(block) > most:
        axes = (axis for axis, side in enumerate(block) if side > 1)
        halves = ([*block[:x], (block[x] + 1) // 2, *block[x + 1 :]] for x in axes)
        block = min(halves, key=n_decodings)
    return block


def differ_in_layout(arrays: Sequence[Any]) -> bool:
    return len({tuple(memory_order(array)) for array in arrays}) > 1


def stored_chunks(source: Any) -> tuple[int, ...] | None:
    return getattr(source, "chunks", None) if is_stored(source) else None


def of_iterators(
    sources: Mapping[str, Any], align: Align, size: int, context: Context
) -> Iterator[Paired]:
    """Each source is an iterator of chunks, or an array. Without pred, true yields pairs."""
    iterators = [id(source) for source in sources.values() if isinstance(source, Iterator)]
    if len(set(iterators)) < len(iterators):
        raise ValueError("One iterator was passed twice. Give each argument its own.")
    streams = {
        name: _stream(x, name, size, context) for name, x in sources.items() if x is not None
    }
    if "pred" not in streams:
        pairs = map(_as_pair, sources["true"])
        if WEIGHTS not in sources:
            return (
                encode_and_pair(true, pred, None, align, context, checks_stack=not place)
                for place, (true, pred) in enumerate(pairs)
            )
        streams["true"] = (list(encode_both(*both, NAMES, context)) for both in pairs)
    return _in_step(streams, align, context)


def _as_pair(chunk: Any) -> tuple[Any, Any]:
    if not isinstance(chunk, tuple | list) or len(chunk) != 2:
        length = f" of {len(chunk)}" if isinstance(chunk, tuple | list) else ""
        raise ArgumentError(
            "An iterator given alone must yield (true, pred) pairs of chunks, but it yielded a "
            f"{type(chunk).__name__}{length}. Weights go in sample_weight."
        )
    return _not_single(chunk[0], "true"), _not_single(chunk[1], "pred")


def _not_single(chunk: Any, argument: str) -> Any:
    if (
        isinstance(chunk, str | bytes)
        or not hasattr(chunk, "__len__")
        or getattr(chunk, "ndim", 1) == 0
    ):
        raise ArgumentError(
            f"{argument} comes from an iterator that yields single values, such as {chunk!r:.40}. "
            "An iterator must yield chunks (arrays or lists); collect single labels with list()."
        )
    return chunk


def _stream(source: Any, argument: str, size: int, context: Context) -> Stream:
    encoded: Callable[[Any, str], Labelling]
    encoded = encode_weights if argument == WEIGHTS else partial(encode, context=context)
    if isinstance(source, Iterator):
        yield from ([encoded(_not_single(chunk, argument), argument)] for chunk in source)
        return
    ids, whole = ids_of(source), sliceable(source, argument)
    shape = common_shape({argument: shape_of(whole)})
    height = (stored_chunks(whole) or (1,))[0]
    for span in pool.spans(
        shape[0], height * max(1, size // max(1, height * math.prod(shape[1:])))
    ):
        chunk = encoded(read(whole, (span,)), argument)
        yield [replace(chunk, ids=None if ids is None else ids[span])]


def _in_step(streams: Mapping[str, Stream], align: Align, context: Context) -> Iterator[Paired]:
    """A stream is advanced only when its chunk is used up, so it may refill one buffer."""

    def checked(chunks: list[Labelling]) -> bool:
        """Whether the chunks hold any item."""
        for chunk in chunks:
            if asks_for_join(chunk.ids, align):
                raise ArgumentError(
                    f"{chunk.name} cannot be joined by id beside an iterator, which pairs by "
                    "position. Join each chunk with Accumulator.update, or pass align='position'."
                )
        return all(common_shape({chunk.name: chunk.codes.shape for chunk in chunks}))

    filled = [filter(checked, stream) for stream in streams.values()]
    held = [next(stream, []) for stream in filled]
    n_paired = 0
    while all(held):
        row, n_items = _common_row([chunks[0] for chunks in held], align), min(map(_size, held))
        true, pred, *weights = (_part(x, row, 0, n_items) for chunks in held for x in chunks)
        repeats = weights[0] if weights else None
        yield pair(true, pred, repeats, align, context, checks_stack=not n_paired)
        n_paired += n_items
        for place, chunks in enumerate(held):
            rest = [_part(chunk, row, n_items, chunk.codes.size) for chunk in chunks]
            held[place] = rest if _size(rest) else next(filled[place], [])
    rests = (_size(chunks) + sum(map(_size, x)) for chunks, x in zip(held, filled, strict=True))
    common_shape({name: (n_paired + rest,) for name, rest in zip(streams, rests, strict=True)})


def _size(chunks: list[Labelling]) -> int:
    return chunks[0].codes.size if chunks else 0


def _common_row(chunks: list[Labelling], align: Align) -> tuple[int, ...]:
    """The last dimensions that all chunks share: a stack of images lines up with single ones."""
    longest = max(chunks, key=lambda chunk: chunk.codes.ndim)
    rows = [chunk.codes.shape[1:] for chunk in chunks]
    for chunk, row in zip(chunks, rows, strict=True):
        if row != longest.codes.shape[longest.codes.ndim - len(row) :]:
            raise ValueError(
                f"The chunks of {longest.name} and {chunk.name} have rows of shapes "
                f"{longest.codes.shape[1:]} and {row}. Chunks may differ only in their first "
                "dimension."
            )
    if (
        len(set(rows)) > 1
    ):  # Their coordinates cannot be cut alike, but their dimensions have names.
        check_same_order([(x.name, getattr(x.ids, "variable", None)) for x in chunks], align)
    return min(rows, key=len)


def _part(chunk: Labelling, row: tuple[int, ...], start: int, stop: int) -> Labelling:
    """The items from `start` to `stop`, which are whole rows of this shape."""
    span = slice(start // math.prod(row), stop // math.prod(row))
    ids = chunk.ids[span] if chunk.ids is not None and chunk.codes.shape[1:] == row else None
    codes, layouts = chunk.codes.reshape(-1, *row)[span], chunk.layouts
    if layouts and (n_more := codes.ndim - chunk.codes.ndim):
        layouts = {(layout, axis + n_more): found for (layout, axis), found in layouts.items()}
    return replace(chunk, codes=codes, ids=ids, layouts=layouts)
