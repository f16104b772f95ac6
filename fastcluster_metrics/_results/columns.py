"""Results with a row for each run or cluster, held as columns."""

from collections.abc import Iterator, KeysView, Mapping
from typing import TYPE_CHECKING, Any

from fastcluster_metrics._arrays import Array, read_only
from fastcluster_metrics._display import Display, Displayed

if TYPE_CHECKING:
    from pandas import DataFrame


class ColumnResult(Displayed):
    """As with a DataFrame, `len` counts the rows, and iterating gives the columns' names."""

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = dict(columns)

    def keys(self) -> KeysView[str]:
        """The names of the columns, so that ``dict(result)`` works.

        Returns
        -------
        KeysView of str

        Examples
        --------
        >>> list(evaluate_many([0, 1], [[0, 1]], metrics=["ari", "vi"]).keys())
        ['ari', 'vi']
        """
        return self._columns.keys()

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            raise KeyError(f"{name!r} is not among the columns: {', '.join(self)}")
        return read_only(self._columns[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def _frame(self, index: Any = None) -> "DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns, index, copy=True)


class ClusterReport(ColumnResult):
    """The result of `per_cluster`: a row for each cluster, worst first.

    ``report[column]`` is a read-only array, and `per_cluster` lists the columns. As with a
    DataFrame, ``len`` counts the rows, and iterating gives the names of the columns.

    Parameters
    ----------
    columns : mapping of str to numpy.ndarray
        Arrays of one length.

    Examples
    --------
    >>> report = per_cluster(contingency(["cat", "cat", "dog", "dog"], [0, 0, 1, 2]))
    >>> len(report), report["pieces"].tolist()
    (2, [2, 1])
    """

    def to_pandas(self) -> "DataFrame":
        """Copy the report into pandas.

        Returns
        -------
        pandas.DataFrame
            The same rows and columns.

        Examples
        --------
        >>> report = per_cluster(contingency(["cat", "cat", "dog", "dog"], [0, 0, 1, 2]))
        >>> report.to_pandas().query("pieces > 1")["cluster"].tolist()
        ['dog']
        """
        return self._frame()

    def __reduce__(self) -> tuple[Any, ...]:
        return ClusterReport, (self._columns,)

    def _display(self) -> Display:
        return Display.of(self._columns, len(self))
