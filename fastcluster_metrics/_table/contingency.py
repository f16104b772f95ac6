"""The public table."""

import io
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers, read_only
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import library_of

from . import storage
from .adding import add, check_comparable
from .counts import tally_of_counts
from .tally import Tally, in_label_order

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Contingency:
    """How many items each true cluster shares with each predicted one. Sparse and immutable.

    Make one with `contingency` or `Contingency.from_counts`. Tables compare with `==` and add with
    `+`, both by label value. Items with a null label are kept and included in `n_items`, but
    belong to no cluster and appear in no matrix.

    >>> table = Contingency.from_counts([[3, 1], [2, 4]], ["cat", "dog"])
    >>> (table + table).to_dense().tolist()
    [[6, 2], [4, 8]]
    """

    __module__ = "fastcluster_metrics"  # Pickles must not name a private module.
    __slots__ = ("_tally",)
    _tally: Tally

    def __init__(self) -> None:
        raise TypeError("Make a table with contingency(true, pred) or Contingency.from_counts.")

    @classmethod
    def _of(cls, tally: Tally) -> "Contingency":
        """Wrap a tally that is in label order."""
        table = object.__new__(cls)
        table._tally = tally
        return table

    @classmethod
    def from_counts(
        cls, counts: Any, /, true_clusters: Any = None, pred_clusters: Any = None
    ) -> "Contingency":
        """A table from a dense or SciPy sparse matrix of whole counts, true clusters in rows.

        The clusters' labels default to a pandas DataFrame's own, or else to 0, 1, ... Empty rows
        and columns are left out.
        """
        if library_of(counts.__class__) == "pandas" and counts.ndim == 2:
            true_clusters = counts.index if true_clusters is None else true_clusters
            pred_clusters = counts.columns if pred_clusters is None else pred_clusters
        n_threads = pool.thread_count(None)
        tally = tally_of_counts(counts, "counts", n_threads, true_clusters, pred_clusters)
        return cls._of(in_label_order(tally, n_threads))

    @classmethod
    def load(cls, path: str | os.PathLike[str], /) -> "Contingency":
        """Read a file written by `save`, in this or any earlier release."""
        with open(os.fspath(path), "rb") as file:
            return cls._of(storage.read(file, repr(os.fspath(path)), pool.thread_count(None)))

    def save(self, path: str | os.PathLike[str], /) -> None:
        """Write one file, which replaces any earlier one only once it is complete."""
        storage.save(self._tally, path)

    @property
    def true_clusters(self) -> Array:
        """The label of each row: numbers, then str, then bytes, each ascending."""
        return read_only(self._tally.true.labels)

    @property
    def pred_clusters(self) -> Array:
        """The label of each column, ordered as `true_clusters` is."""
        return read_only(self._tally.pred.labels)

    @property
    def n_items(self) -> int:
        """The number of items, with or without labels."""
        return self._tally.n_items

    def to_sparse(self) -> "csr_array[np.int64]":
        """The counts as a new SciPy CSR array."""
        from scipy.sparse import csr_array

        rows, columns, counts = self._labelled_cells()
        return csr_array((counts, (rows, columns)), shape=self._shape)

    def to_dense(self) -> Integers:
        """The counts as a new NumPy matrix, which takes 8 bytes for every pair of clusters."""
        rows, columns, counts = self._labelled_cells()
        matrix = np.zeros(self._shape, np.int64)
        matrix[rows, columns] = counts
        return matrix

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self._tally.true.labels), len(self._tally.pred.labels)

    def _labelled_cells(self) -> tuple[Indexes, Indexes, Integers]:
        cells, true, pred = self._tally
        rows, columns = cells.rows - int(true.has_nulls), cells.columns - int(pred.has_nulls)
        labelled = (rows >= 0) & (columns >= 0)
        return rows[labelled], columns[labelled], cells.counts[labelled]

    def __add__(self, other: "Contingency") -> "Contingency":
        if not isinstance(other, Contingency):
            return NotImplemented
        check_comparable([self._tally], other._tally)
        return self._of(add([self._tally, other._tally], pool.thread_count(None)))

    def __radd__(self, other: int) -> "Contingency":
        """Lets `sum(tables)` start from 0."""
        return self if type(other) is int and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Contingency):
            return NotImplemented
        ours, theirs = self._tally, other._tally
        return ours.same_layout(theirs) and np.array_equal(ours.cells.counts, theirs.cells.counts)

    def __hash__(self) -> int:
        return hash((self.n_items, self._shape, len(self._tally.cells.counts)))

    def __getstate__(self) -> bytes:
        file = io.BytesIO()
        storage.write(self._tally, file)
        return file.getvalue()

    def __setstate__(self, state: bytes) -> None:
        self._tally = storage.read(io.BytesIO(state), "The pickled table", pool.thread_count(None))

    def __repr__(self) -> str:
        height, width = self._shape
        return (
            f"<Contingency of {self.n_items:,} items: {height:,} true x {width:,} predicted "
            f"clusters, {len(self._tally.cells.counts):,} non-zero cells>"
        )
