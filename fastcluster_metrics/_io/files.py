"""A file that was read: an array, or rows with ids, labels, weights and groups."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.chunks import CHUNK_SIZE, block_shape
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import as_array

from .formats import FORMATS
from .options import Options
from .rows import Rows, Volume
from .sheet import Sheet
from .store import ALL_SHARDS, IDS, Store

_JOIN_OVERHEAD = 6  # A join needs about this many times the memory of one file's rows.


class File:
    """An array, or rows that were read to their end."""

    def __init__(
        self,
        options: Options,
        content: Rows | Volume,
        context: Context,
        store: Store | None = None,
    ) -> None:
        self.options, self.path = options, options.argument.path
        self.most_bytes = options.memory_limit / _JOIN_OVERHEAD  # of rows to hold
        self.array: Any = None
        self.points: Any = None  # a matrix, if the labels are only the numbers of its rows
        self.index: Any = None  # of the Series or xarray that it was made from, as `ids_of` has it
        # If its ids can be left out, as where they only count the rows: how to get it without them.
        self.drop_ids: Callable[[], File] | None = None
        self.reopen: Callable[..., File] | None = None  # with other options, as keywords
        self.original: File | None = None  # of a copy. The file is open as long as that lasts.
        self.check_unchanged: Callable[[], None] = lambda: None
        self.volume = content if isinstance(content, Volume) else None
        if isinstance(content, Volume):
            self.array = content.array
            summary = f"an array of {self.array.dtype}, shape {self.array.shape}; by position"
            content = Rows([], summary, [], has_ids=False)
        self.sheet = Sheet(content, self.most_bytes, context, store)
        self.rows, n_rows = content._replace(batches=()), self.sheet.n_rows
        shape = (n_rows,) if self.array is None else self.array.shape or ()
        self.shape = tuple(side for side in shape if side != 1) or tuple(shape[:1])
        self.summary = f"{n_rows:,} rows, {content.summary}" if n_rows else content.summary

    @property
    def has_ids(self) -> bool:
        return self.rows.has_ids

    @property
    def is_table(self) -> bool:
        return FORMATS[self.rows.format or "table"].is_table

    @property
    def whole(self) -> range:
        """The part that has all items."""
        return ALL_SHARDS if self.has_ids else range(math.prod(self.shape))

    @cached_property
    def _without_ids(self) -> "File | None":
        return self.drop_ids() if self.drop_ids else None

    def without_ids(self) -> "File":
        """The file as it pairs with one that has no ids. Most files keep theirs."""
        return self._without_ids or self

    def ids(self) -> Any:
        """All ids as Arrow text, or None."""
        return self.sheet.column(IDS, ALL_SHARDS) if self.has_ids else None

    def stated_options(self) -> dict[str, Any]:
        """The options that say how a text file was read. None do where that is still in doubt."""
        options, first, format_ = self.options, self.rows.first_row, self.rows.format
        is_in_doubt = first and self.rows.doubts
        if is_in_doubt or not format_ or not FORMATS[format_].is_text:
            return {}
        stated: dict[str, Any] = {"format": format_, "skip": options.skip}
        stated |= {"skip_footer": options.skip_footer or 0, "encoding": options.encoding}
        stated |= {"separator": self.rows.separator} if self.rows.separator else {}
        if options.header_rows:
            return stated | {"header_rows": options.header_rows}
        return stated | {
            "header": first.reading.endswith("header") if first else bool(options.header)
        }

    def slab_height(self) -> int:
        """How much of the array's first long axis to read at a time: a few stored chunks."""
        axis = self.array.shape.index(self.shape[0])
        return int(block_shape(self.array.shape, [self.array], CHUNK_SIZE)[axis])

    def slab(self, span: slice) -> Array:
        """A part of the array along that axis, without its axes of length 1."""
        axis = self.array.shape.index(self.shape[0])
        return as_array(self.array[(*[0] * axis, span)]).reshape(-1, *self.shape[1:])

    def slabs(self) -> Iterator[Array]:
        return map(self.slab, pool.spans(self.shape[0], self.slab_height()))
