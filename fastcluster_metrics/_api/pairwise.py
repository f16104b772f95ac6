"""One metric for every pair of labellings."""

import math
from typing import Any

from fastcluster_metrics._arrays import Floats
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels.alignment import pair
from fastcluster_metrics._labels.ids import Align, check_align
from fastcluster_metrics._labels.labelling import Paired
from fastcluster_metrics._metrics.information import AverageMethod
from fastcluster_metrics._scoring.pairwise import all_pair_by_position, read_runs, score_pairs
from fastcluster_metrics._scoring.request import Request, one_metric, policies_of
from fastcluster_metrics._scoring.runner import OnError, Runner
from fastcluster_metrics._table.policy import UNSTATED, Policy, RunNoise, Unassigned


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
    truths : array-like, mapping, DataFrame, iterator or file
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
    rows, columns, weights = read_runs(truths, runs, sample_weight, align, policies, runner)
    every = [run.labels for run in (columns or []) + rows]

    def paired(row: int, column: int, context: Context) -> Paired:
        return pair(rows[row].labels, (columns or rows)[column].labels, weights, align, context)

    is_plain = weights is None and all_pair_by_position(every, align)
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
