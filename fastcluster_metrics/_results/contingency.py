"""The table of counts as users have it."""

import io
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, Integers, read_only
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.counts import read_counts
from fastcluster_metrics._counting.table import Table, add, check_comparable
from fastcluster_metrics._display import MOST_ROWS, Display, as_text
from fastcluster_metrics._labels.containers import library_of
from fastcluster_metrics._labels.encoding import NAMES
from fastcluster_metrics._table import storage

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

    __slots__ = ("_table",)

    def __init__(self, _table: Any = None, /, *_: Any) -> None:
        if type(_table) is not Table:
            raise TypeError("Make a table with contingency(true, pred) or Contingency.from_counts.")
        self._table = _table.decoded()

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
        return cls(Table(*read_counts(counts, "counts", true_clusters, pred_clusters)))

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
            return cls(Table(*storage.read(file, repr(os.fspath(path)))))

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
        storage.save(*self._table.ordered(), path)

    @property
    def true_clusters(self) -> Array:
        """The label of each row, as a read-only array: numbers, then str, then bytes, ascending."""
        return read_only(self._table.ordered()[1].labels)

    @property
    def pred_clusters(self) -> Array:
        """The label of each column, ordered as `true_clusters` is."""
        return read_only(self._table.ordered()[2].labels)

    @property
    def n_items(self) -> int:
        """The number of items, with weights, and including those with a null label."""
        return self._table.parts[0].n_items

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
        return self._table.to_sparse()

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
        return self._table.to_dense()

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

    def __add__(self, other: "Contingency") -> "Contingency":
        if not isinstance(other, Contingency):
            return NotImplemented
        check_comparable([self._table], other._table)
        return Contingency(add([self._table, other._table], Context()))

    def __radd__(self, other: int) -> "Contingency":
        """Lets `sum(tables)` start from 0."""
        return self if type(other) is int and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Contingency):
            return NotImplemented
        ours, theirs = self._table, other._table
        return ours.has_layout_of(theirs) and np.array_equal(
            ours.parts[0].counts, theirs.parts[0].counts
        )

    def __hash__(self) -> int:
        return hash((self.n_items, self._table.shape, self._table.n_cells))

    def __getstate__(self) -> bytes:
        file = io.BytesIO()
        storage.write(*self._table.ordered(), file)
        return file.getvalue()

    def __setstate__(self, state: bytes) -> None:
        self._table = Table(*storage.read(io.BytesIO(state), "The pickled table")).decoded()

    def __repr__(self) -> str:
        height, width = self._table.shape
        return (
            f"<Contingency of {self.n_items:,} items: {height:,} true x {width:,} predicted "
            f"clusters, {self._table.n_cells:,} non-zero cells>"
        )

    def _repr_html_(self) -> str:
        """The first rows and columns of the crosstab."""
        rows, columns, counts = self._table.labelled_cells()
        true, pred = self.true_clusters[:MOST_ROWS], self.pred_clusters[:_MOST_COLUMNS]
        shown = (rows < len(true)) & (columns < len(pred))
        corner = np.zeros((len(true), len(pred)), np.int64)
        corner[rows[shown], columns[shown]] = counts[shown]
        header = ["true \\ pred", *(as_text(str(label)) for label in pred)]
        lines = [[as_text(str(x)), *map(str, line)] for x, line in zip(true, corner, strict=True)]
        part = (
            ""
            if corner.shape == self._table.shape
            else f"The first {len(true)} x {len(pred)} of a "
        )
        return Display(header, lines, [part + repr(self)[1:-1]]).html()


def unwrapped(source: Any) -> Any:
    """The engine's table for a `Contingency`. Anything else comes back as it is."""
    return source._table if isinstance(source, Contingency) else source
