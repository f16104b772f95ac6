"""Iterators of chunks, cut so that each piece holds the same items on every side."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import (
    as_container,
    as_numbers,
    encode,
    is_single_value,
    shape_of,
)
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.pairing import WEIGHTS, Align, Paired, check_shapes, pair

from .blocks import common_shape, read, sliceable


class _Chunk(NamedTuple):
    values: Array  # codes or weights, flat
    labelling: Labelling | None = None
    row_shape: tuple[int, ...] = ()

    def cut(self, n_items: int) -> tuple["_Chunk", "_Chunk"]:
        head, rest = self.values[:n_items], self.values[n_items:]
        return self._replace(values=head), self._replace(values=rest)


def pieces_of_streams(sources: Mapping[str, Any], size: int) -> Iterator[Paired]:
    """Pair up true, pred and any weights. Each is an iterator of chunks, or an array."""
    iterators = [id(source) for source in sources.values() if isinstance(source, Iterator)]
    if len(set(iterators)) < len(iterators):
        raise ValueError("One iterator was passed twice. Give each argument its own.")
    streams = {name: _chunks(source, name, size) for name, source in sources.items()}
    for true, pred, *weights in _in_step(streams):
        assert true.labelling and pred.labelling
        yield Paired(
            true.labelling._replace(codes=true.values),
            pred.labelling._replace(codes=pred.values),
            weights[0].values if weights else None,
        )


def pieces_of_pairs(
    pairs: Iterator[Any], weights: Any, align: Align, size: int, n_threads: int
) -> Iterator[Paired]:
    """Encode one iterator of (true, pred) chunks. Weights, if any, run beside it by position."""
    if align == "id" and weights is not None:
        raise ValueError("Weights beside an iterator pair by position. Use an Accumulator to join.")
    sides = map(_as_pair, pairs)
    if weights is None:
        yield from (pair(true, pred, None, align, n_threads) for true, pred in sides)
        return
    # Weights follow the order of the indexes, and `pair` that of the true chunk in memory.
    chunks = (pair(_in_index_order(true), pred, None, align, n_threads) for true, pred in sides)
    current: Paired

    def positions() -> Iterator[_Chunk]:
        nonlocal current
        for current in chunks:
            yield _Chunk(np.arange(len(current.true.codes)))

    streams = {"the (true, pred) chunks": positions(), WEIGHTS: _chunks(weights, WEIGHTS, size)}
    for items, repeats in _in_step(streams, check_rows=False):
        span = slice(items.values[0], items.values[-1] + 1)
        true, pred = (side._replace(codes=side.codes[span]) for side in current[:2])
        yield Paired(true, pred, repeats.values)


def _in_index_order(chunk: Any) -> Any:
    if getattr(chunk, "ndim", 1) == 1:
        return chunk
    return as_container(chunk, "true").copy(order="C")


def _as_pair(chunk: Any) -> tuple[Any, Any]:
    if not isinstance(chunk, tuple | list) or len(chunk) != 2:
        raise ArgumentError(
            f"An iterator given alone must yield (true, pred) pairs of chunks, but it yielded a "
            f"{type(chunk).__name__} that is not a pair."
        )
    return _as_chunk(chunk[0], "true"), _as_chunk(chunk[1], "pred")


def _as_chunk(chunk: Any, argument: str) -> Any:
    if is_single_value(chunk):
        raise ArgumentError(
            f"{argument} comes from an iterator that yields single values, such as {chunk!r:.40}. "
            "An iterator must yield chunks (arrays or lists); collect single labels with list()."
        )
    return chunk


def _chunks(source: Any, argument: str, size: int) -> Iterator[_Chunk]:
    if not isinstance(source, Iterator):
        whole = sliceable(source, argument)
        shape = common_shape({argument: whole})
        step = max(1, size // max(1, math.prod(shape[1:])))
        source = (read(whole, (span,)) for span in pool.spans(shape[0], step))
    for chunk in source:
        if argument == WEIGHTS:
            weights = as_numbers(_as_chunk(chunk, argument), argument)
            yield _Chunk(weights.reshape(-1), None, weights.shape[1:])
            continue
        labels = as_container(_as_chunk(chunk, argument), argument)
        row_shape = shape_of(labels)[1:]
        labelling = encode(labels.reshape(-1) if row_shape else labels, argument)
        yield _Chunk(labelling.codes, labelling, row_shape)


def _in_step(
    streams: Mapping[str, Iterator[_Chunk]], check_rows: bool = True
) -> Iterator[list[_Chunk]]:
    """A stream is advanced only when its chunk is used up, so it may refill one buffer."""
    names = list(streams)
    filled = [(chunk for chunk in stream if len(chunk.values)) for stream in streams.values()]
    held = [next(stream, None) for stream in filled]
    n_paired = 0
    while len(chunks := [chunk for chunk in held if chunk]) == len(held):
        for name, chunk in zip(names, chunks, strict=True):
            if check_rows and chunk.row_shape != chunks[0].row_shape:
                raise ValueError(
                    f"The chunks of {names[0]} and {name} have rows of shapes "
                    f"{chunks[0].row_shape} and {chunk.row_shape}. Chunks may differ only in "
                    "their first dimension."
                )
        n_items = min(len(chunk.values) for chunk in chunks)
        heads, rests = zip(*(chunk.cut(n_items) for chunk in chunks), strict=True)
        yield list(heads)
        n_paired += n_items
        held = [
            rest if len(rest.values) else next(stream, None)
            for rest, stream in zip(rests, filled, strict=True)
        ]
    lengths = [
        n_paired + (sum(len(x.values) for x in stream) + len(chunk.values) if chunk else 0)
        for chunk, stream in zip(held, filled, strict=True)
    ]
    for name, length in zip(names, lengths, strict=True):
        check_shapes((lengths[0],), (length,), (names[0], name))
