"""The scores of many runs, groups or cuts."""

import itertools
from collections.abc import Hashable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array, Floats, Integers, read_only
from fastcluster_metrics._display import MOST_ROWS, Display, as_text
from fastcluster_metrics._errors import OptionError
from fastcluster_metrics._registry import REGISTRY
from fastcluster_metrics._table.policy import LOOKS_LIKE_NOISE

from .columns import ColumnResult
from .coverage import check_winner, checked_min_coverage
from .scores import Scores

if TYPE_CHECKING:
    from pandas import DataFrame


class BoardRows(NamedTuple):
    """What a leaderboard has for each row. No row is an object, so millions are cheap."""

    names: Array
    columns: Mapping[str, Floats]
    n_items: Integers | int
    coverage: Floats | float
    errors: Mapping[Hashable, str] = {}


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

    def __init__(
        self,
        outcomes: Mapping[Hashable, Scores | str],
        directions: Mapping[str, str | None],
        options: Mapping[str, Any],
    ) -> None:
        failed = Scores({})
        runs = [failed if isinstance(run, str) else run for run in outcomes.values()]
        rows = BoardRows(
            np.fromiter(outcomes, object, len(outcomes)),
            {name: np.array([run.get(name, np.nan) for run in runs]) for name in directions},
            np.array([run.n_items for run in runs]),
            np.array([run.coverage for run in runs]),
            {name: run for name, run in outcomes.items() if isinstance(run, str)},
        )
        self._fill(rows, directions, options)

    def _fill(
        self,
        rows: BoardRows,
        directions: Mapping[str, str | None],
        options: Mapping[str, Any],
        levels: tuple[Hashable, ...] = (),
        shares_items: bool = True,
    ) -> None:
        """`levels` say what the names are, or each part of them.

        Runs and cuts label the same items, and groups do not.
        """
        super().__init__(rows.columns)
        self._names, self._errors = rows.names, dict(rows.errors)
        self._n_items, self._coverage = np.asarray(rows.n_items), np.asarray(rows.coverage)
        self._directions, self._options = dict(directions), dict(options)
        self._levels, self._shares_items = levels, shares_items

    @cached_property
    def _listed_names(self) -> tuple[Hashable, ...]:
        return tuple(self._names.tolist())

    @property
    def names(self) -> tuple[Hashable, ...]:
        """Each run's key, column name or position; or each group's label, or each cut's name."""
        return self._listed_names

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
        if self._directions[metric] is None:
            raise ranks_nothing(metric)
        if doubt := next((x for x in self._errors.items() if LOOKS_LIKE_NOISE in x[1]), None):
            raise ValueError(
                f"The best run may be {doubt[0]!r}, which has no score yet. {doubt[1]}"
            )
        if not is_scored.any():
            raise ValueError(f"No run has a value of {metric!r}. The reasons are in .errors.")
        best, coverage = int(self._ranking(metric, 1, min_coverage)[0]), self.coverage
        highest = float(np.max(coverage, where=is_scored, initial=0))
        if min_coverage is not None and highest < min_coverage:
            cause = f"No run covers {min_coverage:g} of the items: the most is {highest:.3g}."
            raise OptionError(cause, "min_coverage")
        if min_coverage is None and self._shares_items:
            rule = self._options.get("unassigned", "raise")
            check_winner(self._names.item(best), coverage[best], highest, metric, rule)
        return best

    def to_pandas(self, *, details: bool = False) -> "DataFrame":
        """Copy the scores into pandas.

        Parameters
        ----------
        details : bool, default=False
            Whether to add the columns ``n_items``, ``coverage`` and ``error``, and to keep the
            name of the runs' index. Names that are tuples of one length then make a MultiIndex.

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
        if not details:
            return self._frame(names)
        errors = np.full(len(self), None)
        if self._errors:
            errors[:] = list(map(self._errors.get, self.names))
        frame = self._frame(pd.MultiIndex.from_tuples(names) if self._n_parts else names)
        if len(self._levels) == frame.index.nlevels:
            frame.index.names = self._levels
        return frame.assign(n_items=self.n_items, coverage=self.coverage, error=errors)

    @property
    def _n_parts(self) -> int:
        """The length of the names, if they are all tuples of one length. Otherwise 0."""
        if not len(self) or not isinstance(self._names[0], tuple):
            return 0
        lengths = {len(name) if isinstance(name, tuple) else 0 for name in self._names}
        return lengths.pop() if len(lengths) == 1 else 0

    @property
    def _noun(self) -> str:
        """What a row is called."""
        return ", ".join(str(level) for level in self._levels if level is not None) or "run"

    @property
    def _leading_metric(self) -> str | None:
        return next(filter(self._directions.get, self), None)

    def _ranking(
        self, metric: str | None, most: int | None = None, min_coverage: float | None = None
    ) -> Integers:
        """The positions of the best runs, best first. Those that cover less, and NaN, come last."""
        if metric is None:
            return np.arange(len(self))[:most]
        faults = self[metric] if self._directions[metric] == "min" else -self[metric]
        if min_coverage:
            return np.lexsort((faults, ~(self.coverage >= min_coverage), np.isnan(faults)))[:most]
        rows = np.arange(len(self))
        if most and most < len(self):
            rows = np.flatnonzero(~(faults > np.partition(faults, most - 1)[most - 1]))
        return rows[np.argsort(faults[rows], stable=True)[:most]]

    def __getstate__(self) -> tuple[Any, ...]:
        rows = self._names, self._columns, self._n_items, self._coverage, self._errors
        return *rows, self._directions, self._options, self._levels, self._shares_items

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._fill(BoardRows(*state[:5]), *state[5:])

    def _display(self) -> Display:
        rows, coverage = self._ranking(self._leading_metric, MOST_ROWS), self.coverage
        columns = {name: column[rows] for name, column in self._columns.items()}
        columns |= {"coverage": coverage[rows]} if (coverage < 1).any() else {}
        noun = "run" if self._noun in columns else self._noun
        errors = itertools.islice(self._errors.items(), MOST_ROWS)
        prefix = "" if self._shares_items else f"{as_text(noun)} "  # "2 failed" would be a count.
        failures = [f"{prefix}{as_text(str(x))} failed: {as_text(why, 400)}" for x, why in errors]
        names = list(map(str, self._names[rows].tolist()))
        return Display.of({noun: names, **columns}, len(self), failures)


def ranks_nothing(metric: str) -> ValueError:
    return ValueError(
        f"{metric!r} describes a clustering and does not judge it, so no run is best by it. Choose "
        "another metric."
    )


def direction_of(metric: str) -> str:
    """The better end of a metric that is to rank clusterings."""
    if not (direction := REGISTRY[metric].best):
        raise ranks_nothing(metric)
    return direction
