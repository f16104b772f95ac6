"""One metric for every pair of labellings."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._counting.batch import count
from fastcluster_metrics._counting.many import Stack, for_reuse, threads_for
from fastcluster_metrics._errors import ArgumentError, warn
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.pairing import Align
from fastcluster_metrics._labels.runs import read_runs
from fastcluster_metrics._labels.sweep import Encoded, Sweep
from fastcluster_metrics._labels.values import Label
from fastcluster_metrics._metrics.conventions import AverageMethod, Conventions
from fastcluster_metrics._metrics.registry import METRICS, metric_names
from fastcluster_metrics._progress import progress_bar
from fastcluster_metrics._table.tally import Tally
from fastcluster_metrics._table.unassigned import Policy, Unassigned

from .guard import Guard, OnError, title_of
from .scoring import Scoring

_ROW_PIECE = 64  # pairs in one task


def pairwise_scores(
    truths: Any,
    runs: Any = None,
    /,
    *,
    metric: str = "ari",
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: Label | None = None,
    noise_pred: Label | None = None,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    on_error: OnError = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Floats:
    """A matrix whose entry [i, j] scores run j against truth i.

    Given one collection, each of its runs is in turn the truth. A collection takes any form that
    `evaluate_many` does. With `on_error="nan"`, a bad pair gets NaN and a warning gives a reason.

    >>> pairwise_scores([[0, 0, 1, 1], [0, 0, 0, 1]], metric="acc").tolist()
    [[1.0, 0.75], [0.75, 1.0]]
    """
    if not isinstance(metric, str) or metric == "all":
        raise ArgumentError(f"metric must be the name of one metric, not {metric!r}.")
    policy = Policy.of(noise_true, noise_pred, unassigned)
    scoring = Scoring(metric_names(metric), Conventions.of(average_method, base), policy, {})
    sweep = Sweep(sample_weight, align)
    guard, n_threads = Guard(on_error), pool.thread_count(n_threads)
    rows = _encode_all(truths, "run" if runs is None else "truth", guard)
    columns = rows if runs is None else _encode_all(runs, "run", guard)
    mirrored = runs is None and METRICS[metric].symmetric and policy.is_symmetric
    grid = _Grid(rows, columns, scoring, sweep, guard)
    matrix = grid.fill(mirrored, n_threads, progress)
    if grid.reasons:
        warn(f"{np.isnan(matrix).sum():,} scores are NaN. {grid.reasons[min(grid.reasons)]}")
    return matrix


class _Entry(NamedTuple):
    title: str
    encoded: Encoded | str  # or the reason why it could not be


def _encode_all(runs: Any, noun: str, guard: Guard) -> list[_Entry]:
    named, n_runs = read_runs(runs, f"{noun}s")

    def encoded(labels: Any, title: str) -> Encoded:
        return for_reuse(Encoded.of(labels, f"the {noun}", title, copy=n_runs is None))

    titled = ((title_of(name, noun), labels) for name, labels in named)
    return [_Entry(title, guard(title, encoded, labels, title)) for title, labels in titled]


@dataclass
class _Grid:
    rows: list[_Entry]
    columns: list[_Entry]
    scoring: Scoring
    sweep: Sweep
    guard: Guard
    reasons: dict[tuple[int, int], str] = field(default_factory=dict)

    def fill(self, mirrored: bool, n_threads: int, progress: bool) -> Floats:
        height, width = len(self.rows), len(self.columns)
        entries = self.rows if self.columns is self.rows else self.rows + self.columns
        good = [entry.encoded for entry in entries if isinstance(entry.encoded, Encoded)]
        is_plain = self.sweep.weights is None and len(good) == len(entries)
        is_plain = is_plain and self.sweep.is_positional(good)
        stack = Stack.of([run.labelling for run in good]) if is_plain else None
        tasks = [
            (row, range(start, min(start + _ROW_PIECE, width)))
            for row in range(height)
            for start in range(row if mirrored else 0, width, _ROW_PIECE)
        ]
        n_items = max((len(run.labelling.codes) for run in good), default=0)
        n_outer, n_inner = threads_for(len(tasks), n_items, n_threads)
        matrix = np.empty((height, width))

        def fill_piece(task: tuple[int, range]) -> None:
            row, span = task
            tallies: Iterable[Tally | None] = repeat(None)
            if stack:  # The columns' labellings are its last.
                tallies = stack.tallies(row, len(entries) - width + span.start, len(span))
            for column, tally in pool.while_wanted(zip(span, tallies, strict=False)):
                matrix[row, column] = self._score(row, column, tally, n_inner)
            advance(len(span))

        with progress_bar(progress, sum(len(span) for _, span in tasks), "pairs") as advance:
            pool.run(fill_piece, tasks, n_outer)
        return np.where(np.tri(height, dtype=bool), matrix.T, matrix) if mirrored else matrix

    def _score(self, row: int, column: int, tally: Tally | None, n_threads: int) -> float:
        (true_title, true), (pred_title, pred) = self.rows[row], self.columns[column]

        def score() -> float | str:
            if tally:
                return self.scoring.value(tally, n_threads)
            if isinstance(true, str) or isinstance(pred, str):
                return true if isinstance(true, str) else str(pred)
            pair = self.sweep.pair(true, pred)
            return self.scoring.value(count(pair, n_threads), n_threads, pair.unmatched)

        title = f"{pred_title} against {true_title}"
        result = self.guard(title, score)
        if isinstance(result, str):
            self.reasons[row, column] = f"In {title}: {result}"
            return math.nan
        return result
