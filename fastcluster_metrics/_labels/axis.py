"""The distinct labels of one labelling, which name the rows or the columns of a table."""

import itertools
from collections.abc import Sequence

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers
from fastcluster_metrics._context import Context

from .labelling import Decoder, Labelling, as_text_decoder
from .numbering import ranked
from .values import Label, label_array, label_order

_MOST_SCANS = 64  # of all labels. For more, one dict is faster.


class Axis:
    """The clusters of one side. If any item's label is null, those items come first."""

    __slots__ = ("_state", "has_nulls", "is_plain", "is_text")

    def __init__(
        self,
        values: Array,
        has_nulls: bool = False,
        decode: Decoder | None = None,
        is_plain: bool = False,
        is_text: bool = False,
    ) -> None:
        """`values` are the labels, or codes that `decode` turns into labels when needed."""
        self._state, self.has_nulls = (values, decode), has_nulls
        # What is known without reading the labels: that they are integers from 0, or all text.
        self.is_plain, self.is_text = is_plain, is_text

    @classmethod
    def of_codes(cls, codes: Integers, null: int | None, decode: Decoder) -> "Axis":
        """The codes are ascending, unless they need decoding."""
        has_nulls = null is not None and len(codes) > 0 and bool(codes[0] == null)
        codes = codes[1:] if has_nulls else codes
        if decode is label_array:
            return cls(codes, has_nulls, None, len(codes) > 0 and codes.item(0) >= 0)
        return cls(codes, has_nulls, decode, False, as_text_decoder(decode) is not None)

    @property
    def labels(self) -> Array:
        values, decode = self._state  # One tuple, so that two threads may both decode it.
        if decode:
            values = decode(values) if len(values) else label_array([])
            self._state = values, None
        return values

    def may_have_noise(self) -> bool:
        """False only where -1 is ruled out without decoding, which is slow for text."""
        text = as_text_decoder(self._state[1]) if self.is_text else None
        return text is None or text.may_have_noise()

    def __len__(self) -> int:
        return len(self._state[0]) + self.has_nulls

    def at(self, positions: Integers) -> "Axis":
        """The axis of some of the clusters, by their ascending positions."""
        null = 0 if self.has_nulls else None
        return Axis.of_codes(
            positions, null, lambda x: label_array(self.labels[x - self.has_nulls])
        )

    def same_as(self, other: "Axis") -> bool:
        return self.has_nulls == other.has_nulls and np.array_equal(self.labels, other.labels)

    def positions(self, wanted: Sequence[Label]) -> list[int | None]:
        """Where each of these labels is, or None."""
        if len(wanted) <= _MOST_SCANS:
            return list(map(self.position, wanted))
        known = dict(zip(self.labels.tolist(), itertools.count(self.has_nulls), strict=False))
        return list(map(known.get, wanted))

    def position(self, label: Label) -> int | None:
        labels = self.labels
        if labels.dtype == object:
            (found,) = (labels == np.array(label, dtype=object)).nonzero()
        elif isinstance(label, int):
            (found,) = (labels == label).nonzero()
        else:
            return None
        return int(found[0]) + self.has_nulls if len(found) else None


def in_order(axis: Axis) -> tuple[Axis, Indexes | None]:
    """The axis in label order, and where each old position went, if any moved."""
    order = label_order(axis.labels)
    if order is None:
        return axis, None
    ranks = np.zeros(len(order) + axis.has_nulls, np.int32)
    ranks[int(axis.has_nulls) :][order] = np.arange(axis.has_nulls, len(ranks), dtype=np.int32)
    return Axis(axis.labels[order], axis.has_nulls, is_text=axis.is_text), ranks


def by_position(labelling: Labelling, context: Context) -> tuple[Indexes, Axis]:
    """The labels in order, and each item's position among them, in the shape of the labelling."""
    positions, codes = ranked(labelling.codes.reshape(-1), context)
    axis, moved = in_order(Axis.of_codes(codes, labelling.null, labelling.decode))
    positions = positions if moved is None else moved.take(positions)
    return positions.reshape(labelling.codes.shape), axis
