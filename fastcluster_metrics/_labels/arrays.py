"""Codes for NumPy arrays and Python sequences."""

import array
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._kernels import pool

from .findings import CLEAN, Findings, fractional
from .labelling import Labelling, TextDecoder, compact, holding
from .numbering import Keys, number
from .samples import spread
from .text import encode_text, fixed_width_keys, object_keys
from .values import (
    NOISE_SPELLINGS,
    NULL_TYPES,
    canonical,
    infinite,
    label_array,
    unsigned_labels,
    unsupported,
)

WORTH_KEYS = 2**11  # objects
_BLOCK, _FLOAT_BLOCK = 2**17, 2**19
_N_SAMPLED = 2**12
_NAN_BITS = int(np.float64(np.nan).view(np.int64))


def encode_array(values: Array, argument: str, context: Context) -> Labelling:
    if isinstance(values, np.ma.MaskedArray):
        return encode_masked(values.data, np.ma.getmaskarray(values), argument, context)
    kind = values.dtype.kind
    if kind == "i":
        return Labelling(values)
    if kind == "u" and values.itemsize == 8:
        signed = values.view(values.dtype.str.replace("u", "i"))
        return Labelling(signed, unsigned_labels)
    if kind in "ub":
        return Labelling(values)
    if kind == "f" and values.itemsize <= 8:
        return _encode_whole_floats(values, context) or _encode_floats(values, argument, context)
    if kind in "US":
        keys = fixed_width_keys(values)
        return encode_text(keys, values.take, context, is_mutable=True, dtype=values.dtype)
    if kind in "fOT":
        return encode_objects(values, argument, context)
    raise unsupported(argument, str(values.dtype))


def encode_masked(values: Array, is_null: Array, argument: str, context: Context) -> Labelling:
    """What lies under the mask is ignored."""
    if not is_null.any():
        return encode_array(values, argument, context)
    if is_null.all():
        return Labelling(np.zeros(len(values), np.int32), null=0)
    filled = np.where(is_null, values[[is_null.argmin()]], values)
    return with_nulls(encode_array(filled, argument, context), is_null, context)


def with_nulls(labelling: Labelling, is_null: Array, context: Context) -> Labelling:
    """Make some labels null. This may overwrite the codes, so they must not be the user's."""
    if not is_null.any():
        return labelling
    null = labelling.null
    if null is None:
        if labelling.codes.min() == np.iinfo(np.int64).min:  # There is no code below it.
            labelling = compact(labelling, context)
        null = int(labelling.codes.min()) - 1
    codes = holding(labelling.codes, null)
    np.putmask(codes, is_null, null)
    return replace(labelling, codes=codes, null=null)


