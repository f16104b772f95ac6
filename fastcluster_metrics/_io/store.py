"""Columns on disk. Rows are sorted into shards by their ids, so that files join shard by shard."""

import weakref
from collections.abc import Iterator, Mapping
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.text import text_hashes

Name = int | str  # of a column: the number of a run, or one of these
IDS, ROW_WEIGHTS = "ids", "weights"
ALL_SHARDS = range(256)

_OFFSETS = "offsets"  # of the ids in their text
_SLICE = 2**18  # rows that are sorted together


class Store:
    """The file has no name, so nothing is left of it however the process ends."""

    def __init__(self, beside: "Store | None" = None) -> None:
        """A store shares the file of the one `beside` it, as few files can be open at once."""
        self._owner: Store | None = beside and (beside._owner or beside)
        self._file: IO[bytes] = beside._file if beside else TemporaryFile()  # noqa: SIM115
        if not beside:
            weakref.finalize(self, self._file.close)
        # For each slice: the row at which each shard starts, and each array's start and type.
        self._slices: list[tuple[Array, dict[Name, tuple[int, np.dtype[Any]]]]] = []

    def add(self, columns: Mapping[Name, Any], context: Context) -> None:
        def sort(span: slice) -> tuple[Array, dict[Name, Array]]:
            return _sorted({name: column[span] for name, column in columns.items()})

        spans = pool.spans(len(columns.get(0, ())), _SLICE)
        for some in pool.spans(len(spans), context.n_threads):
            for edges, arrays in context.map(sort, spans[some]):
                self._slices.append((edges, places := {}))
                for name, array in arrays.items():
                    places[name] = self._file.seek(0, 2), array.dtype
                    self._file.write(array.data)

    def rows(self, name: Name, rows: range) -> Iterator[Any]:
        """For a file with no ids, whose rows stay in their order."""
        start = 0
        for edges, places in self._slices:
            first, end = max(rows.start - start, 0), min(rows.stop - start, int(edges[-1]))
            if first < end:
                yield pa.array(self._read(*places[name], first, end))
            start += int(edges[-1])

    def shards(self, name: Name, shards: range) -> Iterator[Any]:
        for edges, places in self._slices:
            first, end = edges[[shards.start, shards.stop]].tolist()
            if name != IDS:
                yield pa.array(self._read(*places[name], first, end))
                continue
            offsets = self._read(*places[_OFFSETS], first, end + 1)
            text = self._read(*places[IDS], int(offsets[0]), int(offsets[-1]))
            buffers = pa.py_buffer(offsets - offsets[0]), pa.py_buffer(text)
            yield pa.StringArray.from_buffers(end - first, *buffers)

    def _read(self, start: int, dtype: np.dtype[Any], first: int, end: int) -> Array:
        self._file.seek(start + first * dtype.itemsize)
        return np.frombuffer(self._file.read((end - first) * dtype.itemsize), dtype)


def _sorted(columns: dict[Name, Any]) -> tuple[Array, dict[Name, Array]]:
    if (ids := columns.pop(IDS, None)) is None:  # Then all rows are in the first shard.
        edges = np.array([0, *[len(columns[0])] * len(ALL_SHARDS)])
        return edges, {name: np.asarray(column) for name, column in columns.items()}
    shards = (text_hashes(ids) >> 56).astype(np.uint8)
    order = shards.argsort(stable=True)
    arrays = {name: np.asarray(column).take(order) for name, column in columns.items()}
    _, offsets, text = ids.combine_chunks().take(order).buffers()
    arrays |= {_OFFSETS: np.frombuffer(offsets, np.int32), IDS: np.frombuffer(text, np.uint8)}
    return np.cumsum([0, *np.bincount(shards, minlength=len(ALL_SHARDS))]), arrays
