"""The choice between batch, streaming and Dask, by where the labels are."""

import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fastcluster_metrics._errors import ArgumentError, check_choice, check_positive_integer
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import values_of
from fastcluster_metrics._labels.pairing import (
    NAMES,
    WEIGHTS,
    Align,
    Paired,
    check_align,
    joins_by_id,
    pair,
    pair_by_position,
    warn_if_fractional,
    warn_if_one_hot,
)
from fastcluster_metrics._progress import progress_bar
from fastcluster_metrics._table.tally import Tally

from . import blocks, streams
from .batch import count
from .distributed import count_with_dask, gathered, is_dask
from .total import Total

Mode: TypeAlias = Literal["auto", "batch", "stream"]

CHUNK_SIZE = 2**22


class Counting(NamedTuple):
    """The options of a count."""

    weights: Any = None
    align: Align = None
    mode: Mode = "auto"
    chunk_size: int | None = None
    n_threads: int | None = None
    progress: bool = False

    def check(self) -> None:
        check_align(self.align)
        check_choice("mode", self.mode, ("auto", "batch", "stream"))
        if self.chunk_size is not None:
            check_positive_integer("chunk_size", self.chunk_size)


def is_in_memory(source: Any) -> bool:
    if source is None or type(source) is np.ndarray:
        return True
    return not (isinstance(source, Iterator) or is_dask(source) or blocks.is_stored(source))


def count_anywhere(true: Any, pred: Any, options: Counting) -> tuple[Tally, str]:
    """The tally, and a sentence on any unmatched ids. `pred` is None if `true` yields pairs."""
    options.check()
    n_threads = pool.thread_count(options.n_threads)
    size = int(options.chunk_size or CHUNK_SIZE)
    sources = {"true": true, "pred": pred}
    if options.weights is not None:
        sources[WEIGHTS] = options.weights

    if any(isinstance(source, Iterator) for source in sources.values()):
        if any(map(is_dask, sources.values())):
            raise ArgumentError(
                "A Dask collection cannot be paired with an iterator. Pass both in Dask, or its "
                "blocks as an iterator: (block.compute() for block in array.blocks)."
            )
        if pred is None:
            pieces = streams.pieces_of_pairs(true, options.weights, options.align, size, n_threads)
        else:
            pieces = streams.pieces_of_streams(sources, options.align, size)
        return _sum_pieces(pieces, None, n_threads, options.progress), ""
    if any(map(is_dask, sources.values())):
        if options.mode != "batch":
            # Dask runs a task on every core already.
            each = 1 if options.n_threads is None else n_threads
            tally, fractional = count_with_dask(sources, options.align, each, options.progress)
            warn_if_fractional(fractional)
            return tally, ""
        sources = gathered(sources)

    if _streams(sources, options) and not joins_by_id(sources, options.align):
        sources = {name: blocks.sliceable(values_of(x), name) for name, x in sources.items()}
        pieces = (
            pair_by_position(true, pred, weights, NAMES, n_threads)
            for true, pred, weights in blocks.read_blocks(sources, size)
        )
        n_items = math.prod(blocks.common_shape(sources))
        warn_if_one_hot(sources["true"], sources["pred"])
        return _sum_pieces(pieces, n_items, n_threads, options.progress), ""

    paired = pair(sources["true"], sources["pred"], sources.get(WEIGHTS), options.align, n_threads)
    warn_if_fractional(paired.fractional)
    with progress_bar(options.progress, len(paired.true.codes), "items") as advance:
        tally = count(paired, n_threads)
        advance(len(paired.true.codes))
    return tally, paired.unmatched


def _streams(sources: dict[str, Any], options: Counting) -> bool:
    if options.mode != "auto":
        return options.mode == "stream"
    if options.chunk_size is not None or any(map(blocks.is_stored, sources.values())):
        return True
    # Flattening large arrays whose layouts differ would copy one of them whole.
    large = [x for x in sources.values() if isinstance(x, np.ndarray) and x.size > CHUNK_SIZE]
    return blocks.differ_in_layout(large)


def _sum_pieces(
    pieces: Iterator[Paired], n_items: int | None, n_threads: int, progress: bool
) -> Tally:
    total, warned = Total(), [False, False]
    with progress_bar(progress, n_items, "items") as advance:
        for piece in pool.while_wanted(pieces):
            news = [
                now and not before for now, before in zip(piece.fractional, warned, strict=True)
            ]
            warn_if_fractional(news)
            warned = [now or before for now, before in zip(news, warned, strict=True)]
            total = total.plus(total.prepare(piece, n_threads), n_threads)
            advance(len(piece.true.codes))
        return total.summed(n_threads).tallies[0]
