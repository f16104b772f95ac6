"""One use of the command: read, pair, count and score each run."""

import argparse
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import pyarrow as pa

from fastcluster_metrics._api.request import Request
from fastcluster_metrics._api.results import Scores
from fastcluster_metrics._api.runner import Runner
from fastcluster_metrics._errors import warn
from fastcluster_metrics._table.contingency import Contingency

from .errors import FatalError, blaming
from .files import File
from .joining import Pairing
from .meanings import with_noise
from .options import FileArgument, Options, Role
from .output import Messages, Outcome
from .points import PointsFile
from .report import Report
from .source import Source, rereadable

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
        self.rereadable = cache(partial(rereadable, cleanup=cleanup))  # A pipe is read only once.
        pa.set_cpu_count(self.context.n_threads)
        pa.enable_signal_handlers(False)  # Its calls are short, and ours must see each signal.

    def run(self) -> list[Outcome]:
        score = self._score_points if self.arguments.points else self._score_files
        with self.report.collecting():
            outcomes = list(self._score_tables() if self.arguments.tables else score())
        self.report.finish(outcomes)
        return outcomes

    def _score_tables(self) -> Iterator[Outcome]:
        total = Contingency.from_counts([[0]])
        for path in self.arguments.tables:
            with blaming(path, is_fatal=True):
                table = Contingency.load(self.rereadable(path))
                self.messages.note(f"{path}: a table of {table.n_items:,} items")
                total += table
        name = " + ".join(self.arguments.tables)
        yield name, self._attempt(name, self._score, name, total)

    def _score_files(self) -> Iterator[Outcome]:
        argument, *others = self.arguments.files
        with blaming(argument.path, is_fatal=True):
            truth = self._open(argument, self.cleanup, "truth")
            if truth.array is None:
                truth.legend(0)
            if (weights := self.arguments.truth_weight_column) and not truth.rows.has_weights:
                raise ValueError(f"no column is {weights!r}. Check --truth-weight-column.")

        def score(pairing: Pairing, run: int) -> Scores:
            if self.arguments.save_table and (others[1:] or pairing.pred.runs[1:]):
                raise FatalError("--save-table writes one run. Give one PRED file, and its column.")
            return self._score(pairing.pred.runs[run], pairing.table(run))

        return self._each_run(truth, score)

    def _score_points(self) -> Iterator[Outcome]:
        argument = self.arguments.files[0]
        with blaming(argument.path, is_fatal=True):
            points = self._open(argument, self.cleanup, "points")
            assert isinstance(points, PointsFile)
            partitions = list(self._each_run(points, partial(points.partition, self.request)))
            with self.messages.working("Measuring distances"):
                return iter(points.score(self.request, partitions))

    def _each_run(self, truth: File, work: Callable[[Pairing, int], Any]) -> Iterator[Outcome]:
        """One file is open at a time. If it fails, each of its runs fails with it."""
        kept = truth.flags_to_keep()
        for argument in self.arguments.files[1:]:
            with ExitStack() as cleanup:
                file = self._attempt(argument.path, self._open, argument, cleanup, "run", kept)
                pairing = self._attempt(argument.path, Pairing, truth, file, self.arguments.align)
                for run, name in enumerate(getattr(file, "runs", [argument.title])):
                    with self.messages.working(f"Scoring {name}"):
                        outcome = self._attempt(name, work, pairing, run)
                    yield name, outcome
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

    def _score(self, name: str, table: Contingency) -> Scores:
        table._findings.warn()
        typed = self.arguments.noise_true, self.arguments.noise_pred
        policies = list(map(with_noise, self.request.policies, typed, table._parts[1:]))
        # A table serves every policy, so it is saved even if scoring fails.
        if path := self.arguments.save_table:
            with blaming(path, is_fatal=True):
                table.save(path)
        scores = self.request._replace(policies=policies).score(table, self.context)
        if table._findings.unmatched:
            warn(table._findings.unmatched)
        self.report.add(name, table, policies)
        return scores
