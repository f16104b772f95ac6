"""Iterators of chunks, cut so that each piece holds the same items on every side."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import (
    as_container,
    as_numbers,
    encode,
    ids_of,
    is_single_value,
    shape_of,
    values_of,
)
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.pairing import (
    WEIGHTS,
    Align,
    Paired,
    check_indexes,
    check_shapes,
    pair,
)

from .blocks import common_shape, read, sliceable, stored_chunks


class _Chunk(NamedTuple):
    """Flat labels or weights of one argument."""

    argument: str
    values: Array
    labelling: Labelling | None  # whose codes the values are a part of
    row_shape: tuple[int, ...]
    ids: Any  # of a pandas Series

    def part(self, span: slice) -> "_Chunk":
        ids = None if self.ids is None else self.ids[span]
        return self._replace(values=self.values[span], ids=ids)


Stream = Iterator[list[_Chunk]]  # chunks of one length, for one or two arguments


def pieces_of_streams(sources: Mapping[str, Any], align: Align, size: int) -> Iterator[Paired]:
    """Pair up true, pred and any weights. Each is an iterator of chunks, or an array."""
    iterators = [id(source) for source in sources.values() if isinstance(source, Iterator)]
    if len(set(iterators)) < len(iterators):
        raise ValueError("One iterator was passed twice. Give each argument its own.")
    return _in_step({name: _stream(x, name, size, align) for name, x in sources.items()})


def pieces_of_pairs(
    pairs: Iterator[Any], weights: Any, align: Align, size: int, n_threads: int
) -> Iterator[Paired]:
    """Encode one iterator of (true, pred) chunks. Weights, if any, run beside it by position."""
    sides = map(_as_pair, pairs)
    if weights is None:
        return (pair(true, pred, None, align, n_threads) for true, pred in sides)

    def labels() -> Stream:
        for true, pred in sides:
            chunks = [_chunk(true, "true", align), _chunk(pred, "pred", align)]
            check_shapes(_shape(chunks[0]), _shape(chunks[1]), ("true", "pred"))
            yield chunks

    return _in_step({"true": labels(), WEIGHTS: _stream(weights, WEIGHTS, size, align)})


def _as_pair(chunk: Any) -> tuple[Any, Any]:
    if not isinstance(chunk, tuple | list) or len(chunk) != 2:
        length = f" of {len(chunk)}" if isinstance(chunk, tuple | list) else ""
        raise ArgumentError(
            "An iterator given alone must yield (true, pred) pairs of chunks, but it yielded a "
            f"{type(chunk).__name__}{length}. Weights go in sample_weight."
        )
    return _not_single(chunk[0], "true"), _not_single(chunk[1], "pred")


def _not_single(chunk: Any, argument: str) -> Any:
    if is_single_value(chunk):
        raise ArgumentError(
            f"{argument} comes from an iterator that yields single values, such as {chunk!r:.40}. "
            "An iterator must yield chunks (arrays or lists); collect single labels with list()."
        )
    return chunk


def _stream(source: Any, argument: str, size: int, align: Align) -> Stream:
    if not isinstance(source, Iterator):
        _refuse_ids(source, argument, align)
        index, whole = ids_of(source), sliceable(values_of(source), argument)
        shape = common_shape({argument: whole})
        height = (stored_chunks(whole) or (1,))[0]
        step = height * max(1, size // max(1, height * math.prod(shape[1:])))
        for span in pool.spans(shape[0], step):
            chunk = _chunk(read(whole, (span,)), argument, align)
            yield [chunk if index is None or align else chunk._replace(ids=index[span])]
        return
    for values in source:
        yield [_chunk(_not_single(values, argument), argument, align)]


def _refuse_ids(values: Any, argument: str, align: Align) -> None:
    if align == "id" or (align is None and isinstance(values, Mapping)):
        raise ArgumentError(
            f"{argument} cannot be joined by id beside an iterator, which pairs by position. Join "
            "each chunk with Accumulator.update, or pass align='position'."
        )


def _chunk(values: Any, argument: str, align: Align) -> _Chunk:
    _refuse_ids(values, argument, align)
    index, values = None if align else ids_of(values), values_of(values)
    if argument == WEIGHTS:
        weights = as_numbers(values, argument)
        return _Chunk(argument, weights.reshape(-1), None, weights.shape[1:], index)
    labels = as_container(values, argument)
    row_shape = shape_of(labels)[1:]
    labelling = encode(labels.reshape(-1) if row_shape else labels, argument)
    return _Chunk(argument, labelling.codes, labelling, row_shape, index)


def _shape(chunk: _Chunk) -> tuple[int, ...]:
    return len(chunk.values) // max(1, math.prod(chunk.row_shape)), *chunk.row_shape


def _in_step(streams: Mapping[str, Stream]) -> Iterator[Paired]:
    """A stream is advanced only when its chunk is used up, so it may refill one buffer."""
    filled = [(chunks for chunks in stream if _length(chunks)) for stream in streams.values()]
    held = [next(stream, []) for stream in filled]
    n_paired = 0
    while all(held):
        n_items = min(map(_length, held))
        yield _paired([chunk.part(slice(n_items)) for chunks in held for chunk in chunks])
        n_paired += n_items
        held = [
            [chunk.part(slice(n_items, None)) for chunk in chunks]
            if _length(chunks) > n_items
            else next(stream, [])
            for chunks, stream in zip(held, filled, strict=True)
        ]
    lengths = [
        n_paired + _length(chunks) + sum(map(_length, stream))
        for chunks, stream in zip(held, filled, strict=True)
    ]
    for name, length in zip(streams, lengths, strict=True):
        check_shapes((lengths[0],), (length,), ("true", name))


def _length(chunks: list[_Chunk]) -> int:
    return len(chunks[0].values) if chunks else 0


def _paired(chunks: list[_Chunk]) -> Paired:
    longest = max(chunks, key=lambda chunk: len(chunk.row_shape))
    for chunk in chunks:
        if chunk.row_shape != longest.row_shape[len(longest.row_shape) - len(chunk.row_shape) :]:
            raise ValueError(
                f"The chunks of {longest.argument} and {chunk.argument} have rows of shapes "
                f"{longest.row_shape} and {chunk.row_shape}. Chunks may differ only in their "
                "first dimension."
            )
    check_indexes({chunk.argument: chunk.ids for chunk in chunks if chunk.ids is not None})
    true, pred = (x.labelling._replace(codes=x.values) for x in chunks if x.labelling)
    return Paired(true, pred, chunks[2].values if len(chunks) > 2 else None)
