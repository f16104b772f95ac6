"""One use of the command: read, pair, count and score each run."""

import argparse
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import pyarrow as pa

from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._errors import warn
from fastcluster_metrics._io.covers import CoverPairing
from fastcluster_metrics._io.errors import FatalError, blaming, explained
from fastcluster_metrics._io.files import File
from fastcluster_metrics._io.grouping import GroupedPairing, pairing_of
from fastcluster_metrics._io.joining import Pairing
from fastcluster_metrics._io.meanings import with_noise
from fastcluster_metrics._io.options import FileArgument, Options, Role
from fastcluster_metrics._io.source import Source, rereadable
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._results.contingency import Contingency
from fastcluster_metrics._results.leaderboard import Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._scoring.groups import score_groups
from fastcluster_metrics._scoring.request import Request
from fastcluster_metrics._scoring.runner import Runner
from fastcluster_metrics._table.groups import Grouped

from .output import Messages, Outcome, RowName
from .points import PointsFile
from .report import Report
from .uncertainty import Counted, Uncertainty

_JOIN_OVERHEAD = 6  # A join needs about this many times the memory of one file's rows.


def run(arguments: argparse.Namespace) -> int:
    messages = Messages(arguments.quiet)
    with warnings.catch_warnings(), ExitStack() as cleanup:
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: messages.say(f"warning: {message}")
        for warning in arguments.warnings:
            warn(warning)
        try:
            outcomes = _Job(arguments, messages, cleanup).run()
        except FatalError as error:
            messages.say(f"error: {error}")
            return 2
    n_scored = sum(isinstance(outcome, Scores) for _, outcome in outcomes)
    return 0 if n_scored == len(outcomes) else 1 if n_scored else 2


