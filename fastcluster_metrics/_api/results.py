"""The results: the scores of one clustering, and tables with a row for each run or cluster."""

from collections.abc import Hashable, Iterator, KeysView, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers, read_only
from fastcluster_metrics._errors import warn

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ROWS_SHOWN = 30


class Scores(Mapping[str, float]):
    """The result of `evaluate` or `evaluate_internal`: an immutable mapping from metric to value.

    The metrics are in the order in which they were asked for. It prints as a table, and
    ``dict(scores)`` gives a plain copy.

    Parameters
    ----------
    values : mapping of str to float
        The score by each metric.
    n_items, coverage, options
        The attributes of those names.

    Examples
    --------
    >>> scores = evaluate([0, 0, 1, 1], [0, 0, 1, None], metrics="ari", unassigned="drop")
    >>> scores["ari"], scores.n_items, scores.coverage
    (1.0, 3, 0.75)
    """

    __slots__ = ("_coverage", "_n_items", "_options", "_values")

    def __init__(
        self, values: Mapping[str, float], n_items: int, coverage: float, options: Mapping[str, Any]
    ) -> None:
        self._values, self._options = dict(values), dict(options)
        self._n_items, self._coverage = n_items, coverage

    @property
    def n_items(self) -> int:
        """The number of items scored, after any were dropped."""
        return self._n_items

    @property
    def coverage(self) -> float:
        """Of the items that the truth assigns, the share that the prediction assigns too.

        For the internal indices, it is the share of the points that are assigned.
        """
        return self._coverage

    @property
    def options(self) -> Mapping[str, Any]:
        """The conventions that the scores were computed with, by argument name."""
        return MappingProxyType(self._options)

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            raise KeyError(f"{name!r} is not among the metrics computed: {', '.join(self)}")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scores, (self._values, self._n_items, self._coverage, self._options)

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        digits = max([9, *(len(f"{value:.6f}") for value in self.values())])
        lines = [f"{name:<{width}}  {value:{digits}.6f}" for name, value in self.items()]
        return "\n".join([*lines, f"{self.n_items:,} items, coverage {self.coverage:.6g}"])


class Columns:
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

    def _frame(self, index: Sequence[Any] | None = None) -> "DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns, index, copy=True)


class ClusterReport(Columns):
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

    def __repr__(self) -> str:
        return as_table(self._columns, range(len(self)))


