"""The one way from text to codes: each container gives its bytes, and a kernel makes keys."""

import secrets
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context

from .labelling import Decoder, Labelling, TextDecoder
from .numbering import Keys, first_items, number
from .values import NOISE_TEXTS

# Odd, as two of them are multipliers. No result depends on them.
SEEDS = tuple(np.uint64(secrets.randbits(64) | 1) for _ in range(6))
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93], np.uint64)


def encode_text(
    keys: Keys, texts_at: Decoder, context: Context, is_mutable: bool, dtype: Any = None
) -> Labelling:
    """`texts_at` fetches items. If their container can change, one of each is fetched at once.

    `dtype` is that of a NumPy array of fixed width.
    """
    codes, distinct = number([keys], context)
    n_codes = len(distinct)
    has_noise_key = bool(keys.n_items) and _has_any(distinct, _noise_keys(dtype))
    examples: Callable[[], Integers] = cache(lambda: first_items(codes, n_codes))
    as_text = partial(TextDecoder, may_have_noise=lambda: has_noise_key)
    if not is_mutable or not keys.n_items:
        return Labelling(codes, as_text(lambda used: texts_at(examples()[used])), 0)
    names = texts_at(examples())
    return Labelling(codes, as_text(lambda used: names[used].astype(object, copy=False)), 0)


@lru_cache(maxsize=64)
def _noise_keys(dtype: Any) -> Array:
    if dtype is not None:
        return fixed_width_keys(np.array(NOISE_TEXTS).astype(dtype)).at(slice(None))
    text = np.frombuffer("".join(NOISE_TEXTS).encode(), np.uint8)
    return _of_buffer(text.ctypes.data, np.cumsum([0, *map(len, NOISE_TEXTS)]))


def _has_any(keys: Array, wanted: Array) -> bool:
    """Only the first halves are compared, so a key may be found that is not there."""
    return any(first in keys[:, 0] for first in wanted[:, 0])


def fixed_width_keys(texts: Array) -> Keys:
    """The keys include NumPy's padding, so they match no keys from another array."""

    def at(span: slice) -> Array:
        block = np.ascontiguousarray(texts[span])
        return _of_buffer(block.ctypes.data, np.arange(len(block) + 1) * block.itemsize)

    return Keys(len(texts), at)


def object_keys(values: Sequence[Any] | Array) -> Keys:
    """Whatever is not a str has the key 0."""

    def at(span: slice) -> Array:
        block = values[span]
        is_array = isinstance(block, np.ndarray) and block.dtype == object
        objects = (
            np.ascontiguousarray(block) if is_array else np.fromiter(block, object, len(block))
        )
        keys = np.empty((len(objects), 2), np.uint64)
        _kernels.text.keys_of_objects(objects.ctypes.data, id(str), SEEDS, keys)
        return keys.view(np.int64)

    return Keys(len(values), at)


def is_arrow_text(kind: Any) -> bool:
    return str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")


def with_long_offsets(column: Any) -> Any:
    """Arrow's kernels for views lose the nulls or are missing, and short offsets can overflow."""
    return column.cast("large_string" if "string" in str(column.type) else "large_binary")


def arrow_keys(column: Any, seeds: Any = None) -> Keys:
    """Each process has its own `SEEDS`, so keys that several compare need one's `seeds`."""

    def at(span: slice) -> Array:
        block = column[span]
        keys = [of_chunk(chunk) for chunk in getattr(block, "chunks", [block]) if len(chunk)]
        return keys[0] if len(keys) == 1 else np.concatenate(keys)

    def of_chunk(chunk: Any) -> Array:
        chunk = with_long_offsets(chunk) if "view" in str(chunk.type) else chunk
        _, offsets, data = chunk.buffers()
        size = 8 if "large" in str(chunk.type) else 4
        offsets = np.frombuffer(offsets, f"i{size}", len(chunk) + 1, chunk.offset * size)
        keys = _of_buffer(0 if data is None else data.address, offsets, seeds)
        if chunk.null_count:
            keys[np.asarray(chunk.is_null())] = 0
        return keys

    return Keys(len(column), at)


def text_hashes(column: Any, seeds: Any = None) -> Array:
    """64 well-mixed bits for each Arrow text. A short text's key is only its bytes."""
    keys = arrow_keys(column, seeds).at(slice(None)).view(np.uint64)
    hashes: Array = (keys[:, 0] * _MIXERS[0] ^ keys[:, 1]) * _MIXERS[1]
    return hashes


def polars_keys(column: Any) -> Keys:
    """Polars shows its buffers only to PyArrow, which may be absent, so a block is joined."""
    import polars as pl

    def at(span: slice) -> Array:
        block = column[span]
        offsets = np.zeros(len(block) + 1, np.int64)
        block.str.len_bytes().fill_null(0).to_numpy().cumsum(dtype=np.int64, out=offsets[1:])
        data = np.frombuffer(block.str.join("").cast(pl.Binary).item(), np.uint8)
        keys = _of_buffer(data.ctypes.data, offsets)
        if block.has_nulls():
            keys[block.is_null().to_numpy()] = 0
        return keys

    return Keys(len(column), at)


def _of_buffer(address: int, offsets: Array, seeds: Any = None) -> Array:
    keys = np.empty((len(offsets) - 1, 2), np.uint64)
    offsets = _kernels.as_input(offsets.astype(np.int64, copy=False))
    _kernels.text.keys_of_buffer(address, offsets, seeds or SEEDS, keys)
    return keys.view(np.int64)
