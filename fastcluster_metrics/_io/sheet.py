"""A file's rows with their labels as codes, held in memory or, past a limit, on disk."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import shortened
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.numbering import first_items, number
from fastcluster_metrics._labels.text import arrow_keys

from .rows import Batch, Rows, as_text, is_empty
from .store import ALL_SHARDS, IDS, ROW_WEIGHTS, Name, Store

# Of text to be coded at once. The first is short, so that kernels load during the reading.
_FIRST_BYTES, _USUAL_BYTES = 2**22, 2**26
_LEAST_BYTES = 2**13  # for each column
_N_FIRST_IDS = 20
_MOST_AHEAD = 24  # batches
_WEIGHT = r"^(\+?\d{1,18}(\.0*)?|\d(\.\d+)?[eE]\+?\d\d?)$"


class DistinctCells:
    """A column's distinct cells. The position of each is its code, and 0 is that of a null."""

    def __init__(self) -> None:
        self.cells = pa.nulls(1, pa.large_string())

    def codes_of(self, cells: Any, context: Context) -> Array:
        n_known = len(self.cells)
        numbers, keys = number([arrow_keys(self.cells), arrow_keys(cells)], context)
        first = first_items(numbers, len(keys))
        new = np.flatnonzero(first >= n_known)
        new = new[first[new].argsort()]
        codes = first.astype(np.int32)
        codes[new] = np.arange(n_known, n_known + len(new))
        self.cells = pa.concat_arrays([self.cells, *_taken(cells, first[new] - n_known)])
        return codes.take(numbers[n_known:])


def _taken(column: Any, rows: Array) -> Iterator[Any]:
    """Ascending rows, chunk by chunk: Arrow's own `take` would first copy the whole column."""
    starts = np.cumsum([0, *map(len, column.chunks)])
    pieces = np.split(rows, rows.searchsorted(starts[1:-1]))
    for chunk, start, piece in zip(column.chunks, starts, pieces, strict=False):
        yield chunk.take(piece - start).cast(pa.large_string())


