"""Common codes for the chunks of a stream, so that labels are decoded and sorted only once."""

import itertools
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.labelling import Decoder, Labelling, SharedDecoder, compact
from fastcluster_metrics._labels.values import kinds, label_array

_NULL = -1
_NUMBERS = ("numbers",)


class Coding(NamedTuple):
    """What the codes of one side of a stream stand for."""

    decode: Decoder
    null: int | None


class Vocabulary:
    """Numbers labels as they arrive. It only grows, so a failed chunk leaves it valid."""

    def __init__(self) -> None:
        self._codes: dict[Any, int] = defaultdict(itertools.count().__next__)

    def codes_of(self, labels: Array) -> Array:
        return np.fromiter(map(self._codes.__getitem__, labels.tolist()), np.int32, len(labels))

    def __call__(self, used: Integers) -> Array:
        return label_array(np.array(list(self._codes), object)[used])


def recode(
    chunk: Labelling, current: Coding | None, is_short: bool, context: Context
) -> tuple[Array, Coding, Collection[str]] | None:
    """A chunk's codes, in the stream's current coding if they can be, and its kinds of label.

    None for a long chunk of other numbers, which is faster to count and add by itself.
    """
    decode, own = chunk.decode, Coding(chunk.decode, chunk.null)
    if current is None or own == current:
        if decode is label_array:
            return chunk.codes, own, _NUMBERS
        if isinstance(decode, SharedDecoder):
            return chunk.codes, own, decode.kinds
    if not is_short and not _has_objects(chunk):
        return None
    known = current.decode if current else None
    vocabulary, chunk = (
        known if isinstance(known, Vocabulary) else Vocabulary(),
        compact(chunk, context),
    )
    first = 0 if chunk.null is None and not chunk.codes.all() else 1
    used = np.arange(first, chunk.codes.max() + 1)
    labels = chunk.decode(used) if len(used) else used
    codes = np.concatenate([np.full(first, _NULL, np.int32), vocabulary.codes_of(labels)])
    return codes.take(chunk.codes), Coding(vocabulary, _NULL), kinds(labels)


def _has_objects(chunk: Labelling) -> bool:
    item = np.array([chunk.codes.argmax()])  # A null has the lowest code.
    return bool(chunk.codes[item] != chunk.null and chunk.labels_at(item).dtype == object)
