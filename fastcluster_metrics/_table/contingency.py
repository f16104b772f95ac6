"""The table that every way of counting ends in."""

import io
import operator
import os
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, Indexes, Integers, read_only
from fastcluster_metrics._context import Context
from fastcluster_metrics._display import MOST_ROWS, Display, as_text
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.findings import CLEAN, Findings
from fastcluster_metrics._labels.labelling import Labelling
from fastcluster_metrics._labels.numbering import ranked
from fastcluster_metrics._labels.pairing import NAMES
from fastcluster_metrics._labels.values import kinds, label_order

from . import adding, storage
from .cells import NO_CELLS, Axis, Cells, check_total
from .counts import read_counts
from .sorting import count_by_sorting

if TYPE_CHECKING:
    from pandas import DataFrame
    from scipy.sparse import csr_array

_MOST_COLUMNS = 20  # to show


class Contingency:
    """How many items each true cluster shares with each predicted one. Sparse and immutable.

    Make one with `contingency`, `Accumulator`, `Contingency.from_counts` or `Contingency.load`,
    and score it with `evaluate`. One table serves every metric and every policy.

    Notes
    -----
    Tables compare with ``==`` and add with ``+`` or ``sum``, both by label value. Adding a table of
    numeric labels to one of text labels is an error, as no label would match.

    Items with a null label are included in `n_items`, but belong to no cluster and appear in no
    matrix. A table holds up to 2**62 items and 2**31 - 1 clusters a side.

    Examples
    --------
    >>> table = Contingency.from_counts([[3, 1], [2, 4]], ["cat", "dog"])
    >>> (table + table).to_dense().tolist()
    [[6, 2], [4, 8]]
    """

    __slots__ = ("_findings", "_is_ordered", "_parts")

    def __init__(
        self,
        _cells: Any = None,
        _true: Any = None,
        _pred: Any = None,
        _findings: Findings = CLEAN,
        /,
    ) -> None:
        if type(_cells) is not Cells:
            raise TypeError("Make a table with contingency(true, pred) or Contingency.from_counts.")
        # One tuple, so that another thread sees the parts either before or after they are ordered.
        self._parts: tuple[Cells, Axis, Axis] = _cells, _true, _pred
        self._findings, self._is_ordered = _findings, False

    @classmethod
    def from_counts(
        cls, counts: Any, /, true_clusters: Any = None, pred_clusters: Any = None
    ) -> "Contingency":
        """Make a table from counts that you already have.

        Parameters
        ----------
        counts : array-like, DataFrame or SciPy sparse matrix
            Whole numbers from 0, with a row for each true cluster and a column for each predicted
            one. A sparse matrix is never made dense.
        true_clusters, pred_clusters : array-like, optional
            A distinct label for each row, and for each column. They default to a pandas
            DataFrame's own, or else to 0, 1, ...

        Returns
        -------
        Contingency
            The table, without its empty rows and columns.

        Raises
        ------
        ValueError
            If a count is negative or fractional, or a label is null or repeated.

        Examples
        --------
        >>> Contingency.from_counts([[0, 0], [2, 4]], ["cat", "dog"]).true_clusters.tolist()
        ['dog']
        """
        if library_of(counts) == "pandas" and counts.ndim == 2:
            true_clusters = counts.index if true_clusters is None else true_clusters
            pred_clusters = counts.columns if pred_clusters is None else pred_clusters
        return cls(*read_counts(counts, "counts", true_clusters, pred_clusters))._decoded()

    @classmethod
    def load(cls, path: str | os.PathLike[str], /) -> "Contingency":
        """Read a file that `save` wrote, in this or any earlier release.

        Parameters
        ----------
        path : str or path-like
            The file. It holds no pickle, so opening it runs no code.

        Returns
        -------
        Contingency
            A table equal to the one that was saved.

        Raises
        ------
        ValueError
            If the file is truncated, damaged, of a newer format or no table. The message says
            which.

        Examples
        --------
        >>> contingency([0, 0, 1], ["a", "b", "b"]).save("shard.table")
        >>> Contingency.load("shard.table").n_items
        3
        """
        with open(os.fspath(path), "rb") as file:
            return cls(*storage.read(file, repr(os.fspath(path))))._decoded()

    def save(self, path: str | os.PathLike[str], /) -> None:
        """Write the table to one file, which every later release can read.

        Parameters
        ----------
        path : str or path-like
            The file. An earlier one is replaced only once the new one is complete and on disk.

        Raises
        ------
        OSError
            If the path is a folder or a device, or cannot be written.

        Examples
        --------
        >>> table = contingency([0, 0, 1], ["a", "b", "b"])
        >>> table.save("shard.table")
        >>> Contingency.load("shard.table") == table
        True
        """
        storage.save(*self._ordered(), path)

    @property
    def true_clusters(self) -> Array:
        """The label of each row, as a read-only array: numbers, then str, then bytes, ascending."""
        return read_only(self._ordered()[1].labels)

    @property
    def pred_clusters(self) -> Array:
        """The label of each column, ordered as `true_clusters` is."""
        return read_only(self._ordered()[2].labels)

    @property
    def n_items(self) -> int:
        """The number of items, with weights, and including those with a null label."""
        return self._parts[0].n_items

    def to_sparse(self) -> "csr_array[np.int64]":
        """Copy the counts into a sparse matrix.

        Returns
        -------
        scipy.sparse.csr_array of int64
            A row for each of `true_clusters`, and a column for each of `pred_clusters`.

        Examples
        --------
        >>> contingency(range(100_000), range(100_000)).to_sparse().nnz
        100000
        """
        from scipy.sparse import csr_array

        rows, columns, counts = self._labelled_cells()
        return csr_array((counts, (rows, columns)), shape=self._shape)

    def to_dense(self) -> Integers:
        """Copy the counts into a NumPy matrix, which takes 8 bytes for every pair of clusters.

        Returns
        -------
        numpy.ndarray of int64
            A row for each of `true_clusters`, and a column for each of `pred_clusters`. A cluster
            whose items are all null on the other side shows as zeros.

        Examples
        --------
        >>> contingency(["b", "a", "b"], [7, None, 9]).to_dense().tolist()
        [[0, 0], [1, 1]]
        """
        rows, columns, counts = self._labelled_cells()
        matrix = np.zeros(self._shape, np.int64)
        matrix[rows, columns] = counts
        return matrix

    def to_pandas(self) -> "DataFrame":
        """Copy the counts into a crosstab, which takes 8 bytes for every pair of clusters.

        Returns
        -------
        pandas.DataFrame
            `to_dense`, with `true_clusters` as its index and `pred_clusters` as its columns.

        Examples
        --------
        >>> contingency(["b", "a", "b"], [7, 9, 9]).to_pandas().loc["b"].to_dict()
        {7: 1, 9: 1}
        """
        import pandas as pd

        sides = zip(NAMES, (self.true_clusters, self.pred_clusters), strict=True)
        index, columns = (pd.Index(labels, name=name, copy=True) for name, labels in sides)
        return pd.DataFrame(self.to_dense(), index, columns, copy=False)

    @property
    def _n_cells(self) -> int:
        return len(self._parts[0].counts)

    @property
    def _shape(self) -> tuple[int, int]:
        _, true, pred = self._parts
        return len(true.labels), len(pred.labels)

    def _decoded(self) -> "Contingency":
        """Fetch the labels now, so that the table no longer depends on the caller's data."""
        _ = self._shape
        return self

    def _ordered(self, context: Context | None = None) -> tuple[Cells, Axis, Axis]:
        """The parts in label order. Scores do not depend on it, so it is made on first use."""
        if not self._is_ordered:
            cells, true, pred = self._parts
            (true, true_ranks), (pred, pred_ranks) = in_order(true), in_order(pred)

            def recount() -> Cells:
                rows = cells.rows if true_ranks is None else true_ranks.take(cells.rows)
                columns = cells.columns if pred_ranks is None else pred_ranks.take(cells.columns)
                bounds = 0, len(true.labels), 0, len(pred.labels)
                return count_by_sorting(rows, columns, cells.counts, bounds, context or Context())

            if true_ranks is not None or pred_ranks is not None:
                self._parts = pool.interruptibly(recount, len(cells.counts)), true, pred
            self._is_ordered = True
        return self._parts

    def _labelled_cells(self) -> tuple[Indexes, Indexes, Integers]:
        cells, true, pred = self._ordered()
        rows, columns = cells.rows - int(true.has_nulls), cells.columns - int(pred.has_nulls)
        labelled = (rows >= 0) & (columns >= 0)
        return rows[labelled], columns[labelled], cells.counts[labelled]

    def _has_layout_of(self, other: "Contingency") -> bool:
        """Whether both have the same clusters and the same non-zero cells."""
        (ours, *our_axes), (theirs, *their_axes) = self._ordered(), other._ordered()
        return (
            np.array_equal(ours.columns, theirs.columns)
            and np.array_equal(ours.rows, theirs.rows)
            and all(map(Axis.same_as, our_axes, their_axes))
        )

    def __add__(self, other: "Contingency") -> "Contingency":
        if not isinstance(other, Contingency):
            return NotImplemented
        check_comparable([self], other)
        return add([self, other], Context())

    def __radd__(self, other: int) -> "Contingency":
        """Lets `sum(tables)` start from 0."""
        return self if type(other) is int and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Contingency):
            return NotImplemented
        ours, theirs = self._ordered()[0], other._ordered()[0]
        return self._has_layout_of(other) and np.array_equal(ours.counts, theirs.counts)

    def __hash__(self) -> int:
        return hash((self.n_items, self._shape, self._n_cells))

    def __getstate__(self) -> bytes:
        file = io.BytesIO()
        storage.write(*self._ordered(), file)
        return file.getvalue()

    def __setstate__(self, state: bytes) -> None:
        Contingency.__init__(self, *storage.read(io.BytesIO(state), "The pickled table"))
        self._decoded()

    def __repr__(self) -> str:
        height, width = self._shape
        return (
            f"<Contingency of {self.n_items:,} items: {height:,} true x {width:,} predicted "
            f"clusters, {self._n_cells:,} non-zero cells>"
        )

    def _repr_html_(self) -> str:
        """The first rows and columns of the crosstab."""
        rows, columns, counts = self._labelled_cells()
        true, pred = self.true_clusters[:MOST_ROWS], self.pred_clusters[:_MOST_COLUMNS]
        shown = (rows < len(true)) & (columns < len(pred))
        corner = np.zeros((len(true), len(pred)), np.int64)
        corner[rows[shown], columns[shown]] = counts[shown]
        header = ["true \\ pred", *(as_text(str(label)) for label in pred)]
        lines = [[as_text(str(x)), *map(str, line)] for x, line in zip(true, corner, strict=True)]
        part = "" if corner.shape == self._shape else f"The first {len(true)} x {len(pred)} of a "
        return Display(header, lines, [part + repr(self)[1:-1]]).html()


