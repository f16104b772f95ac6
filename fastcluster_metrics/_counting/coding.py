"""Common codes for the chunks of a stream, so that labels are decoded and sorted only once."""

import itertools
import threading
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.labelling import (
    NULL_CATEGORY,
    Categories,
    Decoder,
    Labelling,
    compact,
    holding,
)
from fastcluster_metrics._labels.values import label_array, unsigned_labels


class Coding(NamedTuple):
    """What the codes of one side of a stream stand for."""

    decode: Decoder
    null: int | None


class Recoded(NamedTuple):
    codes: Array
    coding: Coding


class Vocabulary:
    """Numbers labels as they arrive. It only grows, so a failed chunk leaves it valid."""

    def __init__(self) -> None:
        self._codes: dict[Any, int] = defaultdict(itertools.count().__next__)
        self._lock = threading.Lock()  # Several threads may update one accumulator.

    def codes_of(self, labels: Array) -> Array:
        listed = labels.tolist()
        with self._lock:
            return np.fromiter(map(self._codes.__getitem__, listed), np.int32, len(labels))

    def __call__(self, used: Integers) -> Array:
        with self._lock:
            labels = list(self._codes)
        return label_array(np.array(labels, object)[used])


def recode(
    chunk: Labelling, current: Coding | None, is_long: bool, context: Context
) -> Recoded | None:
    """A chunk in the stream's current coding if it can be, and else in a new one.

    None for a long chunk of numbers that would need the vocabulary: it is faster to count alone.
    """
    current = current or _lasting_coding(chunk)
    if current and _decodes(current.decode, chunk):
        if chunk.null == current.null:
            return Recoded(chunk.codes, current)
        if recoded := _with_common_null(chunk, current):
            return recoded
    if is_long and not _has_objects(chunk):
        return None
    known = current.decode if current else None
    vocabulary = known if isinstance(known, Vocabulary) else Vocabulary()
    chunk = compact(chunk, context)
    first = 0 if chunk.null is None and not chunk.codes.all() else 1
    used = np.arange(first, chunk.codes.max() + 1)
    labels = chunk.decode(used) if len(used) else used
    codes = np.concatenate([np.full(first, NULL_CATEGORY, np.int32), vocabulary.codes_of(labels)])
    return Recoded(codes.take(chunk.codes), Coding(vocabulary, NULL_CATEGORY))


def _lasting_coding(chunk: Labelling) -> Coding | None:
    """The chunk's own coding, if later chunks can have it too."""
    decode = chunk.decode
    if isinstance(decode, Categories):
        return Coding(decode.copied(), chunk.null)
    is_integer = decode is label_array or decode is unsigned_labels
    return Coding(decode, chunk.null) if is_integer else None


def _decodes(decode: Decoder, chunk: Labelling) -> bool:
    is_same = decode == chunk.decode
    return is_same and not (isinstance(decode, Categories) and decode.is_stale(chunk.codes))


def _with_common_null(chunk: Labelling, current: Coding) -> Recoded | None:
    """Each chunk of integers has its own null code. The stream's is lowered until it suits all."""
    null = int(chunk.codes.min()) - 1 if chunk.null is None else chunk.null
    null = null if current.null is None else min(null, current.null)
    if null < -(2**63):
        return None
    codes = chunk.codes
    if chunk.null not in (None, null):
        codes = np.where(codes == chunk.null, null, holding(codes, null))
    return Recoded(codes, current._replace(null=null))


def _has_objects(chunk: Labelling) -> bool:
    item = np.array([chunk.codes.argmax()])  # A null has the lowest code.
    return bool(chunk.codes[item] != chunk.null and chunk.labels_at(item).dtype == object)
