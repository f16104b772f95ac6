"""What the command writes beside the scores: a table, a report on the clusters, and pictures."""

import argparse
import itertools
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import fastcluster_metrics as fcm
from fastcluster_metrics._files import naming_file

from .output import keys_of, write_rows, writing
from .scoring import Report, policy_options


def save_table(arguments: argparse.Namespace, report: Report) -> None:
    """A table serves every policy, so it is saved even if scoring failed."""
    if len(report.board.key_names) > 1:
        raise ValueError("--save-table writes one table, and each group has its own.")
    if len(report.board) > 1:
        raise ValueError("--save-table writes one run. Give one PRED file, and its column.")
    for table in report.tables.values():
        with naming_file(arguments.save_table):
            table.save(arguments.save_table)


def _policy_of_scored(arguments: argparse.Namespace) -> dict[str, Any]:
    """A run that was scored has no -1 in doubt, though one of its groups may seem to."""
    return {"noise_pred": None} | policy_options(arguments)


def _style_of(path: str) -> str:
    return "tsv" if path.lower().endswith(".tsv") else "csv"


def write_changes(arguments: argparse.Namespace, found: fcm.Diff) -> None:
    """A cell that lists clusters or sizes is JSON, so that any name stays whole."""
    if arguments.draws_diff:
        with drawing(arguments.diff) as (plot, _), writing(arguments.diff) as file:
            file.write(plot.report(found))
    elif arguments.diff:
        events = found.events()
        for name in "old", "new", "old_sizes", "new_sizes":
            events[name] = [json.dumps(x, ensure_ascii=False, default=repr) for x in events[name]]
        _write_columns(arguments.diff, events)
    if arguments.moved:
        _write_columns(arguments.moved, {x: y.tolist() for x, y in found.items().items()})


def _write_columns(path: str, columns: dict[str, list[Any]]) -> None:
    with writing(path) as file:
        rows = zip(*columns.values(), strict=True)
        write_rows(file, itertools.chain([columns], rows), _style_of(path))


def write_clusters(arguments: argparse.Namespace, report: Report, scored: list[int]) -> None:
    path, board = arguments.per_cluster, report.board
    style = _style_of(path)
    options = _policy_of_scored(arguments) | {
        "base": arguments.base,
        "n_threads": arguments.threads,
    }
    sides: tuple[Literal["true", "pred"], ...] = "true", "pred"
    with writing(path) as file:
        for row, side in itertools.product(scored, sides):
            name = board.names[row]
            described = fcm.per_cluster(report.tables[name], side=side, **options)
            names = name if isinstance(name, tuple) else (name,)
            if (row, side) == (scored[0], "true"):
                columns = (column.removesuffix("_split") for column in described)
                write_rows(file, [[*keys_of(board), "side", *columns]], style)
            clusters = zip(*(described[column].tolist() for column in described), strict=True)
            write_rows(file, ((*names, side, *cluster) for cluster in clusters), style)


def draw_scores(arguments: argparse.Namespace, report: Report, scored: list[int]) -> None:
    """The intervals if there are any, the heat map of a single run, or else a leaderboard."""
    board, found, first = report.board, report.bounded, report.board.names[scored[0]]
    with drawing(arguments.plot) as (plot, save):
        if found is not None and not scored[1:]:
            save(plot.intervals(found.all_intervals[first]))
        elif found is not None and len(found.differences) == len(scored):
            save(plot.intervals(found))
        elif found is not None:
            metric = arguments.leading or next(iter(board))
            names = (board.names[row] for row in board.order(metric)[: len(scored)])
            save(plot.intervals({name: found.all_intervals[name][metric] for name in names}))
        elif not scored[1:] and first in report.tables:
            save(plot.contingency(report.tables[first], **_policy_of_scored(arguments)))
        else:
            save(plot.leaderboard(board, metric=arguments.sort))


def draw_ranking(arguments: argparse.Namespace, ranking: fcm.Ranking) -> None:
    with drawing(arguments.plot) as (plot, save):
        save(plot.ranking(ranking))


def write_page(
    arguments: argparse.Namespace, report: Report | None, ranking: fcm.Ranking | str | None
) -> None:
    scores = report and (report.bounded if report.bounded else report.board)
    options = {"metric": arguments.leading, "min_coverage": arguments.min_coverage}
    with drawing(arguments.target) as (plot, _), writing(arguments.target) as file:
        file.write(plot.report(scores, ranking, **options))


@contextmanager
def drawing(path: str) -> Iterator[tuple[Any, Callable[[Any], None]]]:
    """The module that draws, and a function that saves what it gives."""
    os.environ["MPLBACKEND"] = "agg"  # No window is wanted.
    from fastcluster_metrics import plot

    with naming_file(path):
        yield plot, lambda ax: ax.figure.savefig(path)