class Sheet:
    """A part of it is a range of shards, or if it has no ids, a range of rows."""

    def __init__(
        self,
        rows: Rows,
        most_bytes: float,
        context: Context,
        store: Store | None,
    ) -> None:
        """With a `store`, all rows go there."""
        self.n_rows = 0
        self.first_ids, self.last_row = list[str](), list[str]()  # The second is an id and a label.
        self.n_bytes = 0  # of the columns that the join of one run reads
        self.distinct = [DistinctCells() for _ in rows.parsers]
        self._has_ids, self._context = rows.has_ids, context
        self._held, self._n_held = defaultdict[Name, list[Any]](list), 0
        self.store, self._are_coded = store, rows.are_coded
        pending, n_pending, n_wanted = defaultdict[Name, list[Any]](list), 0, _FIRST_BYTES
        n_ahead = int(min(_MOST_AHEAD, most_bytes / _FIRST_BYTES)) * (context.n_threads > 1)
        n_ahead *= not rows.are_coded  # Coded rows are not parsed, but made on all threads.
        with closing(pool.ahead(rows.batches, n_ahead)) as batches:
            for batch in batches:
                for name, cells in self._checked(batch).items():
                    pending[name] += cells.chunks
                    n_pending += cells.get_total_buffer_size()
                # Coding reads the distinct again, so it waits for more new text than they have.
                if n_pending > min(n_wanted, most_bytes) and n_pending > self._n_known_bytes():
                    self._hold(pending, most_bytes)
                    n_pending, n_wanted = 0, _USUAL_BYTES
        self._hold(pending, most_bytes)

    def _n_known_bytes(self) -> int:
        return sum(x.cells.nbytes + _LEAST_BYTES for x in self.distinct)

    @property
    def is_spilled(self) -> bool:
        return self.store is not None

    def _checked(self, batch: Batch) -> dict[Name, Any]:
        as_column = _as_chunked if self._are_coded else as_text
        columns: dict[Name, Any] = dict(enumerate(map(as_column, batch.labels)))
        if batch.ids is not None:
            columns[IDS] = ids = as_text(batch.ids)
            if (row := pc.index(is_empty(ids), True).as_py()) >= 0:
                row += self.n_rows + 1
                raise ValueError(
                    f"data row {row} has a label but no id. Give it one, or remove the row."
                )
            if len(ids) and not self._are_coded:
                self.first_ids = self.first_ids or ids[:_N_FIRST_IDS].to_pylist()
                self.last_row = [ids[-1].as_py(), columns[0][-1].as_py() or ""]
        if batch.weights is not None:
            weights = batch.weights
            checked = weights if self._are_coded else _whole_numbers(as_text(weights), self.n_rows)
            columns[ROW_WEIGHTS] = _as_chunked(checked)
        self.n_rows += len(columns[0])
        return columns

    def _hold(self, pending: dict[Name, list[Any]], most_bytes: float) -> None:
        """Use the chunks up, so that the text of the labels is freed."""
        while pending:
            name, chunks = pending.popitem()
            if isinstance(name, int) and not self._are_coded:
                cells = pa.chunked_array(chunks, pa.string())
                chunks = [pa.array(self.distinct[name].codes_of(cells, self._context))]
            self._held[name] += chunks
            size = sum(chunk.get_total_buffer_size() for chunk in chunks)
            self._n_held += size
            self.n_bytes += size * (name in (IDS, ROW_WEIGHTS, 0))
        if self.is_spilled or self._n_held > most_bytes:
            self.spill()

    def spill(self) -> None:
        self.store = self.store or Store()
        columns = {name: pa.chunked_array(chunks) for name, chunks in self._held.items() if chunks}
        self.store.add(columns, self._context)
        self._held.clear()

    def column(self, name: Name, part: range) -> Any:
        """An Arrow column. Without ids, its rows are in the order of the file."""
        read = self.store and (self.store.shards if self._has_ids else self.store.rows)
        chunks = list(read(name, part)) if read else self._held[name]
        column = pa.chunked_array(
            chunks or [pa.array([], pa.string() if name == IDS else pa.int32())]
        )
        return column if read or self._has_ids else column[part.start : part.stop]

    def count_id(self, id_: str) -> int:
        return self._count(IDS, id_) if self._has_ids else 0

    def count_label(self, cell: str, index: int = 0) -> int:
        """How many rows have this cell in a run."""
        code = pc.index(self.distinct[index].cells, cell).as_py()
        return self._count(index, code) if code >= 0 else 0

    def _count(self, name: Name, value: object) -> int:
        return sum(pc.equal(chunk, value).true_count for chunk in self._chunks(name))

    def has_id_like(self, pattern: str) -> bool:
        return any(pc.match_substring_regex(x, pattern).true_count for x in self._chunks(IDS))

    def label_counts(self) -> Array:
        """How many rows have each distinct cell of the first run."""
        n_cells = len(self.distinct[0].cells)
        return sum((np.bincount(x, minlength=n_cells) for x in self._chunks(0)), np.zeros(n_cells))

    def some_codes(self, index: int, most: int) -> Array:
        """Of a run. They are those of the same rows in every run."""
        return np.asarray(next(iter(self._chunks(index)))[:most])

    def _chunks(self, name: Name) -> Iterable[Any]:
        return self.store.shards(name, ALL_SHARDS) if self.store else self._held[name]


def _as_chunked(values: Array) -> Any:
    return pa.chunked_array([pa.array(values)])


def _whole_numbers(cells: Any, n_above: int) -> Array:
    cells = cells.fill_null("")
    floats = np.asarray(
        pc.if_else(pc.match_substring_regex(cells, _WEIGHT), cells, "0.5").cast(pa.float64())
    )
    if len(bad := np.flatnonzero((floats % 1 != 0) | (floats > 9e18))):
        raise ValueError(
            f"the weight in data row {n_above + bad[0] + 1} is {shortened(cells[bad[0]].as_py())}. "
            "Weights are repeat counts: whole numbers from 0."
        )
    weights = floats.astype(np.int64)
    for row in np.flatnonzero(floats >= 2**53):  # A float rounds those.
        weights[row] = int(Decimal(cells[row].as_py()))
    return weights