def in_order(axis: Axis) -> tuple[Axis, Indexes | None]:
    """The axis in label order, and where each old position went, if any moved."""
    order = label_order(axis.labels)
    if order is None:
        return axis, None
    ranks = np.zeros(len(order) + axis.has_nulls, np.int32)
    ranks[int(axis.has_nulls) :][order] = np.arange(axis.has_nulls, len(ranks), dtype=np.int32)
    return Axis(axis.labels[order], axis.has_nulls, is_text=axis.is_text), ranks


def by_position(labelling: Labelling, context: Context) -> tuple[Indexes, Axis]:
    """The labels in order, and each item's position among them, in the shape of the labelling."""
    positions, codes = ranked(labelling.codes.reshape(-1), context)
    axis, moved = in_order(Axis.of_codes(codes, labelling.null, labelling.decode))
    positions = positions if moved is None else moved.take(positions)
    return positions.reshape(labelling.codes.shape), axis


def add(tables: Sequence[Contingency], context: Context, findings: Findings = CLEAN) -> Contingency:
    """The sum by label value."""
    n_items = sum(table.n_items for table in tables)
    check_total(n_items, "Adding these tables")
    tables = [table for table in tables if table.n_items]
    if not tables:
        return Contingency(NO_CELLS, Axis(NO_CELLS.row_codes), Axis(NO_CELLS.row_codes), findings)
    cells, trues, preds = zip(*(table._ordered(context) for table in tables), strict=True)
    if all(map(tables[0]._has_layout_of, tables[1:])):  # as when a stream has met every pair
        names = "counts", "row_sizes", "column_sizes", "n_items"
        sums = {name: reduce(operator.add, (getattr(x, name) for x in cells)) for name in names}
        parts = cells[0]._replace(**sums), trues[0], preds[0]
    else:
        n_cells = sum(table._n_cells for table in tables)
        parts = pool.interruptibly(lambda: adding.merged(cells, trues, preds, context), n_cells)
    total = Contingency(*parts, findings)._decoded()
    total._is_ordered = True
    return total


def label_kinds(table: Contingency) -> list[set[str]]:
    """For each side, the kinds of its first and last label. Numbers come first, and text last."""
    return [kinds(x.labels[:: max(1, len(x.labels) - 1)]) for x in table._ordered()[1:]]


def check_comparable(tables: Sequence[Contingency], added: Contingency) -> None:
    """Numbers in one table and text in another are usually the same labels, read two ways."""
    for name, new, *earlier in zip(NAMES, *map(label_kinds, [added, *tables]), strict=True):
        ours = {kind == "numbers" for found in earlier for kind in found}
        if ours and new and ours.isdisjoint(kind == "numbers" for kind in new):
            raise ValueError(
                f"The {name} labels to be added are numbers in one table and text in the other, "
                "so none would match. Convert them to one kind."
            )
