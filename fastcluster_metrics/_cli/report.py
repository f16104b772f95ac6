"""What is made of the scored runs: their ranking, the report on their clusters, and a picture."""

import argparse
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._io.errors import blaming
from fastcluster_metrics._labels.pairing import NAMES
from fastcluster_metrics._metrics.per_cluster import describe_clusters
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._results.contingency import Contingency
from fastcluster_metrics._results.error_bars import Contenders, Interval, Intervals
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._table.policy import Policy

from .output import Bounded, Outcome, RowName, write_outcomes, write_rows, writing


class Report:
    def __init__(self, arguments: argparse.Namespace, context: Context) -> None:
        self.arguments, self.request, self.context = arguments, arguments.request, context
        self._first: tuple[Table, Sequence[Policy]] | None = None  # to be drawn
        self._clusters: IO[str] | None = None
        self._has_groups = False  # in the report on clusters
        self._open_files = ExitStack()

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """The report on clusters is written run by run, and appears only if this block ends."""
        with self._open_files:
            yield
            with blaming(self.arguments.per_cluster, is_fatal=True):
                self._open_files.close()

    def add(self, name: RowName, table: Table, policies: Sequence[Policy]) -> None:
        if self.arguments.plot and not (self._first or self.arguments.intervals):
            self._first = table.decoded(), policies
        if not (path := self.arguments.per_cluster):
            return
        style = "tsv" if path.lower().endswith(".tsv") else "csv"
        with blaming(path, is_fatal=True):
            for side, title in enumerate(NAMES):
                columns = describe_clusters(table, policies, side, self.request.base, self.context)
                if not self._clusters:
                    self._clusters = self._open_files.enter_context(writing(path))
                    self._has_groups = name.group is not None
                    header = [
                        *name.cells(self._has_groups),
                        "side",
                        *(x.removesuffix("_split") for x in columns),
                    ]
                    write_rows(self._clusters, [header], style)
                rows = zip(*(column.tolist() for column in columns.values()), strict=True)
                if name.group is not None and not self._has_groups:
                    raise ValueError(f"{name.run} has groups, unlike the first run. List it first.")
                names = name.cells(self._has_groups).values()
                write_rows(self._clusters, ((*names, title, *row) for row in rows), style)

    def check_winner(self, outcomes: Sequence[Outcome]) -> None:
        """Refuse, in each group, a best run that `Leaderboard.best` would."""
        arguments, by_group = self.arguments, defaultdict[Any, dict[Any, Any]](dict)
        if not arguments.leading or not (arguments.sort or arguments.intervals):
            return
        for name, scores in _named_apart(outcomes):
            by_group[name.group][name.run] = scores
        for runs in by_group.values():
            if len(runs) > 1 and any(isinstance(x, Scores) for x in runs.values()):
                board = self.request.leaderboard(runs)
                board.best(arguments.leading, min_coverage=arguments.min_coverage)

    def finish(self, outcomes: Sequence[Outcome], is_ranked: bool) -> None:
        arguments = self.arguments
        scored = [(name, x) for name, x in outcomes if isinstance(x, Scores)]
        outcomes = outcomes if arguments.keep_failed else scored
        if is_ranked and arguments.sort and scored:
            board = self.request.leaderboard(dict(enumerate(x for _, x in outcomes)))
            order = board._ranking(arguments.sort, None, arguments.min_coverage)
            outcomes = [outcomes[row] for row in order]
        shown = outcomes, self.request.metrics, arguments.output, arguments.keep_failed
        if outcomes and arguments.target:
            with blaming(arguments.target, is_fatal=True), writing(arguments.target) as file:
                write_outcomes(file, *shown)
        elif outcomes:
            write_outcomes(sys.stdout, *shown)
        if is_ranked and scored and arguments.plot:
            with blaming(arguments.plot, is_fatal=True):
                self._draw(scored)

    def _draw(self, scored: Sequence[Outcome]) -> None:
        os.environ["MPLBACKEND"] = "agg"  # No window is wanted.
        from fastcluster_metrics import plot

        scored = list(_named_apart(scored))
        if self.arguments.intervals:
            ax = plot.intervals(_to_draw(scored, self.arguments.leading or self.request.metrics[0]))
        elif len(scored) == 1 and self._first:
            table, (true, pred) = self._first
            noise, rules = (true.noise, pred.noise), (true.rule, pred.rule)
            ax = plot.contingency(
                Contingency(table), noise_true=noise[0], noise_pred=noise[1], unassigned=rules
            )
        else:
            is_one_run = len({name.run for name, _ in scored}) == 1
            rows = {
                name.group if is_one_run and name.group is not None else str(name): x
                for name, x in scored
            }
            board = self.request.leaderboard(rows)
            ax = plot.leaderboard(board, metric=self.arguments.sort)
        ax.figure.savefig(self.arguments.plot)  # type: ignore[union-attr]


def _named_apart(scored: Sequence[Outcome]) -> Iterator[Outcome]:
    """A picture has a row for each name, and two runs may have been given one."""
    seen = Counter[RowName]()
    for name, scores in scored:
        seen[name] += 1
        yield name._replace(run=name.run + f" ({seen[name]})" * (seen[name] > 1)), scores


def _to_draw(scored: Sequence[Outcome], metric: str) -> Intervals[Interval] | Contenders:
    """The metrics of one run, or the runs by one metric, best first."""
    runs = {name.run: x for name, x in scored if isinstance(x, Bounded)}
    if len(runs) == 1:
        return next(iter(runs.values())).intervals
    order = sorted(runs, key=lambda x: runs[x][metric], reverse=METRICS[metric].best != "min")
    bars = Intervals({name: runs[name].intervals[metric] for name in order})
    if not all(run.verdict for run in runs.values()):
        return bars
    return Contenders(
        [x for x in order if getattr(runs[x].verdict, "contender", False)], metric, bars
    )
