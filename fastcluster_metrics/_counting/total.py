"""A running sum of chunks and tables. Each step makes a new one, so a failure changes nothing."""

from typing import NamedTuple, TypeAlias

from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.encoding import NAMES, WEIGHTS
from fastcluster_metrics._labels.findings import CLEAN, Findings
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.stacks import check_rows, row_of
from fastcluster_metrics._labels.values import label_array

from .batch import count, guess_window
from .cells import check_total
from .coding import Coding, recode
from .counts import whole_counts
from .dense import Codes, Matrix, count_dense
from .table import Table, add

# A short chunk is cheaper to copy than to count, so such chunks are buffered.
LEAST_CAPACITY, MOST_CAPACITY = 2**17, 2**23  # items
_CAPACITY_PER_CELL = 64
_CHUNK_OVERHEAD = 32  # the memory of a buffered chunk's objects, in items
_TABLE_OVERHEAD = 1024  # the fixed cost of adding a table, in cells
_ROWS_TO_CHECK = 4, 8, 16  # images so far

Codings: TypeAlias = tuple[Coding, Coding]


class Part(NamedTuple):
    """What one step adds. Without codings it is a table of labels, and else it holds codes."""

    counts: Codes | Matrix | Table
    findings: Findings
    codings: Codings | None = None


