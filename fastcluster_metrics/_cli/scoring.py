"""The library's functions that the command calls, each with its options."""

import argparse
from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Any, NamedTuple

import fastcluster_metrics as fcm
from fastcluster_metrics import (
    Contenders,
    Contingency,
    Diff,
    Labels,
    Leaderboard,
    Ranking,
    Stability,
)
from fastcluster_metrics._api.reading import TypedLabels
from fastcluster_metrics._display import unused_name
from fastcluster_metrics._files import naming_file, rereadable
from fastcluster_metrics._registry import REGISTRY

from .messages import Messages


class Report(NamedTuple):
    board: Leaderboard
    tables: Mapping[Hashable, Contingency] = {}
    bounded: Contenders | None = None
    refusal: ValueError | None = None  # why no winner can be named. The scores are still right.


def policy_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """A noise option that was not typed is left out, as None would make -1 a cluster."""
    typed = {"noise_true": arguments.noise_true, "noise_pred": arguments.noise_pred}
    noise = {name: TypedLabels(texts) for name, texts in typed.items() if texts is not None}
    return {**noise, "unassigned": arguments.unassigned}


class Scoring:
    def __init__(self, arguments: argparse.Namespace, messages: Messages) -> None:
        self._arguments, self._messages = arguments, messages
        work = {"n_threads": arguments.threads, "progress": messages.shows_progress}
        self._options = policy_options(arguments) | work
        conventions = {"average_method": arguments.average_method, "base": arguments.base}
        self._of_labels = self._options | conventions | {"align": arguments.align}

    def against_the_truth(self) -> Report:
        arguments = self._arguments
        if arguments.tables:
            return self._of_tables()
        (first, *runs), asked = arguments.files, {"metrics": arguments.metrics, "on_error": "nan"}
        if arguments.iou:
            report = Report(self._of_objects(first, runs))
        elif arguments.is_suite:
            asked |= self._of_labels | {"keep_tables": bool(arguments.per_cluster)}
            with _cluster(arguments.scheduler) as executor:
                board = fcm.evaluate_suite(first, runs, **asked, executor=executor)
            report = Report(board, board.tables)
        elif arguments.points:
            report = Report(self._of_points(first, runs))
        elif arguments.overlap == "keep":
            asked |= {"n_items": arguments.n_items}
            report = Report(fcm.evaluate_overlapping_many(first, runs, **asked, **self._options))
        elif arguments.intervals:
            return self._with_intervals(first, runs, asked)
        else:
            draws_table = arguments.plot and not runs[1:]
            keeps = bool(arguments.per_cluster or arguments.save_table or draws_table)
            board = fcm.evaluate_many(first, runs, **asked, **self._of_labels, keep_tables=keeps)
            report = Report(board, board.tables)
        board = report.board
        if arguments.sort and len(board) > max(1, len(board.errors)):
            try:
                board.best(arguments.sort, min_coverage=arguments.min_coverage)
            except ValueError as error:
                return report._replace(refusal=error)
        return report

    def _with_intervals(self, truth: Labels, runs: list[Labels], asked: dict[str, Any]) -> Report:
        arguments, tables, refusal = self._arguments, dict[Hashable, Contingency](), None
        options = asked | self._of_labels | {"unit": arguments.intervals, "level": arguments.level}
        try:
            judged = {"metric": arguments.leading, "min_coverage": arguments.min_coverage}
            found = fcm.contenders(truth, runs, **options, **judged)
        except ValueError as error:  # An error that is not about the winner comes again.
            found, refusal = fcm.contenders(truth, runs, **options, metric=None), error
        if arguments.per_cluster or arguments.save_table:
            options = asked | self._of_labels | {"metrics": "ari", "keep_tables": True}
            tables |= fcm.evaluate_many(truth, runs, **options).tables
        assert found.board is not None
        return Report(found.board, tables, found, refusal)

    def _of_points(self, points: Labels, runs: list[Labels]) -> Leaderboard:
        arguments = self._arguments
        board = fcm.evaluate_internal_many(
            points,
            runs,
            metrics="all" if arguments.asks_for_all else arguments.metrics,
            distance=arguments.distance or "euclidean",
            estimate=arguments.estimate,
            align=arguments.align,
            on_error="nan",
            **_one_noise(self._options),
        )
        if (name := arguments.sort or arguments.rank) and name not in list(board):
            raise ValueError(
                f"{name} does not suit these points or this distance, so it cannot order the runs. "
                f"--metrics {name} gives the cause."
            )
        return board

    def _of_objects(self, truth: Labels, runs: list[Labels]) -> Leaderboard:
        arguments = self._arguments
        typed = {"background": arguments.background, "ignore": arguments.ignore}
        options: dict[str, Any] = {x: TypedLabels(y) for x, y in typed.items() if y is not None}
        options |= {name: self._of_labels[name] for name in ("align", "n_threads", "progress")}
        options["per_image"] = bool(arguments.per_image or arguments.rank)
        with _cluster(arguments.scheduler) as executor:
            return fcm.evaluate_instances_many(
                truth, runs, arguments.iou, **options, executor=executor
            )

    def changes(self) -> Diff:
        names = "noise_true", "noise_pred", "align", "n_threads"
        options = {name: value for name, value in self._of_labels.items() if name in names}
        old, new = self._arguments.files
        return fcm.diff(old, new, **options)

    def _of_tables(self) -> Report:
        arguments, total = self._arguments, Contingency.from_counts([[0]])
        for path in arguments.tables:
            with naming_file(path), ExitStack() as cleanup:
                table = Contingency.load(rereadable(path, cleanup))
                self._messages.note(f"{path}: a table of {table.n_items:,} items")
                total += table
        name, bounded = " + ".join(arguments.tables), None
        options = self._of_labels | {"metrics": arguments.metrics}
        if arguments.intervals:
            found = fcm.intervals(total, unit=arguments.intervals, level=arguments.level, **options)
            options["metrics"], bounded = list(found), Contenders(all_intervals={name: found})
        scores = fcm.evaluate(total, **options)
        directions = {metric: REGISTRY[metric].best for metric in scores}
        return Report(
            Leaderboard({name: scores}, directions, scores.options), {name: total}, bounded
        )

    def ranking(self, board: Leaderboard | None) -> Ranking:
        arguments = self._arguments
        names = "datasets", "methods", "best_of", "mean_of", "level", "direction", "min_coverage"
        options = {name: getattr(arguments, name) for name in names}
        scores = [*([] if board is None else [board]), *(arguments.earlier or ())]
        metric = arguments.rank or arguments.leading
        return fcm.rank(scores, metric, missing=arguments.missing or "raise", **options)

    def stability(self) -> Stability:
        (metric,) = self._arguments.metrics
        return fcm.stability(self._arguments.files, metric=metric, **_one_noise(self._of_labels))

    def pairwise(self) -> tuple[list[str], Any]:
        """The runs' names, and their scores."""
        (metric,), files, options = self._arguments.metrics, self._arguments.files, self._of_labels
        if "noise_pred" in options:
            options = options | {"noise_true": options["noise_pred"]}
        matrix = fcm.pairwise_scores(files, metric=metric, **options)
        names: list[str] = []
        for title in (title for file in files for title in file.titles):
            names.append(unused_name(title, names))
        return names, matrix


def _one_noise(options: dict[str, Any]) -> dict[str, Any]:
    """For the functions that have no truth."""
    return {name.removesuffix("_pred"): value for name, value in options.items()}


def _cluster(address: str | None) -> AbstractContextManager[Any]:
    if not address:
        return nullcontext()
    from distributed import Client

    try:
        client: AbstractContextManager[Any] = Client(address)
    except OSError as error:
        raise ValueError(f"No Dask scheduler answers at {address}: {error}") from None
    return client