class _Job:
    def __init__(
        self, arguments: argparse.Namespace, messages: Messages, cleanup: ExitStack
    ) -> None:
        self.arguments, self.messages, self.cleanup = arguments, messages, cleanup
        self.request: Request = arguments.request
        self.runner = Runner("nan", arguments.threads, progress=False)
        self.context = self.runner.context
        self.report = Report(arguments, self.context)
        self.uncertainty = Uncertainty(arguments, self.context, cleanup)
        self.rereadable = cache(partial(rereadable, cleanup=cleanup))  # A pipe is read only once.
        pa.set_cpu_count(self.context.n_threads)
        pa.enable_signal_handlers(False)  # Its calls are short, and ours must see each signal.

    def run(self) -> list[Outcome]:
        score = self._score_points if self.arguments.points else self._score_files
        with self.report.collecting():
            outcomes = list(self._score_tables() if self.arguments.tables else score())
        try:
            self.report.check_winner(outcomes)
        except ValueError as error:  # The scores are right all the same, so they are not lost.
            self.report.finish(outcomes, is_ranked=False)
            raise FatalError(explained(error)) from None
        self.uncertainty.mark()
        self.report.finish(outcomes, is_ranked=True)
        return outcomes

    def _score_tables(self) -> Iterator[Outcome]:
        total = Contingency.from_counts([[0]])
        for path in self.arguments.tables:
            with blaming(path, is_fatal=True):
                table = Contingency.load(self.rereadable(path))
                self.messages.note(f"{path}: a table of {table.n_items:,} items")
                total += table
        name = " + ".join(self.arguments.tables)
        yield RowName(name), self._attempt(name, self._score, name, total._table)

    def _score_files(self) -> Iterator[Outcome]:
        argument, *others = self.arguments.files
        with blaming(argument.path, is_fatal=True):
            truth = self._open(argument, self.cleanup, "truth")
            if truth.array is None:
                truth.legend(0)
            if (weights := self.arguments.truth_weight_column) and not truth.rows.has_weights:
                raise ValueError(f"no column is {weights!r}. Check --truth-weight-column.")
            if (groups := self.arguments.truth_group_column) and truth.rows.groups != "column":
                raise ValueError(f"no column is {groups!r}. Check --truth-group-column.")

        def score(pairing: Pairing, run: int) -> Scores | list[Outcome]:
            name, is_grouped = pairing.pred.runs[run], isinstance(pairing, GroupedPairing)
            if self.arguments.save_table and is_grouped:
                raise FatalError("--save-table writes one table, and each group has its own.")
            if self.arguments.save_table and (others[1:] or pairing.pred.runs[1:]):
                raise FatalError("--save-table writes one run. Give one PRED file, and its column.")
            if isinstance(pairing, GroupedPairing):
                return self._score_groups(name, pairing.grouped(run), pairing)
            counted = pairing.counted(run)
            source = Counted(pairing, run, counted.parts[1:])
            return self._score(name, pairing.labelled(counted, run), source)

        if self.arguments.overlap == "keep":
            yield from self._each_run(truth, CoverPairing, self._score_covers)
            return
        for name, outcome in self._each_run(truth, pairing_of, score):
            yield from outcome if isinstance(outcome, list) else [(name, outcome)]

    def _score_covers(self, pairing: CoverPairing, run: int) -> Scores:
        listed = pairing.listed(run)
        scores = self.request.score_covers(listed, self.arguments.n_items, self.context)
        if listed.findings.unmatched:
            warn(listed.findings.unmatched)
        return scores

    def _score_points(self) -> Iterator[Outcome]:
        argument = self.arguments.files[0]
        with blaming(argument.path, is_fatal=True):
            points = self._open(argument, self.cleanup, "points")
            assert isinstance(points, PointsFile)
            partitions = list(
                self._each_run(points, Pairing, partial(points.partition, self.request))
            )
            with self.messages.working("Measuring distances"):
                return iter(points.score(self.request, partitions))

    def _each_run(
        self, truth: File, pair: Callable[..., Pairing], work: Callable[[Any, int], Any]
    ) -> Iterator[tuple[RowName, Any]]:
        """One file is open at a time. If it fails, each of its runs fails with it."""
        kept = truth.flags_to_keep()
        for argument in self.arguments.files[1:]:
            with ExitStack() as cleanup:
                file = self._attempt(argument.path, self._open, argument, cleanup, "run", kept)
                pairing = self._attempt(argument.path, pair, truth, file, self.arguments.align)
                for run, name in enumerate(getattr(file, "runs", [argument.title])):
                    with self.messages.working(f"Scoring {name}"):
                        outcome = self._attempt(name, work, pairing, run)
                    yield RowName(name), outcome
            del file, pairing

    def _attempt(self, name: str, work: Callable[..., Any], *inputs: Any) -> Any:
        """The result, or the exception that says why there is none."""
        outcome = self.runner.attempt(name, blaming(name)(work), *inputs)
        if isinstance(outcome, Exception):
            self.messages.say(f"error: {outcome}")
        return outcome

    def _open(
        self, argument: FileArgument, cleanup: ExitStack, role: Role, kept: tuple[str, ...] = ()
    ) -> File:
        options = Options.of(self.arguments, argument, role)._replace(truth_flags=kept)
        memory = self.arguments.memory_limit / _JOIN_OVERHEAD
        with self.messages.working(f"Reading {argument.path}"):
            source = Source(argument.path, self.rereadable(argument.path), cleanup)
            file = (PointsFile if role == "points" else File)(source, options, memory, self.context)
        self.messages.note(f"{argument.path}: {file.summary}")
        return file

    def _with_noise(self, axes: Iterable[Axis]) -> Request:
        typed = self.arguments.noise_true, self.arguments.noise_pred
        return self.request._replace(
            policies=list(map(with_noise, self.request.policies, typed, axes))
        )

    def _score(self, name: str, table: Table, source: Counted | None = None) -> Scores:
        table.findings.warn()
        request = self._with_noise(table.parts[1:])
        # A table serves every policy, so it is saved even if scoring fails.
        if path := self.arguments.save_table:
            with blaming(path, is_fatal=True):
                Contingency(table).save(path)
        scores: Scores
        if self.arguments.intervals:
            scores = self.uncertainty.of_table(name, request, table, source)
        else:
            scores = request.score(table, self.context)
        if table.findings.unmatched:
            warn(table.findings.unmatched)
        self.report.add(RowName(name), table, request.policies)
        return scores

    def _score_groups(self, run: str, grouped: Grouped, pairing: GroupedPairing) -> list[Outcome]:
        grouped.findings.warn()
        request, outcomes = self._with_noise(grouped.axes), list[Outcome]()
        names = pairing.names
        board: Scores | Leaderboard
        if self.arguments.intervals:
            board = self.uncertainty.of_groups(run, request, grouped, pairing)
        else:
            board = score_groups(request, grouped, names, "group", self.context)
        if grouped.findings.unmatched:
            warn(grouped.findings.unmatched)
        if isinstance(board, Scores):
            return [(RowName(run), board)]
        values = zip(*(board[metric].tolist() for metric in board), strict=True)
        rows = zip(values, board.n_items.tolist(), board.coverage.tolist(), strict=True)
        for number, (row, n_items, coverage) in enumerate(rows, 1):
            name = RowName(run, names.item(number - 1))
            if not n_items:
                why = board.errors[name.group].partition(". ")[0]
                outcomes.append((name, error := ValueError(f"{name}: {why}.")))
                self.messages.say(f"error: {error}")
                continue
            scores = dict(zip(board, row, strict=True))
            outcomes.append((name, Scores(scores, n_items, coverage, request.options)))
            if self.arguments.per_cluster or (self.arguments.plot and len(outcomes) == 1):
                policies = [policy.for_a_part() for policy in request.policies]
                self.report.add(name, grouped.table(number), policies)
        return outcomes