def _encode_whole_floats(values: Array, context: Context) -> Labelling | None:
    """Whole floats within 32 bits need no hashing. A sample tells how narrow they are."""
    is_long = len(values) > _FLOAT_BLOCK
    largest = np.fmax.reduce(abs(values[:: len(values) // 509])) if is_long else np.inf
    dtype = np.dtype(np.int8 if largest < 120 else np.int16 if largest < 30_000 else np.int32)
    float_type = np.float32 if values.itemsize < 8 else np.float64
    for code_type in dict.fromkeys([dtype, np.dtype(np.int32)]):
        codes, limit = np.empty(len(values), code_type), 2 ** (8 * code_type.itemsize - 1)

        def convert(span: slice, codes: Array = codes, limit: int = limit) -> tuple[bool, bool]:
            floats = np.require(values[span], float_type, ["C", "A"]).view()
            floats.setflags(write=False)
            return _kernels.hashing.whole_floats(floats, float_type(limit), codes[span])

        if is_long and not convert(slice(4096))[0]:
            continue
        results = context.map(convert, pool.spans(len(values), _FLOAT_BLOCK))
        if all(fits for fits, _ in results):
            return Labelling(codes, null=-limit if any(nan for _, nan in results) else None)
    return None


def _encode_floats(values: Array, argument: str, context: Context) -> Labelling:
    def bits(span: slice) -> Integers:
        with np.errstate(invalid="ignore"):
            floats = np.add(values[span], 0.0, dtype=np.float64)  # -0.0 becomes 0.0.
        floats[np.isnan(floats)] = np.nan  # NaN has many bit patterns.
        return floats.view(np.int64) ^ _NAN_BITS

    codes, keys = number([Keys(len(values), bits)], context)
    distinct = (keys ^ _NAN_BITS).view(np.float64)
    if np.isinf(distinct).any():
        raise infinite(argument)
    is_fraction = np.floor(distinct) < distinct
    has_fractions = bool(is_fraction.any())

    def decode(used: Integers) -> Array:
        floats = distinct[used]
        if not has_fractions and np.abs(floats).max(initial=0) < 2.0**63:
            return floats.astype(np.int64)
        return label_array([int(x) if x.is_integer() else x for x in floats.tolist()])

    return Labelling(codes, decode, 0, _fractions(argument, codes, is_fraction))


def _fractions(argument: str, codes: Indexes, is_fraction: Array) -> Findings:
    """A sample tells how many items have a fraction, as those at the edges of a blurred mask."""
    if not is_fraction.any():
        return CLEAN
    share = is_fraction.take(codes.take(spread(len(codes), _N_SAMPLED))).mean()
    return fractional(argument, max(round(share * len(codes)), int(is_fraction.sum())))


def encode_objects(values: Sequence[Any] | Array, argument: str, context: Context) -> Labelling:
    if looks_like_text(values) and (labelling := _encode_str(values, argument, context)):
        return labelling
    try:
        return Labelling(_as_integers(values))
    except (TypeError, OverflowError):
        pass
    try:
        codes, distinct = number_objects(values)
    except TypeError:  # Unhashable: `canonical` unwraps the value, or says what is wrong with it.
        codes, distinct = number_objects([canonical(value, argument) for value in values])
    types, findings = set(map(type, distinct)), CLEAN
    if not types <= {str, bytes, int}:
        labels = [canonical(value, argument) for value in distinct]
        new_codes, distinct = number_objects([None, *labels])
        codes = new_codes[1:][codes]
        findings = _fractions(argument, codes, np.array([type(x) is float for x in distinct]))

    def decode(used: Integers) -> Array:
        return label_array([distinct[code] for code in used.tolist()])

    if types == {str}:
        return Labelling(
            codes, TextDecoder(decode, lambda: not NOISE_SPELLINGS.isdisjoint(distinct))
        )
    return Labelling(codes, decode, 0 if distinct[0] is None else None, findings)


def looks_like_text(values: Sequence[Any] | Array) -> bool:
    """Whether these objects are worth making keys for. A dict is faster for a few."""
    return len(values) >= WORTH_KEYS and str in set(map(type, values[:: len(values) // 64 + 1]))


def _encode_str(values: Sequence[Any] | Array, argument: str, context: Context) -> Labelling | None:
    """None unless every object is a plain str or a null."""

    def objects_at(items: Integers) -> Array:
        if isinstance(values, np.ndarray):
            return values[items]
        return np.fromiter(map(values.__getitem__, items.tolist()), object, len(items))

    labelling = encode_text(object_keys(values), objects_at, context, is_mutable=True)
    if labelling.codes.min() == 0:
        others = objects_at(np.flatnonzero(labelling.codes == 0)).tolist()
        if any(canonical(x, argument) is not None for x in {id(x): x for x in others}.values()):
            return None
    return labelling


def encode_by_rank(values: Array, argument: str, context: Context) -> Labelling:
    """Labels of any type that can be sorted, such as dates, with their ranks as their names."""
    if values.dtype.kind in "mM":
        is_null = np.ma.filled(np.isnat(values), True)
        return encode_masked(np.asarray(values, np.int64), is_null, argument, context)
    try:
        codes, distinct = number_objects(values)
        labelled = [type(x).__name__ not in NULL_TYPES and x == x for x in distinct]
        order = sorted(np.flatnonzero(labelled).tolist(), key=distinct.__getitem__)
    except TypeError as error:
        raise ArgumentError(f"{argument} holds labels that cannot be sorted: {error}.") from None
    ranks = np.full(len(distinct), -1)
    ranks[order] = np.arange(len(order))
    return Labelling(ranks[codes], null=-1)


def _block_of(values: Sequence[Any] | Array, span: slice) -> Sequence[Any]:
    block = values[span]
    return block.tolist() if isinstance(block, np.ndarray) else block


def _as_integers(values: Sequence[Any] | Array) -> Integers:
    integers = np.empty(len(values), np.int64)
    for span in pool.while_wanted(pool.spans(len(values), _BLOCK)):
        # Unlike NumPy, `array` refuses 1.5 and "1" rather than converting them.
        integers[span] = array.array("q", _block_of(values, span))
    return integers


def number_objects(values: Sequence[Any] | Array) -> tuple[Indexes, list[Any]]:
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.empty(len(values), np.int32)
    for span in pool.while_wanted(pool.spans(len(values), _BLOCK)):
        block = _block_of(values, span)
        codes[span] = np.fromiter(map(numbers.__getitem__, block), np.int32, len(block))
    return codes, list(numbers)
