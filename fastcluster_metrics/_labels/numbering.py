"""Numbering keys of 64 or 128 bits, on every thread and within the cache.

Each block of items is numbered by itself. The blocks' distinct keys are then split into parts by
their hashes, and each part is numbered by itself. So no table grows or is shared, and a giant
cluster is one key a block.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers, bucket_layout
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import as_input, pool

MOST_CLUSTERS = 2**31 - 1
BLOCK = 2**17  # items
PART = 2**15  # keys
_MOST_PARTS = 2**10  # More write streams than this slow the split down.


class Keys(NamedTuple):
    """A key for each item, made a block at a time: an int64, or a row of two."""

    n_items: int
    at: Callable[[slice], Array]

    @classmethod
    def of_integers(cls, integers: Array, zero: int = 0) -> "Keys":
        """The integer `zero` gets the key 0."""
        if not zero and integers.dtype == np.int64:
            return cls(len(integers), integers.__getitem__)
        return cls(len(integers), lambda span: np.bitwise_xor(integers[span], zero, dtype=np.int64))


def number(sources: Sequence[Keys], context: Context) -> tuple[Indexes, Integers]:
    """A code for each item of all the sources, and the key of each code.

    The key 0 has the code 0, even if no item has it. Every other code is in use.
    """
    codes, blocks = np.empty(sum(source.n_items for source in sources), np.int32), []
    start = 0
    for source in sources:
        own, start = codes[start : start + source.n_items], start + source.n_items
        blocks += [(source, span, own[span]) for span in pool.spans(source.n_items, BLOCK)]
    distinct = context.map(lambda x: _number(x[0].at(x[1]), x[2]), blocks, len(codes) > BLOCK)
    if len(blocks) < 2:
        return codes, distinct[0] if blocks else np.zeros(1, np.int64)
    context = context if len(codes) > BLOCK else Context(1)
    return codes, _unite(distinct, [x for *_, x in blocks], context)


def ranked(integers: Array, context: Context) -> tuple[Indexes, Integers]:
    """Each integer's rank among the distinct ones, and those in ascending order."""
    low, high = (int(integers.min()), int(integers.max())) if len(integers) else (0, -1)
    if high - low > 4 * len(integers):
        codes, keys = number([Keys.of_integers(integers, low)], context)
        order, ranks = (keys ^ low).argsort(), np.empty(len(keys), np.int32)
        ranks[order] = np.arange(len(order))
        return ranks.take(codes), keys[order] ^ low
    offsets, is_used = np.subtract(integers, low, dtype=np.int64), np.zeros(high - low + 1, bool)
    is_used[offsets] = True
    return (is_used.cumsum(dtype=np.int32) - 1).take(offsets), np.flatnonzero(is_used) + low


def first_items(codes: Indexes, n_codes: int, has_zero: bool = False) -> Integers:
    """The first item with each code. Unless the code 0 is known to be in use, it gets item 0."""
    first = np.full(n_codes, -1)
    first[0] = -1 if has_zero else 0
    _kernels.hashing.find_first(codes, first, n_codes - (not has_zero))
    return first


def _number(keys: Integers, codes: Indexes) -> Integers:
    distinct = np.empty((len(keys) + 1, *keys.shape[1:]), np.int64)
    flat, wide = as_input(keys).reshape(-1), keys.ndim > 1 or None
    return distinct[: _kernels.hashing.number(flat, wide, distinct.reshape(-1), codes)].copy()


def _unite(keys: list[Integers], codes: list[Indexes], context: Context) -> Integers:
    """Turn each block's own codes into common ones. The list of their keys is used up."""
    keys[:] = [own[1:] for own in keys]  # The code 0 is common already.
    kernels, blocks, n_keys = _kernels.hashing, range(len(keys)), sum(map(len, keys))
    row, n_parts = keys[0].shape[1:], min(_MOST_PARTS, 1 << (n_keys // PART).bit_length())
    wide, sizes = bool(row) or None, np.zeros((len(keys), n_parts), np.int64)
    parts = np.split(np.empty(n_keys, np.uint16), np.cumsum([len(x) for x in keys[:-1]]))
    context.map(lambda x: kernels.assign_parts(keys[x].ravel(), wide, parts[x], sizes[x]), blocks)

    edges, starts = bucket_layout(sizes)
    by_part = np.empty((n_keys, *row), np.int64)
    flat = by_part.reshape(-1)
    context.map(lambda x: kernels.scatter(keys[x].ravel(), wide, parts[x], starts[x], flat), blocks)

    keys.clear()
    numbers = np.empty(n_keys, np.int32)
    spans = list(map(slice, edges[:-1].tolist(), edges[1:].tolist()))
    found = context.map(lambda span: _number(by_part[span], numbers[span])[1:], spans)
    firsts = np.cumsum([0, *map(len, found)])
    if firsts[-1] > MOST_CLUSTERS:
        raise ValueError(f"There may be at most {MOST_CLUSTERS:,} distinct labels or ids.")
    context.map(lambda x: kernels.renumber(codes[x], parts[x], starts[x], numbers, firsts), blocks)
    distinct = np.zeros((firsts[-1] + 1, *row), np.int64)
    places = np.split(distinct[1:], firsts[1:-1])
    context.map(lambda part: np.copyto(places[part], found[part]), range(n_parts))
    return distinct
