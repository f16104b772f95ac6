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
from fastcluster_metrics._labels.containers import computed, is_dask
from fastcluster_metrics._labels.ids import Align, asks_for_join, check_align
from fastcluster_metrics._labels.labelling import Labelling, Paired
from fastcluster_metrics._labels.pairing import encode, encode_weights, pair
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._metrics.registry import METRICS
from fastcluster_metrics._table.cells import Cells
from fastcluster_metrics._table.contingency import Contingency
from fastcluster_metrics._table.overlaps import Overlaps
from fastcluster_metrics._table.policy import Noise, Unassigned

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
    noise_true: Noise = None,
    noise_pred: Noise = None,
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

    Warns
    -----
    UserWarning
        If an array has over twice as many rows as columns, as its runs may be its columns.

    Examples
    --------
    >>> pairwise_scores([[0, 0, 1, 1], [0, 0, 0, 1]], metric="acc").tolist()
    [[1.0, 0.75], [0.75, 1.0]]
    """
    policies = policies_of(noise_true, noise_pred, unassigned)
    request = Request.of(one_metric(metric), policies, average_method, base)
    check_align(align)
    runner = Runner(on_error, n_threads, progress)
    rows, columns, weights = read_runs(truths, runs, sample_weight, align, runner)
    every = [run.labels for run in (columns or []) + rows]

    def paired(row: int, column: int, context: Context) -> Paired:
        return pair(rows[row].labels, (columns or rows)[column].labels, weights, align, context)

    is_plain = weights is None and _pair_by_position(every, align)
    return score_pairs(request, rows, columns, paired, is_plain, runner)


def read_runs(
    truths: Any, runs: Any, weights: Any, align: Align, runner: Runner
) -> tuple[list[Run], list[Run] | None, Labelling | None]:
    truths, runs, weights = computed([truths, runs, weights], holds_dask)
    weights = None if weights is None else runner.keep(encode_weights(weights), align)
    rows = _read(truths, "run" if runs is None else "truth", align, runner)
    return rows, None if runs is None else _read(runs, "run", align, runner), weights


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
    treats_sides_alike = len({(policy.noise, policy.rule) for policy in request.policies}) == 1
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
    n_rows, *others = getattr(runs, "shape", None) or (0,)
    if len(others) == 1 and n_rows > 2 * others[0] and not hasattr(runs, "columns"):
        warn(
            f"Each row of the array is a {noun}, so it has {n_rows:,} {noun}s of {others[0]:,} "
            "items. If each column is one, pass its transpose, .T."
        )

    def prepare(labels: Any, title: str) -> Labelling:
        labelling = for_reuse(encode(labels, title, runner.context), runner.context)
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