class Leaderboard(Columns):
    """The result of `evaluate_many` or `evaluate_internal_many`: a row for each run.

    ``board[metric]`` is a read-only array over the runs, in their own order, with NaN for a run
    that failed. As with a DataFrame, ``len`` counts the runs, and iterating gives the metrics. It
    prints the best 30 runs, by the first metric that has a better end, and then the failures.

    Parameters
    ----------
    outcomes : mapping of name to Scores or str
        Each run's scores, or the reason why it has none.
    directions : mapping of str to {"max", "min", None}
        Each metric, and its better end.
    options : mapping
        The attribute of that name.

    Examples
    --------
    >>> board = evaluate_many([0, 0, 1, 1], {"lump": [0, 0, 0, 0], "right": [5, 5, 3, 3]})
    >>> board.names, board["acc"].tolist()
    (('lump', 'right'), [0.5, 1.0])
    """

    def __init__(
        self,
        outcomes: Mapping[Hashable, Scores | str],
        directions: Mapping[str, str | None],
        options: Mapping[str, Any],
    ) -> None:
        self._outcomes, self._directions = dict(outcomes), dict(directions)
        self._options = dict(options)
        runs = [{} if isinstance(run, str) else run._values for run in outcomes.values()]
        super().__init__(
            {name: np.array([run.get(name, np.nan) for run in runs]) for name in directions}
        )

    @property
    def names(self) -> tuple[Hashable, ...]:
        """Each run's key or column name, or else its position."""
        return tuple(self._outcomes)

    @property
    def errors(self) -> Mapping[Hashable, str]:
        """Why each failed run has NaN, by its name."""
        outcomes = self._outcomes.items()
        return MappingProxyType({name: run for name, run in outcomes if isinstance(run, str)})

    @property
    def n_items(self) -> Integers:
        """The number of items scored in each run; 0 if it failed."""
        return read_only(np.array([getattr(x, "n_items", 0) for x in self._outcomes.values()]))

    @property
    def coverage(self) -> Floats:
        """Each run's coverage, as in `Scores`."""
        runs = self._outcomes.values()
        return read_only(np.array([getattr(run, "coverage", np.nan) for run in runs]))

    @property
    def options(self) -> Mapping[str, Any]:
        """The conventions that the scores were computed with, by argument name."""
        return MappingProxyType(self._options)

    def best(self, metric: str) -> Hashable:
        """Find the best run by one metric.

        Parameters
        ----------
        metric : str
            One of the board's metrics. Lower is better for the ``vi`` family and
            ``davies_bouldin``, and higher for the others.

        Returns
        -------
        hashable
            The run's name; the first, if several tie. Failed runs are skipped.

        Raises
        ------
        ValueError
            If every run failed, or the metric has no better end, as the entropies and ``emi``.

        Warns
        -----
        UserWarning
            If the runs dropped different numbers of items. A run then gains by leaving its hard
            items out; ``unassigned="singletons"`` scores all runs on the same items.

        Examples
        --------
        >>> evaluate_many([0, 0, 1, 1], {"split": [0, 0, 1, 2], "right": [5, 5, 3, 3]}).best("ari")
        'right'
        """
        values = self[metric]
        if self._directions[metric] is None:
            raise ValueError(
                f"{metric!r} describes a clustering and does not judge it, so no run is best by "
                "it. Choose another metric."
            )
        if np.isnan(values).all():
            raise ValueError(f"No run has a value of {metric!r}. The reasons are in .errors.")
        best, scored = int(self._ranking(metric)[0]), ~np.isnan(values)
        if "drop" in self._options.get("unassigned", "") and np.ptp(self.n_items[scored]):
            coverage = self.coverage
            warn(
                f"The runs were scored on different items. The best, {self.names[best]!r}, has "
                f"coverage {coverage[best]:.3g}, in a range from {np.nanmin(coverage):.3g} to "
                f"{np.nanmax(coverage):.3g}. Dropping favours the run that leaves out most; "
                "unassigned='singletons' compares them on the same items."
            )
        return self.names[best]

    def to_pandas(self) -> "DataFrame":
        """Copy the scores into pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each run, indexed by its name, and a column for each metric.

        Examples
        --------
        >>> evaluate_many([0, 0, 1, 1], {"lump": [0, 0, 0, 0]}, metrics=["ari", "acc"]).to_pandas()
              ari  acc
        lump  0.0  0.5
        """
        return self._frame(list(self.names))

    @property
    def _leading_metric(self) -> str | None:
        return next(filter(self._directions.get, self), None)

    def _ranking(self, metric: str | None) -> Integers:
        """The runs' positions, best first and NaN last."""
        if metric is None:
            return np.arange(len(self))
        sign = 1 if self._directions[metric] == "min" else -1
        return np.argsort(sign * self[metric], stable=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Leaderboard, (self._outcomes, self._directions, self._options)

    def __repr__(self) -> str:
        columns = {"run": [str(name) for name in self.names], **self._columns}
        if (self.coverage < 1).any():
            columns["coverage"] = self.coverage
        errors = list(self.errors.items())[:MOST_ROWS_SHOWN]
        failures = [f"{as_text(str(name))} failed: {as_text(why, 400)}" for name, why in errors]
        return "\n".join([as_table(columns, self._ranking(self._leading_metric)), *failures])


def as_text(value: object, width: int = 40) -> str:
    """A label or a number for display. Control characters are escaped."""
    if isinstance(value, float | np.floating):
        return f"{value:.6f}"
    text = str(value)
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def as_table(columns: Mapping[str, Any], order: Sequence[int] | Array) -> str:
    """The rows in that order, with the first column aligned left and the others right."""
    shown = order[:MOST_ROWS_SHOWN]
    texts = [[name, *(as_text(column[row]) for row in shown)] for name, column in columns.items()]
    padded = [
        [(text.rjust if place else text.ljust)(max(map(len, column))) for text in column]
        for place, column in enumerate(texts)
    ]
    lines = ["  ".join(row) for row in zip(*padded, strict=True)]
    if len(order) > len(shown):
        lines.append(f"... and {len(order) - len(shown):,} more")
    return "\n".join(lines)
