"""A running sum of chunks and tables. It is immutable, so a step that fails changes nothing."""

from typing import NamedTuple, TypeAlias

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.pairing import WEIGHTS, Paired
from fastcluster_metrics._table.adding import add
from fastcluster_metrics._table.cells import Items, check_total
from fastcluster_metrics._table.counts import whole_counts
from fastcluster_metrics._table.tally import Axis, Tally, in_label_order

from .batch import count, guess_window
from .dense import Matrix, count_dense

# A short chunk of integers is cheaper to copy than to count, so such chunks wait for each other.
LEAST_ROOM = 2**17  # items
MOST_ROOM = 2**23
_ROOM_PER_CELL = 16
_CHUNK_OVERHEAD = 32  # what a waiting chunk's objects weigh, in items
_TALLY_OVERHEAD = 1024  # what adding a tally costs beside its cells, in cells

# A named tuple's own constructor is slow beside the rest of a short update.
_record = tuple.__new__

Waiting: TypeAlias = "tuple[Items, Waiting] | None"
Part: TypeAlias = Items | Matrix | Tally


class Total(NamedTuple):
    n_items: int = 0
    tallies: tuple[Tally, ...] = ()  # each in label order, and roughly ever smaller
    matrix: Matrix | None = None  # of long chunks of integers with a small range
    waiting: Waiting = None
    n_waiting: int = 0
    room: int = LEAST_ROOM

    def prepare(self, chunk: Paired, n_threads: int) -> Part:
        """Do the work that needs no lock. The part can be added to this or any later total."""
        if chunk.true.is_plain and chunk.pred.is_plain:
            items = Items(chunk.true.codes, chunk.pred.codes, chunk.weights)
            return self.prepare_integers(items, n_threads)
        return tally_in_order(chunk, n_threads)

    def prepare_integers(self, items: Items, n_threads: int) -> Part:
        if len(items.true) <= self.room:
            return items
        window = self.matrix.window if self.matrix else guess_window(items)
        if 8 * window.height * window.width <= len(items.true):
            result = count_dense(items, window, n_threads)
            if result and not result[1]:
                return result[0]
        return _tally_of_integers(items, n_threads)

    def plus(self, part: Part, n_threads: int) -> "Total":
        if isinstance(part, Items):
            return self.plus_items(*part, n_threads)
        if isinstance(part, Matrix):
            return self._plus_matrix(part, n_threads)
        # If the labels have left the matrix's window, the next chunk should guess anew.
        total = self._without_matrix(n_threads)
        return total._grown(part.n_items)._stacking(part, n_threads)

    def plus_items(
        self, true: Array, pred: Array, weights: Array | None, n_threads: int
    ) -> "Total":
        """Keep a copy of some integer labels, and count all that wait once their room is full."""
        n_items = len(true)
        if weights is not None:
            weights, n_items = whole_counts(weights.copy(), WEIGHTS)
        if not n_items:
            return self
        n_before, tallies, matrix, waiting, n_waiting, room = self
        check_total(n_before + n_items, "Adding this")
        waiting = _record(Items, (true.copy(), pred.copy(), weights)), waiting
        n_waiting += len(true) + _CHUNK_OVERHEAD
        total = _record(Total, (n_before + n_items, tallies, matrix, waiting, n_waiting, room))
        return total if n_waiting < room else total._without_waiting(n_threads)

    def counted(self, n_threads: int) -> "Total":
        """The same total, all in tallies."""
        return self._without_matrix(n_threads)._without_waiting(n_threads)

    def summed(self, n_threads: int) -> "Total":
        """The same total, as exactly one tally."""
        tallies = [*self._without_matrix(n_threads).tallies, *self._count_waiting(n_threads)]
        return Total(self.n_items)._with_tallies(add(tallies, n_threads))

    def _grown(self, n_items: int) -> "Total":
        check_total(self.n_items + n_items, "Adding this")
        return self._replace(n_items=self.n_items + n_items)

    def _plus_matrix(self, matrix: Matrix, n_threads: int) -> "Total":
        total = self._grown(matrix.n_items)
        if self.matrix and self.matrix.window == matrix.window:
            return total._replace(matrix=self.matrix.plus(matrix))
        return total._without_matrix(n_threads)._replace(matrix=matrix)

    def _without_matrix(self, n_threads: int) -> "Total":
        if not self.matrix:
            return self
        cells, true, pred = self.matrix.cells()
        tally = Tally(cells, Axis(true, has_nulls=False), Axis(pred, has_nulls=False))
        return self._replace(matrix=None)._stacking(tally, n_threads)

    def _without_waiting(self, n_threads: int) -> "Total":
        total = self._replace(waiting=None, n_waiting=0)
        for tally in self._count_waiting(n_threads):
            total = total._stacking(tally, n_threads)
        return total

    def _count_waiting(self, n_threads: int) -> list[Tally]:
        chunks, waiting = [], self.waiting
        while waiting:
            chunk, waiting = waiting
            chunks.append(chunk)
        if not chunks:
            return []
        items = Items.concatenate(chunks[::-1], n_threads if self.room > LEAST_ROOM else 1)
        return [_tally_of_integers(items, n_threads)]

    def _stacking(self, new: Tally, n_threads: int) -> "Total":
        """Merge a tally once three or more later ones total thrice its size: cells move rarely."""
        tallies = (*self.tallies, new)
        sizes = [len(tally.cells.counts) + _TALLY_OVERHEAD for tally in tallies]
        for start, size in enumerate(sizes[:-3]):
            if sum(sizes[start + 1 :]) >= 3 * size:
                return self._with_tallies(*tallies[:start], add(tallies[start:], n_threads))
        return self._with_tallies(*tallies)

    def _with_tallies(self, *tallies: Tally) -> "Total":
        room = _ROOM_PER_CELL * max(len(tally.cells.counts) for tally in tallies)
        return self._replace(tallies=tallies, room=min(max(room, LEAST_ROOM), MOST_ROOM))


def _tally_of_integers(items: Items, n_threads: int) -> Tally:
    return tally_in_order(
        Paired(Labelling(items.true), Labelling(items.pred), items.weights), n_threads
    )


def tally_in_order(chunk: Paired, n_threads: int) -> Tally:
    return in_label_order(count(chunk, n_threads), n_threads)
