"""A labelling as integer codes, and compact codes for labels that are scattered or are text."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._kernels import as_input, pool

from .findings import CLEAN, Findings
from .values import label_array

Decoder = Callable[[Integers], Array]

MOST_CLUSTERS = 2**31 - 1
_BLOCK = 2**15


@dataclass(slots=True)
class Labelling:
    """A code for each item, in the shape of the labels, and equal exactly where they are equal.

    Scores need no names, so `decode` is called late, if at all, and only on the codes in use.
    Weights take this form too, with their numbers as the codes.
    """

    codes: Array
    decode: Decoder = label_array
    null: int | None = None  # the code of a null label, below every other
    findings: Findings = CLEAN
    name: str = ""  # what messages call it
    ids: Any = None  # as `ids_of` gives them
    id_numbers: Integers | None = None  # if the ids of many labellings were numbered together

    @property
    def is_plain(self) -> bool:
        """Whether the codes are the labels themselves."""
        return self.decode is label_array and self.null is None

    def labels_at(self, items: Integers) -> Array:
        return self.decode(self.codes[items].astype(np.int64))


class _Numbering:
    """Numbers 64-bit keys 0, 1, ... as they first appear."""

    def __init__(self, block: int) -> None:
        self._block = block
        self._n_known = 0
        self._allocate(1 << (2 * block).bit_length())

    @property
    def distinct(self) -> Integers:
        return self._distinct[: self._n_known]

    def number(self, keys: Array, codes: Indexes) -> None:
        if self._n_known + len(keys) > MOST_CLUSTERS:
            raise ValueError(f"A labelling may have at most {MOST_CLUSTERS:,} distinct labels.")
        if self._n_known + len(keys) > len(self._distinct):
            self._grow()
        keys = as_input(keys.astype(np.int64, copy=False))
        self._n_known = _kernels.hashing.number(
            keys, self._slots, self._distinct, self._n_known, codes
        )

    def _allocate(self, n_slots: int) -> None:
        self._slots = np.zeros(2 * n_slots, np.int64)
        self._distinct = np.empty(n_slots // 2, np.int64)

    def _grow(self) -> None:
        known, self._n_known = self.distinct, 0
        n_slots = len(self._slots) // 2
        self._allocate(n_slots * (4 if n_slots < 2**21 else 2))
        unused = np.empty(self._block, np.int32)
        for span in pool.while_wanted(pool.spans(len(known), self._block)):
            self.number(known[span], unused)


def number_keys(
    values: Array, to_keys: Callable[[Array], Array] = np.asarray, first: int | None = None
) -> tuple[Indexes, Integers]:
    """A code for each value, and the key of each code. The key `first` gets code 0."""
    numbering = _Numbering(min(len(values) + 1, _BLOCK))
    if first is not None:
        numbering.number(np.array([first]), np.empty(1, np.int32))
    codes = np.empty(len(values), np.int32)
    for span in pool.while_wanted(pool.spans(len(values), _BLOCK)):
        numbering.number(to_keys(values[span]), codes[span])
    return codes, numbering.distinct


def compact(labelling: Labelling) -> Labelling:
    """The same labelling, with codes 0, 1, ..."""
    codes, old_codes = number_keys(labelling.codes.reshape(-1), first=labelling.null)
    decode = labelling.decode
    return replace(
        labelling,
        codes=codes.reshape(labelling.codes.shape),
        decode=lambda used: decode(old_codes[used]),
        null=None if labelling.null is None else 0,
    )


def number_text(text: Array) -> Labelling | None:
    """Codes for NumPy's fixed-width str or bytes, or None if two fingerprints collide."""
    text = np.require(text, requirements=["C", "A"])
    word = np.dtype(np.uint8 if text.itemsize % 4 else np.uint32)
    words = text.view(word).reshape(len(text), text.itemsize // word.itemsize)
    words.setflags(write=False)

    def fingerprints(block: Array) -> Integers:
        keys = np.empty(len(block), np.int64)
        _kernels.hashing.fingerprint(block, keys)
        return keys

    codes, distinct = number_keys(words, fingerprints)
    first = np.full(len(distinct), -1)
    for span in pool.while_wanted(pool.spans(len(codes), _BLOCK)):
        if not _kernels.hashing.match_first_rows(words, codes[span], span.start, first):
            return None
    names = text[first]
    return Labelling(codes, lambda used: names[used].astype(object))
