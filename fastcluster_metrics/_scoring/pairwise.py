"""Reading labellings to be held together, and scoring every pair of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count, for_reuse
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._errors import warn
from fastcluster_metrics._io.handle import Use
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.containers import computed, named_columns
from fastcluster_metrics._labels.encoding import encode_weights
from fastcluster_metrics._labels.ids import Align, asks_for_join
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.runs import may_be_transposed
from fastcluster_metrics._messages import Message
from fastcluster_metrics._metrics.per_item import Agreement
from fastcluster_metrics._metrics.small_sums import BlockSums
from fastcluster_metrics._registry import METRICS
from fastcluster_metrics._table.policy import Policy
from fastcluster_metrics._table.stack import Stack, are_alike

from .request import Request
from .runner import Run, Runner
from .runs import holds_dask, is_column, uses_of, visible_entries, with_labels

_ROW_PIECE = 64  # pairs in one task


def read_runs(
    truths: Any, runs: Any, weights: Any, align: Align, policies: Sequence[Policy], runner: Runner
) -> tuple[list[Run], list[Run] | None, Labelling | None]:
    """`policies` are those of the truths and of the runs."""
    truths, runs, weights = computed([with_labels(truths), with_labels(runs), weights], holds_dask)
    sources = [x for side in (truths, runs) if side is not None for x in visible_entries(side)]
    uses = [
        x._replace(is_whole=True)
        for x in uses_of(sources, [weights], policies, align, runner.context)
    ]
    weights = None if weights is None else runner.keep(encode_weights(weights), align)
    rows = _read(truths, "run" if runs is None else "truth", uses[TRUE], runner)
    columns = None if runs is None else _read(runs, "run", uses[PRED], runner)
    every = [x.labels for x in (*rows, *(columns or ())) if not isinstance(x.labels, Exception)]
    if any(map(is_column, every)):
        rows, columns = _loaded(rows, every, runner), columns and _loaded(columns, every, runner)
    # Either argument would tell the number of items, so only all of them can mislead.
    if _seems_transposed(truths, rows) and (not columns or _seems_transposed(runs, columns)):
        raise _transposed(truths)
    for own, others in [(rows, columns), (columns, rows)] if columns else ():
        _check_order(own, others, align, runner)
    return rows, columns, weights


def _seems_transposed(table: Any, runs: list[Run]) -> bool:
    is_table = len(getattr(table, "shape", ())) == 2
    good = [run.labels for run in runs if isinstance(run.labels, Labelling)]
    return is_table and bool(good) and good[0].codes.ndim == 1 and may_be_transposed(good)


def _transposed(table: Any) -> ValueError:
    (height, width), kind = table.shape, type(table).__name__
    is_frame = named_columns(table) is not None
    run, other = ("column", "row") if is_frame else ("row", "column")
    n_runs, n_items = (width, height) if is_frame else (height, width)
    return ValueError(
        f"A run of this {kind} is a {run}, so it has {n_runs:,} runs of {n_items:,} items, but it "
        f"looks as if each {other} were one. If so, pass its transpose. If not, pass a "
        f"{'dict' if is_frame else 'list'} of its {run}s."
    )


def _check_order(own: list[Run], others: list[Run], align: Align, runner: Runner) -> None:
    """Runs that pair with one labelling that has no index must agree in their own."""
    good = [x.labels for x in others if isinstance(x.labels, Labelling)]
    shapes = {labelling.codes.shape for labelling in good if labelling.ids is None}
    runner.forget_order()
    for run in own:
        if isinstance(run.labels, Labelling) and run.labels.codes.shape in shapes:
            runner.check_order(run.title, run.labels.ids, align)


def score_pairs(
    request: Request,
    rows: list[Run],
    others: list[Run] | None,
    paired: Callable[[int, int, Context], Paired],
    is_plain: bool,
    runner: Runner,
    agreement: Agreement | None = None,
) -> Floats:
    """The matrix of the rows against the others, or against themselves.

    If it `is_plain`, all pair by position with no weights, and can be counted many at a time.
    `agreement` is given each pair of different runs once.
    """
    (metric,), columns = request.metrics, others or rows
    truths = [run.labels for run in rows]
    sides = truths, [run.labels for run in others] if others else truths
    stack = Stack.of(sides, request.policies, runner.context) if is_plain else None
    is_mirrored = not others and METRICS[metric].symmetric and are_alike(request.policies)
    matrix, reasons = np.empty((len(rows), len(columns))), {}

    def score(row: int, column: int, context: Context, *_: Labelling) -> float:
        """The labellings are passed only so that `attempt` sees one that has failed."""
        items = paired(row, column, context)
        if not agreement and (scores := request.score_small_pair(items, context)):
            return scores[metric]
        runner.note((table := count(items, context)).findings)
        values, scored = request.values(table, context)
        if agreement and row < column:
            agreement.add(row, column, table, scored)
        return values[metric]

    def score_block(stack: Stack, row: int, span: range, context: Context) -> list[int]:
        """Returns the columns that are left, as their policy refuses them."""
        tables, suits = stack.tables(row, span)
        places = np.arange(span.start, span.stop)
        matrix[row, places[suits]] = request.columns(BlockSums(tables, context))[metric]
        if agreement:
            agreement.add_block(stack, row, span, tables)
        return list(places[~suits].tolist())

    def fill(context: Context, task: tuple[int, range]) -> None:
        row, span = task
        for column in pool.while_wanted(score_block(stack, row, span, context) if stack else span):
            true, pred = rows[row], columns[column]
            title = f"{pred.title} against {true.title}"
            value = runner.attempt(title, score, row, column, context, true.labels, pred.labels)
            if isinstance(value, Exception):
                reasons[row, column], value = Message(f"In {title}: ", value), math.nan
            matrix[row, column] = value
        advance(len(span))

    size = stack.block_size if stack else _ROW_PIECE
    tasks = [
        (row, range(start, min(start + size, len(columns))))
        for row in range(len(rows))
        for start in range(row if is_mirrored else 0, len(columns), size)
    ]
    every = (x.codes.size for side in sides for x in side if isinstance(x, Labelling))
    n_items = max(every, default=0) * (min(size, len(columns)) if stack else 1)  # in a step
    with runner.context.bar(sum(len(span) for _, span in tasks), "pairs") as advance:
        runner.map(fill, tasks, n_items)
    matrix = np.where(np.tri(len(rows), dtype=bool), matrix.T, matrix) if is_mirrored else matrix
    runner.warn()
    if reasons:
        warn(Message(f"{np.isnan(matrix).sum():,} scores are NaN. ", reasons[min(reasons)]))
    return matrix


def _read(runs: Any, noun: str, use: Use, runner: Runner) -> list[Run]:
    def prepare(labels: Any, title: str) -> Any:
        if is_column(labels):
            return labels
        return runner.keep(for_reuse(runner.encode(labels, title), runner.context), use.how, runs)

    return list(runner.read(runs, noun, prepare, use))


def _loaded(runs: list[Run], every: list[Any], runner: Runner) -> list[Run]:
    """Files are loaded last, as one may tell what the first row of another is."""
    from fastcluster_metrics._io.whole import settled, whole_labelling

    def load(run: Run) -> Labelling:
        labelling = whole_labelling(settled(run.labels, every))
        return for_reuse(replace(labelling, name=run.title), runner.context)

    return [
        x._replace(labels=runner.attempt(x.title, load, x)) if is_column(x.labels) else x
        for x in runs
    ]


def all_pair_by_position(every: list[Any], align: Align) -> bool:
    """Whether all are good labellings, of which any two pair by position without complaint."""
    if any(isinstance(x, Exception) or asks_for_join(x.ids, align) for x in every):
        return False
    if any(x.weights is not None for x in every):
        return False
    first = next((x for x in every if x.ids is not None), every[0])
    try:
        return not any(pair(first, x, None, align, Context(1)).findings.ids for x in every)
    except ValueError:
        return False
