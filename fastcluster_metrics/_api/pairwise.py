"""One metric for every pair of labellings."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.batch import count, for_reuse, table_of
from fastcluster_metrics._counting.dense import Stack
from fastcluster_metrics._errors import warn
from fastcluster_metrics._kernels import pool
from fastcluster_metrics._labels.containers import computed, is_dask, named_columns
from fastcluster_metrics._labels.ids import Align, asks_for_join, check_align
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.pairing import encode_weights, pair
from fastcluster_metrics._labels.runs import may_be_transposed
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._metrics.registry import METRICS
from fastcluster_metrics._table.cells import Cells
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.overlaps import Overlaps
from fastcluster_metrics._table.policy import UNSTATED, Policy, RunNoise, Unassigned

from .request import Request, one_metric, policies_of
from .runner import OnError, Run, Runner

_ROW_PIECE = 64  # pairs in one task


def pairwise_scores(
    truths: Any,
    runs: Any = None,
    /,
    *,
    metric: str = "ari",
    average_method: AverageMethod = "arithmetic",
    base: float = math.e,
    noise_true: RunNoise = UNSTATED,
    noise_pred: RunNoise = UNSTATED,
    unassigned: Unassigned = "raise",
    sample_weight: Any = None,
    align: Align = None,
    on_error: OnError = "raise",
    n_threads: int | None = None,
    progress: bool = False,
) -> Floats:
    """Score every pair of labellings by one metric.

    Every labelling is held in memory. Where the metric and the policy are symmetric, half of a
    square matrix is computed and mirrored.

    Parameters
    ----------
    truths : array-like, mapping, DataFrame or iterator
        An array with a run in each row, a sequence, a mapping by name, a DataFrame with a run in
        each column, or a generator, which may refill one buffer.
    runs : the same, optional
        By default, the truths are scored against each other.
    metric : str, default="ari"
        One of the names that `evaluate` lists.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How ``nmi`` and ``ami`` average the two entropies.
    base : float, default=e
        The base of the logarithm in the entropies, ``mi``, ``emi`` and ``vi``; 2 gives bits.
    noise_true, noise_pred : label or list of labels, optional
        What means "no cluster" on that side, such as -1 or [0, 255]. A null label always does.
        A run whose only negative label is -1 needs `noise_pred`: None makes -1 a cluster. Without
        `runs`, each run is a truth too, so name its noise on both sides.
    unassigned : {"raise", "drop", "singletons", "cluster"} or a pair of them, default="raise"
        How items without a cluster count: they are refused, left out, each a cluster of its own, or
        all one cluster. A pair is for the true side and the predicted one.
    sample_weight : array-like of int, optional
        How many times each item counts: whole numbers from 0, laid out as the labels are.
    align : {"id", "position"}, optional
        "id" joins pandas Series by index, and an id that one side lacks is unassigned there.
        "position" pairs the items in order. By default mappings join by key, and Series must have
        equal indexes.
    on_error : {"raise", "nan"}, default="raise"
        A bad pair is an error that names it, or gets NaN and a warning with the first reason.
    n_threads : int, optional
        By default, the CPUs that the process may use, within ``OMP_NUM_THREADS``,
        ``NUMBA_NUM_THREADS`` and a container's quota. No score depends on it.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    numpy.ndarray of shape (n_truths, n_runs)
        Entry [i, j] is the value that `evaluate` gives run j against truth i.

    Raises
    ------
    ValueError
        If an array or a DataFrame has over twice as many runs as items, or otherwise seems to have
        its runs along the other axis. A list of runs is taken as it is.

    Examples
    --------
    >>> pairwise_scores([[0, 0, 1, 1], [0, 0, 0, 1]], metric="acc").tolist()
    [[1.0, 0.75], [0.75, 1.0]]
    """
    policies = _policies(noise_true, noise_pred, unassigned, runs is None)
    request = Request.of(one_metric(metric), policies, average_method, base)
    check_align(align)
    runner = Runner(on_error, n_threads, progress)
    rows, columns, weights = read_runs(truths, runs, sample_weight, align, runner)
    every = [run.labels for run in (columns or []) + rows]

    def paired(row: int, column: int, context: Context) -> Paired:
        return pair(rows[row].labels, (columns or rows)[column].labels, weights, align, context)

    is_plain = weights is None and _pair_by_position(every, align)
    return score_pairs(request, rows, columns, paired, is_plain, runner)


def _policies(
    noise_true: RunNoise, noise_pred: RunNoise, unassigned: Unassigned, are_all_runs: bool
) -> tuple[Policy, Policy]:
    if noise_true is UNSTATED and (noise_pred is None or not are_all_runs):
        noise_true = None
    true, pred = policies_of(noise_true, noise_pred, unassigned)
    if noise_true is noise_pred is UNSTATED:
        both = f"{true.option} {pred.option}"
        return true._replace(option=both), pred._replace(option=both)
    return true, pred


def read_runs(
    truths: Any, runs: Any, weights: Any, align: Align, runner: Runner
) -> tuple[list[Run], list[Run] | None, Labelling | None]:
    truths, runs, weights = computed([truths, runs, weights], holds_dask)
    weights = None if weights is None else runner.keep(encode_weights(weights), align)
    rows = _read(truths, "run" if runs is None else "truth", align, runner)
    columns = None if runs is None else _read(runs, "run", align, runner)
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
    observe: Callable[[int, int, Contingency, Overlaps], None] = lambda *_: None,
) -> Floats:
    """The matrix of the rows against the others, or against themselves.

    If it `is_plain`, all pair by position with no weights, and can be counted many at a time.
    """
    (metric,), columns = request.metrics, others or rows
    every = [run.labels for run in (others or []) + rows]
    stack = Stack.of([x.codes.reshape(-1) for x in every], runner.context) if is_plain else None
    treats_sides_alike = len({(x.noise, x.rule, x.asks_about_noise) for x in request.policies}) == 1
    is_mirrored = not others and METRICS[metric].symmetric and treats_sides_alike
    matrix, reasons = np.empty((len(rows), len(columns))), {}

    def score(
        true: Labelling,
        pred: Labelling,
        place: tuple[int, int],
        cells: Cells | None,
        context: Context,
    ) -> float:
        if cells:
            table = table_of(cells, Paired(true, pred, None, true.findings.plus(pred.findings)))
        else:
            table = count(paired(*place, context), context)
        runner.note(table._findings)
        values, overlaps = request.values(table, context)
        observe(*place, table, overlaps)
        return values[metric]

    def fill(context: Context, task: tuple[int, range]) -> None:
        row, span = task
        counted = stack.cells(len(every) - len(rows) + row, span) if stack else iter(())
        for column in pool.while_wanted(span):
            true, pred, cells = rows[row], columns[column], next(counted, None)
            title, place = f"{pred.title} against {true.title}", (row, column)
            value = runner.attempt(title, score, true.labels, pred.labels, place, cells, context)
            if isinstance(value, Exception):
                reasons[place], value = f"In {title}: {value}", math.nan
            matrix[place] = value
        advance(len(span))

    tasks = [
        (row, range(start, min(start + _ROW_PIECE, len(columns))))
        for row in range(len(rows))
        for start in range(row if is_mirrored else 0, len(columns), _ROW_PIECE)
    ]
    n_items = max((x.codes.size for x in every if isinstance(x, Labelling)), default=0)
    with runner.context.bar(sum(len(span) for _, span in tasks), "pairs") as advance:
        runner.map(fill, tasks, n_items)
    matrix = np.where(np.tri(len(rows), dtype=bool), matrix.T, matrix) if is_mirrored else matrix
    runner.warn()
    if reasons:
        warn(f"{np.isnan(matrix).sum():,} scores are NaN. {reasons[min(reasons)]}")
    return matrix


def holds_dask(runs: Any) -> bool:
    entries = runs.values() if isinstance(runs, dict) else runs
    return is_dask(runs) or (isinstance(runs, dict | list | tuple) and any(map(is_dask, entries)))


def _read(runs: Any, noun: str, align: Align, runner: Runner) -> list[Run]:
    def prepare(labels: Any, title: str) -> Labelling:
        labelling = for_reuse(runner.encode(labels, title), runner.context)
        return runner.keep(labelling, align, runs)

    return list(runner.read(runs, noun, prepare))


def _pair_by_position(every: list[Any], align: Align) -> bool:
    """Whether all are good labellings, of which any two pair by position without complaint."""
    if any(isinstance(x, Exception) or asks_for_join(x.ids, align) for x in every):
        return False
    first = next((x for x in every if x.ids is not None), every[0])
    try:
        return not any(pair(first, x, None, align, Context(1)).findings.ids for x in every)
    except ValueError:
        return False
