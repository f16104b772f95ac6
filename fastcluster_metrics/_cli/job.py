"""One use of the command: read, pair, count, score and report."""

import argparse
import errno
import itertools
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import duckdb

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import OptionError
from fastcluster_metrics._labels.pairing import NAMES
from fastcluster_metrics._labels.values import Label, kinds, label_array
from fastcluster_metrics._metrics.per_cluster import describe_clusters
from fastcluster_metrics._metrics.registry import METRICS
from fastcluster_metrics._table.cells import TRUE, Axis
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.policy import Policy

from .arguments import FileOptions
from .database import Database, open_database
from .errors import InputError, in_flags
from .formats import ArrayFile, read_file
from .joining import Source, pair_files
from .output import Messages, Result, print_results, write_rows
from .vocabulary import label_of


class _FatalError(Exception):
    """No further run could be scored."""


def run(arguments: argparse.Namespace) -> int:
    job = _Job(arguments, Messages(arguments.quiet), Context(arguments.threads, memo={}))
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_, **__: job.messages.say(f"warning: {message}")
        try:
            if arguments.tables:
                job.score_tables()
            else:
                job.score_files()
            if not job.results:
                return 2
            job.report()
        except (InputError, _FatalError) as error:
            job.messages.say(f"error: {error}")
            return 2
    return int(job.has_failures)


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    """Turn an error of the system, DuckDB or the library into one line about this file."""
    try:
        yield
    except (MemoryError, duckdb.OutOfMemoryException):
        raise InputError(
            path,
            "there is too little memory or temporary disk space. Raise --memory-limit, "
            "lower --threads, or point TMPDIR at a larger disk.",
        ) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = (
            "Point TMPDIR at a larger disk." if error.errno == errno.ENOSPC else "Check the path."
        )
        raise InputError(path, f"{error.strerror or error}. {remedy}") from None
    except (ValueError, TypeError, duckdb.Error) as error:
        raise InputError(path, in_flags(error)) from None


