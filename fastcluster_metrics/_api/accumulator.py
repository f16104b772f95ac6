"""Counting labels as they arrive."""

import threading
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._counting.dispatch import Counting, count_anywhere, is_in_memory
from fastcluster_metrics._counting.total import LEAST_ROOM, Part, Total
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import as_container, library_of
from fastcluster_metrics._labels.pairing import Align, check_align, pair, warn_if_fractional
from fastcluster_metrics._table.adding import check_comparable
from fastcluster_metrics._table.cells import Items
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.tally import in_label_order

_PLAIN = frozenset(map(np.dtype, ("?", "u1", "u2", "u4", "i1", "i2", "i4", "i8")))  # fit int64


def _plain_integers(true: Any, pred: Any) -> tuple[Array, Array] | None:
    """The usual chunk, recognised in a fraction of the time that the general path takes."""
    if type(true) is not np.ndarray or type(pred) is not np.ndarray:
        if not library_of(true.__class__) == library_of(pred.__class__) == "torch":
            return None
        true, pred = as_container(true, "true"), as_container(pred, "pred")
    is_flat = true.ndim == 1 and true.shape == pred.shape
    return (true, pred) if is_flat and true.dtype in _PLAIN and pred.dtype in _PLAIN else None


class Accumulator:
    """Builds a `Contingency` from chunks of labels, in memory that follows its non-zero cells.

    Any split or order of the items gives the same table. An update that fails or is interrupted
    changes nothing. It can be pickled, and updated from several threads.

    >>> stream = Accumulator()
    >>> stream.update([0, 0], ["a", "a"])
    >>> stream.update([1, 1], ["a", "b"])
    >>> evaluate(stream.contingency())["acc"]
    0.75
    """

    __module__ = "fastcluster_metrics"  # Pickles must not name a private module.

    def __init__(self, *, n_threads: int | None = None) -> None:
        self._chosen_threads, self._n_threads = n_threads, pool.thread_count(n_threads)
        self._total = Total()  # Replaced whole, as the last step of a change.
        self._lock = threading.Lock()

    @property
    def n_items(self) -> int:
        """The number of items so far, with weights."""
        return self._total.n_items

    def update(
        self, true: Any, pred: Any, /, *, sample_weight: Any = None, align: Align = None
    ) -> None:
        """Add a chunk, in any form that `contingency` takes. Its arrays may be reused at once."""
        n_threads = self._n_threads
        sides = _plain_integers(true, pred) if sample_weight is None and align is None else None
        if sides and len(sides[0]) <= LEAST_ROOM:  # a training loop's batch
            with self._lock:
                self._total = self._total.plus_items(sides[0], sides[1], None, n_threads)
            return
        if sides:
            part = self._total.prepare_integers(Items(*sides), n_threads)
        else:
            part = self._prepare(true, pred, sample_weight, align)
        with self._lock:
            self._total = self._total.plus(part, n_threads)

    def _prepare(self, true: Any, pred: Any, weights: Any, align: Align) -> Part:
        check_align(align)
        if pred is None:
            raise TypeError("pred is None. update takes two labellings, true and pred.")
        if all(map(is_in_memory, (true, pred, weights))):
            chunk = pair(true, pred, weights, align, self._n_threads)
            warn_if_fractional(chunk.fractional)
            return self._total.prepare(chunk, self._n_threads)
        options = Counting(weights, align, n_threads=self._chosen_threads)
        return in_label_order(count_anywhere(true, pred, options)[0], self._n_threads)

    def merge(self, other: "Contingency | Accumulator", /) -> None:
        """Add a table, or all that another accumulator has counted."""
        if isinstance(other, Accumulator):
            other = other.contingency()
        if not isinstance(other, Contingency):
            raise TypeError(
                f"merge takes a Contingency or an Accumulator, not a {type(other).__name__}. "
                "Add labels with update, and open a saved table with Contingency.load."
            )
        with self._lock:
            total = self._total.counted(self._n_threads)
            check_comparable(total.tallies, other._tally)
            self._total = total.plus(other._tally, self._n_threads)

    def contingency(self) -> Contingency:
        """The table of everything so far. Updates can go on, and do not change it."""
        with self._lock:
            self._total = self._total.summed(self._n_threads)
            return Contingency._of(self._total.tallies[0])

    def __getstate__(self) -> dict[str, Any]:
        return {"table": self.contingency(), "n_threads": self._chosen_threads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Accumulator.__init__(self, n_threads=state["n_threads"])
        self.merge(state["table"])

    def __repr__(self) -> str:
        return f"<Accumulator of {self.n_items:,} items>"
