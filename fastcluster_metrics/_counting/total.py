"""A running sum of chunks and tables. Each step makes a new one, so a failure changes nothing."""

from typing import NamedTuple, TypeAlias

from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.findings import CLEAN, Findings
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.pairing import NAMES, WEIGHTS, Paired
from fastcluster_metrics._table.cells import Axis, check_total
from fastcluster_metrics._table.contingency import Contingency, add, label_kinds
from fastcluster_metrics._table.counts import whole_counts

from .batch import count, guess_window
from .dense import Items, Matrix, count_dense

# A short chunk of integers is cheaper to copy than to count, so such chunks are buffered.
LEAST_CAPACITY, MOST_CAPACITY = 2**17, 2**23  # items
_CAPACITY_PER_CELL = 16
_CHUNK_OVERHEAD = 32  # the memory of a buffered chunk's objects, in items
_TABLE_OVERHEAD = 1024  # the fixed cost of adding a table, in cells
_INTEGERS = CLEAN._replace(kinds=frozenset((name, "numbers") for name in NAMES))

Part: TypeAlias = Items | Matrix | Contingency


class Total(NamedTuple):
    n_items: int = 0
    findings: Findings = Findings()
    # Later totals append to the same list, so only its first `n_chunks` belong to this one.
    buffer: list[Items] | None = None
    n_chunks: int = 0
    n_buffered: int = 0
    capacity: int = 0
    tables: tuple[Contingency, ...] = ()  # roughly from the largest to the smallest
    matrix: Matrix | None = None  # the sum of long chunks of integers with a small range

    def prepare(self, chunk: Paired, context: Context) -> tuple[Part, Findings]:
        """Do the work that needs no lock. The result can be added to this or any later total."""
        items = Items(chunk.true.codes, chunk.pred.codes, chunk.weights)
        if chunk.true.is_plain and chunk.pred.is_plain and len(items.true):
            is_clean = chunk.findings is CLEAN
            findings = _INTEGERS if is_clean else chunk.findings._replace(kinds=_INTEGERS.kinds)
            if len(items.true) <= max(self.capacity, LEAST_CAPACITY):
                return items, findings
            window = self.matrix.window if self.matrix else guess_window(items)
            if 8 * window.height * window.width <= len(items.true):
                result = count_dense(items, window, context)
                if result and not result[1]:
                    return result[0], findings
        return as_part(count(chunk, context), context)

    def plus(self, part: Part, findings: Findings, context: Context) -> "Total":
        findings = self.findings.plus(findings)
        if isinstance(part, Items):
            return self._buffering(part, findings, context)
        check_total(self.n_items + part.n_items, "Adding this")
        total = self._replace(n_items=self.n_items + part.n_items, findings=findings)
        if isinstance(part, Matrix) and self.matrix and self.matrix.window == part.window:
            return total._replace(matrix=self.matrix.plus(part))
        # The labels may have left the matrix's window, so the next chunk guesses a new one.
        total = total._without_matrix(context)
        if isinstance(part, Matrix):
            return total._replace(matrix=part)
        return total._stacking(part, context)

    def counted(self, context: Context) -> "Total":
        """The same total, all in tables."""
        return self._without_matrix(context)._without_buffer(context)

    def summed(self, context: Context) -> "Total":
        """The same total, as exactly one table."""
        tables = [*self._without_matrix(context).tables, *self._count_buffer(context)]
        return Total(self.n_items, self.findings)._with_tables(add(tables, context, self.findings))

    def _buffering(self, items: Items, findings: Findings, context: Context) -> "Total":
        (true, pred, weights), n_items = items, len(items.true)
        if weights is not None:
            weights, n_items = whole_counts(weights.copy(), WEIGHTS)
        n_items += self.n_items
        check_total(n_items, "Adding this")
        buffer, n_buffered = self.buffer or [], self.n_buffered + len(true) + _CHUNK_OVERHEAD
        buffer[self.n_chunks :] = [Items(true.copy(), pred.copy(), weights)]
        counted = self.capacity, self.tables, self.matrix
        total = Total(n_items, findings, buffer, len(buffer), n_buffered, *counted)
        is_full = n_buffered >= max(self.capacity, LEAST_CAPACITY)
        return total._without_buffer(context) if is_full else total

    def _without_matrix(self, context: Context) -> "Total":
        if not self.matrix:
            return self
        cells = self.matrix.cells()
        table = Contingency(cells, Axis(cells.row_codes), Axis(cells.column_codes))
        return self._replace(matrix=None)._stacking(table, context)

    def _without_buffer(self, context: Context) -> "Total":
        total = self._replace(buffer=None, n_chunks=0, n_buffered=0)
        for table in self._count_buffer(context):
            total = total._stacking(table, context)
        return total

    def _count_buffer(self, context: Context) -> list[Contingency]:
        if not self.buffer:
            return []
        chunks, parallel = self.buffer[: self.n_chunks], self.capacity > LEAST_CAPACITY
        true, pred, weights = Items.concatenate(chunks, context, parallel)
        return [count(Paired(Labelling(true), Labelling(pred), weights), context)]

    def _stacking(self, new: Contingency, context: Context) -> "Total":
        """Size-tiered compaction, as in a log-structured store: only tables of like size are
        merged, so each cell is copied a logarithmic number of times."""
        new._ordered(context)
        tables = (*self.tables, new)
        sizes = [table._n_cells + _TABLE_OVERHEAD for table in tables]
        for start, size in enumerate(sizes[:-3]):
            if sum(sizes[start + 1 :]) >= 3 * size:
                return self._with_tables(*tables[:start], add(tables[start:], context))
        return self._with_tables(*tables)

    def _with_tables(self, *tables: Contingency) -> "Total":
        capacity = _CAPACITY_PER_CELL * max(table._n_cells for table in tables)
        return self._replace(tables=tables, capacity=min(capacity, MOST_CAPACITY))


def as_part(table: Contingency, context: Context) -> tuple[Contingency, Findings]:
    """A table that no longer depends on its chunk, and its findings with its kinds of label."""
    table._ordered(context)
    sides = zip(NAMES, label_kinds(table), strict=True)
    kinds = frozenset((name, min(found)) for name, found in sides if len(found) == 1)
    return table, table._findings.plus(Findings(kinds=kinds))
