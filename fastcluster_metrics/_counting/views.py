"""A stored array with its axes in another order, or with a value that stands for a null."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array


class StoredView:
    """Nothing is read until it is sliced. `backwards` has the stored axes that are reversed."""

    def __init__(
        self,
        stored: Any,
        order: Sequence[int] | None = None,
        backwards: Collection[int] = (),
        null: object = None,
    ) -> None:
        self._stored, self._backwards, self._null = stored, tuple(backwards), null
        self._order = list(range(len(stored.shape)) if order is None else order)
        self.shape = tuple(stored.shape[axis] for axis in self._order)
        self.dtype, self.ndim = stored.dtype, len(self.shape)
        # An array without chunks is fastest to read in whole slices of its first stored axis.
        chunks = getattr(stored, "chunks", None) or (1, *stored.shape[1:])
        self.chunks = tuple(chunks[axis] for axis in self._order)

    def __getitem__(self, where: int | slice | tuple[int | slice, ...]) -> Array:
        keys = where if isinstance(where, tuple) else (where,)
        spans = [slice(None)] * self.ndim
        for key, axis, length in zip(keys, self._order, self.shape, strict=False):
            start, stop, _ = key.indices(length) if isinstance(key, slice) else (key, key + 1, 1)
            is_backwards = axis in self._backwards
            spans[axis] = (
                slice(length - stop, length - start) if is_backwards else slice(start, stop)
            )
        block = np.flip(np.asanyarray(self._stored[tuple(spans)]), self._backwards)
        kept = tuple(slice(None) if isinstance(key, slice) else 0 for key in keys)
        block = block.transpose(self._order)[kept]
        return block if self._null is None else np.ma.masked_array(block, block == self._null)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self[()]
