"""The choice between batch, streaming and Dask, by where the labels are."""

from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

import numpy as np

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError, check_choice, check_positive_integer
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.alignment import encode_and_pair
from fastcluster_metrics._labels.containers import is_dask
from fastcluster_metrics._labels.encoding import WEIGHTS
from fastcluster_metrics._labels.ids import (
    Align,
    check_align,
    check_same_order,
    ids_of,
    joins_by_id,
)
from fastcluster_metrics._labels.labelling import Paired

from . import chunks
from .batch import count
from .distributed import count_with_dask
from .table import Table
from .total import Total

Mode: TypeAlias = Literal["auto", "batch", "stream"]


def check_counting(align: Align, mode: Mode, chunk_size: int | None) -> None:
    check_align(align)
    check_choice("mode", mode, ("auto", "batch", "stream"))
    if chunk_size is not None:
        check_positive_integer("chunk_size", chunk_size)


def is_in_memory(source: Any) -> bool:
    if source is None or type(source) is np.ndarray:
        return True
    return not (isinstance(source, Iterator) or is_dask(source) or chunks.is_stored(source))


def count_anywhere(
    true: Any,
    pred: Any,
    weights: Any,
    align: Align,
    context: Context,
    mode: Mode = "auto",
    chunk_size: int | None = None,
) -> Table:
    """`pred` is None if `true` yields pairs. The caller warns of the table's findings."""
    sources = {"true": true, "pred": pred, **({} if weights is None else {WEIGHTS: weights})}
    size, streams = int(chunk_size or chunks.CHUNK_SIZE), chunk_size is not None
    if not all(map(is_in_memory, sources.values())):
        has_dask, streams = any(map(is_dask, sources.values())), True
        if any(isinstance(source, Iterator) for source in sources.values()):
            if has_dask:
                raise ArgumentError(
                    "A Dask collection cannot be paired with an iterator. Pass both in Dask, or "
                    "its blocks as an iterator: iter(array.blocks)."
                )
            return count_pieces(None, chunks.of_iterators(sources, align, size, context), context)
        if has_dask and mode != "batch":
            return count_with_dask(sources, align, context)

    if mode == "stream" or (mode == "auto" and (streams or _need_a_copy(sources))):
        ids = [(name, ids_of(source)) for name, source in sources.items()]
        if not joins_by_id(ids, align):
            findings = check_same_order(ids, align)
            table = count_pieces(*chunks.of_arrays(sources, size, context), context)
            table.findings = table.findings.plus(findings)
            return table

    paired = encode_and_pair(true, pred, weights, align, context)
    with context.bar(len(paired.true.codes), "items") as advance:
        table = count(paired, context)
        advance(len(paired.true.codes))
    return table


def _need_a_copy(sources: dict[str, Any]) -> bool:
    """Flattening large arrays whose layouts differ would copy one of them whole."""
    arrays = [source for source in sources.values() if isinstance(source, np.ndarray)]
    large = [array for array in arrays if array.size > chunks.CHUNK_SIZE]
    return len(large) > 1 and chunks.differ_in_layout(large)


def count_pieces(n_items: int | None, pieces: Iterator[Paired], context: Context) -> Table:
    total = Total()
    with context.bar(n_items, "items") as advance:
        for piece in pool.while_wanted(pieces):
            total = total.plus(total.prepare(piece, context), context)
            advance(len(piece.true.codes))
        return total.summed(context).table(context)
