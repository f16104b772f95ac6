"""One use of the command: read, pair, count, score and report."""

import argparse
import itertools
import math
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from typing import IO, Any

import numpy as np
import pyarrow as pa

from fastcluster_metrics._api.request import Request
from fastcluster_metrics._api.results import Scores
from fastcluster_metrics._api.runner import Runner
from fastcluster_metrics._errors import warn
from fastcluster_metrics._labels.labelling import compact
from fastcluster_metrics._labels.pairing import NAMES
from fastcluster_metrics._labels.values import Label, kinds, label_array
from fastcluster_metrics._metrics.per_cluster import describe_clusters
from fastcluster_metrics._table.cells import TRUE, Axis
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._validity.partition import Partition, partition_of

from .errors import FatalError, blaming
from .files import File, read
from .joining import Pairing
from .meanings import label_of
from .options import FileArgument, Options, Role
from .output import Messages, Outcome, write_outcomes, write_rows, writing
from .points import PointsFile
from .source import Source, rereadable

_JOIN_OVERHEAD = 6  # A join needs about this many times the memory of one file's rows.


def run(arguments: argparse.Namespace) -> int:
    messages = Messages(arguments.quiet)
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: messages.say(f"warning: {message}")
        for warning in arguments.warnings:
            warn(warning)
        try:
            with ExitStack() as cleanup:
                job = _Job(arguments, messages, cleanup)
                outcomes = list(job.outcomes())
                with blaming(arguments.per_cluster, is_fatal=True):
                    cleanup.close()
            job.report(outcomes)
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
        self.context, self.memory = self.runner.context, arguments.memory_limit / _JOIN_OVERHEAD
        self.rereadable = cache(partial(rereadable, cleanup=cleanup))  # A pipe is read only once.
        self.truth_flags: dict[str, str] = {}
        self.first_table: tuple[Contingency, Sequence[Policy]] | None = None  # to be drawn
        self.cluster_file: IO[str] | None = None
        pa.set_cpu_count(self.context.n_threads)
        pa.enable_signal_handlers(False)  # Its calls are short, and ours must see each signal.

    def outcomes(self) -> Iterator[Outcome]:
        if self.arguments.tables:
            return self._score_tables()
        return self._score_points() if self.arguments.points else self._score_files()

    def _attempt(self, name: str, work: Callable[..., Any], *inputs: Any) -> Any:
        """The result, or the exception that says why there is none."""
        outcome = self.runner.attempt(name, blaming(name)(work), *inputs)
        if isinstance(outcome, Exception):
            self.messages.say(f"error: {outcome}")
        return outcome

    def _score_tables(self) -> Iterator[Outcome]:
        total = Contingency.from_counts([[0]])
        for path in self.arguments.tables:
            with blaming(path, is_fatal=True):
                table = Contingency.load(self.rereadable(path))
                self.messages.note(f"{path}: a table of {table.n_items:,} items")
                total += table
        name = " + ".join(self.arguments.tables)
        yield name, self._attempt(name, self._score, total, name)

    def _score_files(self) -> Iterator[Outcome]:
        arguments, argument = self.arguments, self.arguments.files[0]
        with blaming(argument.path, is_fatal=True):
            truth = self._open(argument, self.cleanup, "truth")
            if truth.array is None:
                truth.legend(0)
            if (weights := arguments.truth_weight_column) and not truth.rows.has_weights:
                raise ValueError(f"no column is {weights!r}. Check --truth-weight-column.")
        self.truth_flags = truth.flags_to_keep()

        def pair(file: File) -> Pairing:
            if arguments.save_table and len(file.runs) + len(arguments.files) > 3:
                raise FatalError("--save-table writes one run. Give one PRED file, and its column.")
            weights = arguments.weight_column
            if weights and not (truth.rows.has_weights or file.rows.has_weights):
                raise ValueError(
                    f"neither it nor the truth has the column {weights!r}. Check --weight-column."
                )
            return Pairing(truth, file, arguments.align)

        def score(pairing: Pairing, run: int, name: str) -> Scores:
            return self._score(pairing.table(run), name)

        yield from self._each_run(pair, score)

    def _score_points(self) -> Iterator[Outcome]:
        arguments, requests = self.arguments, list[Request]()
        with blaming(path := arguments.files[0].path, is_fatal=True):
            file = self._open(arguments.files[0], self.cleanup, "points")
        assert isinstance(file, PointsFile)

        def partition(pairing: Pairing, run: int, name: str) -> Partition:
            labels = compact(file.labelling_by(pairing, run), self.context)
            labels.findings.warn()
            axis = Axis.of_codes(np.unique(labels.codes).astype(int), labels.null, labels.decode)
            policy = _with_noise(self.request.policies[0], arguments.noise_pred, axis)
            as_flag = policy._replace(option="noise_pred")
            found = partition_of(labels, file.points.n_points, as_flag, self.context)
            requests.append(self.request._replace(policies=[policy]))
            return found

        pair = partial(Pairing, file, align=arguments.align)
        outcomes: list[tuple[str, Any]] = list(self._each_run(pair, partition))
        good = [x for _, x in outcomes if isinstance(x, Partition)]
        # The runs come together, so that they share each distance.
        with blaming(path, is_fatal=True), self.messages.working("Measuring distances"):
            every = zip(
                self.request.score_points(file.points, good, self.context), requests, strict=True
            )
        scores = (Scores(x, x.n_items, x.coverage, request.options) for x, request in every)
        yield from ((name, next(scores) if isinstance(x, Partition) else x) for name, x in outcomes)

    def _each_run(
        self, prepare: Callable[[File], Pairing], work: Callable[..., Any]
    ) -> Iterator[Outcome]:
        """`work(prepare(file), run, name)` for every run. One file is open at a time."""
        for argument in self.arguments.files[1:]:
            with ExitStack() as cleanup:
                file = self._attempt(argument.path, self._open, argument, cleanup)
                prepared = self._attempt(argument.path, prepare, file)
                for run, name in enumerate(
                    file.runs if isinstance(file, File) else [argument.title]
                ):
                    with self.messages.working(f"Scoring {name}"):
                        outcome = self._attempt(name, work, prepared, run, name)
                    yield name, outcome
            del file, prepared

    def _open(self, argument: FileArgument, cleanup: ExitStack, role: Role = "run") -> File:
        options = Options.of(self.arguments, argument, role)._replace(truth_flags=self.truth_flags)
        with self.messages.working(f"Reading {argument.path}"):
            source = Source(argument.path, self.rereadable(argument.path), cleanup)
            file: File
            if role == "points":
                file = PointsFile(source, options, self.context)
            else:
                file = File(source, options, read(source, options), self.memory, self.context)
        self.messages.note(f"{argument.path}: {file.summary}")
        return file

    def _score(self, table: Contingency, name: str) -> Scores:
        arguments = self.arguments
        table._findings.warn()
        typed = arguments.noise_true, arguments.noise_pred
        policies = list(map(_with_noise, self.request.policies, typed, table._parts[1:]))
        if (
            arguments.save_table
        ):  # A table serves every policy, so it is kept even if scoring fails.
            with blaming(arguments.save_table, is_fatal=True):
                table.save(arguments.save_table)
        scores = self.request._replace(policies=policies).score(table, self.context)
        if table._findings.unmatched:
            warn(table._findings.unmatched)
        if arguments.per_cluster:
            with blaming(arguments.per_cluster, is_fatal=True):
                self._write_clusters(name, table, policies)
        if arguments.plot and not self.first_table:
            self.first_table = table._decoded(), policies
        return scores

    def _write_clusters(self, name: str, table: Contingency, policies: Sequence[Policy]) -> None:
        path, is_first = self.arguments.per_cluster, self.cluster_file is None
        self.cluster_file = file = self.cluster_file or self.cleanup.enter_context(writing(path))
        style = "tsv" if path.lower().endswith(".tsv") else "csv"
        for side, title in enumerate(NAMES):
            columns = describe_clusters(table, policies, side, self.request.base, self.context)
            if is_first and side == TRUE:
                write_rows(
                    file, [["run", "side", *(x.removesuffix("_split") for x in columns)]], style
                )
            rows = zip(*(column.tolist() for column in columns.values()), strict=True)
            write_rows(file, ((name, title, *row) for row in rows), style)

    def report(self, outcomes: list[Outcome]) -> None:
        arguments = self.arguments
        scored = [(name, x) for name, x in outcomes if isinstance(x, Scores)]
        outcomes = outcomes if arguments.keep_failed else list(scored)
        if arguments.sort and scored:
            board = self.request.leaderboard(dict(enumerate(x for _, x in outcomes)))
            outcomes = [outcomes[row] for row in board._ranking(arguments.sort)]
            if len({x.n_items for _, x in scored}) > 1 and "drop" in arguments.unassigned:
                warn(
                    "The runs were scored on different items, and dropping favours the run that "
                    "leaves out most. --unassigned singletons compares them on the same items."
                )
        write = partial(
            write_outcomes,
            outcomes=outcomes,
            metrics=self.request.metrics,
            style=arguments.output,
            keeps_failed=arguments.keep_failed,
        )
        if outcomes and arguments.target:
            with blaming(arguments.target, is_fatal=True), writing(arguments.target) as file:
                write(file)
        elif outcomes:
            write(sys.stdout)
        if scored and arguments.plot:
            with blaming(arguments.plot, is_fatal=True):
                self._draw(scored)

    def _draw(self, scored: Sequence[Outcome]) -> None:
        os.environ["MPLBACKEND"] = "agg"  # No window is wanted.
        from fastcluster_metrics import plot

        if len(scored) == 1 and self.first_table:
            table, (true, pred) = self.first_table
            rules = true.rule, pred.rule
            ax = plot.contingency(
                table, noise_true=true.noise, noise_pred=pred.noise, unassigned=rules
            )
        else:
            ax = plot.leaderboard(
                self.request.leaderboard(dict(scored)), metric=self.arguments.sort
            )
        ax.figure.savefig(self.arguments.plot)  # type: ignore[union-attr]


def _with_noise(policy: Policy, text: str | None, axis: Axis) -> Policy:
    """With the label that was typed, in the form in which this side holds its labels."""
    if text is None:
        return policy
    forms: list[Label] = [label_of(text), text, text.encode()]
    with suppress(ValueError):
        forms += [float(text)] * math.isfinite(float(text))
    present = (form for form in forms if axis.position(form) is not None)
    # If it does not occur, any form of the right kind says so without an error.
    fitting = (form for form in forms if kinds(label_array([form])) & kinds(axis.labels))
    return policy._replace(noise=next(itertools.chain(present, fitting, forms)))