class Total(NamedTuple):
    """The buffer, the tables and the matrix hold codes, which the codings turn into labels."""

    n_items: int = 0
    findings: Findings = CLEAN
    # Later totals append to the same list, so only its first `n_chunks` belong to this one.
    buffer: list[Codes] | None = None
    n_chunks: int = 0
    n_buffered: int = 0
    capacity: int = 0
    tables: tuple[Table, ...] = ()  # roughly from the largest to the smallest
    matrix: Matrix | None = None  # the sum of long chunks with a small range
    codings: Codings | None = None
    labelled: tuple[Table, ...] = ()  # what came in other codings, or as tables

    def prepare(self, chunk: Paired, context: Context) -> Part:
        """Do the work that needs no lock. The result can be added to this or any later total."""
        n_items, current = len(chunk.true.codes), self.codings or (None, None)
        is_long = n_items > LEAST_CAPACITY
        true = recode(chunk.true, current[0], is_long, context) if n_items else None
        pred = recode(chunk.pred, current[1], is_long, context) if true else None
        if not true or not pred:
            return as_part(count(chunk, context), context)
        items, codings = Codes(true.codes, pred.codes, chunk.weights), (true.coding, pred.coding)
        findings = chunk.findings if chunk.true.layouts is None else self._with_row(chunk)
        if not is_long or n_items <= self.capacity:
            return Part(items, findings, codings)
        window = self.matrix.window if self.matrix else guess_window(items)
        if 8 * window.height * window.width <= n_items:
            result = count_dense(items, window, context)
            if result and not result[1]:
                return Part(result[0], findings, codings)
        return Part(_count_codes(items, context), findings, codings)

    def _with_row(self, chunk: Paired) -> Findings:
        """Images that come one by one are a stack too. Integers alone compare across chunks."""
        n_rows, sides = len(self.findings.rows), (chunk.true, chunk.pred)
        if n_rows >= _ROWS_TO_CHECK[-1] or any(side.decode is not label_array for side in sides):
            return chunk.findings
        row = [row_of(side.codes) for side in sides]
        if n_rows + 1 in _ROWS_TO_CHECK:
            check_rows([*self.findings.rows, row], NAMES)
        return chunk.findings._replace(rows=(row,))

    def plus(self, part: Part, context: Context) -> "Total":
        counts, findings, total = part.counts, self.findings.plus(part.findings), self
        if part.codings and part.codings != self.codings:
            total = self.in_labels(context)._replace(codings=part.codings)
        if isinstance(counts, Codes):
            return total._buffering(counts, findings, context)
        check_total(self.n_items + counts.n_items, "Adding this")
        total = total._replace(n_items=self.n_items + counts.n_items, findings=findings)
        if isinstance(counts, Matrix):
            if total.matrix and total.matrix.window == counts.window:
                return total._replace(matrix=total.matrix.plus(counts))
            return total._without_matrix(context)._replace(matrix=counts)
        if not part.codings:
            return total._replace(labelled=_stacked(total.labelled, counts, context))
        # The codes may have left the matrix's window, so the next chunk guesses a new one.
        return total._without_matrix(context)._stacking(counts, context)

    def in_labels(self, context: Context) -> "Total":
        """The same total, all in tables of labels."""
        labelled = self.labelled
        for table in self._replace(labelled=()).summed(context)._decoded():
            labelled = _stacked(labelled, table, context)
        return Total(self.n_items, self.findings, labelled=labelled)

    def summed(self, context: Context) -> "Total":
        """The same total, with at most one table of codes and one of labels."""
        coded = [*self._without_matrix(context).tables, *self._count_buffer(context)]
        labelled = (add(self.labelled, context),) if self.labelled else ()
        total = Total(self.n_items, self.findings, codings=self.codings, labelled=labelled)
        return total._with_tables(add(coded, context)) if coded else total

    def table(self, context: Context) -> Table:
        """The sum of a total that was `summed`."""
        tables = [*self.labelled, *self._decoded()]
        if len(tables) != 1:
            return add(tables, context, self.findings)
        return Table(*tables[0].parts, self.findings)

    def _decoded(self) -> list[Table]:
        if not self.codings:
            return []
        true, pred = self.codings
        return [
            Table(
                cells,
                Axis.of_codes(rows.labels, true.null, true.decode),
                Axis.of_codes(columns.labels, pred.null, pred.decode),
            )
            for cells, rows, columns in (table.parts for table in self.tables if table.n_items)
        ]

    def _buffering(self, items: Codes, findings: Findings, context: Context) -> "Total":
        (true, pred, weights), n_items = items, len(items.true)
        if weights is not None:
            weights, n_items = whole_counts(weights.copy(), WEIGHTS)
        n_items += self.n_items
        check_total(n_items, "Adding this")
        buffer, n_buffered = self.buffer or [], self.n_buffered + len(true) + _CHUNK_OVERHEAD
        buffer[self.n_chunks :] = [Codes(true.copy(), pred.copy(), weights)]
        counted = self.capacity, self.tables, self.matrix, self.codings, self.labelled
        total = Total(n_items, findings, buffer, len(buffer), n_buffered, *counted)
        is_full = n_buffered >= max(self.capacity, LEAST_CAPACITY)
        return total._without_buffer(context) if is_full else total

    def _without_matrix(self, context: Context) -> "Total":
        if not self.matrix:
            return self
        cells = self.matrix.cells()
        table = Table(cells, Axis(cells.row_codes), Axis(cells.column_codes))
        return self._replace(matrix=None)._stacking(table, context)

    def _without_buffer(self, context: Context) -> "Total":
        total = self._replace(buffer=None, n_chunks=0, n_buffered=0)
        for table in self._count_buffer(context):
            total = total._stacking(table, context)
        return total

    def _count_buffer(self, context: Context) -> list[Table]:
        if not self.buffer:
            return []
        chunks, parallel = self.buffer[: self.n_chunks], self.capacity > LEAST_CAPACITY
        return [_count_codes(Codes.concatenate(chunks, context, parallel), context)]

    def _stacking(self, new: Table, context: Context) -> "Total":
        return self._with_tables(*_stacked(self.tables, new, context))

    def _with_tables(self, *tables: Table) -> "Total":
        capacity = _CAPACITY_PER_CELL * max(table.n_cells for table in tables)
        return self._replace(tables=tables, capacity=min(capacity, MOST_CAPACITY))


def as_part(table: Table, context: Context) -> Part:
    """A table that no longer depends on its chunk."""
    table.ordered(context)
    return Part(table, table.findings)


def _count_codes(items: Codes, context: Context) -> Table:
    table = count(Paired(Labelling(items.true), Labelling(items.pred), items.weights), context)
    table.ordered(context)
    return table


def _stacked(tables: tuple[Table, ...], new: Table, context: Context) -> tuple[Table, ...]:
    """Size-tiered compaction, as in a log-structured store: only tables of like size are merged,
    so each cell is copied a logarithmic number of times."""
    tables = (*tables, new)
    sizes = [table.n_cells + _TABLE_OVERHEAD for table in tables]
    for start, size in enumerate(sizes[:-3]):
        if sum(sizes[start + 1 :]) >= 3 * size:
            return *tables[:start], add(tables[start:], context)
    return tables
