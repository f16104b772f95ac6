"""A labelling as integer codes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers
from fastcluster_metrics._context import Context

from .findings import CLEAN, Findings
from .layouts import Layouts
from .numbering import Keys, number
from .values import NOISE_TEXTS, label_array

if TYPE_CHECKING:
    from .joining import Joined

Decoder = Callable[[Integers], Array]

NULL_CATEGORY = -1  # the null code of a categorical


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
    id_numbers: Array | None = None  # if the ids of many labellings were numbered together
    layouts: Layouts | None = None  # what else a whole image or volume may be
    # A labelling may have its own weight and group for each row, as a file does. Groups are
    # numbered as in `Paired`.
    weights: Array | None = None
    groups: Array | None = None
    # If the ids that it lacks are singletons, as for a file of matched pairs: codes for them.
    spare_codes: Iterator[int] | None = None

    def labels_at(self, items: Integers) -> Array:
        return self.decode(self.codes[items].astype(np.int64))


@dataclass(frozen=True, eq=False)
class TextDecoder:
    """A decoder of labels that were all read as text. It can rule out "-1" without decoding."""

    decode: Decoder
    may_have_noise: Callable[[], bool]

    def __call__(self, used: Integers) -> Array:
        return self.decode(used)


def as_text_decoder(decode: Decoder | None) -> "TextDecoder | Categories | None":
    if type(decode) is Categories:
        return None if decode.names.dtype.kind in "iu" else decode
    return decode if type(decode) is TextDecoder else None


def of_same_labels(decode: Decoder, source: Decoder) -> Decoder:
    """`decode`, with what is known about the labels of `source`, which include its own."""
    text = as_text_decoder(source)
    return TextDecoder(decode, text.may_have_noise) if text else decode


@dataclass(slots=True)
class Paired:
    """Two flat labellings with the same item at each position."""

    true: Labelling
    pred: Labelling
    weights: Array | None = None  # numbers, whose values counting has yet to check
    findings: Findings = CLEAN
    groups: Array | None = None  # numbered from 1, with 0 for an item that has none
    joined: "Joined | None" = None  # which id each item has, if they were joined

    @property
    def has_only_integers(self) -> bool:
        """Whether the codes are the labels, and all that there is to know of the items."""
        are_labels = self.true.decode is self.pred.decode is label_array
        is_bare = self.true.null is self.pred.null is None and self.weights is self.groups is None
        return are_labels and is_bare and self.findings is CLEAN


@dataclass(frozen=True, eq=False)
class Categories:
    """The decoder of a pandas categorical. It is equal for all slices of one, which share codes."""

    source: Any  # an Index of only str, or of only integers
    names: Any  # the same, or a copy that the caller cannot change

    def __call__(self, used: Integers) -> Array:
        names = self.names[used]
        if names.dtype.kind in "iu":
            return label_array(names.to_numpy())
        return label_array(list(map(str.__str__, names.tolist())))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Categories) and other.source is self.source

    def may_have_noise(self) -> bool:
        return bool(self.names.isin(NOISE_TEXTS).any())

    def copied(self) -> "Categories":
        return Categories(self.source, self.source.copy(deep=True))

    def is_stale(self, codes: Array) -> bool:
        """Whether the caller has refilled the source's array since the copy, at these codes."""
        if getattr(self.source.dtype, "storage", "python") != "python":  # Arrow's is immutable.
            return False
        used = codes if len(codes) < len(self.source) else slice(None)
        # The bytes of objects are their addresses, which are far faster to compare than text.
        now, before = (np.asarray(x.array)[used].tobytes() for x in (self.source, self.names))
        return now != before


def holding(codes: Array, null: int) -> Array:
    """The codes in a signed type that is wide enough for this null code."""
    return codes.astype(
        np.promote_types(codes.dtype, np.min_scalar_type(min(null, -1))), copy=False
    )


def compact(labelling: Labelling, context: Context) -> Labelling:
    """The same labelling, with codes 0, 1, ... Only the code 0 may be unused."""
    zero, decode = labelling.null or 0, labelling.decode
    codes, keys = number([Keys.of_integers(labelling.codes.reshape(-1), zero)], context)
    return replace(
        labelling,
        codes=codes.reshape(labelling.codes.shape),
        decode=of_same_labels(lambda used: decode(keys[used] ^ zero), decode),
        null=None if labelling.null is None else 0,
    )


def n_distinct(labelling: Labelling, context: Context) -> int:
    """The number of labels, nulls aside."""
    codes = compact(labelling, context).codes
    return int(codes.max(initial=0)) + (labelling.null is None and not codes.all())
