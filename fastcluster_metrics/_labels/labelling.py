"""A labelling as integer codes, and the way back from codes to labels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Integers

from .values import label_array

Decoder = Callable[[Integers], Array]


class Labelling(NamedTuple):
    """One code for each item, equal exactly where the labels are equal.

    Scores need no names, so `decode` is called late, if at all, and only on the codes in use.
    """

    codes: Array
    decode: Decoder = label_array
    null: int | None = None  # the code of a null label, below every other
    fractional: bool = False  # whether some label is a float that is not whole

    @property
    def is_plain(self) -> bool:
        """Whether the codes are the labels themselves."""
        return self.decode is label_array and self.null is None

    def labels_at(self, items: Integers) -> Array:
        return self.decode(self.codes[items].astype(np.int64))
