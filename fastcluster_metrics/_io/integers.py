"""A short way through the commonest file of a suite: small, with no ids, and only integers.

The usual reader takes milliseconds for any file. It still decides what a header means, and it takes
over wherever there could be a doubt or an error.
"""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np

from fastcluster_metrics import _kernels
from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._files import naming_file

from .columns import Column
from .detection import format_of
from .files import File
from .handle import Use, own_header
from .layout import Layout, guess_layout
from .opening import open_file
from .options import Options
from .source import Source

_START = re.compile(rb"([ -~\t]+)\n(-?\d+(?:([,;\t])-?\d+)*+)\n")  # a first line and a second
_N_FIRST = 64  # rows, among which each column must repeat a label
_WITHOUT_EFFECT = "argument", "memory_limit", "flatten"
_LEFT_TO_LAYOUT = "header", "label_column", "by_position", "is_beside_no_ids"


class IntegerFile:
    def __init__(
        self, source: Source, options: Options, layout: Layout, columns: Array, context: Context
    ) -> None:
        self._source, self.options, self._context, self.path = source, options, context, source.path
        titles, places = layout.columns.titles(), layout.selection.labels
        self.names, self.labels = [titles[x] for x in places], [columns[x] for x in places]
        self.summary = f"{columns.shape[1]:,} rows, {layout.summary}"

    @cached_property
    def as_usual(self) -> File:
        """From the bytes that were read."""
        with naming_file(self.path):
            return open_file(self._source, self.options, self._context)

    def columns(self, use: Use) -> list["IntegerColumn"]:
        argument, names = self.options.argument, self.names

        def as_usual(index: int) -> Column:
            return Column(self.as_usual, index, use.context, use.policy)

        return [
            IntegerColumn(
                labels,
                argument.column_name(names, index),
                argument.run_name(names[index], len(names)),
                own_header(names, self.options),
                partial(as_usual, index),
            )
            for index, labels in enumerate(self.labels)
        ]


class IntegerColumn(NamedTuple):
    """A run, with the names that `Column` gives it."""

    labels: Array
    name: str
    title: str
    header: str
    as_usual: Callable[[], Column]


def integer_file(source: Source, options: Options, context: Context) -> IntegerFile | None:
    text = (source.content or b"").replace(b"\r\n", b"\n")
    if not (start := _START.match(text)) or not text.endswith(b"\n"):
        return None
    stated = {x: getattr(options, x) for x in _LEFT_TO_LAYOUT}
    if options != Options(**stated, **{x: getattr(options, x) for x in _WITHOUT_EFFECT}):
        return None
    first, second, separator = start.groups(b",")
    width, is_data = 1 + second.count(separator), first.lstrip(b"-").isdigit()
    layout = _layout(b"1" if is_data else first, separator, width, Options(**stated))
    if not layout or layout.line != 2 - is_data or format_of(source, options, start[0].decode()):
        return None
    body = np.frombuffer(text, np.uint8, offset=0 if is_data else start.start(2))
    columns = np.empty((width, text.count(b"\n") - (not is_data)), np.int32)
    if not _kernels.text.parse_integers(body, separator[0], columns) or _is_doubtful(columns):
        return None
    if is_data and np.count_nonzero(columns == columns[0, 0]) == 1:  # It may be pandas' header.
        return None
    source.forget_file()
    return IntegerFile(source, options, layout, columns, context)


@lru_cache(maxsize=256)
def _layout(first: bytes, separator: bytes, width: int, options: Options) -> Layout | None:
    """Any rows of integers that repeat give the same layout below one first line."""
    rows = [separator.join([label] * width).decode() for label in (b"1", b"2") * 4]
    try:
        layout = guess_layout([first.decode(), *rows], options)
    except ValueError:
        return None
    is_sure = layout.selection.id is None and not layout.doubts
    return layout if is_sure and layout.columns.width == width else None


def _is_doubtful(columns: Array) -> bool:
    """Whether one may hold ids, or all may be the one-hot form of one run."""
    if len(columns) == 1:
        return False
    firsts = columns[:, :_N_FIRST].tolist()
    return any(len(set(x)) == len(x) for x in firsts) or bool(columns.max() <= 1)
