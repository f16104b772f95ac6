"""The results of `intervals`, `compare` and `contenders`."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeVar

from fastcluster_metrics._display import Display, Displayed, as_text

from .leaderboard import Leaderboard
from .scores import about_unmatched

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_FOLDS = 32  # Clusters or groups are left out in at most this many folds.
_SHOWN = "value", "standard_error", "low", "high", "coverage", "p_value"


def _scope(noun: str, level: float, unit: str, fewest: int, most: int) -> str:
    count = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    folds = f" in {MOST_FOLDS} folds" if unit != "items" and most > MOST_FOLDS else ""
    return f"{100 * level:.10g}% {noun} over {count} {unit}{folds}"


@dataclass(frozen=True, repr=False)
class Interval:
    """A score with its error bar, as `intervals` gives one for each metric.

    Parameters
    ----------
    value : float
        The score that `evaluate` gives.
    standard_error : float
        The jackknife's estimate of how much the score varies between test sets.
    low, high : float
        The bounds. Near a perfect score they are not symmetric.
    unit : {"items", "clusters", "groups"}
        What a new test set would have new ones of.
    n_units : int
        How many of those this test set has.
    level : float
        How often such bounds are meant to hold the mean score.
    coverage : float
        As in `Scores`: the share of the items with a true cluster that have a predicted one.

    Examples
    --------
    >>> intervals(Contingency.from_counts([[30, 10], [20, 40]]), unit="items")["acc"]
    0.700000 (0.593641 to 0.778521: 95% interval over 100 items)
    """

    value: float
    standard_error: float
    low: float
    high: float
    unit: str
    n_units: int
    level: float
    coverage: float

    def __repr__(self) -> str:
        scope = _scope("interval", self.level, self.unit, self.n_units, self.n_units)
        scope += f", coverage {self.coverage:.6g}" if self.coverage < 1 else ""
        return f"{as_text(self.value)} ({as_text(self.low)} to {as_text(self.high)}: {scope})"


@dataclass(frozen=True, repr=False)
class Difference(Interval):
    """One run's score less another's, as `compare` gives one for each metric.

    Parameters
    ----------
    value, standard_error, low, high, unit, n_units, level, coverage
        As in `Interval`, for the difference. The bounds are symmetric, and the coverage is the
        lower of the two runs'.
    p_value : float
        How often two equally good runs would differ by this much or more, either way.

    Examples
    --------
    >>> truth, a, b = [0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 1, 1]
    >>> compare(truth, a, b, unit="items", sample_weight=[45, 5, 25, 25])["acc"]
    0.050000 (0.006537 to 0.093463: 95% interval over 100 items), p = 0.0246
    """

    p_value: float

    def __repr__(self) -> str:
        return f"{super().__repr__()}, p = {self.p_value:.3g}"


Entry = TypeVar("Entry", bound=Interval)


def is_contender(to_best: Difference, n_runs: int, min_coverage: float | None) -> bool:
    covers_enough = to_best.coverage >= (min_coverage or 0)
    return covers_enough and to_best.p_value >= least_p_value(to_best.level, n_runs)


def rule_for_contenders(level: float, n_runs: int) -> str:
    least = least_p_value(level, n_runs)
    return f"Among {n_runs:,} runs, a contender has p >= {least:.3g} against the best"


def _shown(columns: dict[str, list[Any]], notes: list[str]) -> Display:
    """Every row is shown. The coverage is left out where it is 1."""
    if min(columns.get("coverage", ()), default=1) == 1:
        columns.pop("coverage", None)
    if "p_value" in columns:
        columns["p_value"] = [f"{p:.3g}" for p in columns["p_value"]]
    rows = zip(*(map(as_text, column) for column in columns.values()), strict=True)
    return Display(list(map(as_text, columns)), list(rows), notes)


def _columns(entries: Iterable[Interval]) -> dict[str, list[Any]]:
    rows = list(map(asdict, entries))
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}


def scopes(entries: Iterable[Interval]) -> list[str]:
    """What the intervals are over, in words. Runs with other ids differ in their numbers."""
    counts = defaultdict[tuple[float, str], list[int]](list)
    for entry in entries:
        counts[entry.level, entry.unit].append(entry.n_units)
    return [_scope("intervals", *key, min(own), max(own)) for key, own in counts.items()]


class Intervals(Displayed, dict[Any, Entry]):
    """A dict of `Interval` or of `Difference`, by metric or by run. It prints as a table.

    Parameters
    ----------
    entries : mapping or iterable of pairs, optional
        As for a dict.

    Examples
    --------
    >>> table = Contingency.from_counts([[30, 10], [20, 40]])
    >>> intervals(table, unit="items", metrics=["ari", "acc"])
            value  standard_error        low      high
    ari  0.151775        0.075142  -0.011002  0.288343
    acc  0.700000        0.046057   0.593641  0.778521
    95% intervals over 100 items
    """

    #: As in `Scores`. For a comparison, each is the larger of the two runs' numbers.
    n_unmatched: tuple[int, int] = (0, 0)

    def __init__(self, entries: Mapping[Any, Entry] | Iterable[tuple[Any, Entry]] = (), /) -> None:
        super().__init__(entries)

    def to_pandas(self) -> "DataFrame":
        """Copy the intervals into pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each key, and a column for each attribute of its entry.

        Examples
        --------
        >>> table = Contingency.from_counts([[30, 10], [20, 40]])
        >>> intervals(table, unit="items").to_pandas().loc["acc", "unit"]
        'items'
        """
        import pandas as pd

        return pd.DataFrame(_columns(self.values()), list(self))

    def _display(self) -> Display:
        columns = {name: x for name, x in _columns(self.values()).items() if name in _SHOWN}
        return _shown(
            {"": list(map(str, self)), **columns},
            [*scopes(self.values()), *about_unmatched(self.n_unmatched)],
        )


class Contenders(Displayed, list[Hashable]):
    """The result of `contenders`: a list of the runs that cannot be told from the best, best first.

    It prints a table of all the runs.

    Parameters
    ----------
    names : iterable
        The entries of the list.
    metric : str
        The metric by which the runs were judged.
    intervals : Intervals
        The score of every run, best first.
    differences : Intervals
        Every run's score less that of the best. Their bounds and p-values are for one comparison;
        only the list allows for the number of runs. A run that cannot be compared has none.
    all_intervals : mapping of name to Intervals
        Every scored run's intervals, by each of the metrics.
    board : Leaderboard
        Every run's scores in the given order, and the reasons of those that failed.

    Examples
    --------
    >>> runs = {"right": [0, 0, 1, 1], "close": [0, 1, 1, 1], "wrong": [0, 0, 1, 0]}
    >>> contenders([0, 0, 1, 1], runs, metric="acc", unit="items", sample_weight=[49, 1, 25, 25])
    run         acc       low      high   p_value  contender
    right  1.000000  0.961019  1.000000         1        yes
    close  0.990000  0.942364  0.998265      0.32        yes
    wrong  0.750000  0.647456  0.822717  1.02e-07         no
    95% intervals over 100 items
    Among 3 runs, a contender has p >= 0.025 against the best.
    """

    # A result that an earlier release saved has neither of these.
    all_intervals: Mapping[Hashable, Intervals[Interval]] = MappingProxyType({})
    board: Leaderboard | None = None

    def __init__(
        self,
        names: Iterable[Hashable] = (),
        metric: str = "",
        intervals: Mapping[Hashable, Interval] | None = None,
        differences: Mapping[Hashable, Difference] | None = None,
        all_intervals: Mapping[Hashable, Intervals[Interval]] | None = None,
        board: Leaderboard | None = None,
    ) -> None:
        super().__init__(names)
        self.metric = metric
        self.intervals: Intervals[Interval] = Intervals(intervals or {})
        self.differences: Intervals[Difference] = Intervals(differences or {})
        self.all_intervals, self.board = dict(all_intervals or {}), board

    def to_pandas(self) -> "DataFrame":
        """Copy every run's interval and verdict into pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each run, best first, with the columns of `Intervals.to_pandas`, then
            ``p_value`` and ``contender``.

        Examples
        --------
        >>> runs = {"right": [0, 0, 1, 1], "wrong": [0, 0, 1, 0]}
        >>> found = contenders([0, 0, 1, 1], runs, unit="items", sample_weight=[25] * 4)
        >>> found.to_pandas()["contender"].tolist()
        [True, False]
        """
        verdicts = [name in self for name in self.intervals]
        return self.intervals.to_pandas().assign(p_value=self._p_values, contender=verdicts)

    @property
    def _p_values(self) -> list[float]:
        return [getattr(self.differences.get(name), "p_value", math.nan) for name in self.intervals]

    def _display(self) -> Display:
        runs = list(self.intervals.values())
        columns: dict[str, list[Any]] = {
            "run": list(map(str, self.intervals)),
            self.metric: [run.value for run in runs],
            **{name: [getattr(run, name) for run in runs] for name in ("low", "high", "coverage")},
            "p_value": self._p_values,
            "contender": ["yes" if name in self else "no" for name in self.intervals],
        }
        rule = [f"{rule_for_contenders(run.level, len(runs))}." for run in runs[1:2]]
        notes = [*scopes(runs), *rule]
        for name, found in self.all_intervals.items():
            notes += about_unmatched(found.n_unmatched, as_text(str(name)))
        for name, why in self.board.errors.items() if self.board else ():
            notes.append(f"{as_text(str(name))} failed: {as_text(why, 400)}")
        return _shown(columns, notes)


def least_p_value(level: float, n_runs: int) -> float:
    """A contender's least p: Bonferroni's bound over the other runs, as any might have won."""
    return (1 - level) / max(1, n_runs - 1)
