"""The scores of many runs, groups or cuts."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers, read_only
from fastcluster_metrics._display import MOST_ROWS, Display, as_text, title_of
from fastcluster_metrics._errors import OptionError
from fastcluster_metrics._labels.arrays import number_objects

from .columns import ColumnResult
from .contingency import Contingency
from .coverage import check_noise_named, check_winner, checked_min_coverage
from .order import best_first, ranks_nothing
from .scores import Scores

if TYPE_CHECKING:
    from pandas import DataFrame

# What a row has beside its keys and its scores, in pandas and in the command's output.
DETAILS = ["n_items", "coverage", "error", "n_unmatched", "n_only_true", "n_only_pred"]
DETAILS += ["options", "scores"]


class BoardRows(NamedTuple):
    """What a leaderboard has for each row. No row is an object, so millions are cheap."""

    names: Array
    columns: Mapping[str, Floats]
    n_items: Integers | int
    coverage: Floats | float
    errors: Mapping[Hashable, str] = {}
    n_unmatched: Integers | tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, outcomes: Mapping[Hashable, Scores | str], metrics: Iterable[str]) -> "BoardRows":
        failed = Scores({})
        runs = [failed if isinstance(run, str) else run for run in outcomes.values()]
        n_unmatched = [run.n_unmatched for run in runs]
        return cls(
            np.fromiter(outcomes, object, len(outcomes)),
            {name: np.array([run.get(name, np.nan) for run in runs]) for name in metrics},
            np.array([run.n_items for run in runs]),
            np.array([run.coverage for run in runs]),
            {name: run for name, run in outcomes.items() if isinstance(run, str)},
            np.array(n_unmatched) if any(map(any, n_unmatched)) else (0, 0),
        )

    def with_rows(self, places: Integers, others: "BoardRows") -> "BoardRows":
        """The others take these places, and bring their errors. The arrays are changed."""
        arrays: list[tuple[Any, Any]] = [
            (self.n_items, others.n_items),
            (self.coverage, others.coverage),
        ]
        for own, new in arrays + [(self.columns[x], others.columns[x]) for x in self.columns]:
            own[places] = new
        return self._replace(errors=others.errors)

    @classmethod
    def by_run(cls, runs: Mapping[Hashable, "BoardRows"]) -> "BoardRows":
        """The rows of several runs, each named by its run and its own name."""
        every = runs.values()
        names = [(run, name) for run, rows in runs.items() for name in rows.names.tolist()]
        metrics = next(iter(every)).columns
        return cls(
            np.fromiter(names, object, len(names)),
            {name: np.concatenate([rows.columns[name] for rows in every]) for name in metrics},
            np.concatenate([np.broadcast_to(x.n_items, len(x.names)) for x in every]),
            np.concatenate([np.broadcast_to(x.coverage, len(x.names)) for x in every]),
            {(run, x): why for run, rows in runs.items() for x, why in rows.errors.items()},
            np.concatenate([np.broadcast_to(x.n_unmatched, (len(x.names), 2)) for x in every]),
        )


class Leaderboard(ColumnResult):
    """Scores with a row for each run, as from `evaluate_many`, or for each group or cut.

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

    # For a suite: `dataset_keys`, `truth_keys` and `unscored`.
    _of_suite: tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]] | None = None

    def __init__(
        self,
        outcomes: Mapping[Hashable, Scores | str],
        directions: Mapping[str, str | None],
        options: Mapping[str, Any],
    ) -> None:
        self._fill(BoardRows.of(outcomes, directions), directions, options)

    def _fill(
        self,
        rows: BoardRows,
        directions: Mapping[str, str | None],
        options: Mapping[str, Any],
        key_names: tuple[Hashable, ...] = (),
        shares_items: bool = True,
        tables: Mapping[Hashable, Contingency] | None = None,
    ) -> None:
        """Runs and cuts share their items, and groups do not."""
        super().__init__(rows.columns)
        self._names, self._errors = rows.names, dict(rows.errors)
        self._n_items, self._coverage = np.asarray(rows.n_items), np.asarray(rows.coverage)
        self._directions, self._options = dict(directions), dict(options)
        self._key_names, self._shares_items = key_names, shares_items
        self._n_unmatched, self._tables = np.asarray(rows.n_unmatched), dict(tables or {})

    @cached_property
    def _listed_names(self) -> tuple[Hashable, ...]:
        return tuple(self._names.tolist())

    @property
    def names(self) -> tuple[Hashable, ...]:
        """Each run's key, column name or position; or each group's label, or each cut's name."""
        return self._listed_names

    @property
    def key_names(self) -> tuple[Hashable, ...]:
        """What each part of the names is, such as ("run", "group"). A part may be called None."""
        n_keys = self._n_parts or 1
        return self._key_names if len(self._key_names) == n_keys else (None,) * n_keys

    @property
    def dataset_keys(self) -> tuple[str, ...] | None:
        """Of a suite's `key_names`, those that name a dataset. None for any other board."""
        return self._of_suite and self._of_suite[0]

    @property
    def truth_keys(self) -> tuple[str, ...]:
        """Of a suite's `key_names`, those that tell one dataset's truths or groups apart."""
        return self._of_suite[1] if self._of_suite else ()

    @property
    def unscored(self) -> tuple[str, ...]:
        """Sentences on the truths and the methods of a suite that have no row."""
        return self._of_suite[2] if self._of_suite else ()

    @property
    def key_columns(self) -> tuple[Array, ...]:
        """For each of the `key_names`, a read-only array with that part of every name."""
        if not self._n_parts:
            return (read_only(self._names),)
        parts = zip(*self._names.tolist(), strict=True)
        return tuple(read_only(np.fromiter(part, object, len(self))) for part in parts)

    @property
    def directions(self) -> Mapping[str, str | None]:
        """Each metric's better end: "max", "min", or None if it only describes a clustering."""
        return MappingProxyType(self._directions)

    @property
    def errors(self) -> Mapping[Hashable, str]:
        """Why each failed run has NaN, by its name."""
        return MappingProxyType(self._errors)

    @property
    def n_items(self) -> Integers:
        """The number of items scored in each run; 0 if it failed."""
        return np.broadcast_to(read_only(self._n_items), len(self))

    @property
    def coverage(self) -> Floats:
        """Each run's coverage, as in `Scores`."""
        return np.broadcast_to(read_only(self._coverage), len(self))

    @property
    def n_unmatched(self) -> Integers:
        """A row for each run, as in `Scores`. A group has the numbers of its whole run."""
        return np.broadcast_to(read_only(self._n_unmatched), (len(self), 2))

    @property
    def tables(self) -> Mapping[Hashable, Contingency]:
        """Each counted run's table, by its name, if `evaluate_many` was asked to keep them."""
        return MappingProxyType(self._tables)

    @property
    def options(self) -> Mapping[str, Any]:
        """The conventions that the scores were computed with, by argument name."""
        return MappingProxyType(self._options)

    def best(self, metric: str, *, min_coverage: float | None = None) -> Hashable:
        """Find the best run by one metric.

        Parameters
        ----------
        metric : str
            One of the board's metrics. Lower is better for those that `evaluate` lists so, and for
            ``davies_bouldin`` and ``inertia``.
        min_coverage : float, optional
            Choose among the runs that have at least this coverage, however they differ in it.

        Returns
        -------
        hashable
            The run's name; the first, if several tie. Failed runs are skipped.

        Raises
        ------
        ValueError
            If every run failed, a run's -1 is unexplained, or the metric has no better end.
            Also, without `min_coverage`, if the best run's coverage is over 0.01 below another's
            and the policy rewards that: "drop", or "singletons" with a metric such as ``purity``.

        Examples
        --------
        >>> evaluate_many([0, 0, 1, 1], {"split": [0, 0, 1, 2], "right": [5, 5, 3, 3]}).best("ari")
        'right'
        """
        name: Hashable = self._names.item(self._winner(metric, checked_min_coverage(min_coverage)))
        return name

    def _winner(self, metric: str, min_coverage: float | None) -> int:
        """The position of the best run."""
        is_scored = ~np.isnan(self[metric])
        if self._of_suite:
            raise ValueError(
                "These rows have several keys, so no single one is the best. Use rank."
            )
        if self._directions[metric] is None:
            raise ranks_nothing(metric)
        check_noise_named(self._errors.items())
        if not is_scored.any():
            hint = "The reasons are in .errors." if self._errors else "Ask for it alone to see why."
            raise ValueError(f"No run has a value of {metric!r}. {hint}")
        highest = float(np.max(self.coverage, where=is_scored, initial=0))
        if min_coverage is not None and highest < min_coverage:
            cause = f"No run covers {min_coverage:g} of the items: the most is {highest:.3g}."
            raise OptionError(cause, "min_coverage")
        for row, most in self._winners_and_coverages(metric) if min_coverage is None else ():
            rule = self._options.get("unassigned", "raise")
            check_winner(self._names.item(row), self.coverage[row], most, metric, rule)
        return int(self.order(metric, most=1, min_coverage=min_coverage)[0])

    def _winners_and_coverages(self, metric: str) -> Iterable[tuple[int, float]]:
        """Among the rows that label the same items: the best, and the largest coverage of any."""
        coverage, is_scored = self.coverage, ~np.isnan(self[metric])
        if self._shares_items:
            return [(self.order(metric, most=1)[0], np.max(coverage, where=is_scored, initial=0))]
        if not self._n_parts:
            return []
        groups, order = number_objects(self.key_columns[-1].tolist())[0], self.order(metric)
        firsts = order[np.unique(groups[order], return_index=True)[1]]
        highest = np.zeros(1 + groups.max())
        np.maximum.at(highest, groups[is_scored], coverage[is_scored])
        return zip(firsts.tolist(), highest[groups[firsts]].tolist(), strict=True)

    def order(
        self,
        metric: str | None = None,
        *,
        most: int | None = None,
        min_coverage: float | None = None,
    ) -> Integers:
        """Sort the runs by one metric. Unlike `best`, this names no winner, and refuses nothing.

        Parameters
        ----------
        metric : str, optional
            By default, the first that has a better end.
        most : int, optional
            How many runs to give. By default, all.
        min_coverage : float, optional
            The runs that have less coverage come after the others.

        Returns
        -------
        numpy.ndarray of int
            The runs' positions, best first. Ties keep their order, and failed runs come last.

        Examples
        --------
        >>> evaluate_many([0, 0, 1, 1], [[0, 0, 1, 2], [5, 5, 3, 3]]).order("ari").tolist()
        [1, 0]
        """
        if not (metric := metric or next(filter(self._directions.get, self), None)):
            return np.arange(len(self))[:most]
        is_eligible = self.coverage >= min_coverage if min_coverage else None
        return best_first(self[metric], self._directions[metric], most, is_eligible)

    def to_pandas(self, *, details: bool = False) -> "DataFrame":
        """Copy the scores into pandas.

        Parameters
        ----------
        details : bool, default=False
            Whether to add the columns ``n_items``, ``coverage`` and ``error``, and to keep the
            name of the runs' index. Names that are tuples of one length then make a MultiIndex,
            as those of a suite always do.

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
        import pandas as pd

        names = self._names.tolist() if self._names.dtype == object else self._names.copy()
        if not details and not self._of_suite:
            return self._frame(names)
        errors = np.full(len(self), None)
        if self._errors:
            errors[:] = list(map(self._errors.get, self.names))
        frame = self._frame(pd.MultiIndex.from_tuples(names) if self._n_parts else names)
        frame.index.names = self.key_names
        if not details:
            return frame
        return frame.assign(n_items=self.n_items, coverage=self.coverage, error=errors)

    @property
    def _n_parts(self) -> int:
        """The length of the names, if they are all tuples of one length. Otherwise 0."""
        if not len(self) or not isinstance(self._names[0], tuple):
            return 0
        lengths = {len(name) if isinstance(name, tuple) else 0 for name in self._names}
        return lengths.pop() if len(lengths) == 1 else 0

    def __getstate__(self) -> tuple[Any, ...]:
        rows = self._names, self._columns, self._n_items, self._coverage, self._errors
        about = self._directions, self._options, self._key_names, self._shares_items
        return *rows, *about, self._n_unmatched, self._tables, self._of_suite

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        rows, about, later = state[:5], state[5:9], state[9:]
        (n_unmatched, tables), self._of_suite = later[:2] or ((0, 0), {}), (*later[2:], None)[0]
        directions, options, key_names, shares_items = about
        self._fill(
            BoardRows._make([*rows, n_unmatched]),
            directions,
            options,
            key_names,
            shares_items,
            tables,
        )

    def _display(self) -> Display:
        coverage = self.coverage
        rows = np.arange(len(self))[:MOST_ROWS] if self._of_suite else self.order(most=MOST_ROWS)
        columns: dict[str, Any] = {name: column[rows] for name, column in self._columns.items()}
        columns |= {"coverage": coverage[rows]} if (coverage < 1).any() else {}
        if self._n_unmatched.any():
            only_true, only_pred = self.n_unmatched[rows].T
            columns |= {"ids only in truth": only_true, "only in run": only_pred}
        errors = itertools.islice(self._errors.items(), MOST_ROWS)
        if self._of_suite:
            keys = {
                str(x): list(map(str, y[rows]))
                for x, y in zip(self._key_names, self.key_columns, strict=True)
            }
            failures = [f"{as_text(title_of(x), 100)} failed: {as_text(y, 400)}" for x, y in errors]
            failures += (as_text(note, 400) for note in self.unscored)
            return Display.of({**keys, **columns}, len(self), failures)._replace(n_keys=len(keys))
        noun = ", ".join(str(name) for name in self._key_names if name is not None)
        noun = "run" if noun in columns else noun or "run"
        prefix = "" if self._shares_items else f"{as_text(noun)} "  # "2 failed" would be a count.
        failures = [f"{prefix}{as_text(str(x))} failed: {as_text(why, 400)}" for x, why in errors]
        names = list(map(str, self._names[rows].tolist()))
        return Display.of({noun: names, **columns}, len(self), failures)