@dataclass
class _Job:
    arguments: argparse.Namespace
    messages: Messages
    context: Context
    results: list[Result] = field(default_factory=list)
    has_failures: bool = False
    first_table: tuple[Contingency, Sequence[Policy]] | None = (
        None  # if a file will be made from it
    )

    @contextmanager
    def _one_of_many(self, name: str, truth: str) -> Iterator[None]:
        try:
            with _blaming(name):
                yield
        except InputError as error:
            if error.path == truth != name:
                raise
            self.messages.say(f"error: {error}")
            self.has_failures = True

    def score_tables(self) -> None:
        total = Contingency.from_counts([[0]])
        for path in self.arguments.tables:
            with _blaming(path):
                table = Contingency.load(path)
                self.messages.note(f"{path}: a table of {table.n_items:,} items")
                total += table
        name = " + ".join(self.arguments.tables)
        with _blaming(name):
            self._score(name, total)

    def score_files(self) -> None:
        arguments = self.arguments
        truth_path, *paths = arguments.files
        with (
            _blaming(truth_path),
            open_database(self.context.n_threads, arguments.memory_limit) as database,
        ):
            truth = self._read(database, truth_path, is_truth=True)
            truth.vocabulary(0)
            for path in paths:
                with database.scope(), self._one_of_many(path, truth_path):
                    self._score_file(database, truth, self._read(database, path, is_truth=False))

    def _read(self, database: Database, path: str, is_truth: bool) -> Source:
        options = FileOptions.of(self.arguments, is_truth)
        with self.messages.working(f"Reading {path}"):
            file = read_file(database, path, options)
            noise = self.arguments.noise_true if is_truth else self.arguments.noise_pred
            source = Source.of(database, file, noise)
        weights = self.arguments.truth_weight_column
        if is_truth and weights and not getattr(file, "has_weights", False):
            raise InputError(path, f"no column is {weights!r}. Check --truth-weight-column.")
        if isinstance(file, ArrayFile):
            self.messages.note(
                f"{path}: an array of {file.labels.dtype}, shape {file.labels.shape}; by position"
            )
        else:
            self.messages.note(f"{path}: {file.n_rows:,} rows, {file.summary}")
        return source

    def _score_file(self, database: Database, truth: Source, prediction: Source) -> None:
        arguments, path, names = self.arguments, prediction.file.path, prediction.file.runs
        if arguments.save_table and len(names) + len(arguments.files) > 3:
            raise _FatalError(
                "--save-table writes one run. Give one PRED file, and its --label-column."
            )
        weights = arguments.weight_column
        if weights and not any(getattr(x.file, "has_weights", False) for x in (truth, prediction)):
            raise InputError(
                path, f"neither it nor the truth has the column {weights!r}. Check --weight-column."
            )
        with self.messages.working(f"Pairing {path} with the truth"):
            pairing = pair_files(database, truth, prediction, arguments.align)
        for run, name in enumerate(names):
            with self._one_of_many(name, truth.file.path), self.messages.working(f"Scoring {name}"):
                self._score(name, pairing.table(run, self.context), pairing.unmatched)
                if pairing.unmatched and run == 0:
                    self.messages.say(f"warning: {pairing.unmatched}")

    def _score(self, name: str, table: Contingency, unmatched: str = "") -> None:
        arguments = self.arguments
        typed = arguments.noise_true, arguments.noise_pred
        sides = zip(arguments.request.policies, typed, table._parts[1:], strict=True)
        policies = [policy._replace(noise=_noise(text, axis)) for policy, text, axis in sides]
        if (
            arguments.save_table
        ):  # A table serves every policy, so it is kept even if scoring fails.
            with _blaming(arguments.save_table):
                table.save(arguments.save_table)
        try:
            scores = arguments.request._replace(policies=policies).score(table, self.context)
        except OptionError as error:
            raise InputError(name, f"{in_flags(error)} {unmatched}".rstrip()) from None
        if arguments.per_cluster:
            self._write_clusters(name, table, policies)
        if arguments.plot and not self.results:
            self.first_table = table._decoded(), policies
        self.results.append((name, scores))

    def _write_clusters(self, name: str, table: Contingency, policies: Sequence[Policy]) -> None:
        path, is_first = self.arguments.per_cluster, not self.results
        style = "tsv" if path.lower().endswith(".tsv") else "csv"
        with (
            _blaming(path),
            open(
                path,
                "w" if is_first else "a",
                encoding="utf-8",
                errors="backslashreplace",
                newline="",
            ) as file,
        ):
            for side, title in enumerate(NAMES):
                columns = describe_clusters(
                    table, policies, side, self.arguments.base, self.context
                )
                if is_first and side == TRUE:
                    write_rows(
                        file, [["run", "side", *(x.removesuffix("_split") for x in columns)]], style
                    )
                rows = zip(*(column.tolist() for column in columns.values()), strict=True)
                write_rows(file, ((name, title, *row) for row in rows), style)

    def report(self) -> None:
        if metric := self.arguments.sort:
            self.results.sort(key=lambda run: run[1][metric], reverse=METRICS[metric].best == "max")
        print_results(self.results, self.arguments.output)
        if self.first_table:
            with _blaming(self.arguments.plot):
                self._draw(*self.first_table)

    def _draw(self, table: Contingency, policies: Sequence[Policy]) -> None:
        os.environ["MPLBACKEND"] = "agg"  # No window is wanted.
        from fastcluster_metrics import plot

        if len(self.results) == 1:
            true, pred = policies
            rules = true.rule, pred.rule
            ax = plot.contingency(
                table, noise_true=true.noise, noise_pred=pred.noise, unassigned=rules
            )
        else:
            board = self.arguments.request.leaderboard(dict(self.results))
            ax = plot.leaderboard(board, metric=self.arguments.sort)
        ax.figure.savefig(self.arguments.plot)  # type: ignore[union-attr]


def _noise(text: str | None, axis: Axis) -> Label | None:
    """The label that was typed, in the form in which this side holds its labels."""
    if text is None:
        return None
    forms: list[Label] = [label_of(text), text, text.encode()]
    with suppress(ValueError):
        forms += [float(text)] * math.isfinite(float(text))
    present = (form for form in forms if axis.position(form) is not None)
    # If it does not occur, any form of the right kind says so without an error.
    fitting = (form for form in forms if kinds(label_array([form])) & kinds(axis.labels))
    return next(itertools.chain(present, fitting, forms))
