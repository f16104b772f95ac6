"""Codes for pandas, Polars and Arrow columns. A library is imported only if its object is here."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context

from .arrays import encode_array, encode_masked, encode_objects
from .findings import CLEAN, Findings, fractional
from .labelling import NULL_CATEGORY, Categories, Labelling, TextDecoder, n_distinct, of_same_labels
from .text import arrow_keys, encode_text, is_arrow_text, polars_keys, with_long_offsets
from .values import NOISE_TEXTS, unsupported


def encode_pandas(column: Any, argument: str, context: Context) -> Labelling:
    import pandas as pd

    values = column.values if isinstance(column, pd.Series | pd.Index) else column
    if isinstance(values, pd.Categorical):
        return _encode_pandas_categories(values, argument, context)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return encode_arrow(values.__arrow_array__(), argument, context)
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.BooleanArray):
        filled = values.to_numpy(values.dtype.numpy_dtype, na_value=0)
        return encode_masked(filled, values.isna(), argument, context)
    if isinstance(values, pd.arrays.SparseArray):  # Its own conversion may go through floats.
        return encode_objects(values.astype(object).tolist(), argument, context)
    return encode_array(np.asarray(values), argument, context)


def _encode_pandas_categories(values: Any, argument: str, context: Context) -> Labelling:
    categories = values.categories
    is_integer = isinstance(categories.dtype, np.dtype) and categories.dtype.kind in "iu"
    if len(categories) and (is_integer or categories.inferred_type == "string"):
        return Labelling(values.codes, Categories(categories, categories), NULL_CATEGORY)
    if categories.dtype.kind == "f" and not all(map(float.is_integer, categories.tolist())):
        values = values.remove_unused_categories()  # Only a label in use is worth a complaint.
    return _as_categories(values.codes, encode_pandas(values.categories, argument, context))


def _as_categories(codes: Array, entries: Labelling) -> Labelling:
    """The labelling `entries[codes]`, where no two entries are equal."""
    decode = of_same_labels(entries.labels_at, entries.decode)
    return Labelling(codes, decode, NULL_CATEGORY, _for_items(entries, len(codes)))


def _for_items(entries: Labelling, n_items: int) -> Findings:
    """The findings of a categorical's entries, where any of the items may have a fraction."""
    return next((fractional(name, n_items) for name in entries.findings.fractional), CLEAN)


def encode_polars(column: Any, argument: str, context: Context) -> Labelling:
    import polars as pl

    kind = column.dtype  # For an Enum, each reading copies the categories.
    if kind == pl.String:
        text = column.clone()
        return encode_text(
            polars_keys(text),
            lambda at: np.array(text.gather(at).to_list(), object),
            context,
            is_mutable=False,
        )
    if isinstance(kind, pl.Enum | pl.Categorical):
        return _encode_polars_categories(column, kind)
    if kind.is_temporal():
        raise unsupported(argument, str(kind))
    if kind.is_float():
        return encode_array(column.to_numpy(), argument, context)
    if kind == pl.Boolean:
        column = column.cast(pl.Int8)
    if column.dtype.is_integer() and "128" not in str(column.dtype):
        if not column.has_nulls():
            return encode_array(column.to_numpy(), argument, context)
        return encode_masked(
            column.fill_null(0).to_numpy(), column.is_null().to_numpy(), argument, context
        )
    return encode_objects(column.to_list(), argument, context)


def _encode_polars_categories(column: Any, kind: Any) -> Labelling:
    import polars as pl

    empty = column.clear()  # Polars frees the names once no column uses them.

    def categories() -> Any:
        return (kind if isinstance(kind, pl.Enum) else empty.dtype).categories

    def names_of(used: Array) -> Array:
        if isinstance(names := categories(), pl.Series):
            return np.array(names.gather(used).to_list(), dtype=object)
        return np.array([names[code] for code in used.tolist()], dtype=object)

    def may_have_noise() -> bool:
        if isinstance(names := categories(), pl.Series):
            return bool(names.is_in(NOISE_TEXTS).any())
        for text in NOISE_TEXTS:
            with suppress(KeyError):  # Older releases give None for a name that they lack.
                if names[text] is not None:
                    return True
        return False

    codes, decode = column.to_physical(), TextDecoder(names_of, may_have_noise)
    if codes.has_nulls():
        return Labelling(
            codes.cast(pl.Int32).fill_null(NULL_CATEGORY).to_numpy(), decode, NULL_CATEGORY
        )
    unsigned = codes.to_numpy()
    return Labelling(unsigned.view(np.int32) if unsigned.itemsize == 4 else unsigned, decode)


def encode_arrow(column: Any, argument: str, context: Context) -> Labelling:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_dictionary(kind):
        codes, dictionary = _split_dictionary(column)
        if len(dictionary) > 2 * len(codes):  # as in a short slice of a long column
            used = pa.array(codes, mask=codes == NULL_CATEGORY)
            plain = with_long_offsets(dictionary) if is_arrow_text(dictionary.type) else dictionary
            return encode_arrow(plain.take(used), argument, context)
        return _look_up(codes, encode_arrow(dictionary, argument, context), context)
    if is_arrow_text(kind):
        return encode_text(
            arrow_keys(column),
            lambda at: np.asarray(with_long_offsets(column).take(at), object),
            context,
            is_mutable=False,
        )
    if pa.types.is_temporal(kind):
        raise unsupported(argument, str(kind))
    if pa.types.is_floating(kind):
        return encode_array(np.asarray(column), argument, context)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        if not column.null_count:
            return encode_array(np.asarray(column), argument, context)
        filled = column.fill_null(pa.scalar(0).cast(kind))
        return encode_masked(np.asarray(filled), np.asarray(column.is_null()), argument, context)
    return encode_objects(column.to_pylist(), argument, context)


def _split_dictionary(column: Any) -> tuple[Array, Any]:
    import pyarrow as pa

    if isinstance(column, pa.ChunkedArray):
        column = _join_chunks(column.chunks) if column.num_chunks else column.combine_chunks()
    codes = column.indices
    if codes.null_count or codes.type == pa.uint64():
        codes = codes.cast(pa.int32()).fill_null(NULL_CATEGORY)
    return np.asarray(codes), column.dictionary


def _join_chunks(chunks: list[Any]) -> Any:
    """Arrow's own merging of dictionaries fails on nulls, and when the index type overflows."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if len(chunks) == 1:
        return chunks[0]
    dictionaries, codes, offset = [chunks[0].dictionary], [], 0
    for chunk in chunks:
        if not chunk.dictionary.equals(dictionaries[-1]):
            offset += len(dictionaries[-1])
            dictionaries.append(chunk.dictionary)
        codes.append(pc.add(chunk.indices.cast(pa.int32()), pa.scalar(offset, pa.int32())))
    return pa.DictionaryArray.from_arrays(
        pa.concat_arrays(codes), pa.concat_arrays(dictionaries), safe=False
    )


def _look_up(codes: Array, entries: Labelling, context: Context) -> Labelling:
    """The labelling `entries[codes]`. An Arrow dictionary may repeat a value, or hold a null."""
    null = [] if entries.null is None else [entries.null]
    if n_distinct(entries, context) == len(entries.codes):
        return _as_categories(codes, entries)
    is_null = codes == NULL_CATEGORY
    masked = encode_masked(
        entries.codes[codes], is_null | np.isin(entries.codes, null)[codes], "", context
    )
    decode = entries.decode
    decode_masked = of_same_labels(lambda used: decode(masked.decode(used)), decode)
    return replace(masked, decode=decode_masked, findings=_for_items(entries, len(codes)))
