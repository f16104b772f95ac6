"""Several runs against one truth, with the same units left out of each."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import warn
from fastcluster_metrics._labels.labelling import Paired
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._results.error_bars import (
    Contenders,
    Difference,
    Interval,
    Intervals,
    is_contender,
)
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.pairs import HeldPair, Pair
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._scoring.runner import Runner
from fastcluster_metrics._scoring.truth import Truth

from .by_folds import by_clusters, by_groups
from .by_items import ByItems
from .items import BLOCK, HeldReplicates, StoredReplicates
from .jackknife import Jackknife, Replicated
from .triples import count_codes, merge_equal_items
from .units import Unit


def jackknife_of(
    request: Request, pair: Pair, unit: Unit, context: Context, is_paired: bool = False
) -> tuple[Jackknife, Table | None]:
    """The run, and its table unless it was counted by group."""
    if unit == "groups":
        return by_groups(request, pair, context), None
    if pair.group_names is not None:
        raise ValueError(
            Message(
                f"Its items are in groups. Pass {setting(unit='groups')}, which scores them all "
                "together, or leave out the groups."
            )
        )
    table = pair.table(context)
    if unit == "items":
        return ByItems(request, table, context, is_paired), table
    if not isinstance(pair, HeldPair) and pair.has_unnamed_clusters:
        raise ValueError(
            "The truth leaves its singletons out, so they have no names to be units. Give it as a "
            "table, with a row for each id."
        )
    return by_clusters(request, table, context), table


class _Compared(NamedTuple):
    """What is kept of a run."""

    scores: Scores
    intervals: Intervals[Interval]
    replicated: Replicated
    cautions: Mapping[str, str]
    items: Any = None  # if those are the unit: `HeldReplicates` or `StoredReplicates`
    own_columns: str = ""  # as in `FilePair`


class Comparison:
    """The runs are compared by the `metrics`. Each gets its own intervals if `has_intervals`."""

    def __init__(
        self,
        request: Request,
        truth: Truth,
        runner: Runner,
        unit: Unit,
        level: float,
        metrics: Sequence[str],
        has_intervals: bool,
    ) -> None:
        self._request, self._runner, self._context = request, runner, runner.context
        self._unit, self._level = unit, level
        self._metrics, self._has_intervals = metrics, has_intervals
        self._stored: StoredReplicates | None = None
        outcomes = {run.name: run.labels for run in truth.pairs(self._prepare)}
        outcomes |= self._of_held({x: y.paired for x, y in outcomes.items() if type(y) is HeldPair})
        self.runs = {name: x for name, x in outcomes.items() if isinstance(x, _Compared)}
        self._note_cautions()
        self.board = request.leaderboard(outcomes | {x: run.scores for x, run in self.runs.items()})

    def _note_cautions(self) -> None:
        """Each kind is said once, for the first run that it concerns and the number of others."""
        names = defaultdict[str, list[Hashable]](list)
        for name, run in self.runs.items():
            for key in run.cautions:
                names[key].append(name)
        for key, (first, *others) in names.items():
            where = self._runner.names[first] + (f" and {len(others):,} more" if others else "")
            self._runner.caution({key: f"In {where}: {self.runs[first].cautions[key]}"})

    def _prepare(self, pair: Pair) -> HeldPair | _Compared:
        """Items in memory wait, as two runs are counted faster together."""
        if isinstance(pair, HeldPair):
            if self._unit == "items":
                return pair
            return self._kept(jackknife_of(self._request, pair, self._unit, self._context)[0])
        is_paired = bool(self._metrics) and not self._runner.is_only_run
        run, table = jackknife_of(self._request, pair, self._unit, self._context, is_paired)
        kept = self._kept(run)
        if not isinstance(run, ByItems):
            return kept._replace(own_columns=pair.own_columns)
        if is_paired and table:
            self._stored = StoredReplicates(run, pair, table, self._stored)
        return kept._replace(items=self._stored)

    def _of_held(self, runs: Mapping[Hashable, Paired]) -> dict[Hashable, Any]:
        names, pairs = list(runs), list(runs.values())
        is_merged = len(pairs) == 2 and not any(paired.joined for paired in pairs)
        # Two large runs are scored at once, as parts of each are serial.
        is_parallel = len(pairs) == 2 and len(pairs[0].true.codes) > BLOCK
        if is_merged:
            pairs = [*merge_equal_items(pairs[0], pairs[1], self._context)]

        def keep(paired: Paired) -> _Compared:
            table, codes = count_codes(paired, self._context)
            run = ByItems(self._request, table, self._context, is_paired=True)
            return self._kept(run)._replace(items=HeldReplicates(paired, codes, run, is_merged))

        def attempt(place: int) -> Any:
            return self._runner.attempt(self._runner.names[names[place]], keep, pairs[place])

        return dict(
            zip(names, self._context.map(attempt, range(len(names)), is_parallel), strict=True)
        )

    def _kept(self, run: Jackknife) -> _Compared:
        self._runner.note(run.findings)
        replicated = run.replicated()
        intervals = run.intervals(replicated, self._level) if self._has_intervals else Intervals()
        return _Compared(run.scores, intervals, replicated.only(self._metrics), run.cautions())

    def difference(self, name: Hashable, other_name: Hashable) -> Intervals[Difference]:
        one, other = self.runs[name], self.runs[other_name]
        if one.own_columns != other.own_columns:
            raise ValueError("Each run has its own weights or groups. Put those in the truth.")
        found = one.replicated.less(
            other.replicated,
            self._level,
            lambda sums: one.items.add_with(other.items, sums, self._context),
        )
        n_true, n_pred = map(max, one.scores.n_unmatched, other.scores.n_unmatched)
        found.n_unmatched = n_true, n_pred
        return found

    def contenders(self, metric: str | None, min_coverage: float | None) -> Contenders:
        """Compare each run with the best."""
        board, runner = self.board, self._runner
        every = {name: run.intervals for name, run in self.runs.items()}
        if metric is None or not self.runs:
            return Contenders((), metric or "", None, None, every, board)
        best = board.best(metric, min_coverage=min_coverage)
        order = board.order(metric, min_coverage=min_coverage)[: len(self.runs)]
        names, differences = [board.names[row] for row in order], dict[Hashable, Difference]()
        with self._context.bar(len(names), "runs") as advance:
            for name in names:
                found = runner.attempt(runner.names[name], self.difference, name, best)
                if isinstance(found, Exception):
                    warn(f"{name} cannot be compared with the best run, {best}. {found}")
                else:
                    differences[name] = found[metric]
                advance(1)
        kept = [x for x, y in differences.items() if is_contender(y, len(names), min_coverage)]
        bars = {name: every[name][metric] for name in names}
        return Contenders(kept, metric, bars, differences, every, board)
