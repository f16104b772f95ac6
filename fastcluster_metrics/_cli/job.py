"""One use of the command: read, pair, count, score and report."""

import argparse
import errno
import itertools
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import duckdb

from fastcluster_metrics._api.leaderboard import Leaderboard
from fastcluster_metrics._api.scoring import Scoring
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.values import Label, kinds, label_array
from fastcluster_metrics._metrics.clusters import describe_clusters
from fastcluster_metrics._metrics.conventions import Conventions
from fastcluster_metrics._metrics.registry import METRICS
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.overlaps import PRED, TRUE
from fastcluster_metrics._table.tally import Axis, Tally, in_label_order
from fastcluster_metrics._table.unassigned import Policy

from .arguments import FileOptions
from .database import Database, open_database
from .errors import InputError, in_flags
from .formats import ArrayFile, read_file
from .output import Messages, Result, print_results, write_rows
from .pairing import Source, pair_files
from .vocabulary import label_of


class _FatalError(Exception):
    """No further run could be scored."""


def run(arguments: argparse.Namespace) -> int:
    job = _Job(arguments, Messages(arguments.quiet), pool.thread_count(arguments.threads))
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
        raise InputError(path, in_flags(str(error).splitlines()[0])) from None


@dataclass
class _Job:
    arguments: argparse.Namespace
    messages: Messages
    n_threads: int
    results: list[Result] = field(default_factory=list)
    has_failures: bool = False
    first_table: tuple[Contingency, Policy] | None = None  # if a file will be made from it
    sweep_memo: dict[object, object] = field(default_factory=dict)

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
            self._score(name, total._tally)

    def score_files(self) -> None:
        arguments = self.arguments
        truth_path, *paths = arguments.files
        with (
            _blaming(truth_path),
            open_database(self.n_threads, arguments.memory_limit) as database,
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
                self._score(name, pairing.tally(run, self.n_threads), pairing.unmatched)
                if pairing.unmatched and run == 0:
                    self.messages.say(f"warning: {pairing.unmatched}")

    def _score(self, name: str, tally: Tally, unmatched: str = "") -> None:
        arguments = self.arguments
        noise = _noise(arguments.noise_true, tally.true), _noise(arguments.noise_pred, tally.pred)
        policy = Policy(noise, arguments.unassigned)
        if arguments.save_table or arguments.per_cluster or (arguments.plot and not self.results):
            tally = in_label_order(tally, self.n_threads)
        if (
            arguments.save_table
        ):  # A table serves every policy, so it is kept even if scoring fails.
            with _blaming(arguments.save_table):
                Contingency._of(tally).save(arguments.save_table)
        conventions = Conventions.of(arguments.average_method, arguments.base)
        scores = Scoring(arguments.metrics, conventions, policy, self.sweep_memo).score(
            tally, self.n_threads, unmatched
        )
        if arguments.per_cluster:
            self._write_clusters(name, tally, policy)
        if arguments.plot and not self.results:
            self.first_table = Contingency._of(tally), policy
        self.results.append((name, scores))

    def _write_clusters(self, name: str, tally: Tally, policy: Policy) -> None:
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
            for side, title in (TRUE, "true"), (PRED, "pred"):
                columns = describe_clusters(
                    tally, policy, side, self.arguments.base, self.n_threads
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

    def _draw(self, table: Contingency, policy: Policy) -> None:
        os.environ["MPLBACKEND"] = "agg"  # No window is wanted.
        from fastcluster_metrics import plot

        if len(self.results) == 1:
            noise_true, noise_pred = policy.noise
            ax = plot.contingency(
                table, noise_true=noise_true, noise_pred=noise_pred, unassigned=policy.rules
            )
        else:
            directions = {name: METRICS[name].best for name in self.arguments.metrics}
            ax = plot.leaderboard(
                Leaderboard(dict(self.results), directions, {}), metric=self.arguments.sort
            )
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
